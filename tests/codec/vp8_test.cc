// The VP8 encoder's code on the host, against libwebp's decoder. tests/gpu ties the kernels to it.
#include <gtest/gtest.h>
#include <webp/decode.h>

#include <cstring>
#include <random>

#include "kernels/vp8/encode.h"
#include "kernels/webp/to_rgb.h"
#include "server/codec/byte_order.h"
#include "server/formats/gpu_codec.h"
#include "server/formats/webp/decode.h"
#include "tests/codec/expect.h"
#include "tests/codec/random_jpegs.h"

namespace gridfill {
namespace {

struct Encoded {
  std::string frame;  // empty if it overflowed
  std::vector<uint8_t> rebuilt;
};

Encoded EncodeFrame(const Picture& picture, int quality, bool thorough) {
  std::vector<uint8_t> pixels = picture.Bytes();
  vp8::Params params = {.input = picture.layout.ViewAt(pixels.data()),
                        .settings = vp8::ChooseSettings(picture.layout.size(), quality, thorough),
                        .blue_first = picture.layout.blue_first()};
  params.input.pitch_bytes = static_cast<int>(picture.layout.row_bytes());
  std::vector<uint8_t> scratch(vp8::ScratchBytes(params), 0xA5),
      output(vp8::OutputBytes(params), 0xA5);
  params.scratch = scratch.data();
  params.output = output.data();
  Encoded encoded;
  if (vp8::EncodeOnHost(params, &encoded.rebuilt) == 0) return {};
  vp8::OutputHeader header;
  std::memcpy(&header, output.data(), sizeof header);
  encoded.frame = codec::View(output.data() + sizeof header, header.frame_bytes);
  return encoded;
}

void ExpectLibwebpRebuildsTheSame(const Encoded& encoded, Extent size) {
  WebPDecoderConfig config;
  ASSERT_TRUE(WebPInitDecoderConfig(&config));
  config.options.bypass_filtering = 1;
  config.output.colorspace = MODE_YUV;
  ASSERT_EQ(WebPDecode(codec::Unsigned(encoded.frame), encoded.frame.size(), &config),
            VP8_STATUS_OK);
  ASSERT_EQ((Extent{config.output.width, config.output.height}), size);
  const WebPYUVABuffer& yuv = config.output.u.YUVA;
  int wrong = 0;
  for (int plane = 0; plane < 3; ++plane) {
    const int side = plane == 0 ? 16 : 8, first_block = plane == 0 ? 0 : 12 + 4 * plane;
    const uint8_t* samples = plane == 0 ? yuv.y : plane == 1 ? yuv.u : yuv.v;
    for (int y = 0; y < CeilDiv(size.height * side, 16); ++y) {
      for (int x = 0; x < CeilDiv(size.width * side, 16); ++x) {
        const int macroblock = y / side * CeilDiv(size.width, 16) + x / side;
        const int block = first_block + y % side / 4 * (side / 4) + x % side / 4;
        wrong += samples[y * (plane == 0 ? yuv.y_stride : yuv.u_stride) + x] !=
                 encoded.rebuilt[(macroblock * 24 + block) * 16 + y % 4 * 4 + x % 4];
      }
    }
  }
  WebPFreeDecBuffer(&config.output);
  EXPECT_EQ(wrong, 0);
}

// Every frame of the file that the GPU would make, as libwebp shows it.
Picture ThroughAFile(const Picture& picture, EncodeOptions options, size_t* size_bytes = nullptr) {
  ImageLayout layout = picture.layout;
  layout.height /= options.animation.frames();
  options.format = FileFormat::kWebp;
  const std::string file(GpuCodecOf(FileFormat::kWebp)
                             .reference(layout, picture.Bytes().data(), options, Never)
                             .value());
  if (size_bytes != nullptr) *size_bytes = file.size();
  const FileInfo info = Probe(file, INT64_MAX).value();
  EXPECT_EQ(info.animation.durations_ms, options.animation.durations_ms);
  const ImageLayout all = info.layout.WithSize(picture.layout.size());
  std::vector<uint8_t> pixels(all.size_bytes());
  EXPECT_TRUE(Decode(file, info, pixels.data(), Never).ok());
  return Picture::FromBytes(all, pixels.data());
}

TEST(Vp8, LibwebpRebuildsWhatTheEncoderDid) {
  std::mt19937 random(1);
  const auto between = [&](int least, int most) {
    return std::uniform_int_distribution(least, most)(random);
  };
  for (int i = 0; i < 300; ++i) {
    const ImageLayout layout = {between(1, 100), between(1, 70),
                                static_cast<PixelFormat>(between(0, 5)), between(1, 2)};
    const int quality = i % 10 == 0 ? 100 : between(1, 100);
    SCOPED_TRACE(i);
    ExpectLibwebpRebuildsTheSame(EncodeFrame(RandomPicture(layout, random), quality, i % 3 == 0),
                                 layout.size());
  }
}

// A flat picture's walks never merge, and its partitions end in long runs of one bit.
TEST(Vp8, CodesManySlicesOfFlatAndOfBusyPictures) {
  const auto sparse = [](int x, int y, int) { return x % 16 == 0 && y % 16 == 0 ? 255 : 0; };
  for (const Picture& picture :
       {Paint({2000, 1500}, [](int, int, int) { return 77; }), Paint({900, 700}, sparse),
        Noise({400, 300, PixelFormat::kRgb}), Ramps({16383, 3}), Ramps({2, 16383})}) {
    ExpectLibwebpRebuildsTheSame(EncodeFrame(picture, 50, false), picture.layout.size());
  }
}

TEST(Vp8, LargeNoiseAtTheBestQualityOverflows) {
  EXPECT_EQ(EncodeFrame(Noise({600, 400, PixelFormat::kRgb}), 100, false).frame, "");
}

TEST(Vp8, TakesUnderTwelveBytesAPixel) {
  for (const Extent size : {Extent{1920, 1080}, Extent{12'000, 10'000}}) {
    const vp8::Params params = {.input = {nullptr, size.width, size.height, 0, 3, 1},
                                .settings = vp8::ChooseSettings(size, 100, true)};
    EXPECT_LT(vp8::ScratchBytes(params) + vp8::OutputBytes(params),
              int64_t{12} * size.width * size.height);
  }
}

TEST(Vp8, FlatWhiteAndBlackComeBackExact) {
  for (int quality = 1; quality <= 100; ++quality) {
    for (const int level : {0, 255}) {
      const Picture flat = Paint({70, 50, PixelFormat::kRgb}, [&](int, int, int) { return level; });
      EXPECT_EQ(ThroughAFile(flat, {.quality = quality, .small = quality % 2 == 0}).samples,
                flat.samples)
          << quality;
    }
  }
}

TEST(Vp8, WhiteStaysExactBesideAColouredShape) {
  const auto logo = [](int x, int y, int c) {
    return x > 20 && x < 60 && y > 20 && y < 60 ? 40 + 90 * c : 255;
  };
  const Picture shown = ThroughAFile(Paint({200, 200, PixelFormat::kRgb}, logo), {.quality = 80});
  for (int i = 96; i < 200; ++i) {
    for (int c = 0; c < 3; ++c)
      ASSERT_EQ(shown.at(i, 40, c) + shown.at(40, i, c) + shown.at(i, i, c), 3 * 255) << i;
  }
}

TEST(Vp8, EveryLayoutLooksLikeItsSource) {
  for (int i = 0; i < 12; ++i) {
    const Picture picture = Ramps({50, 37, static_cast<PixelFormat>(i % 6), 1 + i / 6});
    const ImageLayout& layout = picture.layout;
    const Picture shown = ThroughAFile(picture, {.quality = 95});
    const auto source = [&](int x, int y, int c) {
      return RoundedQuotient(255 * picture.at(x, y, c), picture.full());
    };
    double error = 0;
    for (int at = 0; at < layout.pixels(); ++at) {
      const int x = at % layout.width, y = at / layout.width;
      for (int c = 0; c < 3; ++c)
        error += std::abs(shown.at(x, y, c) - source(x, y,
                                                     layout.channels() < 3 ? 0
                                                     : layout.blue_first() ? 2 - c
                                                                           : c));
      if (!layout.has_alpha()) continue;
      ASSERT_EQ(shown.at(x, y, 3), source(x, y, layout.channels() - 1));
    }
    EXPECT_LT(error / 3 / static_cast<double>(layout.pixels()), 2) << i;
  }
}

TEST(Vp8, HiddenColoursDoNotReachTheFile) {
  const auto cut_out = [](unsigned seed) {
    const Picture background = Noise({60, 60, PixelFormat::kRgb}, seed);
    return Paint({60, 60, PixelFormat::kRgba}, [&](int x, int y, int c) {
      return x + y < 40 ? 200 : c == 3 ? 0 : background.at(x, y, c);
    });
  };
  EXPECT_EQ(EncodeFrame(cut_out(1), 80, false).frame, EncodeFrame(cut_out(2), 80, false).frame);
}

TEST(Vp8, AFrameHoldsOnlyWhatChanged) {
  constexpr int kSide = 90;
  const Picture still = Noise({kSide, kSide, PixelFormat::kRgb});
  // The second frame is the first again, and the third has a white square.
  const Picture frames = Paint({kSide, 3 * kSide, PixelFormat::kRgb}, [&](int x, int y, int c) {
    return y >= 2 * kSide + 31 && y < 2 * kSide + 60 && x >= 11 && x < 50
               ? 255
               : still.at(x, y % kSide, c);
  });
  size_t one_bytes = 0, all_bytes = 0;
  ThroughAFile(still, {}, &one_bytes);
  const Picture shown = ThroughAFile(frames, {.animation = {{40, 50, 60}}}, &all_bytes);
  EXPECT_LT(all_bytes, one_bytes * 6 / 5);
  EXPECT_EQ(shown.at(30, 2 * kSide + 50, 1), 255);
  EXPECT_EQ(shown.at(70, 2 * kSide + 70, 1), shown.at(70, 70, 1));
}

TEST(Vp8, WhatLiesBetweenTwoMovingThingsIsSteadyAndGetsNoTrail) {
  constexpr int kSide = 120, kFrames = 6;
  for (const int alpha : {255, 200}) {
    const Picture frames =
        Paint({kSide, kFrames * kSide, PixelFormat::kRgba}, [&](int x, int y, int c) {
          const int top = y % kSide, left = x - y / kSide * 13;
          const bool between = top >= 25 && top < 95;
          if (c == 3) return between ? alpha : 255;
          return !between && left >= 0 && left < 21 ? (c == 0 ? 255 : 0) : 100 + x / 2;
        });
    const Picture shown = ThroughAFile(frames, {.animation = {std::vector(kFrames, 40)}});
    for (int y = 0; y < kSide; ++y) {
      for (int x = 0; x < 60; ++x) {
        const int last = (kFrames - 1) * kSide + y;
        ASSERT_NEAR(shown.at(x, last, 0), frames.at(x, last, 0), y < 20 || y >= 100 ? 16 : 255);
        ASSERT_EQ(shown.at(x, last, 3), frames.at(x, last, 3));
        ASSERT_TRUE(y < 27 || y >= 93 || shown.at(x, last, 0) == shown.at(x, y, 0));
      }
    }
  }
}

TEST(WebpPlanes, BecomeLibwebpsPixels) {
  std::mt19937 random(5);
  for (int i = 0; i < 60; ++i) {
    const ImageLayout layout = {1 + static_cast<int>(random() % 40), 1 + i % 21, PixelFormat::kRgb};
    std::vector<uint8_t> pixels =
        (i % 2 == 0 ? Noise(layout) : RandomPicture(layout, random)).Bytes();
    const std::string file(
        Encode(layout, pixels.data(), {FileFormat::kWebp, 40 + i}, Never).value());
    std::vector<uint8_t> expected(pixels.size());
    ASSERT_TRUE(WebPDecodeRGBInto(codec::Unsigned(file), file.size(), expected.data(),
                                  expected.size(), 3 * layout.width));

    const ImageLayout planar = codec::WebpPlanesLayout(layout.size());
    std::vector<uint8_t> planes(planar.size_bytes());
    ASSERT_TRUE(codec::DecodeWebpPlanes(file, layout.size(), planes.data(), Never).ok());
    WebpToRgbParams params = {planar.ViewAt(planes.data()), layout.ViewAt(pixels.data())};
    params.planes.pitch_bytes = planar.width;
    params.output.pitch_bytes = 3 * layout.width;
    for (int at = 0; at < layout.pixels(); ++at)
      WebpPixelToRgb(params, at % layout.width, at / layout.width);
    EXPECT_EQ(pixels, expected) << i;
  }
}

}  // namespace
}  // namespace gridfill
