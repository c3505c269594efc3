// The JPEG kernels that have more than one variant. They have no samples of steps, as their trials
// run whole files.
#pragma once

#include "server/ops/variants.h"

namespace gridfill {

const TuningClass& JpegBlocksTuning();
const TuningClass& JpegToRgbTuning();
const TuningClass& JpegToPlanesTuning();
const TuningClass& JpegTransformTuning();

// All four.
TuningClasses JpegTuning();

}  // namespace gridfill
