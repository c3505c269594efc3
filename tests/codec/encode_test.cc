#include <gtest/gtest.h>
#include <lcms2.h>

#include <algorithm>
#include <cmath>
#include <opencv2/imgcodecs.hpp>
#include <random>
#include <string>
#include <vector>

#include "server/codec/byte_order.h"
#include "server/codec/codec.h"
#include "server/codec/handle.h"
#include "server/formats/jpeg/decode.h"
#include "server/formats/jpeg/segments.h"
#include "tests/codec/expect.h"

namespace gridfill {
namespace {

using enum PixelFormat;
using enum FileFormat;

constexpr PixelFormat kAllFormats[] = {kGray, kGrayAlpha, kRgb, kRgba, kBgr, kBgra};

std::string Write(const Picture& picture, const EncodeOptions& options) {
  return std::string(Encode(picture.layout, picture.Bytes().data(), options, Never).value());
}

// The oracle. It gives GRAY, BGR or BGRA.
Picture ReadWithOpenCv(const std::string& file) {
  const cv::Mat mat =
      cv::imdecode(std::vector<uint8_t>(file.begin(), file.end()), cv::IMREAD_UNCHANGED);
  const PixelFormat format = mat.channels() == 1 ? kGray : mat.channels() == 3 ? kBgr : kBgra;
  return Picture::FromBytes({mat.cols, mat.rows, format, static_cast<int>(mat.elemSize1())},
                            mat.data);
}

// The picture as GRAY, BGR or BGRA of another depth, worked out in floating point.
Picture Converted(const Picture& picture, PixelFormat format, int sample_bytes) {
  const ImageLayout& from = picture.layout;
  const ImageLayout to = {from.width, from.height, format, sample_bytes};
  return Paint(to, [&](int x, int y, int c) {
    const double full = picture.full();
    const double alpha = from.has_alpha() ? picture.at(x, y, from.channels() - 1) / full : 1;
    double value = alpha;
    if (c < 3)
      value = picture.at(x, y, from.channels() < 3 ? 0 : from.blue_first() ? c : 2 - c) / full;
    if (!to.has_alpha()) value = value * alpha + 1 - alpha;
    return static_cast<int>(std::lround(value * (sample_bytes == 2 ? 65535 : 255)));
  });
}

TEST(Encode, LosslessFormatsKeepEveryByteOfEveryLayout) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 120; ++trial) {
    SCOPED_TRACE(trial);
    const ImageLayout layout = {static_cast<int>(1 + random() % 70),
                                static_cast<int>(1 + random() % 70), kAllFormats[trial % 6],
                                1 + trial / 6 % 2};
    Picture picture = Noise(layout, trial);
    picture.samples.back() = 0;  // With alpha, this hides a colour.
    const PixelFormat color = layout.has_alpha() ? kBgra : kBgr;
    EXPECT_TRUE(
        Near(ReadWithOpenCv(Write(picture, {kPng})),
             Converted(picture, layout.channels() == 1 ? kGray : color, layout.sample_bytes), 0));
    EXPECT_TRUE(Near(ReadWithOpenCv(Write(picture, {.format = kWebp, .lossless = true})),
                     Converted(picture, color, 1), 0));
  }
}

TEST(Encode, LossyFormatsStayCloseInEveryLayout) {
  for (const PixelFormat format : kAllFormats) {
    for (const int sample_bytes : {1, 2}) {
      const Picture picture = Ramps({45, 37, format, sample_bytes});
      SCOPED_TRACE(testing::Message() << static_cast<int>(format) << " of " << sample_bytes);
      EXPECT_TRUE(Near(ReadWithOpenCv(Write(picture, {kJpeg})),
                       Converted(picture, picture.layout.channels() < 3 ? kGray : kBgr, 1), 5));
      EXPECT_TRUE(Near(ReadWithOpenCv(Write(picture, {kWebp})),
                       Converted(picture, picture.layout.has_alpha() ? kBgra : kBgr, 1), 7));
    }
  }
}

TEST(Encode, JpegHasOpenCvsBytesAtTheSameQuality) {
  const Picture picture = Noise({400, 300, kBgr});  // More than one buffer of output.
  std::vector<uint8_t> bytes = picture.Bytes();
  for (const int quality : {1, 50, 100}) {
    std::vector<uint8_t> want;
    cv::imencode(".jpg", cv::Mat(300, 400, CV_8UC3, bytes.data()), want,
                 {cv::IMWRITE_JPEG_QUALITY, quality});
    const std::string got = Write(picture, {kJpeg, quality});
    EXPECT_TRUE(got == std::string(want.begin(), want.end())) << quality;
    EXPECT_TRUE(codec::JpegDetailsOf(Probe(got, kMaxPixels).value()).scan);
  }
}

