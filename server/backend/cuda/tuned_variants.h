// The classes of work that are tuned, and which of them a request belongs to.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

#include "kernels/blur/work.h"
#include "kernels/matmul/variants.h"
#include "server/base/status.h"
#include "server/tuning/tuner.h"

namespace gridfill {

struct BlurClass {
  const char* name;
  int max_radius;
  int64_t max_image_bytes;
  BlurFamily family;  // kTensor stands for the shared-memory kernel too
  int sample_window;
  int sample_count;
};

inline constexpr int64_t kThumbnailBytes = int64_t{1} << 20;

// From the narrowest. Thumbnails are sampled at sides up to 512, and the rest at 1080p.
inline constexpr BlurClass kBlurClasses[] = {
    {"window to 33, image to 1 MiB", 16, kThumbnailBytes, BlurFamily::kTensor, 31, 1024},
    {"window to 11", 5, INT64_MAX, BlurFamily::kTensor, 7, 64},
    {"window to 33", 16, INT64_MAX, BlurFamily::kTensor, 31, 64},
    {"window to 65", 32, INT64_MAX, BlurFamily::kTensor, 61, 64},
    {"window to 129", 64, INT64_MAX, BlurFamily::kTensor, 121, 64},
    {"wider window", INT32_MAX, INT64_MAX, BlurFamily::kWide, 1201, 8},
    {"16-bit, or any other", INT32_MAX, INT64_MAX, BlurFamily::kTwoPass, 31, 2},
    {"weighted by alpha or mask", INT32_MAX, INT64_MAX, BlurFamily::kWeighted, 31, 2},
};

// The winner of the narrowest class whose winner can serve the blur.
absl::StatusOr<const BlurVariant*> TunedVariant(const TuningTable& tuning, const BlurKind& kind,
                                                int64_t image_bytes);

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

template <typename SomeVariant>
absl::StatusOr<const SomeVariant*> FindVariant(std::span<const SomeVariant> variants,
                                               std::string_view name) {
  const auto found = std::ranges::find(variants, name, &Variant::name);
  if (found == variants.end()) return Invalid("launch.variant is unknown");
  return &*found;
}

}  // namespace gridfill
