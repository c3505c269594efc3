// The plain functions of the GPU's PNG encoder, against OpenCV's decoder and zlib's sizes.

#include <gtest/gtest.h>

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "kernels/png/codes.h"
#include "tests/codec/random_jpegs.h"
#include "tests/support/png_model.h"

namespace gridfill {
namespace {

cv::Mat Decoded(const std::string& file) {
  return cv::imdecode(std::vector<uint8_t>(file.begin(), file.end()), cv::IMREAD_UNCHANGED);
}

testing::AssertionResult RoundTrips(const Picture& picture) {
  const ImageLayout& layout = picture.layout;
  const cv::Mat got = Decoded(ModelEncodePng(layout, picture.Bytes().data()));
  if (got.size() != cv::Size(layout.width, layout.height)) return testing::AssertionFailure();
  cv::Mat samples;
  got.reshape(1, got.rows * got.cols).convertTo(samples, CV_32S);
  for (int i = 0; i < samples.rows; ++i) {
    for (int c = 0; c < layout.channels(); ++c) {
      // OpenCV has blue first, and gives grey with alpha as four channels.
      const bool alpha = layout.has_alpha() && c == layout.channels() - 1;
      const int theirs = alpha ? 3 : layout.channels() < 3 || layout.blue_first() ? c : 2 - c;
      if (samples.at<int>(i, theirs) != picture.samples[i * layout.channels() + c]) {
        return testing::AssertionFailure() << "pixel " << i << " differs";
      }
    }
  }
  return testing::AssertionSuccess();
}

TEST(PngKernels, EncodeEveryLayoutWithoutLoss) {
  for (int seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    const auto between = [&](int least, int most) {
      return std::uniform_int_distribution(least, most)(random);
    };
    const int most_side = seed % 25 == 0 ? 500 : 40;
    const ImageLayout layout = {between(1, most_side), between(1, most_side),
                                static_cast<PixelFormat>(between(0, 5)), between(1, 2)};
    ASSERT_TRUE(RoundTrips(RandomPicture(layout, random))) << seed;
  }
}

TEST(PngKernels, EncodeRowsThatAreLongerThanTheWindowOrOnePixel) {
  const auto stripes = [](int x, int y, int c) { return (x / 3 * 37 + y / 2 + c) % 251; };
  EXPECT_TRUE(RoundTrips(Paint({20000, 6, PixelFormat::kRgb}, stripes)));
  EXPECT_TRUE(RoundTrips(Paint({kWindowBytes - 1, 4}, stripes)));
  EXPECT_TRUE(RoundTrips(Paint({1, 65535, PixelFormat::kRgba, 2}, stripes)));
}

TEST(PngKernels, StayCloseToZlibsDefaultOnTextAndOnEvenAreas) {
  const cv::Mat blank(600, 900, CV_8UC3, cv::Scalar::all(255));
  cv::Mat text = blank.clone();
  cv::RNG random(1);
  for (int y = 16; y < text.rows; y += 18) {
    std::string line;
    while (line.size() < 120) line += "  abcdefghiklmnoprstuvw"[random.uniform(0, 23)];
    cv::putText(text, line, {8, y}, cv::FONT_HERSHEY_SIMPLEX, 0.45, {y % 5 * 30.0, 0, 0}, 1,
                cv::LINE_AA);
  }
  for (const cv::Mat& screen : {blank, text}) {
    std::vector<uint8_t> theirs;
    cv::imencode(
        ".png", screen, theirs,
        {cv::IMWRITE_PNG_COMPRESSION, 6, cv::IMWRITE_PNG_FILTER, cv::IMWRITE_PNG_ALL_FILTERS});
    EXPECT_LE(ModelEncodePng({900, 600, PixelFormat::kBgr}, screen.data).size(),
              1.4 * static_cast<double>(theirs.size()));
  }
}

TEST(PngKernels, KeepCodesWithinFifteenBitsForCountsThatDouble) {
  CodeMaker maker = {};
  for (int symbol = 0; symbol < kDeflateSymbols; ++symbol) maker.Clear(symbol);
  for (int symbol = 0; symbol < 18; ++symbol) maker.counts[symbol] = 1 << symbol;
  for (int symbol = 0; symbol < kDeflateSymbols; ++symbol) maker.Rank(symbol);
  maker.MakeCodes(/*distances=*/false);
  int code_space = 0;
  for (const int length : maker.made.lengths) {
    ASSERT_LE(length, 15);
    code_space += length == 0 ? 0 : 1 << (15 - length);
  }
  EXPECT_EQ(code_space, 1 << 15);
  EXPECT_EQ(maker.made.lengths[17], 1);
}

}  // namespace
}  // namespace gridfill
