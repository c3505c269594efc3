// Requests for tests that have no server: random ones, and their plans.
#pragma once

#include <memory>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "server/backend/backend.h"
#include "server/plan/plan.h"

namespace gridfill {

// `text` is a ProcessRequest in protobuf's text format.
v1::ProcessRequest ParseRequest(std::string_view text);

// Random bytes, a quarter of them 0.
v1::Image RandomImage(const ImageLayout& layout, std::mt19937& random);

// A valid request for raw results, with steps of every kind and up to three outputs.
v1::ProcessRequest RandomRequest(int seed);

// A request with all that its plan refers to.
struct Planned {
  // Files are decoded on the host where the plan asks for that, and the plan's preparation is run.
  // A progressive JPEG goes to the GPU if it can, as on a busy server.
  static absl::StatusOr<std::unique_ptr<Planned>> Make(v1::ProcessRequest request,
                                                       const PlanOptions& options);
  // For a picture of that layout that has no pixels, so the plan can be looked at but not run.
  static absl::StatusOr<std::unique_ptr<Planned>> WithoutPixels(const ImageLayout& layout,
                                                                v1::ProcessRequest request,
                                                                const PlanOptions& options);

  // Once the graph has run: each output's file or raw pixels.
  std::vector<absl::Cord> Finish();

  Chain chain;
  std::vector<Input> inputs;
  Plan plan;
  GraphWork work;
};

// Each output's file or raw pixels, from the CPU back end.
std::vector<absl::Cord> RunOnCpu(const v1::ProcessRequest& request);

}  // namespace gridfill
