// Works out all that a chain will do, from the request and its images' headers alone.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "server/plan/chain.h"
#include "server/plan/graph.h"
#include "server/plan/sources.h"
#include "server/tuning/tuner.h"

namespace gridfill {

struct PlanOptions {
  const TuningTable* gpu_tuning = nullptr;  // null for the CPU back end
  int64_t max_pixels = INT64_MAX;
  int64_t max_cost_ns = INT64_MAX;
  int64_t max_memory_bytes = INT64_MAX;
};

struct PlannedOutput {
  ImageLayout layout;
  std::optional<EncodeOptions> encoding;  // unset for raw pixels
  int result;                             // among the graph's
};

struct Plan {
  Graph graph;
  // To be run on the host once the files are decoded, and before the graph.
  Bands preparation;
  std::vector<PlannedOutput> outputs;
  // The most that the request holds at once on the host, or on the GPU if that is more.
  int64_t memory_bytes = 0;
  // Whether a step would be quicker if the picture were known to be opaque.
  bool gains_from_opaque = false;
};

// The files among `sources` have been probed. They and `chain` outlive the plan.
absl::StatusOr<Plan> MakePlan(const Chain& chain, std::span<const Source> sources,
                              const PlanOptions& options);

}  // namespace gridfill
