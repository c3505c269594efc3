// Throughput against latency, as callers grow.
#pragma once

#include <filesystem>

#include "absl/status/status.h"
#include "bench/service_rows.h"

namespace gridfill {

// Prints a table for JPEGs and one for raw thumbnails, with batching and without, and writes their
// charts into `folder`.
absl::Status RunCurves(const ServiceOptions& options, const std::filesystem::path& folder);

}  // namespace gridfill
