// The whole CUDA back end, against the CPU one. The end-to-end tests hold both against NumPy; these
// are small enough to run under compute-sanitizer.
#include <algorithm>
#include <array>
#include <deque>
#include <vector>

#include "server/backend/cpu/cpu_backend.h"
#include "server/backend/cuda/cuda_backend.h"
#include "server/backend/cuda/trials/tune_gpu.h"
#include "tests/gpu/gpu_test.h"
#include "tests/support/run_stage.h"

namespace gridfill {
namespace {

class CudaBackendTest : public GpuTest {
 protected:
  void SetUp() override {
    GpuTest::SetUp();
    if (gpu == nullptr) return;
    TuningTable untimed;
    ASSERT_OK_AND_ASSIGN(const std::vector<Workload> workloads, GpuWorkloads(*gpu, *runner));
    for (const Workload& workload : workloads) {
      if (!workload.candidates.empty())
        untimed.rows.push_back({workload.operation, workload.name, workload.candidates[0]});
    }
    runner.reset();
    if (with_arenas()) {
      ASSERT_OK(gpu->ReserveArenas());
    }
    ASSERT_OK_AND_ASSIGN(cuda, MakeCudaBackend(std::move(gpu), untimed,
                                               {.batch_wait = std::chrono::milliseconds(5)}));
  }

  virtual bool with_arenas() const { return false; }

  Picture RandomPicture(const ImageLayout& layout, int orientation) {
    std::string bytes(layout.size_bytes(), 0);
    std::ranges::generate(bytes,
                          [&] { return static_cast<char>(random() % 4 == 0 ? 0 : random()); });
    Picture picture = PackedPicture(layout, absl::Cord(std::move(bytes)));
    picture.orientation = {orientation};
    return picture;
  }

  BlurWork RandomBlur(int seed) {
    random.seed(seed);
    const ImageLayout layout = {Between(1, 200), Between(1, 150),
                                static_cast<PixelFormat>(Between(0, 5)), Between(1, 2)};
    const int orientation = Between(1, 8);
    BlurWork work = {.image = RandomPicture(layout, orientation)};
    work.size = work.image.orientation.Upright(work.image.size());
    if (Between(0, 2) == 0) work.size = {Between(1, work.size.width), Between(1, work.size.height)};
    work.weigh_by_alpha = layout.has_alpha() && Between(0, 1) == 1;
    const int effect = Between(0, 4);
    if (effect == 0) return work;
    if (effect <= 2) {
      const auto border = static_cast<Border>(Between(0, 4));
      const int x = 2 * Between(0, 20) + 1, y = 2 * Between(0, 70) + 1;
      Window window = effect == 1 ? BoxWindow(x, y, border)
                                  : GaussianWindow({x}, {y}, layout.sample_bytes, border);
      window.filter.opaque_border =
          work.weigh_by_alpha || (layout.has_alpha() && Between(0, 1) == 1);
      work.effect = std::move(window);
    } else if (effect == 3) {
      work.effect = Pixelate{std::array{1, 7, 20, 120}[Between(0, 3)]};
    } else {
      work.effect = Fill{{9, 200, 30, 255}};
    }
    const int where = Between(0, 2);
    if (where == 1) work.mask = RandomPicture({layout.width, layout.height}, orientation);
    if (where == 2) {
      std::vector<Rect> rects(Between(0, 5));
      for (Rect& rect : rects) {
        const Point at = {Between(0, work.size.width - 1), Between(0, work.size.height - 1)};
        rect = {at.x, at.y, Between(1, work.size.width - at.x),
                Between(1, work.size.height - at.y)};
      }
      work.coverage = Cover(rects, work.size);
    }
    return work;
  }

  // Small whole numbers, whose products are exact in any order.
  MatMulWork RandomProduct(int seed) {
    random.seed(seed);
    const auto operand = [&](int rows, int cols, ElementType type) {
      constexpr uint32_t kValues[][3] = {
          {0x3f800000, 0x40000000, 0x40400000}, {0x3c00, 0x4000, 0x4200}, {0x3f80, 0x4000, 0x4040}};
      std::string bytes;
      for (int i = 0; i < rows * cols; ++i) {
        bytes.append(reinterpret_cast<const char*>(&kValues[static_cast<int>(type)][Between(0, 2)]),
                     ElementBytes(type));
      }
      const bool transpose = Between(0, 1) == 1;
      return Operand{transpose ? cols : rows, transpose ? rows : cols, type, transpose,
                     absl::Cord(std::move(bytes))};
    };
    const int m = Between(1, 90), n = Between(1, 90), k = Between(1, 90);
    const bool elementwise = Between(0, 3) == 0;
    const auto type = static_cast<ElementType>(Between(0, 2));
    const auto other = Between(0, 3) == 0 ? static_cast<ElementType>(Between(0, 2)) : type;
    return {operand(m, elementwise ? n : k, type), operand(elementwise ? m : k, n, other),
            elementwise, Between(0, 1) == 1};
  }

