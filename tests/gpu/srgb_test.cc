// The sRGB kernel against the CPU's form, which the end-to-end tests hold against lcms2.
#include "server/codec/made_profiles.h"
#include "tests/gpu/gpu_test.h"

namespace gridfill {
namespace {

using Srgb = GpuTest;

// A request for two results from a file of random Adobe RGB pixels.
v1::ProcessRequest Converting(const ImageLayout& layout, EncodeOptions options,
                              std::mt19937& random) {
  options.icc_profile = codec::AdobeRgbProfile();
  std::vector<uint8_t> pixels(layout.size_bytes() * options.animation.frames());
  for (uint8_t& byte : pixels) byte = random();
  v1::ProcessRequest request = ParseRequest(R"(
      outputs { output { srgb: true } }
      outputs {
        steps { gaussian { sigma: 2 } regions { rects { x: -4 y: -3 width: 19 height: 17 shape: SHAPE_ELLIPSE } } }
        steps { resize { max_width: 20 } }
        output { srgb: true }
      })");
  request.mutable_image()->set_encoded(Encode(layout, pixels.data(), options, Never).value());
  return request;
}

TEST_F(Srgb, GivesTheCpusBytes) {
  const std::vector<v1::ProcessRequest> requests = {
      Converting({131, 67, PixelFormat::kRgb}, {}, random),
      Converting({1, 1, PixelFormat::kRgba}, {}, random),
      Converting({65, 33, PixelFormat::kRgb, 2}, {}, random),
      Converting({19, 301, PixelFormat::kRgba, 2}, {}, random),
      Converting({333, 222, PixelFormat::kRgb}, {.format = FileFormat::kJpeg}, random),
      Converting({45, 31, PixelFormat::kRgba}, {.animation = {{10, 20, 30, 40}}}, random)};
  const TuningTable untuned;
  std::vector<std::unique_ptr<Planned>> plans;
  plans.reserve(requests.size());
  for (const v1::ProcessRequest& request : requests) {
    plans.push_back(Planned::Make(request, {.gpu_tuning = &untuned}).value());
  }
  RunOnPoisonedMemory(plans);
  for (size_t i = 0; i < plans.size(); ++i) {
    EXPECT_EQ(plans[i]->plan.graph.Failure(), "") << i;
    EXPECT_TRUE(plans[i]->Finish() == RunOnCpu(requests[i])) << i;
  }
}

}  // namespace
}  // namespace gridfill
