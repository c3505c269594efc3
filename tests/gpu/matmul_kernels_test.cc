#include <bit>
#include <cmath>
#include <cstring>
#include <vector>

#include "opencv2/core.hpp"
#include "server/backend/cuda/matmul_program.h"
#include "server/backend/cuda/trials/product_samples.h"
#include "tests/gpu/gpu_test.h"

namespace gridfill {
namespace {

struct Case {
  ProductParams product;
  cv::Mat exact;      // F64
  cv::Mat magnitude;  // the same product of absolute values
  std::string first_bits;
};

class MatMulKernels : public GpuTest, public testing::WithParamInterface<ProductFamily> {
 protected:
  // Uploads random values, with NaNs in the padding, and returns them as F64.
  cv::Mat Randomize(const MatrixView& view) {
    cv::Mat values(view.rows, view.cols, CV_32F);
    cv::RNG(random()).fill(values, cv::RNG::NORMAL, 0, 1);
    cv::Mat stored = values;
    if (view.type == ElementType::kF16) {
      values.convertTo(stored, CV_16F);
      stored.convertTo(values, CV_32F);
    } else if (view.type == ElementType::kBf16) {
      stored = cv::Mat(values.size(), CV_16U);
      for (size_t i = 0; i < values.total(); ++i)
        stored.ptr<uint16_t>()[i] = (values.ptr<uint32_t>()[i] &= 0xffff0000) >> 16;
    }
    Poison(RowsOf(view));
    CopyIn(stored.data, RowsOf(view));
    cv::Mat wide;
    values.convertTo(wide, CV_64F);
    return wide;
  }

  Case MakeCase(ProductShape shape) {
    const bool elementwise = GetParam() == ProductFamily::kElementwise;
    const auto [m, n, k] = shape;
    const ElementType type = InputType(GetParam());
    Case made = {{NewMatrix(*gpu, m, elementwise ? n : k, type, memory_).value(),
                  NewMatrix(*gpu, elementwise ? m : k, n, type, memory_).value(),
                  NewMatrix(*gpu, m, n, ElementType::kF32, memory_).value()}};
    const cv::Mat a = Randomize(made.product.a);
    const cv::Mat b = Randomize(made.product.b);
    made.exact = elementwise ? a.mul(b) : a * b;
    made.magnitude = elementwise ? cv::abs(made.exact) : cv::abs(a) * cv::abs(b);
    return made;
  }

  void TearDown() override { memory_ = {}; }

 private:
  Program memory_;
};

TEST_P(MatMulKernels, EveryVariantIsAccurateAndGivesTheSameBits) {
  const ProductFamily family = GetParam();
  const double epsilon = family == ProductFamily::kElementwise ? 6e-8
                         : family == ProductFamily::kFp32      ? 2e-6
                         : family == ProductFamily::kTf32      ? 1e-3
                                                               : 1e-5;
  std::vector<Case> cases;
  for (const ProductShape shape :
       {ProductShape{1, 1, 1}, {1, 1, 3 * 4096 + 5}, {37, 5, 4097}, {257, 129, 16}, {600, 1, 3}}) {
    cases.push_back(MakeCase(shape));
  }
  for (int i = 0; i < 12; ++i)
    cases.push_back(MakeCase({Between(1, 280), Between(1, 280), Between(1, 90)}));

  int tried = 0;
  for (const ProductVariant& variant : ProductVariants()) {
    if (variant.family != family || !CanLaunch(variant)) continue;
    ++tried;
    std::ranges::shuffle(cases, random);
    std::vector<Program> programs(cases.size());
    for (size_t i = 0; i < cases.size(); ++i) {
      Poison(RowsOf(cases[i].product.c));
      ASSERT_OK(AddProduct(*gpu, variant, /*pinned=*/true, cases[i].product, programs[i]));
    }
    ASSERT_OK_AND_ASSIGN(const BatchReport report, RunPrograms(*runner, programs));
    EXPECT_EQ(report.launches.size(), family == ProductFamily::kElementwise ? 1 : 2);
    for (Case& one : cases) {
      std::string bits = CopyOut(RowsOf(one.product.c));
      cv::Mat actual;
      cv::Mat(one.exact.size(), CV_32F, bits.data()).convertTo(actual, CV_64F);
      EXPECT_EQ(cv::countNonZero(cv::abs(actual - one.exact) <= epsilon * one.magnitude),
                actual.total())
          << variant.name << " " << actual.size() << " k " << one.product.a.cols;
      if (one.first_bits.empty()) one.first_bits = bits;
      EXPECT_TRUE(bits == one.first_bits) << variant.name << " " << actual.size();
    }
  }
  if (tried == 0) GTEST_SKIP() << "this card or build has no such kernels";
}

INSTANTIATE_TEST_SUITE_P(, MatMulKernels,
                         testing::Values(ProductFamily::kFp32, ProductFamily::kTf32,
                                         ProductFamily::kF16, ProductFamily::kBf16,
                                         ProductFamily::kElementwise));

}  // namespace
}  // namespace gridfill
