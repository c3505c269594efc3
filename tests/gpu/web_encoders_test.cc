// The encoders of the web's formats, in batches of unequal pictures. They must give the bytes of
// their code on the host, which tests/codec checks.

#include "server/plan/encode_options.h"
#include "tests/codec/expect.h"
#include "tests/codec/random_jpegs.h"
#include "tests/gpu/gpu_test.h"

namespace gridfill {
namespace {

class WebEncoder : public GpuTest, public testing::WithParamInterface<FileFormat> {
 protected:
  // With several frames, they lie one below the other.
  void Add(const Picture& picture, int quality, bool small = false, int frames = 1,
           const std::string& variant = "") {
    std::vector<uint8_t> pixels = picture.Bytes();
    ImageLayout layout = picture.layout;
    layout.height /= frames;
    EncodeOptions options = {.format = GetParam(), .quality = quality, .small = small};
    v1::ProcessRequest request;
    v1::Output& output = *request.add_outputs()->mutable_output();
    output.set_format(ToProto(GetParam()));
    output.set_quality(quality);
    if (small) output.set_effort(v1::EFFORT_SMALL);
    request.mutable_launch()->set_variant(variant);
    if (frames > 1) {
      options.animation.durations_ms.assign(frames, 40);
      request.mutable_image()->set_encoded(
          Encode(layout, pixels.data(), {.animation = options.animation}, Never).value());
    } else {
      *request.mutable_image() = RandomImage(layout, random);
      request.mutable_image()->mutable_raw()->set_data(std::string(pixels.begin(), pixels.end()));
    }
    plans_.push_back(Planned::Make(request, {.gpu_tuning = &untuned_}).value());
    expected_.push_back(GpuCodecOf(GetParam()).reference(layout, pixels.data(), options, Never));
  }

  // Returns how many launches it took.
  size_t ExpectTheModelsBytes() {
    const BatchReport report = RunOnPoisonedMemory(plans_);
    for (size_t i = 0; i < plans_.size(); ++i) {
      EXPECT_EQ(plans_[i]->plan.graph.Failure(), expected_[i].status().message()) << i;
      if (!expected_[i].ok()) continue;
      EXPECT_TRUE(plans_[i]->Finish()[0] == *expected_[i]) << i;
    }
    return report.launches.size();
  }

 private:
  const TuningTable untuned_;
  std::vector<std::unique_ptr<Planned>> plans_;
  std::vector<absl::StatusOr<absl::Cord>> expected_;
};

TEST_P(WebEncoder, EveryVariantEncodesEveryLayout) {
  for (const TuningClass* of : GpuCodecOf(GetParam()).tuning) {
    for (const Variant* variant : of->candidates) {
      for (int i = 0; i < 12; ++i) {
        const ImageLayout layout = {Between(1, 200), Between(1, 150),
                                    static_cast<PixelFormat>(i % 6),
                                    GetParam() == FileFormat::kWebp ? 1 + i / 6 : 1};
        Add(RandomPicture(layout, random), Between(1, 100), /*small=*/false, 1, variant->name);
      }
    }
  }
  ExpectTheModelsBytes();
}

TEST_P(WebEncoder, UnequalPicturesShareEachLaunch) {
  for (int i = 0; i < 12; ++i)
    Add(RandomPicture({Between(1, 200), Between(1, 150), PixelFormat::kRgb}, random),
        Between(1, 100), /*small=*/true);
  EXPECT_LE(ExpectTheModelsBytes(), 14);
}

TEST_P(WebEncoder, FramesShareEachLaunch) {
  if (GetParam() != FileFormat::kWebp) GTEST_SKIP() << "its animations are encoded on the host";
  const auto moving = [](int x, int y, int c) {
    return std::abs(x - y / 120 * 21) < 9 && y % 60 > 12 ? 50 * c : 255 - x;
  };
  for (const PixelFormat format : {PixelFormat::kRgb, PixelFormat::kRgba})
    Add(Paint({99, 8 * 60, format}, moving), 80, false, 8);
  EXPECT_LE(ExpectTheModelsBytes(), 30);
}

// Thin pictures, noise, a flat one, and one that has many work items or several tiles.
TEST_P(WebEncoder, LargeLaunchesGiveTheSameBytes) {
  Add(Ramps({16383, 3, PixelFormat::kRgb}), 70);
  Add(Ramps({2, 16383}), 70);
  Add(Noise({600, 400, PixelFormat::kRgb}), 100);
  Add(Paint({2000, 1500}, [](int, int, int) { return 77; }), 50);
  Add(Paint({4200, GetParam() == FileFormat::kWebp ? 2400 : 400, PixelFormat::kRgb},
            [](int x, int y, int c) { return (x * x / 900 + y * (c + 1) / 7) % 256; }),
      60);
  ExpectTheModelsBytes();
}

TEST_F(GpuTest, WebpPlanesBecomeTheHostsPixels) {
  const TuningTable untuned;
  std::vector<std::unique_ptr<Planned>> plans;
  for (int i = 0; i < 12; ++i) {
    const Picture picture = Noise({Between(1, 200), Between(1, 150), PixelFormat::kRgb});
    v1::ProcessRequest request = ParseRequest("outputs { output { format: IMAGE_FORMAT_RAW } }");
    request.mutable_image()->set_encoded(
        Encode(picture.layout, picture.Bytes().data(), {FileFormat::kWebp}, Never).value());
    plans.push_back(Planned::Make(request, {.gpu_tuning = &untuned}).value());
  }
  EXPECT_EQ(RunOnPoisonedMemory(plans).launches.size(), 1);
  for (const auto& planned : plans)
    EXPECT_TRUE(planned->Finish() == RunOnCpu(planned->chain.request));
}

INSTANTIATE_TEST_SUITE_P(, WebEncoder, testing::Values(FileFormat::kWebp, FileFormat::kAvif),
                         [](const auto& test) { return std::string(Name(test.param)); });

}  // namespace
}  // namespace gridfill
