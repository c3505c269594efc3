// Every way to launch a blur.
#pragma once

#include <span>
#include <vector>

#include "kernels/grid/variant.h"

namespace gridfill {

enum class BlurFamily { kTensor, kShared, kWide, kTwoPass, kWeighted };

struct BlurVariant : Variant {
  BlurFamily family;
  int reach = 0;  // tensor only: it takes radii of 16 * reach rows and 64 * reach bytes
};

std::span<const BlurVariant> BlurVariants();

// For BlurVariants: each is defined beside its kernel.
void AddTensorVariants(std::vector<BlurVariant>& variants);
void AddSharedVariants(std::vector<BlurVariant>& variants);
void AddWideVariants(std::vector<BlurVariant>& variants);
void AddTwoPassVariants(std::vector<BlurVariant>& variants);
void AddWeightedVariants(std::vector<BlurVariant>& variants);

}  // namespace gridfill
