// GPU work outside any queue. Each of these blocks until it is done.
#pragma once

#include <span>

#include "server/backend/cuda/batch_runner.h"

namespace gridfill {

// Runs programs to their ends, in as few batches as they allow, and adds up the batches' times.
absl::StatusOr<BatchReport> RunPrograms(BatchRunner& runner, std::span<Program> programs);

absl::Status UploadNow(BatchRunner& runner, const absl::Cord& packed, DeviceRows to);
absl::StatusOr<absl::Cord> DownloadNow(BatchRunner& runner, DeviceRows from);

}  // namespace gridfill
