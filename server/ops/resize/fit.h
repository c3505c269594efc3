// The size that a resize gives.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "gridfill/v1/gridfill.pb.h"
#include "kernels/grid/grid.h"

namespace gridfill {

// Along one axis, `from` pixels are scaled to `to`, of which `kept` are kept after the first
// `skipped`.
struct FittedAxis {
  bool scales() const { return from != to; }

  int from;
  int64_t to;
  int64_t skipped;
  int kept;
};

struct Fitted {
  // Of the picture, without any canvas.
  Extent size() const { return {x.kept, y.kept}; }

  FittedAxis x;
  FittedAxis y;
  // The result's size, and where the picture lies in it. Only CONTAIN leaves room around that.
  Extent canvas = size();
  Point corner;
};

// Refuses a result with a side past the limit.
absl::StatusOr<Fitted> FitTo(const v1::Resize& resize, Extent input);

}  // namespace gridfill
