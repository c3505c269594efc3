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
  kPlanesOneWeight,   // 8 bits, by alpha or a mask
  kPlanesTwoWeights,  // 8 bits, by both
  kPlanesDeep,        // 16 bits
  kTwoPass,
  kWeighted,
};

struct BlurVariant : Variant {
  BlurFamily family;
  // A tensor variant takes radii of 16 * reach rows and 64 * reach bytes. For a running one, this
  // is the largest radius across.
  int reach = 0;
};

std::span<const BlurVariant> BlurVariants();

// The first launch of the three planes families.
const Variant& TermsVariant();

// For BlurVariants: each is defined beside its kernel.
void AddTensorVariants(std::vector<BlurVariant>& variants);
void AddSharedVariants(std::vector<BlurVariant>& variants);
void AddWideVariants(std::vector<BlurVariant>& variants);
void AddRunningVariants(std::vector<BlurVariant>& variants);
void AddPlanesVariants(std::vector<BlurVariant>& variants);
void AddTwoPassVariants(std::vector<BlurVariant>& variants);
void AddWeightedVariants(std::vector<BlurVariant>& variants);

}  // namespace gridfill
