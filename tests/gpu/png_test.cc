// The PNG kernels, in batches of unequal pictures. tests/codec checks the model that they must
// equal.

#include "tests/codec/random_jpegs.h"
#include "tests/codec/random_pngs.h"
#include "tests/gpu/gpu_test.h"
#include "tests/support/png_model.h"

namespace gridfill {
namespace {

class Png : public GpuTest {
 protected:
  void ExpectTheModelsBytes(const std::vector<Picture>& pictures) {
    const TuningTable untuned;
    std::vector<std::unique_ptr<Planned>> plans;
    for (const Picture& picture : pictures) {
      v1::ProcessRequest request = ParseRequest("outputs { output { format: IMAGE_FORMAT_PNG } }");
      *request.mutable_image() = RandomImage(picture.layout, random);
      const std::vector<uint8_t> bytes = picture.Bytes();
      request.mutable_image()->mutable_raw()->set_data(std::string(bytes.begin(), bytes.end()));
      plans.push_back(Planned::Make(request, {.gpu_tuning = &untuned}).value());
    }
    RunOnPoisonedMemory(plans);
    for (size_t i = 0; i < plans.size(); ++i) {
      ASSERT_EQ(plans[i]->plan.graph.Failure(), "") << i;
      EXPECT_TRUE(plans[i]->Finish()[0] ==
                  ModelEncodePng(pictures[i].layout, pictures[i].Bytes().data()))
          << i;
    }
  }

