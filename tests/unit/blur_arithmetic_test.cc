#include <vector>

#include "gmock/gmock.h"
#include "kernels/blur/params.h"
#include "kernels/blur/tensor_taps.h"
#include "kernels/blur/work.h"
#include "server/ops/blur/window.h"
#include "tests/support/oracle.h"

namespace gridfill {
namespace {

using testing::ElementsAre;

Taps Gaussian(int size, double sigma) {
  return GaussianWindow({size, sigma}, {1}, 1, Border::kReflect101).filter.x;
}

TEST(BorderIndex, AgreesWithOpenCvHoweverFarOutside) {
  for (int kind = 0; kind < 5; ++kind) {
    const auto border = static_cast<Border>(kind);
    for (int length = 1; length < 9; ++length) {
      for (int position = -40; position < 40; ++position) {
        ASSERT_EQ(BorderIndex(position, length, border),
                  cv::borderInterpolate(position, length, OpenCvBorder(border)))
            << kind << " " << length << " " << position;
      }
    }
  }
}

TEST(GaussianWindow, HasOpenCvsTapsLessTheZerosAtTheEnds) {
  EXPECT_THAT(Gaussian(3, 1.75).weights, ElementsAre(81, 94, 81));
  EXPECT_THAT(Gaussian(5, 0.375).weights, ElementsAre(7, 242, 7));
  EXPECT_THAT(Gaussian(0, 1).weights, ElementsAre(1, 14, 62, 102, 62, 14, 1));
  EXPECT_THAT(Gaussian(7, 0).weights, ElementsAre(8, 28, 56, 72, 56, 28, 8));
  EXPECT_THAT(Gaussian(0, 0.1).weights, ElementsAre(256));
}

TEST(FitToBytes, EveryFusedDivisorDividesExactly) {
  for (int x = 1; x <= 129; x += 2) {
    for (int y = 1; y <= x; y += 2) {
      const auto divisor =
          static_cast<uint32_t>(FitToBytes(BoxWindow(x, y, Border::kWrap).filter).divisor());
      for (uint32_t level = 1; level < 256;
           ++level) {  // a quotient can be wrong only where it steps
        ASSERT_EQ(DivideByReciprocal(level * divisor, Reciprocal(divisor)) >> 8, level);
        ASSERT_EQ(DivideByReciprocal(level * divisor - 1, Reciprocal(divisor)) >> 8, level - 1);
      }
    }
  }
  EXPECT_THAT(FitToBytes({Gaussian(1, 0), Gaussian(3, 0)}).x.weights, ElementsAre(128));
}

TEST(TensorTapWords, SpreadTheRowTapsAtTheChannelStride) {
  const std::vector<uint32_t> words = TensorTapWords({{{1, 2, 3}}, {{4, 5, 6}}}, 3, 1);
  EXPECT_EQ(words[15 + 16 - 3], 0x02000001);  // from three bytes left of the output
  EXPECT_EQ(words[15 + 16], 0x03000002);
  EXPECT_EQ(words[TensorRowWords(1) + 31 + 32 - 2], 0x0504);
}

TEST(BlurRounds, ScratchAndBandsStayBoundedAtTheLimits) {
  for (const BlurVariant& variant : BlurVariants()) {
    for (const Extent size : {Extent{65535, 1831}, Extent{1, 65535}, Extent{10954, 10954}}) {
      using enum BlurFamily;
      const bool planes = variant.family == kPlanes || variant.family == kPlanesDeep;
      const bool fused = variant.family == kTensor || variant.family == kShared;
      const GaussianAxis axis = {.sigma = planes ? 3.0 : fused ? 5.0 : 300.0};
      const int16_t sample_bytes =
          variant.family == kPlanesDeep || variant.family == kDigits ? 2 : 1;
      uint8_t start;
      const BlurProblem problem = {
          .filter =
              (variant.family == kRunning ? BoxWindow(variant.reach | 1, kMaxWindow, Border::kWrap)
                                          : GaussianWindow(axis, axis, sample_bytes, Border::kWrap))
                  .filter,
          .input = {nullptr, size.width, size.height, RoundUp(4 * sample_bytes * size.width, 16), 4,
                    sample_bytes},
          .masked = variant.family == kDigits,
          .weigh_by_alpha =
              variant.family == kWeighted || variant.family == kPlanes || variant.family == kDigits,
          .rects = {{0, 0, size.width, size.height}}};
      ASSERT_TRUE(CanServe(variant, problem)) << variant.name;
      const int64_t scratch_bytes = BlurScratchBytes(variant, problem);
      ASSERT_LE(scratch_bytes, kMaxBlurScratchBytes);
      BlurProblem placed = problem;
      placed.input.data = placed.output = &start;
      for (const auto& round : BlurRounds(variant, placed, &start)) {
        for (const WorkItem& item : round) ASSERT_LE(item.cost_ns, 2 * kBandCostNs) << variant.name;
      }
    }
  }
}

}  // namespace
}  // namespace gridfill
