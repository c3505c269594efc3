// The PNG decoder's code on the host, against zlib's streams. tests/gpu ties the kernels to it.
#include <gtest/gtest.h>

#include "kernels/png/decode/decode.h"
#include "server/codec/codec.h"
#include "server/formats/png/stream.h"
#include "tests/codec/expect.h"
#include "tests/codec/random_jpegs.h"
#include "tests/codec/random_pngs.h"

namespace gridfill {
namespace {

ModelledPng Modelled(const ImageLayout& layout, std::string_view stream) {
  return ModelDecodePng(PngAround(layout, stream)).value_or(ModelledPng{unpng::kDamaged});
}

TEST(PngDecoder, GivesThePixelsOfEveryKindOfBlockAndFilter) {
  std::mt19937 random(1);
  int decoded = 0;
  for (int i = 0; i < 200; ++i) {
    const auto side = [&] { return 1 + static_cast<int>(random() % (i % 8 < 2 ? 300 : 70)); };
    const Picture picture =
        RandomPicture({side(), side(), static_cast<PixelFormat>(random() % 4)}, random);
    const auto [report, pixels] =
        Modelled(picture.layout, RandomStream(FilteredRows(picture, random), 1 + i % 5, random));
    if (report == unpng::kTooSlow) continue;  // the codes of noise may never fall into step
    ASSERT_EQ(report, 0) << i;
    ASSERT_TRUE(pixels == picture.Bytes()) << i;
    ++decoded;
  }
  EXPECT_GT(decoded, 180);
}

// The host skips through flat stretches of grey rows.
TEST(PngDecoder, TheHostReadsMasksUnderEveryFilter) {
  std::mt19937 random(5);
  for (int i = 0; i < 300; ++i) {
    const ImageLayout layout = {1 + static_cast<int>(random() % 100), 40};
    Picture mask = Ramps(layout);
    std::ranges::fill(mask.samples, i % 3 * 127);
    for (int patch = 0; patch < i % 20; ++patch) {
      // Many start and end where those stretches do.
      const auto place = [&] { return random() % 40 * layout.width + random() % 7 * 16 + i % 3; };
      const size_t first = std::min(place(), mask.samples.size());
      const size_t last = std::clamp(first + (1 << random() % 9), first, mask.samples.size());
      std::ranges::fill(std::span(mask.samples).subspan(first, last - first), random() % 4);
    }
    const std::string file = PngAround(layout, Deflate(FilteredRows(mask, random)));
    std::vector<uint8_t> pixels(layout.size_bytes());
    ASSERT_TRUE(Decode(file, Probe(file, INT64_MAX).value(), pixels.data(), Never).ok()) << i;
    ASSERT_TRUE(pixels == mask.Bytes()) << i;
  }
}

TEST(PngDecoder, IndicesAndTheirColorsGiveTheHostsPixels) {
  std::mt19937 random(4);
  for (int i = 0; i < 200; ++i) {
    const std::string file = RandomIndexedPng({1 + i % 61, 1 + i % 7}, random);
    const FileInfo info = Probe(file, INT64_MAX).value();
    std::vector<uint8_t> hosts(info.layout.size_bytes());
    ASSERT_TRUE(Decode(file, info, hosts.data(), Never).ok()) << i;
    absl::Cord bytes(file);
    const auto stream = codec::StreamOf(bytes, std::any_cast<codec::PngRows>(info.details)).value();
    const int bits = stream.rows.index_bits, channels = info.layout.channels();
    const std::vector<uint8_t> rows = ModelDecodePng(file).value().pixels;
    for (int at = 0; bits > 0 && at < std::ssize(hosts); ++at) {
      const int x = at / channels % info.layout.width, y = at / channels / info.layout.width;
      const int byte = rows[y * stream.rows.layout.width + x * bits / 8];
      const uint32_t color = stream.colors[(byte >> (8 - bits - x * bits % 8)) % (1 << bits)];
      ASSERT_EQ(color >> 8 * (at % channels) & 255, hosts[at]) << i;
    }
  }
}

TEST(PngDecoder, BothSidesTakeAStreamThatStatesTooSmallAWindow) {
  std::mt19937 random(5);
  std::string row(1, 0);
  while (row.size() < 601) row += static_cast<char>(random());
  const std::string stream = "\x08\x1D" + Deflate(row + std::string(601, 0) + row).substr(2);
  const std::string file = std::string(codec::kPngSignature) +
                           codec::Chunk("IHDR", Big(4, {600, 3}) + Big(1, {8, 3, 0, 0, 0})) +
                           codec::Chunk("PLTE", std::string(768, 9)) +
                           codec::Chunk("IDAT", stream) + codec::Chunk("IEND", "");
  std::vector<uint8_t> pixels(5400);
  EXPECT_TRUE(Decode(file, Probe(file, INT64_MAX).value(), pixels.data(), Never).ok());
  EXPECT_EQ(std::ranges::count(pixels, 9), 5400);
  EXPECT_EQ(ModelDecodePng(file).value().report, 0);
}

TEST(PngDecoder, SeesWhetherTheFirstPixelIsOpaqueUnderAnyFilter) {
  const ImageLayout layout = {2, 1, PixelFormat::kGrayAlpha};
  for (int filter = 0; filter < 5; ++filter) {
    for (const int alpha : {0, 254, 255}) {
      absl::Cord file(PngAround(layout, Deflate(Big(1, {filter, 255, alpha, 255, 255}))));
      EXPECT_EQ(codec::StreamOf(file, {layout}).value().StartsOpaque(), alpha == 255);
    }
  }
}

TEST(PngDecoder, JoinsChunksOfAnySizeInLittleMemory) {
  std::mt19937 random(6);
  const Picture picture = Noise({200, 150, PixelFormat::kRgb});
  const std::string stream = Deflate(FilteredRows(picture, random));
  const std::string start = PngAround(picture.layout, ""), end = codec::Chunk("IEND", "");
  for (const size_t size_bytes : {1, 20, 512, 8192, 50'000}) {
    std::string file = start.substr(0, start.size() - end.size());
    for (std::string_view rest = stream; !rest.empty();) {
      const std::string_view body = rest.substr(0, random() % 2 == 0 ? size_bytes : random() % 3);
      file += codec::Chunk("IDAT", body);
      rest.remove_prefix(body.size());
    }
    file += end;
    EXPECT_TRUE(ModelDecodePng(file).value().pixels == picture.Bytes()) << size_bytes;
    absl::Cord bytes(file);
    const absl::Cord joined = codec::StreamOf(bytes, {picture.layout}).value().deflated;
    EXPECT_LT(joined.EstimatedMemoryUsage(absl::CordMemoryAccounting::kTotalMorePrecise),
              file.size() + 1.2 * stream.size())
        << size_bytes;
  }
}

TEST(PngDecoder, ResolvesOneLongRun) {
  const ImageLayout layout = {3000, 3000};
  const auto [report, pixels] = Modelled(layout, Deflate(std::string(3001 * 3000, 0)));
  EXPECT_EQ(report, 0);
  EXPECT_EQ(std::ranges::count(pixels, 0), layout.pixels());
}

TEST(PngDecoder, LeavesThousandsOfTinyBlocksToTheHost) {
  std::mt19937 random(2);
  const Picture picture = Ramps({200, 200});
  EXPECT_EQ(
      Modelled(picture.layout, RandomStream(FilteredRows(picture, random), 5000, random)).report,
      unpng::kTooSlow);
}

TEST(PngDecoder, RefusesWrongSizesFiltersAndChecksums) {
  const ImageLayout layout = {9, 2};
  const std::string rows(20, 1);
  std::string wrong_sum = Deflate(rows);
  wrong_sum.back() ^= 1;
  ASSERT_EQ(Modelled(layout, Deflate(rows)).report, 0);
  for (const std::string& stream :
       {Deflate(rows + "a"), Deflate(rows.substr(1)), Deflate(std::string(20, 5)), wrong_sum})
    EXPECT_EQ(Modelled(layout, stream).report, unpng::kDamaged);
}

TEST(PngDecoder, TakesADamagedStreamOnlyAsTheHostDoes) {
  std::mt19937 random(3);
  for (int i = 0; i < 1500; ++i) {
    const Picture picture =
        RandomPicture({1 + i % 40, 1 + i % 37, PixelFormat::kGrayAlpha}, random);
    std::string stream = RandomStream(FilteredRows(picture, random), 1 + i % 3, random);
    const size_t at = random() % stream.size();
    i % 5 == 0 ? stream.resize(at + 1) : void(stream[at] ^= static_cast<char>(1 << random() % 8));
    const auto [report, pixels] = Modelled(picture.layout, stream);
    if (report != 0) continue;
    const std::string file = PngAround(picture.layout, stream);
    std::vector<uint8_t> hosts(pixels.size());
    ASSERT_TRUE(Decode(file, Probe(file, INT64_MAX).value(), hosts.data(), Never).ok()) << i;
    ASSERT_TRUE(pixels == hosts) << i;
  }
}

}  // namespace
}  // namespace gridfill
