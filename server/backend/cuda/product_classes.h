// The classes of product that are tuned, and which of them a request belongs to.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

#include "kernels/matmul/variants.h"
#include "server/base/status.h"
#include "server/tuning/tuner.h"

namespace gridfill {

struct ProductClass {
  const char* name;
  ProductFamily family;
  // Of the result's longer side, unless its shorter one is too thin to fill a larger tile.
  int max_side;
  int sample_count;
  int sample_min_side;
  int sample_max_side;
};

inline constexpr int kThinSide = 32;

// From the smallest, within a family.
inline constexpr ProductClass kProductClasses[] = {
    {"FP32, sides to 128", ProductFamily::kFp32, 128, 256, 16, 128},
    {"FP32, sides to 1024", ProductFamily::kFp32, 1024, 256, 16, 512},
    {"FP32, larger", ProductFamily::kFp32, INT32_MAX, 1, 4096, 4096},
    {"TF32, sides to 1024", ProductFamily::kTf32, 1024, 128, 16, 512},
    {"TF32, larger", ProductFamily::kTf32, INT32_MAX, 1, 4096, 4096},
    {"F16, sides to 1024", ProductFamily::kF16, 1024, 128, 16, 512},
    {"F16, larger", ProductFamily::kF16, INT32_MAX, 1, 4096, 4096},
    {"BF16, sides to 1024", ProductFamily::kBf16, 1024, 128, 16, 512},
    {"BF16, larger", ProductFamily::kBf16, INT32_MAX, 1, 4096, 4096},
    {"element-wise", ProductFamily::kElementwise, INT32_MAX, 128, 512, 512},
};

// The winner for a result of that shape; an FP32 one where the card lacks the family's tensor
// cores.
absl::StatusOr<const ProductVariant*> TunedVariant(const TuningTable& tuning, ProductFamily family,
                                                   int m, int n);

absl::StatusOr<const ProductVariant*> FindProductVariant(std::string_view name);

}  // namespace gridfill
