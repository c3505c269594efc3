// GPU work outside any queue. Each of these blocks until it is done.
#pragma once

#include <span>
#include <string_view>

#include "server/backend/cuda/batch_runner.h"

namespace gridfill {

// Runs programs to their ends, in as few batches as they allow, and adds up the batches' times.
absl::StatusOr<BatchReport> RunPrograms(BatchRunner& runner, std::span<Program> programs);

absl::StatusOr<DeviceBuffer> CopyToDevice(BatchRunner& runner, std::string_view bytes);
absl::StatusOr<absl::Cord> DownloadNow(BatchRunner& runner, DeviceRows from);

}  // namespace gridfill
