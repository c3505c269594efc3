#include "server/backend/cuda/matmul_tuning.h"

#include <algorithm>
#include <bit>
#include <random>
#include <string>
#include <utility>

#include "server/backend/cpu/bands.h"

namespace gridfill {
namespace {

struct ProductClass {
  const char* name;
  ProductFamily family;
  // Of the result's longer side, unless its shorter one is too thin to fill a larger tile.
  int max_side;
  int sample_count;
  int sample_min_side;
  int sample_max_side;
};

constexpr int kThinSide = 32;

// From the smallest, within a family.
constexpr ProductClass kClasses[] = {
    {"FP32, sides to 128", ProductFamily::kFp32, 128, 256, 16, 128},
    {"FP32, sides to 1024", ProductFamily::kFp32, 1024, 128, 16, 512},
    {"FP32, larger", ProductFamily::kFp32, INT32_MAX, 1, 4096, 4096},
    {"TF32, sides to 1024", ProductFamily::kTf32, 1024, 128, 16, 512},
    {"TF32, larger", ProductFamily::kTf32, INT32_MAX, 1, 4096, 4096},
    {"F16, sides to 1024", ProductFamily::kF16, 1024, 128, 16, 512},
    {"F16, larger", ProductFamily::kF16, INT32_MAX, 1, 4096, 4096},
    {"BF16, sides to 1024", ProductFamily::kBf16, 1024, 128, 16, 512},
    {"BF16, larger", ProductFamily::kBf16, INT32_MAX, 1, 4096, 4096},
    {"element-wise", ProductFamily::kElementwise, INT32_MAX, 128, 512, 512},
};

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
                                : FindVariant(ProductVariants(), name));
  if (variant->family != family_) return Invalid(variant->name, " is of another family");
  Program program;
  RETURN_IF_ERROR(AddProduct(gpu(), *variant, product, program));
  return program;
}

absl::StatusOr<absl::Cord> ProductSamples::Expected(size_t index) {
  const auto operand = [this](const MatrixView& view) {
    return Operand{view.rows, view.cols, view.type, false, Filled(pattern_, RowsOf(view))};
  };
  MatMulWork work = {operand(products_[index].a), operand(products_[index].b),
                     family_ == ProductFamily::kElementwise};
  for (HostPool::Band& band : MatMulBands(work)) RETURN_IF_ERROR(band.run());
  return work.result;
}

absl::StatusOr<std::vector<Workload>> MatMulWorkloads(const Gpu& gpu, BatchRunner& runner) {
  std::vector<Workload> workloads;
  for (const ProductClass& of : kClasses) {
    ASSIGN_OR_RETURN(std::vector<std::string> candidates,
                     Candidates(gpu, ProductVariants(),
                                [&](const ProductVariant& v) { return v.family == of.family; }));
    workloads.push_back({"matmul", of.name, std::move(candidates), [&gpu, &runner, &of] {
                           return ProductSamples::Create(gpu, runner, of.family, ShapesOf(of),
                                                         std::size(kCheckedShapes));
                         }});
  }
  return workloads;
}

absl::StatusOr<const ProductVariant*> TunedVariant(const TuningTable& tuning, ProductFamily family,
                                                   int m, int n) {
  for (const ProductFamily tried : {family, ProductFamily::kFp32}) {
    for (const ProductClass& of : kClasses) {
      if (of.family != tried || (std::max(m, n) > of.max_side && std::min(m, n) >= kThinSide))
        continue;
      if (const TuningRow* row = tuning.Find("matmul", of.name))
        return FindVariant(ProductVariants(), row->chosen);
    }
  }
  return absl::InternalError("no tuned variant can serve this product");
}

}  // namespace gridfill
