// The AV1 encoder's code on the host, against two decoders. tests/gpu ties the kernels to it.
#include <aom/aom_decoder.h>
#include <aom/aomdx.h>
#include <dav1d/dav1d.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <random>

#include "kernels/av1/stream.h"
#include "kernels/av1/tile.h"
#include "server/codec/byte_order.h"
#include "server/formats/gpu_codec.h"
#include "tests/codec/expect.h"
#include "tests/codec/random_jpegs.h"

namespace gridfill {
namespace {

// Compares a decoder's planes with the encoder's, for a stream whose filters are off.
class Unfiltered {
 public:
  Unfiltered(const Picture& picture, int quality, bool thorough) : layout_(picture.layout) {
    std::vector<uint8_t> pixels = picture.Bytes();
    av1::Params params = {.input = layout_.ViewAt(pixels.data()),
                          .geometry = av1::Geometry::Of(layout_.size()),
                          .settings = av1::ChooseSettings(quality, thorough),
                          .blue_first = layout_.blue_first()};
    params.input.pitch_bytes = static_cast<int>(layout_.row_bytes());
    params.settings.filter_level = params.settings.cdef_strength = 0;
    params.prices = &av1::PricesFor(params.settings);
    std::vector<uint8_t> scratch(av1::ScratchBytes(params), 0xA5),
        output(av1::OutputBytes(params), 0xA5);
    params.scratch = scratch.data();
    params.output = output.data();
    av1::EncodeOnHost(params, &rebuilt_);
    const Extent count = params.geometry.tiles();
    std::vector<std::string> tiles(int64_t{count.width} * count.height);
    for (int i = 0; i < std::ssize(tiles); ++i)
      tiles[i] = av1::WriteTile(params, {i % count.width, i / count.width});
    stream_ = av1::WriteStream(params, {1, 13}, tiles);
  }

  void ExpectBothDecodersAgree() const {
    aom_codec_ctx_t aom;
    const aom_codec_dec_cfg_t config = {.allow_lowbitdepth = 1};
    ASSERT_EQ(aom_codec_dec_init(&aom, aom_codec_av1_dx(), &config, 0), AOM_CODEC_OK);
    ASSERT_EQ(aom_codec_decode(&aom, codec::Unsigned(stream_), stream_.size(), nullptr),
              AOM_CODEC_OK);
    aom_codec_iter_t next = nullptr;
    const aom_image_t* image = aom_codec_get_frame(&aom, &next);
    ASSERT_NE(image, nullptr);
    EXPECT_EQ(CountWrong([&](int plane, int y) {
                return image->planes[plane] + int64_t{y} * image->stride[plane];
              }),
              0)
        << "libaom";
    aom_codec_destroy(&aom);

    Dav1dSettings settings;
    dav1d_default_settings(&settings);
    settings.n_threads = settings.strict_std_compliance = 1;
    Dav1dContext* dav1d = nullptr;
    ASSERT_EQ(dav1d_open(&dav1d, &settings), 0);
    Dav1dData data = {};
    std::memcpy(dav1d_data_create(&data, stream_.size()), stream_.data(), stream_.size());
    ASSERT_EQ(dav1d_send_data(dav1d, &data), 0);
    Dav1dPicture picture = {};
    ASSERT_EQ(dav1d_get_picture(dav1d, &picture), 0);
    EXPECT_EQ(CountWrong([&](int plane, int y) {
                return static_cast<uint8_t*>(picture.data[plane]) + y * picture.stride[plane > 0];
              }),
              0)
        << "dav1d";
    dav1d_picture_unref(&picture);
    dav1d_close(&dav1d);
  }

 private:
  template <typename RowOf>
  int CountWrong(RowOf row_of) const {
    int wrong = 0;
    const uint8_t* own = rebuilt_.data();
    for (int plane = 0; plane < (layout_.channels() < 3 ? 1 : 3); ++plane) {
      const int scale = plane == 0 ? 1 : 2;
      const int64_t pitch = RoundUp(layout_.width, 64) / scale;
      for (int y = 0; y < CeilDiv(layout_.height, scale); ++y) {
        for (int x = 0; x < CeilDiv(layout_.width, scale); ++x)
          wrong += row_of(plane, y)[x] != own[y * pitch + x];
      }
      own += pitch * RoundUp(layout_.height, 64) / scale;
    }
    return wrong;
  }

