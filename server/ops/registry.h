// The list of operations. docs/architecture.md says how to add one.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "gridfill/v1/gridfill.pb.h"
#include "server/ops/context.h"
#include "server/ops/op.h"
#include "server/ops/variants.h"

// Each line has the operation's message, its field in Step, and the interface that it implements.
#define GRIDFILL_FOR_EACH_OPERATION(X) \
  X(Crop, crop, Op)                    \
  X(Resize, resize, Composite)         \
  X(Turn, turn, Op)                    \
  X(Gaussian, gaussian, ImageFilter)   \
  X(Box, box, ImageFilter)             \
  X(Pixelate, pixelate, ImageFilter)   \
  X(Fill, fill, ImageFilter)           \
  X(Median, median, ImageFilter)       \
  X(Bilateral, bilateral, ImageFilter) \
  X(Sharpen, sharpen, ImageFilter)     \
  X(Convolve, convolve, ImageFilter)   \
  X(Overlay, overlay, Composite)

namespace gridfill {

// Each operation's folder defines these two. The first checks the message, and its errors start
// with the field's name. It gives a null Op if the step would change nothing.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define GRIDFILL_DECLARE_OPERATION(Message, field, Interface)                          \
  absl::StatusOr<std::unique_ptr<Interface>> Make##Message(const v1::Message& message, \
                                                           const OpContext& context);  \
  TuningClasses Message##Tuning();
// NOLINTEND(bugprone-macro-parentheses)
GRIDFILL_FOR_EACH_OPERATION(GRIDFILL_DECLARE_OPERATION)
#undef GRIDFILL_DECLARE_OPERATION

}  // namespace gridfill
