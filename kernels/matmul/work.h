// Turns a product into work items.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/matmul/params.h"
#include "kernels/matmul/variants.h"

namespace gridfill {

// The inputs are of the type that the variant's family reads. The work is cut into bands of about
// kBandCostNs at most.
Rounds ProductWork(const ProductVariant& variant, const ProductParams& product, uint8_t* scratch);

WorkItem ArrangeWork(const ArrangeParams& params);

}  // namespace gridfill
