// Every way to launch a product.
#pragma once

#include <span>
#include <vector>

#include "kernels/grid/variant.h"

namespace gridfill {

// All the variants of one family give the same bits.
enum class ProductFamily { kFp32, kTf32, kF16, kBf16, kElementwise };

struct ProductVariant : Variant {
  ProductFamily family;
};

std::span<const ProductVariant> ProductVariants();
const Variant& ArrangeVariant();
const Variant& SumChunksVariant();

// For ProductVariants: each is defined beside its kernel.
void AddFp32Variants(std::vector<ProductVariant>& variants);
void AddTensorProductVariants(std::vector<ProductVariant>& variants);
void AddElementwiseVariants(std::vector<ProductVariant>& variants);

}  // namespace gridfill
