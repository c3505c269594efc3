// Every way to launch a blur.
#pragma once

#include <span>
#include <vector>

#include "kernels/grid/variant.h"

namespace gridfill {

enum class BlurFamily {
  kTensor,
  kShared,
  kWide,
  kRunning,
  kPlanes,      // 8 bits, by alpha or a mask
  kPlanesDeep,  // 16-bit Gaussians
  kDigits,
  kTwoPass,
  kWeighted,
};

struct BlurVariant : Variant {
  BlurFamily family;
  // A tensor variant takes radii of 16 * reach rows and 64 * reach bytes. A planes variant takes
  // radii of 16 * reach. For a running one, this is the largest radius across.
  int reach = 0;
};

std::span<const BlurVariant> BlurVariants();

// The second and third launches of the digits family.
const Variant& DigitRowsVariant();
const Variant& DigitQuotientsVariant();

// For BlurVariants: each is defined beside its kernel.
void AddTensorVariants(std::vector<BlurVariant>& variants);
void AddSharedVariants(std::vector<BlurVariant>& variants);
void AddWideVariants(std::vector<BlurVariant>& variants);
void AddRunningVariants(std::vector<BlurVariant>& variants);
void AddPlanesVariants(std::vector<BlurVariant>& variants);
void AddDigitsVariants(std::vector<BlurVariant>& variants);
void AddTwoPassVariants(std::vector<BlurVariant>& variants);
void AddWeightedVariants(std::vector<BlurVariant>& variants);

}  // namespace gridfill