  // In one batch. Returns how many were decoded, and not left to the host.
  int ExpectTheModelsPixels(const std::vector<std::string>& files) {
    const TuningTable untuned;
    std::vector<std::unique_ptr<Planned>> plans;
    for (const std::string& file : files) {
      v1::ProcessRequest request = ParseRequest("outputs { output { format: IMAGE_FORMAT_RAW } }");
      request.mutable_image()->set_encoded(file);
      plans.push_back(Planned::Make(request, {.gpu_tuning = &untuned}).value());
      EXPECT_TRUE(plans.back()->plan.decoding.all_on_gpu());
    }
    RunOnPoisonedMemory(plans);
    int decoded = 0;
    for (size_t i = 0; i < plans.size(); ++i) {
      const auto [report, pixels] = ModelDecodePng(files[i]).value();
      EXPECT_EQ(plans[i]->plan.graph.Failure().empty(), report == 0) << i;
      if (report != 0) continue;
      EXPECT_TRUE(plans[i]->Finish()[0] == std::string(pixels.begin(), pixels.end())) << i;
      ++decoded;
    }
    return decoded;
  }
};

TEST_F(Png, DecodesGoodFilesBesideDamagedOnes) {
  std::vector<std::string> files;
  for (int i = 0; i < 24; ++i) {
    ImageLayout layout = {Between(20, 700), 1, static_cast<PixelFormat>(i % 4)};
    layout.height = static_cast<int>(Between(140'000, 200'000) / layout.row_bytes());
    std::string stream = RandomStream(FilteredRows(RandomPicture(layout, random), random),
                                      i == 0 ? 3000 : 1 + i % 5, random);
    const int last = static_cast<int>(stream.size()) - 1;
    if (i % 6 == 1) stream[Between(2, i < 12 ? 40 : last)] ^= 0x14;
    if (i % 6 == 2) stream.resize(Between(9, last));
    files.push_back(PngAround(layout, stream));
  }
  EXPECT_GE(ExpectTheModelsPixels(files), 10);
}

TEST_F(Png, DecodesIndicesToTheHostsPixels) {
  const TuningTable untuned;
  std::vector<std::unique_ptr<Planned>> plans;
  std::vector<std::string> expected;
  for (int i = 0; i < 16; ++i) {
    v1::ProcessRequest request = ParseRequest("outputs { output { format: IMAGE_FORMAT_RAW } }");
    const std::string file = RandomIndexedPng({Between(400, 450), Between(330, 360)}, random);
    request.mutable_image()->set_encoded(file);
    plans.push_back(Planned::Make(request, {.gpu_tuning = &untuned}).value());
    ASSERT_TRUE(plans.back()->plan.decoding.all_on_gpu());
    const FileInfo info = Probe(file, INT64_MAX).value();
    std::string& pixels = expected.emplace_back(info.layout.size_bytes(), 0);
    ASSERT_OK(Decode(file, info, reinterpret_cast<uint8_t*>(pixels.data()), Never));
  }
  RunOnPoisonedMemory(plans);
  int decoded = 0;
  for (size_t i = 0; i < plans.size(); ++i) {
    if (plans[i]->plan.graph.Failure() == "blocks") continue;  // noise may never fall into step
    EXPECT_TRUE(plans[i]->Finish()[0] == expected[i]) << i;
    ++decoded;
  }
  EXPECT_GE(decoded, 4);
}

TEST_F(Png, DecodesAsOpaqueOnlyIfNoPixelIsTranslucent) {
  const TuningTable untuned;
  const Point odd_ones[] = {{-1, -1}, {0, 0}, {1, 0}, {300, 270}, {257, 31}};
  std::vector<std::unique_ptr<Planned>> plans;
  for (const Point odd : odd_ones) {
    const Picture picture = Paint({301, 271, PixelFormat::kRgba}, [&](int x, int y, int c) {
      return c < 3 ? x % 200 : x == odd.x && y == odd.y ? 254 : 255;
    });
    v1::ProcessRequest request = ParseRequest(
        "steps { gaussian { sigma: 2 } } outputs { output { format: IMAGE_FORMAT_RAW } }");
    request.mutable_image()->set_encoded(
        PngAround(picture.layout, Deflate(FilteredRows(picture, random))));
    plans.push_back(Planned::Make(request, {.gpu_tuning = &untuned}).value());
  }
  RunOnPoisonedMemory(plans);
  for (size_t i = 0; i < plans.size(); ++i) {
    EXPECT_EQ(plans[i]->plan.decoding.decoder->checks_opaque(), i != 1) << i;
    EXPECT_EQ(plans[i]->plan.graph.Failure(), i < 2 ? "" : "alpha") << i;
  }
}

TEST_F(Png, LargeLaunchesDecodeThinFlatAndLargePictures) {
  std::vector<std::string> files = {PngAround({6000, 6000}, Deflate(std::string(6001 * 6000, 2)))};
  for (const ImageLayout& layout : {ImageLayout{1, 65535, PixelFormat::kRgb},
                                    {65535, 1, PixelFormat::kRgba},
                                    {2000, 1500, PixelFormat::kRgb}})
    files.push_back(PngAround(layout, Deflate(FilteredRows(Ramps(layout), random))));
  EXPECT_EQ(ExpectTheModelsPixels(files), 4);
}

TEST_F(Png, EncodesEveryLayout) {
  std::vector<Picture> pictures;
  for (int i = 0; i < 12; ++i) {
    ImageLayout layout = {Between(20, 700), 1, static_cast<PixelFormat>(i % 6), 1 + i / 6};
    layout.height = static_cast<int>(Between(140'000, 300'000) / layout.row_bytes());
    pictures.push_back(RandomPicture(layout, random));
  }
  ExpectTheModelsBytes(pictures);
}

// More chunks than one thread block adds up at a time, in launches that are cut into bands.
TEST_F(Png, LargeLaunchesGiveTheSameBytes) {
  const auto patches = [](int x, int y, int c) { return (x / 90 * 4099 + y / 70 * x + c) & 65535; };
  ExpectTheModelsBytes({Paint({3000, 2900, PixelFormat::kRgba, 2}, patches),
                        Noise({1500, 1000, PixelFormat::kRgb})});
}

}  // namespace
}  // namespace gridfill
