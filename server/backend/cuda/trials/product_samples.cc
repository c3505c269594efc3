#include "server/backend/cuda/trials/product_samples.h"

#include <algorithm>
#include <bit>
#include <random>
#include <string>
#include <utility>

#include "server/backend/cpu/bands.h"
#include "server/backend/cuda/product_classes.h"

namespace gridfill {
namespace {

// Odd multiples of 1/8 between -2 and 2. Without zeros, no result's sign is in doubt.
absl::Cord RandomElements(ElementType type) {
  std::mt19937 random(3);
  std::string bytes;
  for (int i = 0; i < (1 << 18) + 8; ++i) {
    const auto bits = std::bit_cast<uint32_t>(static_cast<float>(random() % 16) / 4 - 1.875f);
    const uint32_t as_f16 = (bits >> 16 & 0x8000) | (((bits & 0x7fffffff) >> 13) - (112 << 10));
    const uint32_t element = type == ElementType::kF32   ? bits
                             : type == ElementType::kF16 ? as_f16
                                                         : bits >> 16;
    bytes.append(reinterpret_cast<const char*>(&element), ElementBytes(type));
  }
  return absl::Cord(std::move(bytes));
}

// The first shapes are awkward ones that are quick to check.
constexpr ProductShape kCheckedShapes[] = {{1, 1, 1}, {259, 131, 37}, {33, 70, 301}};

std::vector<ProductShape> ShapesOf(const ProductClass& of) {
  std::vector<ProductShape> shapes(std::begin(kCheckedShapes), std::end(kCheckedShapes));
  std::mt19937 random(4);
  std::uniform_int_distribution side(of.sample_min_side, of.sample_max_side);
  for (int i = 0; i < of.sample_count; ++i) {
    // A shorter k saves start-up time, and leaves the tiles as they are.
    shapes.push_back({side(random), side(random), std::min(side(random), 1024)});
  }
  return shapes;
}

}  // namespace

absl::StatusOr<std::unique_ptr<ProductSamples>> ProductSamples::Create(
    const Gpu& gpu, BatchRunner& runner, ProductFamily family,
    const std::vector<ProductShape>& shapes, size_t checked) {
  std::unique_ptr<ProductSamples> work(new ProductSamples(gpu, runner, checked));
  const ElementType type = InputType(family);
  const bool elementwise = family == ProductFamily::kElementwise;
  work->family_ = family;
  work->pattern_ = RandomElements(type);
  for (const auto [m, n, k] : shapes) {
    ProductParams& product = work->products_.emplace_back();
    ASSIGN_OR_RETURN(product.a, NewMatrix(gpu, m, elementwise ? n : k, type, work->memory_));
    ASSIGN_OR_RETURN(product.b, NewMatrix(gpu, elementwise ? m : k, n, type, work->memory_));
    ASSIGN_OR_RETURN(product.c, NewMatrix(gpu, m, n, ElementType::kF32, work->memory_));
    RETURN_IF_ERROR(work->Fill(work->pattern_, RowsOf(product.a)));
    RETURN_IF_ERROR(work->Fill(work->pattern_, RowsOf(product.b)));
  }
  return work;
}

absl::StatusOr<Program> ProductSamples::PlanOne(size_t index, std::string_view name,
                                                const TuningTable& tuning) {
  const ProductParams& product = products_[index];
  ASSIGN_OR_RETURN(const ProductVariant* variant,
                   name.empty() ? TunedVariant(tuning, family_, product.c.rows, product.c.cols)
                                : FindProductVariant(name));
  if (variant->family != family_) return Invalid(variant->name, " is of another family");
  Program program;
  RETURN_IF_ERROR(AddProduct(gpu(), *variant, /*pinned=*/!name.empty(), product, program));
  return program;
}

absl::StatusOr<absl::Cord> ProductSamples::Expected(size_t index) {
  const auto operand = [this](const MatrixView& view) {
    return Operand{view.rows, view.cols, view.type, false, Filled(pattern_, RowsOf(view))};
  };
  MatMulWork work = {operand(products_[index].a), operand(products_[index].b),
                     family_ == ProductFamily::kElementwise};
  RETURN_IF_ERROR(RunNow(MatMulBands(work)));
  return work.result;
}

absl::StatusOr<std::vector<Workload>> MatMulWorkloads(const Gpu& gpu, BatchRunner& runner) {
  std::vector<Workload> workloads;
  for (const ProductClass& of : kProductClasses) {
    std::vector<const Variant*> family;
    for (const ProductVariant& variant : ProductVariants()) {
      if (variant.family == of.family) family.push_back(&variant);
    }
    ASSIGN_OR_RETURN(std::vector<std::string> candidates, Launchable(gpu, family));
    workloads.push_back({"matmul", of.name, std::move(candidates), [&gpu, &runner, &of] {
                           return ProductSamples::Create(gpu, runner, of.family, ShapesOf(of),
                                                         std::size(kCheckedShapes));
                         }});
  }
  return workloads;
}

}  // namespace gridfill