  const ImageLayout layout_;
  std::string stream_;
  std::vector<uint8_t> rebuilt_;
};

absl::StatusOr<absl::Cord> FileOf(const Picture& picture, EncodeOptions options) {
  options.format = FileFormat::kAvif;
  return GpuCodecOf(FileFormat::kAvif)
      .reference(picture.layout, picture.Bytes().data(), options, Never);
}

// As libavif shows it.
Picture Shown(const absl::Cord& cord) {
  const std::string file(cord);
  const FileInfo info = Probe(file, INT64_MAX).value();
  std::vector<uint8_t> pixels(info.layout.size_bytes());
  EXPECT_TRUE(Decode(file, info, pixels.data(), Never).ok());
  return Picture::FromBytes(info.layout, pixels.data());
}

TEST(Av1, BothDecodersRebuildWhatTheEncoderDid) {
  std::mt19937 random(1);
  const auto between = [&](int least, int most) {
    return std::uniform_int_distribution(least, most)(random);
  };
  constexpr PixelFormat kFormats[] = {PixelFormat::kGray, PixelFormat::kRgb, PixelFormat::kBgr};
  for (int i = 0; i < 150; ++i) {
    const ImageLayout layout = {between(1, i % 5 == 0 ? 200 : 80),
                                between(1, i % 5 == 0 ? 150 : 80), kFormats[between(0, 2)]};
    const int quality = i % 10 == 1 ? 100 : between(1, 100);
    // Black and white have the largest coefficients.
    Picture picture = RandomPicture(layout, random);
    for (int& sample : picture.samples) sample = i % 4 == 0 ? sample / 128 * 255 : sample;
    SCOPED_TRACE(i);
    Unfiltered(picture, quality, i % 3 == 0).ExpectBothDecodersAgree();
  }
}

// Stripes at every angle call for every directional mode, with its longest edges.
TEST(Av1, BothDecodersRebuildRings) {
  const auto rings = [](int x, int y, int c) {
    return 128 + static_cast<int>((100 - 70 * c) * std::sin(std::hypot(x - 170, y - 140) / 2.5));
  };
  for (const int quality : {15, 60})
    Unfiltered(Paint({339, 283, PixelFormat::kRgb}, rings), quality, true)
        .ExpectBothDecodersAgree();
}

TEST(Av1, AWidePictureHasSeveralTiles) {
  std::mt19937 random(2);
  for (const int width : {4097, 16384})
    Unfiltered(RandomPicture({width, width == 4097 ? 70 : 3, PixelFormat::kRgb}, random), 50, false)
        .ExpectBothDecodersAgree();
}

TEST(Av1, ATallPictureHasSeveralTiles) {
  const auto patches = [](int x, int y, int) { return (x / 50 * 37 + y / 45 * 91) % 256; };
  ASSERT_EQ(av1::Geometry::Of({577, 14800}).tiles(), (Extent{1, 2}));
  Unfiltered(Paint({577, 14800}, patches), 30, false).ExpectBothDecodersAgree();
}

TEST(Av1, NoTileIsPastTheFormatsLimits) {
  for (int columns = 1; columns <= 256; ++columns) {
    for (int rows = 1; rows <= 256; ++rows) {
      const Extent tile = av1::Geometry::Of({64 * columns, 64 * rows}).tile;
      ASSERT_TRUE(64 * tile.width <= 4096 && 64 * tile.width * 64 * tile.height <= 4096 * 2304)
          << columns << "x" << rows;
    }
  }
}

TEST(Av1, FlatWhiteAndBlackComeBackExact) {
  for (int quality = 1; quality <= 100; ++quality) {
    for (const int level : {0, 255}) {
      const Picture flat =
          Paint({1 + quality, 41, PixelFormat::kRgb}, [&](int, int, int) { return level; });
      EXPECT_EQ(
          Shown(FileOf(flat, {.quality = quality, .small = quality % 2 == 0}).value()).samples,
          flat.samples)
          << quality;
    }
  }
}

TEST(Av1, AFileLooksLikeItsSource) {
  for (const PixelFormat format : {PixelFormat::kGray, PixelFormat::kRgb}) {
    const Picture picture = Ramps({150, 97, format});
    EXPECT_TRUE(Near(Shown(FileOf(picture, {}).value()), picture, 6));
  }
}

TEST(Av1, TakesAlphaOnlyIfItIsOpaque) {
  Picture picture =
      Paint({70, 20, PixelFormat::kRgba}, [](int, int, int c) { return c == 3 ? 255 : 90; });
  EXPECT_EQ(Shown(FileOf(picture, {}).value()).layout.format, PixelFormat::kRgb);
  picture.samples.back() = 254;
  EXPECT_EQ(FileOf(picture, {}).status().message(), "alpha");
}

TEST(Av1, TheContainerCarriesColourAndMetadata) {
  const Picture picture = Ramps({20, 20, PixelFormat::kRgb});
  const std::string profile = RgbProfile();
  const std::string file(
      FileOf(picture, {.icc_profile = profile, .metadata = {Exif(1), "<x/>"}}).value());
  EXPECT_EQ(Probe(file, INT64_MAX).value().icc_profile, profile);
  EXPECT_EQ(ReadMetadata(file, FileFormat::kAvif).exif, Exif(1));
  EXPECT_EQ(ReadMetadata(file, FileFormat::kAvif).xmp, "<x/>");
  const std::string hdr(FileOf(picture, {.hdr = Cicp{9, 16}}).value());
  EXPECT_EQ(Probe(hdr, INT64_MAX).value().hdr.value_or(Cicp()).transfer, 16);
}

}  // namespace
}  // namespace gridfill
