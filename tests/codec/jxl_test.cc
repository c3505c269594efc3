// What only JPEG XL has. Its stills are among the samples that every format's tests read.
#include <gtest/gtest.h>

#include "server/codec/codec.h"
#include "server/codec/srgb.h"
#include "tests/codec/expect.h"
#include "tests/codec/jxl_writer.h"

namespace gridfill {
namespace {

constexpr ImageLayout kLayout = {40, 30, PixelFormat::kRgb};

std::vector<uint8_t> Decoded(std::string_view file, const FileInfo& info) {
  std::vector<uint8_t> pixels(info.layout.size_bytes() * info.animation.frames());
  EXPECT_EQ(Decode(file, info, pixels.data(), Never), absl::OkStatus());
  return pixels;
}

TEST(Jxl, AnAnimationGivesEveryFrameOrItsFirst) {
  const Picture frames[] = {Noise(kLayout, 1), Noise(kLayout, 2), Noise(kLayout, 3)};
  const std::string file = WriteJxl(frames);
  std::vector<uint8_t> all;
  for (const Picture& frame : frames) std::ranges::copy(frame.Bytes(), std::back_inserter(all));
  const FileInfo info = Probe(file, kMaxPixels).value();
  EXPECT_EQ(info.animation.durations_ms, std::vector(3, 40));
  EXPECT_EQ(DefaultOutputFormat(info), FileFormat::kPng);
  EXPECT_EQ(Decoded(file, info), all);
  EXPECT_EQ(Decoded(file, Probe(file, kMaxPixels, {.first_frame = true}).value()),
            frames[0].Bytes());
  EXPECT_FALSE(Probe(file, 2 * kLayout.pixels()).ok());
}

TEST(Jxl, PqAndCompressedExifAreRead) {
  const Picture picture = Ramps(kLayout);
  const std::string exif("II*\0\x08\0\0\0\0\0\0\0\0\0", 14);
  const std::string file = WriteJxl({&picture, 1}, {.pq = true, .exif = exif});
  EXPECT_EQ(Probe(file, kMaxPixels)->hdr, (Cicp{1, 16}));
  EXPECT_EQ(ReadMetadata(file, FileFormat::kJxl).exif, exif);
}

TEST(Jxl, ALossyFileWithAProfileKeepsItsLook) {
  const Picture picture = Paint(kLayout, [](int x, int, int c) { return 60 + x + 20 * c; });
  const std::string profile = RgbProfile();
  const std::string file = WriteJxl({&picture, 1}, {.lossless = false, .profile = profile});
  const FileInfo info = Probe(file, kMaxPixels).value();
  std::vector<uint8_t> got = Decoded(file, info), want = picture.Bytes();
  ASSERT_TRUE(
      codec::ConvertToSrgb(info.icc_profile, kLayout, kLayout.height, got.data(), Never).ok());
  ASSERT_TRUE(codec::ConvertToSrgb(profile, kLayout, kLayout.height, want.data(), Never).ok());
  for (size_t i = 0; i < got.size(); ++i) ASSERT_NEAR(got[i], want[i], 10) << i;
}

TEST(Jxl, ALargePictureFitsItsChargeAndNoLess) {
  const Picture picture = Noise({2100, 1500, PixelFormat::kRgba});
  for (const bool lossless : {false, true}) {
    const std::string file = WriteJxl({&picture, 1}, {.lossless = lossless});
    FileInfo info = Probe(file, INT64_MAX).value();
    std::vector<uint8_t> pixels = Decoded(file, info);
    EXPECT_TRUE(absl::IsCancelled(
        Decode(file, info, pixels.data(), [polls = 0]() mutable { return ++polls > 9; })));
    info.decode_scratch_bytes = 8'500'000;
    EXPECT_NE(Decode(file, info, pixels.data(), Never).message().find("more memory"),
              std::string::npos);
  }
}

}  // namespace
}  // namespace gridfill
