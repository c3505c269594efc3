// Makes the operation for any step.
#pragma once

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "gridfill/v1/gridfill.pb.h"
#include "server/ops/context.h"
#include "server/ops/op.h"
#include "server/ops/regions/wrappers.h"

namespace gridfill {

// Such as "gaussian". Empty for a step that has none.
std::string_view OperationName(const v1::Step& step);

// A crop, a resize or a turn that changes nothing still counts as a move, so that whether later
// steps are valid does not depend on the picture's size.
struct StepOp : Composite {
  const RegionOp* regions = nullptr;  // the same as `op`, if the step has regions
};

// The context's border, alpha mode and region are taken from the step. `placement` says where the
// step's regions lie in its input.
absl::StatusOr<StepOp> MakeStepOp(const v1::Step& step, OpContext context,
                                  const Placement& placement);

// Those of every operation, each once.
TuningClasses AllTuningClasses();

}  // namespace gridfill
