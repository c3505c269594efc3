// Works out all that a chain will do, from the request and its images' headers alone.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/plan/chain.h"
#include "server/plan/graph.h"
#include "server/plan/outputs.h"
#include "server/plan/sources.h"
#include "server/tuning/tuner.h"

namespace gridfill {

struct PlanOptions {
  const TuningTable* gpu_tuning = nullptr;  // null for the CPU back end
  int64_t max_pixels = INT64_MAX;
  int64_t max_cost_ns = INT64_MAX;
  int64_t max_memory_bytes = INT64_MAX;
  // If not empty, all JPEG work is left to the host, for this reason.
  std::string_view jpeg_fallback;
};

struct Plan {
  Graph graph;
  // To be run on the host once the files are decoded, and before the graph.
  Bands preparation;
  std::vector<PlannedOutput> outputs;  // the preparation points into these
  std::unique_ptr<GpuJpeg> gpu_jpeg;   // null unless the graph decodes the picture
  // If set, only these parts of the stored picture are needed as pixels. The other pixels of the
  // graph's images are junk, which no result takes.
  std::optional<std::vector<Rect>> parts;
  // On the GPU back end: one word for why the host decodes or encodes a JPEG, if it does.
  std::string_view jpeg_fallback;
  // The most that the request holds at once on the host, or on the GPU if that is more.
  int64_t memory_bytes = 0;
  // Whether a step would be quicker if the picture were known to be opaque.
  bool gains_from_opaque = false;
};

// The files among `sources` have been probed. They and `chain` outlive the plan.
absl::StatusOr<Plan> MakePlan(const Chain& chain, std::span<const Source> sources,
                              const PlanOptions& options);

}  // namespace gridfill