  std::unique_ptr<Backend> cuda;
  const std::unique_ptr<Backend> cpu = MakeCpuBackend({}, 2);
};

// The server has arenas, but compute-sanitizer sees more without.
class CudaBackendMemory : public CudaBackendTest, public testing::WithParamInterface<bool> {
  bool with_arenas() const override { return GetParam(); }
};
INSTANTIATE_TEST_SUITE_P(Arenas, CudaBackendMemory, testing::Bool());

TEST_P(CudaBackendMemory, MixedWorkInSharedBatchesEqualsTheCpusResults) {
  constexpr int kCount = 200;
  std::deque<BlurWork> blurs;
  std::deque<MatMulWork> products;
  std::vector<std::shared_ptr<StageJob>> jobs;
  for (Backend* backend : {cuda.get(), cpu.get()}) {
    for (int seed = 0; seed < kCount; ++seed) {
      jobs.push_back(StageJob::Run(backend->Blur(blurs.emplace_back(RandomBlur(seed)))));
      jobs.push_back(StageJob::Run(backend->MatMul(products.emplace_back(RandomProduct(seed)))));
    }
  }
  for (const auto& job : jobs) EXPECT_OK(job->Wait());
  for (int seed = 0; seed < kCount; ++seed) {
    EXPECT_EQ(blurs[seed].image.layout, blurs[kCount + seed].image.layout) << seed;
    EXPECT_TRUE(blurs[seed].image.rows == blurs[kCount + seed].image.rows) << "blur " << seed;
    EXPECT_TRUE(products[seed].result == products[kCount + seed].result) << "product " << seed;
  }
  EXPECT_TRUE(std::ranges::any_of(std::span(jobs).first(2 * kCount),
                                  [](const auto& job) { return job->metrics().batch.size > 1; }));
}

TEST_F(CudaBackendTest, SteadyWorkTakesNoMoreMemory) {
  const int64_t before_bytes = cuda->ReservedDeviceBytes();
  for (int seed = 0; seed < 50; ++seed) {
    BlurWork work = RandomBlur(seed);
    ASSERT_OK(StageJob::Run(cuda->Blur(work))->Wait());
  }
  EXPECT_GT(before_bytes, 0);
  EXPECT_EQ(cuda->ReservedDeviceBytes(), before_bytes);
}

TEST_F(CudaBackendTest, WorkThatCostsMoreThanWasGuessedDoesNotMakeOneLongBatch) {
  std::deque<BlurWork> blurs;
  std::vector<std::shared_ptr<StageJob>> jobs;
  const Picture picture = RandomPicture({64, 64, PixelFormat::kRgba}, 1);
  for (int i = 0; i < 64; ++i) {
    blurs.push_back({.image = PackedPicture(picture.layout, picture.rows),
                     .size = {64, 64},
                     .effect = BoxWindow(2401, 2401, Border::kReplicate),
                     .weigh_by_alpha = true});
    jobs.push_back(StageJob::Run(cuda->Blur(blurs.back())));
  }
  for (const auto& job : jobs) {
    EXPECT_OK(job->Wait());
    EXPECT_LT(job->metrics().batch.size, 40);  // each is planned at over 100 us
  }
  for (const BlurWork& work : blurs) EXPECT_TRUE(work.image.rows == blurs[0].image.rows);
}

using GpuFaults = CudaBackendTest;

TEST_F(GpuFaults, ARequestTooLargeForMemoryFailsAlone) {
  // Its 2^48 results could fit no card. Admission, which would refuse it, is not in the way here.
  const absl::Cord column(std::string(4 << 24, 0));
  MatMulWork huge = {{1 << 24, 1, ElementType::kF32, false, column},
                     {1, 1 << 24, ElementType::kF32, false, column}};
  MatMulWork small = RandomProduct(1), expected = RandomProduct(1);
  const auto huge_job = StageJob::Run(cuda->MatMul(huge));
  const auto small_job = StageJob::Run(cuda->MatMul(small));
  EXPECT_EQ(huge_job->Wait().code(), absl::StatusCode::kResourceExhausted);
  EXPECT_OK(small_job->Wait());
  ASSERT_OK(StageJob::Run(cpu->MatMul(expected))->Wait());
  EXPECT_TRUE(small.result == expected.result);
  EXPECT_OK(cuda->Health());
}

}  // namespace
}  // namespace gridfill
