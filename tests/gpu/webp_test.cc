// The GPU's conversion of colours for WebP, against the CPU back end, where libwebp does it.

#include "tests/gpu/gpu_test.h"

namespace gridfill {
namespace {

using Webp = GpuTest;

TEST_F(Webp, BothBackEndsGiveTheSameFile) {
  const TuningTable untuned;
  std::vector<std::unique_ptr<Planned>> plans;
  for (int i = 0; i < 24; ++i) {
    v1::ProcessRequest request =
        ParseRequest("outputs { output { format: IMAGE_FORMAT_WEBP quality: 100 } }");
    const PixelFormat format = i % 2 == 0 ? PixelFormat::kRgb : PixelFormat::kBgr;
    *request.mutable_image() = RandomImage({Between(1, 300), Between(1, 90), format}, random);
    plans.push_back(Planned::Make(request, {.gpu_tuning = &untuned}).value());
  }
  EXPECT_EQ(RunOnPoisonedMemory(plans).launches.size(), 1);
  for (const std::unique_ptr<Planned>& planned : plans) {
    EXPECT_TRUE(planned->Finish() == RunOnCpu(planned->chain.request));
  }
}

}  // namespace
}  // namespace gridfill