TEST(Encode, WebpQualityTradesSize) {
  const Picture picture = Noise({64, 64, kRgb});
  EXPECT_LT(Write(picture, {kWebp, 10}).size(), Write(picture, {kWebp, 90}).size());
}

TEST(Encode, CarriesAProfileThatSuitsThePixels) {
  const Picture rgb = Ramps({9, 9, kRgba});
  for (const FileFormat format : {kJpeg, kPng, kWebp}) {
    // The large one takes three segments of a JPEG.
    for (const std::string& profile : {RgbProfile(), RgbProfile(150'000)}) {
      const std::string file = Write(rgb, {.format = format, .icc_profile = profile});
      EXPECT_TRUE(Probe(file, kMaxPixels).value().icc_profile == profile);
      EXPECT_TRUE(Near(ReadWithOpenCv(file), ReadWithOpenCv(Write(rgb, {format})), 0));
    }
    EXPECT_EQ(Write(rgb, {.format = format, .icc_profile = GrayProfile()}), Write(rgb, {format}));
  }
  for (const FileFormat format : {kJpeg, kPng}) {
    const std::string file = Write(Ramps({9, 9}), {.format = format, .icc_profile = GrayProfile()});
    EXPECT_TRUE(Probe(file, kMaxPixels).value().icc_profile == GrayProfile());
  }
}

TEST(Encode, GrayKeepsItsTonesWhenWebpMakesItRgb) {
  using Profile = codec::Handle<void, cmsCloseProfile>;
  const std::string file = Write(Ramps({9, 9}), {.format = kWebp, .icc_profile = GrayProfile(1.8)});
  const std::string bytes = Probe(file, kMaxPixels).value().icc_profile;
  const Profile carried(cmsOpenProfileFromMem(bytes.data(), bytes.size()));
  ASSERT_NE(carried, nullptr);
  const Profile xyz(cmsCreateXYZProfile());
  const codec::Handle<void, cmsDeleteTransform> transform(cmsCreateTransform(
      carried.get(), TYPE_RGB_8, xyz.get(), TYPE_XYZ_DBL, INTENT_RELATIVE_COLORIMETRIC, 0));
  const uint8_t gray[] = {102, 102, 102};
  cmsCIEXYZ seen;
  cmsDoTransform(transform.get(), gray, &seen, 1);
  EXPECT_NEAR(seen.Y, std::pow(0.4, 1.8), 0.002);
}

TEST(WithMetadata, GoesAfterJfifOrElseFirst) {
  const Picture rgb = Ramps({9, 9, kRgb});
  const std::string profile = RgbProfile();
  for (const bool jfif : {true, false}) {
    const absl::Cord jpeg(WriteJpeg(rgb, [&](auto& codec) { codec.write_JFIF_header = jfif; }));
    const std::string file(codec::WithMetadata(jpeg, {.icc_profile = profile}));
    EXPECT_EQ(file.find("\xFF\xE2"), jfif ? 20 : 2);
    EXPECT_TRUE(Probe(file, kMaxPixels).value().icc_profile == profile);
    EXPECT_EQ(codec::WithMetadata(jpeg, {}), jpeg);
  }
}

TEST(Encode, TakesTheLongestSideOfEachFormatAndNoMore) {
  for (const auto& [format, side] : {std::pair{kJpeg, 65500}, {kWebp, 16383}, {kPng, 65535}}) {
    EXPECT_EQ(ReadWithOpenCv(Write(Ramps({side, 1}), {format})).layout.width, side);
    EXPECT_TRUE(Refuses(CheckEncodable({side + 1, 1}, format), "limit"));
    EXPECT_TRUE(Refuses(Encode({1, side + 1}, nullptr, {format}, Never).status(), "limit"));
  }
  EXPECT_TRUE(Refuses(CheckEncodable({1, 1}, kTiff), "TIFF"));
}

TEST(Encode, StopsWhenAskedPartWay) {
  const Picture picture = Noise({200, 200, kRgb});
  for (const EncodeOptions& options : {EncodeOptions{kJpeg}, {kPng}, {kWebp}, {kWebp, 90, true}}) {
    int calls = 0;
    EXPECT_TRUE(absl::IsCancelled(Encode(picture.layout, picture.Bytes().data(), options, [&] {
                                    return ++calls > 1;
                                  }).status()));
  }
}

TEST(Encode, CutsAPngsDataIntoChunksThatEveryLibpngTakes) {
  const Picture picture = Noise({2000, 1500, kBgr});
  const std::string file = Write(picture, {kPng});
  for (size_t at = 8; at < file.size(); at += 12 + codec::Big32(file, at))
    EXPECT_LE(codec::Big32(file, at), 1 << 20);
  EXPECT_TRUE(Near(ReadWithOpenCv(file), picture, 0));
}

}  // namespace
}  // namespace gridfill
