#include "server/ops/step.h"

#include <algorithm>
#include <type_traits>

#include "server/ops/regions/painter.h"
#include "server/ops/regions/wrappers.h"
#include "server/ops/registry.h"

namespace gridfill {
namespace {

// In the order of the proto's values, from 1.
constexpr Border kBorders[] = {Border::kReflect101, Border::kReflect, Border::kReplicate,
                               Border::kWrap, Border::kConstant};

absl::Status ReadSettings(const v1::Step& step, OpContext& context) {
  RETURN_IF_ERROR(CheckEnum(step.border(), "border"));
  RETURN_IF_ERROR(CheckEnum(step.alpha(), "alpha"));
  RETURN_IF_ERROR(CheckEnum(step.coordinates(), "coordinates"));
  if (step.has_regions() && step.has_mask()) return Invalid("mask and regions cannot go together");
  if (step.border() != v1::BORDER_UNSPECIFIED) context.border = kBorders[step.border() - 1];
  context.weighted_alpha = step.alpha() != v1::ALPHA_MODE_INDEPENDENT;
  context = context.With(context.input);
  return absl::OkStatus();
}

template <typename Interface, typename Make>
absl::StatusOr<StepOp> Build(const v1::Step& step, const OpContext& context,
                             const Placement& placement, Make make) {
  if constexpr (std::is_same_v<Interface, ImageFilter>) {
    if (step.has_regions()) {
      ASSIGN_OR_RETURN(std::unique_ptr<RegionOp> op,
                       FilterRegions(make, context, step.regions(), placement));
      const RegionOp* regions = op.get();
      return StepOp{{.op = std::move(op)}, regions};
    }
    ASSIGN_OR_RETURN(std::unique_ptr<ImageFilter> filter, make(context));
    return StepOp{{.op = FilterWholeImage(std::move(filter), context)}};
  } else {
    if (step.has_regions() || step.has_mask() || step.coordinates() == v1::COORDINATES_STORED) {
      return Invalid(OperationName(step),
                     " is no filter, so it takes no regions, mask or STORED coordinates");
    }
    ASSIGN_OR_RETURN(std::unique_ptr<Interface> made, make(context));
    if constexpr (std::is_same_v<Interface, Composite>) {
      return StepOp{std::move(*made)};
    } else {
      const Op::Motion motion = made == nullptr ? Op::kMoves : made->motion();
      return StepOp{{.op = std::move(made), .motion = motion}};
    }
  }
}

}  // namespace

std::string_view OperationName(const v1::Step& step) {
  const auto* field = v1::Step::descriptor()->FindFieldByNumber(step.operation_case());
  return field == nullptr ? "" : field->name();
}

absl::StatusOr<StepOp> MakeStepOp(const v1::Step& step, OpContext context,
                                  const Placement& placement) {
  RETURN_IF_ERROR(ReadSettings(step, context));
  // There is no default, so a field of the proto that is not registered does not compile.
  switch (step.operation_case()) {
#define GRIDFILL_CASE(Message, field, Interface)                                  \
  case v1::Step::k##Message:                                                      \
    return Build<Interface>(step, context, placement, [&](const OpContext& own) { \
      return Make##Message(step.field(), own);                                    \
    });
    GRIDFILL_FOR_EACH_OPERATION(GRIDFILL_CASE)
#undef GRIDFILL_CASE
    case v1::Step::OPERATION_NOT_SET:
      break;
  }
#define GRIDFILL_NAME(Message, field, Interface) " " #field
  return Invalid("operation is missing: give one of" GRIDFILL_FOR_EACH_OPERATION(GRIDFILL_NAME));
#undef GRIDFILL_NAME
}

TuningClasses AllTuningClasses() {
  TuningClasses all;
#define GRIDFILL_TUNING(Message, field, Interface) Message##Tuning(),
  for (const TuningClasses& classes :
       {GRIDFILL_FOR_EACH_OPERATION(GRIDFILL_TUNING) TuningClasses{&PaintTuning()}}) {
#undef GRIDFILL_TUNING
    for (const TuningClass* of : classes) {
      if (std::ranges::count(all, of) == 0) all.push_back(of);
    }
  }
  return all;
}

}  // namespace gridfill
