// Every variant of every operation against the CPU's form, which the end-to-end tests hold against
// NumPy, OpenCV and Pillow.
#include "absl/strings/match.h"
#include "absl/strings/substitute.h"
#include "server/backend/cuda/trials/tune_gpu.h"
#include "server/ops/step.h"
#include "tests/gpu/gpu_test.h"
#include "tests/support/chains.h"

namespace gridfill {
namespace {

using Steps = GpuTest;

TEST_F(Steps, EveryVariantGivesTheCpusBytesInRandomChains) {
  const TuningTable untuned;
  int seed = 0;
  for (const TuningClass* of : AllTuningClasses()) {
    // blur_kernels_test.cc holds the others against OpenCV, which has no weights.
    if (of->operation == "blur" && !absl::StrContains(of->name, "alpha") &&
        !absl::StrContains(of->name, "other"))
      continue;
    for (const Variant* variant : of->candidates) {
      if (!CanLaunch(*variant)) continue;
      std::vector<v1::ProcessRequest> requests;
      std::vector<std::unique_ptr<Planned>> plans;
      while (plans.size() < 8) {
        v1::ProcessRequest request = RandomRequest(++seed);
        request.mutable_launch()->set_variant(variant->name);
        auto planned = Planned::Make(request, {.gpu_tuning = &untuned});
        if (!planned.ok()) continue;  // it has no step for this variant
        requests.push_back(std::move(request));
        plans.push_back(*std::move(planned));
      }
      RunOnPoisonedMemory(plans);
      for (size_t i = 0; i < plans.size(); ++i) {
        EXPECT_TRUE(plans[i]->work.results == RunOnCpu(requests[i]))
            << variant->name << ", request " << i << " before seed " << seed;
      }
    }
  }
}

TEST_F(Steps, WeightedBlursOfEveryWidthGiveTheCpusBytes) {
  ASSERT_OK_AND_ASSIGN(const TuningTable tuning, TuneGpu(*gpu));
  std::vector<std::unique_ptr<Planned>> plans;
  for (int i = 0; i < 120; ++i) {
    const int most_radius = std::array{16, 32, 48, 64, 300, 1200}[i % 6];
    v1::ProcessRequest request = ParseRequest(absl::Substitute(
        "steps { $0 { size: $1 size_y: $2 } border: $3 } outputs {}",
        Between(0, 2) == 0 ? "box" : "gaussian", 2 * Between(most_radius - 15, most_radius) + 1,
        2 * Between(0, most_radius) + 1, Between(1, 5)));
    const ImageLayout layout = {Between(1, 200), Between(1, 150),
                                static_cast<PixelFormat>(Between(0, 3)), Between(0, 2) / 2 + 1};
    *request.mutable_image() = RandomImage(layout, random);
    if (Between(0, layout.has_alpha() ? 3 : 1) == 0)
      *request.mutable_steps(0)->mutable_mask() =
          RandomImage({layout.width, layout.height}, random);
    plans.push_back(Planned::Make(request, {.gpu_tuning = &tuning}).value());
  }
  RunOnPoisonedMemory(plans);
  for (size_t i = 0; i < plans.size(); ++i)
    EXPECT_TRUE(plans[i]->work.results == RunOnCpu(plans[i]->chain.request)) << i;
}

TEST_F(Steps, RunWithoutMemoryPoolsOrBatchedCopies) {
  runner.reset();
  ASSERT_OK_AND_ASSIGN(gpu, Gpu::Open(0, /*basic=*/true));
  ASSERT_OK_AND_ASSIGN(runner, BatchRunner::Create(*gpu));
  const int64_t idle_bytes = gpu->PoolBytes();
  const TuningTable untuned;
  const std::unique_ptr<Planned> planned[] = {
      Planned::Make(RandomRequest(3), {.gpu_tuning = &untuned}).value()};
  RunOnPoisonedMemory(planned);
  EXPECT_TRUE(planned[0]->work.results == RunOnCpu(RandomRequest(3)));
  EXPECT_EQ(gpu->PoolBytes(), idle_bytes);
}

TEST_F(Steps, WatermarksGiveTheCpusBytesAtAnyPlace) {
  const TuningTable untuned;
  std::vector<std::unique_ptr<Planned>> plans;
  for (int i = 0; i < 48; ++i) {
    v1::ProcessRequest request = ParseRequest("outputs {}");
    *request.mutable_image() = RandomImage(
        {Between(1, 200), Between(1, 50), i % 2 == 0 ? PixelFormat::kRgb : PixelFormat::kBgr},
        random);
    v1::Overlay& overlay = *request.add_steps()->mutable_overlay();
    *overlay.mutable_image() = RandomImage(
        {Between(1, 160), Between(1, 40), i % 3 == 0 ? PixelFormat::kBgra : PixelFormat::kRgba},
        random);
    overlay.mutable_position()->set_x(Between(0, 10) / 10.0);
    overlay.set_opacity(Between(0, 4) / 4.0);
    plans.push_back(Planned::Make(request, {.gpu_tuning = &untuned}).value());
  }
  RunOnPoisonedMemory(plans);
  for (const auto& planned : plans)
    EXPECT_TRUE(planned->work.results == RunOnCpu(planned->chain.request));
}

TEST_F(Steps, ExtremeRatiosGiveTheCpusBytes) {
  const TuningTable untuned;
  ASSERT_OK_AND_ASSIGN(const TuningTable tuned, TuneGpu(*gpu));
  for (const ImageLayout& layout : {ImageLayout{3001, 37, PixelFormat::kRgb},
                                    {41, 2100, PixelFormat::kGrayAlpha, 2},
                                    {700, 300}}) {
    v1::ProcessRequest request = ParseRequest(R"(
        outputs { steps { resize { max_width: 1 max_height: 1 } } }
        outputs { steps { resize { max_width: 2 max_height: 1 fit: FIT_EXACT filter: RESIZE_FILTER_AREA } } }
        outputs { steps { resize { max_width: 37 max_height: 29 fit: FIT_EXACT filter: RESIZE_FILTER_AREA } } }
        outputs { steps { resize { max_width: 40 max_height: 3 fit: FIT_EXACT filter: RESIZE_FILTER_BICUBIC } } }
        outputs { steps { resize { max_width: 50 max_height: 2500 fit: FIT_COVER enlarge: true filter: RESIZE_FILTER_AREA } } }
        outputs { steps { pixelate { cell: 65535 } } })");
    *request.mutable_image() = RandomImage(layout, random);
    const std::unique_ptr<Planned> planned[] = {
        Planned::Make(request, {.gpu_tuning = &untuned}).value(),
        Planned::Make(request, {.gpu_tuning = &tuned}).value()};
    RunOnPoisonedMemory(planned);
    const std::vector<absl::Cord> expected = RunOnCpu(request);
    for (const auto& each : planned)
      EXPECT_TRUE(each->work.results == expected) << ShapeName(layout.size());
  }
}

}  // namespace
}  // namespace gridfill
