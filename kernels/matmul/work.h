// Turns a product into work items.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/matmul/params.h"
#include "kernels/matmul/variants.h"

namespace gridfill {

struct ProductItems {
  std::vector<WorkItem> multiply;  // in bands of about kBandCostNs at most
  std::vector<WorkItem> sum;       // to run afterwards
};

// The inputs are of the type that the variant's family reads.
ProductItems ProductWork(const ProductVariant& variant, const ProductParams& product,
                         uint8_t* scratch);

WorkItem ArrangeWork(const ArrangeParams& params);

}  // namespace gridfill
