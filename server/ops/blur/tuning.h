// The classes of blur that are tuned, and which variant a blur gets.
#pragma once

#include "kernels/blur/work.h"
#include "server/ops/variants.h"

namespace gridfill {

struct BlurChoice {
  const BlurVariant* variant;
  bool pinned;
};

// The pinned variant if it can serve the blur. Otherwise the winner of the narrowest class whose
// winner can.
BlurChoice ChooseBlurVariant(VariantChooser& chooser, const BlurProblem& problem);

TuningClasses BlurTuning();

}  // namespace gridfill
