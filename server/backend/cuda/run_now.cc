#include "server/backend/cuda/run_now.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace gridfill {

absl::StatusOr<BatchReport> RunPrograms(BatchRunner& runner, std::span<Program> programs) {
  BatchReport total;
  while (std::ranges::count_if(programs, [](Program& program) { return program.Continue(); }) > 0) {
    Batch batch = BatchRunner::NewBatch();
    for (int owner = 0; Program& program : programs) batch.Take(owner++, program);
    ASSIGN_OR_RETURN(BatchReport report, runner.Run(std::move(batch)));
    total.Append(std::move(report));
  }
  for (const Program& program : programs) RETURN_IF_ERROR(program.status);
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
  Program program;
  absl::Cord packed = program.AddDownload(runner.gpu(), from);
  RETURN_IF_ERROR(RunPrograms(runner, {&program, 1}).status());
  return packed;
}

}  // namespace gridfill
