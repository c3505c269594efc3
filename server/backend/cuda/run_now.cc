#include "server/backend/cuda/run_now.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace gridfill {

absl::StatusOr<BatchReport> RunPrograms(BatchRunner& runner, std::span<Program> programs) {
  BatchReport total;
  while (std::ranges::any_of(programs, [](const Program& p) { return !p.steps.empty(); })) {
    for (int owner = 0; Program& program : programs) runner.Take(owner++, program.steps);
    ASSIGN_OR_RETURN(BatchReport report, runner.Run());
    total.upload_us += report.upload_us;
    total.kernels_us += report.kernels_us;
    total.download_us += report.download_us;
    std::ranges::move(report.launches, std::back_inserter(total.launches));
  }
  for (Program& program : programs) {
    if (program.publish) program.publish();
  }
  return total;
}

absl::StatusOr<DeviceBuffer> CopyToDevice(BatchRunner& runner, std::string_view bytes) {
  ASSIGN_OR_RETURN(DeviceBuffer buffer, runner.gpu().Allocate(std::ssize(bytes)));
  Program program;
  program.AddUpload(bytes, buffer.get());
  RETURN_IF_ERROR(RunPrograms(runner, {&program, 1}).status());
  return buffer;
}

absl::StatusOr<absl::Cord> DownloadNow(BatchRunner& runner, DeviceRows from) {
  absl::Cord packed;
  Program program;
  program.AddDownload(runner.gpu(), from, [&packed](absl::Cord rows) { packed = std::move(rows); });
  RETURN_IF_ERROR(RunPrograms(runner, {&program, 1}).status());
  return packed;
}

}  // namespace gridfill
