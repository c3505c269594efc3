#include "server/backend/cuda/tuned_variants.h"

namespace gridfill {

absl::StatusOr<const BlurVariant*> TunedVariant(const TuningTable& tuning, const BlurKind& kind,
                                                int64_t image_bytes) {
  for (const BlurClass& of : kBlurClasses) {
    if (std::max(kind.radius_x, kind.radius_y) > of.max_radius || image_bytes > of.max_image_bytes)
      continue;
    const TuningRow* row = tuning.Find("blur", of.name);
    if (row == nullptr) continue;
    ASSIGN_OR_RETURN(const BlurVariant* variant, FindVariant(BlurVariants(), row->chosen));
    if (CanServe(*variant, kind)) return variant;
  }
  return absl::InternalError("no tuned variant can serve this blur");
}

absl::StatusOr<const ProductVariant*> TunedVariant(const TuningTable& tuning, ProductFamily family,
                                                   int m, int n) {
  for (const ProductFamily tried : {family, ProductFamily::kFp32}) {
    for (const ProductClass& of : kProductClasses) {
      if (of.family != tried || (std::max(m, n) > of.max_side && std::min(m, n) >= kThinSide))
        continue;
      if (const TuningRow* row = tuning.Find("matmul", of.name))
        return FindVariant(ProductVariants(), row->chosen);
    }
  }
  return absl::InternalError("no tuned variant can serve this product");
}

}  // namespace gridfill
