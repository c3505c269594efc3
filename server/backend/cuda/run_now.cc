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

absl::Status UploadNow(BatchRunner& runner, const absl::Cord& packed, DeviceRows to) {
  Program program;
  program.AddUpload(packed, to.row_bytes, to);
  return RunPrograms(runner, {&program, 1}).status();
}

absl::StatusOr<absl::Cord> DownloadNow(BatchRunner& runner, DeviceRows from) {
  absl::Cord packed;
  Program program;
  program.AddDownload(from, [&packed](absl::Cord rows) { packed = std::move(rows); });
  RETURN_IF_ERROR(RunPrograms(runner, {&program, 1}).status());
  return packed;
}

}  // namespace gridfill
