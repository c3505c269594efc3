// Plans how each result leaves the graph.
#pragma once

#include "server/plan/footprint.h"
#include "server/plan/plan.h"

namespace gridfill {

// Adds the plan's next output. `footprint` is that of the steps that led to `image`. `variants` is
// null on the CPU back end.
absl::Status AddOutput(const v1::Output& message, Graph::BufferId image, Footprint footprint,
                       const Input& picture, VariantChooser* variants, Plan& plan);

}  // namespace gridfill
