// The JPEG kernels that have more than one variant.
#pragma once

#include "server/ops/variants.h"

namespace gridfill {

const TuningClass& JpegBlocksTuning();
const TuningClass& JpegToRgbTuning();
const TuningClass& JpegToPlanesTuning();
const TuningClass& JpegTransformTuning();

}  // namespace gridfill
