#include "server/pipeline/limits.h"

#include "gtest/gtest.h"
#include "server/base/bytes.h"
#include "server/pipeline/matmul_job.h"
#include "tests/support/chains.h"

namespace gridfill {
namespace {

constexpr int64_t kGiB = 1024 * kMiB;

TEST(SettleLimits, ALargeMachineGetsTheUsualOnes) {
  Limits limits;
  EXPECT_TRUE(SettleLimits({128 * kGiB, 78 * kGiB}, limits).empty());
  EXPECT_EQ(limits.message_bytes, 256 * kMiB);
  EXPECT_EQ(limits.image_pixels, 120'000'000);
}

TEST(SettleLimits, ASmallOneLowersThemAndSaysSoButKeepsGivenOnes) {
  Limits limits;
  EXPECT_EQ(SettleLimits({2 * kGiB, 0}, limits).size(), 2);
  Limits given = {.message_bytes = 200 * kMiB};
  EXPECT_EQ(SettleLimits({128 * kGiB, 2 * kGiB}, given).size(), 1);
  EXPECT_EQ(given.message_bytes, 200 * kMiB);
}

Operand Matrix(int64_t rows, int64_t cols, ElementType type, bool transpose) {
  absl::Cord bytes(std::string(rows * cols * ElementBytes(type), 0));
  return {static_cast<int>(rows), static_cast<int>(cols), type, transpose, std::move(bytes)};
}

TEST(SettleLimits, TheCostliestRequestsWithinThemFitTheBudgetAndTheBudgetFitsTheMachine) {
  for (const int64_t host_bytes : {kGiB, 2 * kGiB, 7 * kGiB, 24 * kGiB, 512 * kGiB}) {
    Limits limits;
    SettleLimits({host_bytes, 0}, limits);
    EXPECT_LT(limits.work_bytes + limits.prefetch_budget_bytes +
                  2 * limits.read_slots * limits.message_bytes,
              host_bytes);

    const int64_t rows = std::min<int64_t>(limits.message_bytes / 4, kMaxMatrixSide);
    const Operand column = Matrix(rows, 1, ElementType::kF16, false);
    EXPECT_LE(MemoryBytes(MatMulWork{column, column, true}), limits.work_bytes);

    const int width = 16000, height = static_cast<int>(limits.image_pixels / width);
    const Chain chain = {ParseRequest(absl::StrCat(
        "steps { resize { filter: RESIZE_FILTER_AREA max_height: ", width - 1, " } }",
        "steps { box { size: 2401 } mask {} } outputs { output { format: IMAGE_FORMAT_WEBP } "
        "}"))};
    const auto turned_png = [](const v1::Image& message, const ImageLayout& layout) {
      return Input{
          .message = &message, .header = FileInfo{FileFormat::kPng, layout, 6}, .layout = layout};
    };
    const Input inputs[] = {
        turned_png(chain.request.image(), {width, height, PixelFormat::kRgba, 2}),
        turned_png(chain.request.steps(1).mask(), {width, height})};
    const TuningTable untuned;
    for (const PlanOptions& options : {PlanOptions(), PlanOptions{&untuned}}) {
      EXPECT_LE(MakePlan(chain, inputs, options).value().memory_bytes + limits.message_bytes,
                limits.work_bytes);
    }
  }
}

}  // namespace
}  // namespace gridfill
