// Sample work for each class of product.
#pragma once

#include <memory>
#include <vector>

#include "server/backend/cuda/matmul_program.h"
#include "server/backend/cuda/trials/sample_work.h"

namespace gridfill {

struct ProductShape {
  int m;
  int n;
  int k;  // unused by the element-wise product
};

// Matrices of random multiples of 1/8. Every family multiplies and adds those without rounding, so
// the results can be compared bit for bit.
class ProductSamples : public SampleWork {
 public:
  static absl::StatusOr<std::unique_ptr<ProductSamples>> Create(
      const Gpu& gpu, BatchRunner& runner, ProductFamily family,
      const std::vector<ProductShape>& shapes, size_t checked);

  size_t size() const override { return products_.size(); }
  const ProductParams& product(size_t sample) const { return products_[sample]; }
  DeviceRows output(size_t sample) const override { return RowsOf(products_[sample].c); }

 private:
  using SampleWork::SampleWork;

  absl::StatusOr<Program> PlanOne(size_t sample, std::string_view variant,
                                  const TuningTable& tuning) override;
  absl::StatusOr<absl::Cord> Expected(size_t sample) override;

  ProductFamily family_;
  absl::Cord pattern_;
  Program memory_;
  std::vector<ProductParams> products_;
};

// `gpu` and `runner` outlive the workloads.
absl::StatusOr<std::vector<Workload>> MatMulWorkloads(const Gpu& gpu, BatchRunner& runner);

}  // namespace gridfill
