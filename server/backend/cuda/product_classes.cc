#include "server/backend/cuda/product_classes.h"

namespace gridfill {

absl::StatusOr<const ProductVariant*> FindProductVariant(std::string_view name) {
  const auto found = std::ranges::find(ProductVariants(), name, &Variant::name);
  if (found == ProductVariants().end()) return Invalid("launch.variant is unknown");
  return &*found;
}

absl::StatusOr<const ProductVariant*> TunedVariant(const TuningTable& tuning, ProductFamily family,
                                                   int m, int n) {
  for (const ProductFamily tried : {family, ProductFamily::kFp32}) {
    for (const ProductClass& of : kProductClasses) {
      if (of.family != tried || (std::max(m, n) > of.max_side && std::min(m, n) >= kThinSide))
        continue;
      if (const TuningRow* row = tuning.Find("matmul", of.name))
        return FindProductVariant(row->chosen);
    }
  }
  return absl::InternalError("no tuned variant can serve this product");
}

}  // namespace gridfill
