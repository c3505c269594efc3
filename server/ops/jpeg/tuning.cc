#include "server/ops/jpeg/tuning.h"

#include "kernels/jpeg/decode/pixels.h"
#include "kernels/jpeg/encode/transform.h"

namespace gridfill {
namespace {

template <auto kVariants>
const TuningClass& ClassOf(const char* name) {
  static const auto* const tuning = new TuningClass{"jpeg", name, Addresses(kVariants())};
  return *tuning;
}

}  // namespace

const TuningClass& JpegBlocksTuning() { return ClassOf<BlocksVariants>("decode blocks"); }
const TuningClass& JpegToRgbTuning() { return ClassOf<ToRgbVariants>("planes to RGB"); }
const TuningClass& JpegToPlanesTuning() { return ClassOf<ToPlanesVariants>("pixels to planes"); }
const TuningClass& JpegTransformTuning() { return ClassOf<TransformVariants>("transform blocks"); }

TuningClasses JpegTuning() {
  return {&JpegBlocksTuning(), &JpegToRgbTuning(), &JpegToPlanesTuning(), &JpegTransformTuning()};
}

}  // namespace gridfill
