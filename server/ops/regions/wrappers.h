// Makes an operation of any filter: for the whole image, for a mask or for regions.
#pragma once

#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "server/ops/context.h"
#include "server/ops/op.h"
#include "server/ops/regions/shapes.h"

namespace gridfill {

// If the context is masked, the mask then says how much of each filtered pixel is taken.
std::unique_ptr<Op> FilterWholeImage(std::unique_ptr<ImageFilter> filter, const OpContext& context);

// An operation that leaves all but some regions as they are.
class RegionOp : public Op {
 public:
  // How many shapes reach into the image.
  virtual int shape_count() const = 0;
  // Rectangles that hold every pixel that it reads or changes. They may overlap.
  virtual std::vector<Rect> PixelsRead() const = 0;
  // Once it is prepared: calls `visit` with rectangles that hold exactly the pixels that it paints.
  virtual void ForEachPaintedRect(absl::FunctionRef<void(Rect)> visit) const = 0;
};

using FilterMaker =
    absl::FunctionRef<absl::StatusOr<std::unique_ptr<ImageFilter>>(const OpContext&)>;

// Null if no region lies in the image.
absl::StatusOr<std::unique_ptr<RegionOp>> FilterRegions(FilterMaker make_filter,
                                                        const OpContext& context,
                                                        const v1::Regions& regions,
                                                        const Placement& placement);

}  // namespace gridfill
