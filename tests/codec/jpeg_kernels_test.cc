// The plain functions of the GPU's JPEG codec, against libjpeg-turbo.

#include <gtest/gtest.h>

#include <map>

#include "kernels/jpeg/encode/best_table.h"
#include "kernels/jpeg/encode/quantize.h"
#include "tests/codec/expect.h"
#include "tests/codec/random_jpegs.h"
#include "tests/support/jpeg_model.h"

namespace gridfill {
namespace {

std::optional<std::vector<uint8_t>> LibjpegPixels(const std::string& file, const FileInfo& info) {
  std::vector<uint8_t> pixels(info.layout.size_bytes());
  return Decode(file, info, pixels.data(), Never).ok() ? std::optional(pixels) : std::nullopt;
}

std::optional<std::string> LibjpegCarry(const std::string& file, const FileInfo& info) {
  const Rect whole = {0, 0, info.layout.width, info.layout.height};
  const std::vector<uint8_t> untouched(Coarsened(whole, info.unit.value().pixels).area());
  const absl::StatusOr<absl::Cord> carried = Encode(info.layout, nullptr,
                                                    {.format = FileFormat::kJpeg,
                                                     .preserve = true,
                                                     .source_file = file,
                                                     .touched_units = untouched},
                                                    Never);
  return carried.ok() ? std::optional(std::string(*carried)) : std::nullopt;
}

testing::AssertionResult DecodesAlike(const std::string& file) {
  const FileInfo info = Probe(file, kMaxPixels).value();
  const auto pixels = ModelDecode(file, info);
  if (!pixels) return testing::AssertionFailure() << "it is left to the host";
  return testing::AssertionResult(pixels == LibjpegPixels(file, info));
}

bool IsLeftToTheHost(const std::string& file) {
  return !ModelDecode(file, Probe(file, kMaxPixels).value());
}

TEST(JpegKernels, DecodeAndCarryEveryKindOfFileAsLibjpegDoes) {
  for (int seed = 0; seed < 400; ++seed) {
    std::mt19937 random(seed);
    const std::string file = RandomJpeg(seed % 20 == 0 ? 600 : 70, random);
    ASSERT_TRUE(DecodesAlike(file)) << seed;
    ASSERT_TRUE(DecodesAlike(file.substr(0, file.size() - 2))) << seed << ", with no end marker";
    ASSERT_TRUE(DecodesAlike(file + file)) << seed << ", with a second picture";
    const FileInfo info = Probe(file, kMaxPixels).value();
    ASSERT_TRUE(ModelCarry(file, info).value() == LibjpegCarry(file, info)) << seed;
  }
}

TEST(JpegKernels, DecodeAndCarryEveryKindOfProgressiveFileAsLibjpegDoes) {
  for (int seed = 0; seed < 400; ++seed) {
    std::mt19937 random(seed);
    const std::string file = RandomJpeg(seed % 20 == 0 ? 600 : 70, random, /*progressive=*/true);
    ASSERT_TRUE(DecodesAlike(file)) << seed;
    ASSERT_TRUE(DecodesAlike(file + file)) << seed << ", with a second picture";
    const FileInfo info = Probe(file, kMaxPixels).value();
    ASSERT_TRUE(ModelCarry(file, info).value() == LibjpegCarry(file, info)) << seed;
  }
}

TEST(JpegKernels, GiveLibjpegsResultOrNoneForADamagedFile) {
  for (const bool progressive : {false, true}) {
    std::map<bool, int> outcomes;
    for (int seed = 0; seed < 8000; ++seed) {
      std::mt19937 random(seed);
      const std::string file =
          Mutated(RandomJpeg(seed % 200 == 0 ? 400 : 40, random, progressive), random);
      const absl::StatusOr<FileInfo> info = Probe(file, 1 << 18);
      if (!info.ok()) continue;
      const auto pixels = ModelDecode(file, *info);
      ++outcomes[pixels.has_value()];
      ASSERT_TRUE(!pixels || pixels == LibjpegPixels(file, *info)) << seed;
      const auto carried = ModelCarry(file, *info);
      ASSERT_TRUE(!carried || carried == LibjpegCarry(file, *info)) << seed;
    }
    EXPECT_GT(outcomes[true], 200) << progressive;
    EXPECT_GT(outcomes[false], 400) << progressive;
  }
}

TEST(JpegKernels, LeaveAProgressiveFileThatLacksAnyOfItsEndToTheHost) {
  const std::string file = WriteJpeg(Noise({48, 16, PixelFormat::kRgb}),
                                     [](auto& codec) { jpeg_simple_progression(&codec); });
  for (size_t size = file.find("\xFF\xDA") + 14; size < file.size() - 2; ++size) {
    ASSERT_TRUE(IsLeftToTheHost(file.substr(0, size) + "\xFF\xD9")) << size;
  }
}

// Its scans are a few runs of the greatest length.
TEST(JpegKernels, WalkAFlatProgressivePicture) {
  const Picture flat = Paint({2400, 1800}, [](int, int, int) { return 77; });
  EXPECT_TRUE(DecodesAlike(WriteJpeg(flat, [](auto& codec) { jpeg_simple_progression(&codec); })));
}

TEST(JpegKernels, RefuseEveryCutAndRestartsThatDoNotAddUp) {
  const std::string file = WriteJpeg(Noise({48, 16, PixelFormat::kRgb}),
                                     [](auto& codec) { codec.restart_interval = 1; });
  for (size_t size = file.rfind("\xFF\xDA") + 14; size < file.size() - 2; ++size) {
    ASSERT_TRUE(IsLeftToTheHost(file.substr(0, size) + "\xFF\xD9")) << size;
  }
  const size_t first = file.find("\xFF\xD0");
  const size_t second = file.find("\xFF\xD1");
  EXPECT_TRUE(IsLeftToTheHost(std::string(file).replace(second, 2, "\xFF\xD2")));
  EXPECT_TRUE(IsLeftToTheHost(std::string(file).erase(second, 2)));
  EXPECT_TRUE(IsLeftToTheHost(std::string(file).erase(first, 2).insert(second - 2, "\xFF\xD0")));
  EXPECT_TRUE(DecodesAlike(std::string(file).insert(file.size() - 2, "\xFF\xD2")));
}

// Neither kind falls into step quickly: one repeats itself, and the other has no end-of-block
// codes.
TEST(JpegKernels, IndexAFlatFullHdPictureAndNoiseAtTheHighestQuality) {
  const Picture flat = Paint({1920, 1080, PixelFormat::kRgb}, [](int, int, int) { return 77; });
  for (const int factor : {1, 2}) {
    const auto settings = [&](jpeg_compress_struct& codec) {
      jpeg_set_quality(&codec, 100, TRUE);
      codec.comp_info[0].h_samp_factor = codec.comp_info[0].v_samp_factor = factor;
    };
    EXPECT_TRUE(DecodesAlike(WriteJpeg(flat, settings))) << factor;
    EXPECT_TRUE(DecodesAlike(WriteJpeg(Noise({700, 700, PixelFormat::kRgb}), settings))) << factor;
  }
}

TEST(JpegKernels, EncodeEveryLayoutAsLibjpegDoes) {
  for (int seed = 0; seed < 600; ++seed) {
    std::mt19937 random(seed);
    const auto between = [&](int least, int most) {
      return std::uniform_int_distribution(least, most)(random);
    };
    const int most_side = seed % 50 == 0 ? 500 : 50;
    const ImageLayout layout = {between(1, most_side), between(1, most_side),
                                static_cast<PixelFormat>(between(0, 5)), between(1, 2)};
    const std::vector<uint8_t> pixels = RandomPicture(layout, random).Bytes();
    const EncodeOptions options = {.format = FileFormat::kJpeg,
                                   .quality = seed % 100 + 1,
                                   .chroma_sampling = {between(1, 2), between(1, 2)},
                                   .small = between(0, 1) == 1};
    ASSERT_TRUE(ModelEncode(layout, pixels.data(), options) ==
                Encode(layout, pixels.data(), options, Never).value())
        << seed;
  }
}

TEST(JpegKernels, QuantizeByRoundingHalvesAwayFromZero) {
  for (int divisor = 1; divisor <= kMaxDivisor; ++divisor) {
    Quantization quantization;
    for (auto& table : quantization) table.fill(divisor);
    const Reciprocals reciprocals = Reciprocals::Of(quantization);
    const float reciprocal = reciprocals.fours[0][0].factors[0];
    ASSERT_EQ(reciprocals.fours[2][15].factors[3], reciprocal) << divisor;
    for (int value = 0; value <= 16384; ++value) {
      const int want = (value + 4 * divisor) / (8 * divisor);
      for (const int sign : {1, -1}) {
        const Quantized quantized(sign * value, reciprocal);
        ASSERT_TRUE(quantized.value() == sign * want && quantized.is_zero() == (want == 0))
            << sign * value << " by " << divisor;
      }
    }
  }
}

TEST(JpegKernels, KeepCodesWithinSixteenBitsForCountsThatDouble) {
  uint32_t counts[kTableSymbols] = {};
  for (int symbol = 0; symbol < 30; ++symbol) counts[symbol] = 2U << symbol;
  TableScratch scratch;
  const HuffmanTable table = BestTable(counts, scratch);
  int code_space = 0;
  int codes = 0;
  for (int length = 1; length <= 16; ++length) {
    code_space += table.counts[length - 1] << (16 - length);
    codes += table.counts[length - 1];
  }
  EXPECT_EQ(codes, 30);
  EXPECT_EQ(code_space, 0xFFFF);  // all but the code of all ones
  for (int i = 0; i < 30; ++i) EXPECT_EQ(table.symbols[i], 29 - i);
}

}  // namespace
}  // namespace gridfill
