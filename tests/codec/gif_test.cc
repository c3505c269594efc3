// Holds the GIF decoder against giflib's, on streams of random codes that no encoder would choose.
#include <gif_lib.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <memory>
#include <optional>
#include <random>
#include <string>

#include "server/codec/byte_order.h"
#include "server/formats/gif/lzw.h"
#include "tests/support/status_matchers.h"

namespace gridfill {
namespace {

using codec::Big;
using codec::DecodeLzw;
using codec::Little;

class CodeWriter {
 public:
  explicit CodeWriter(int index_bits) : index_bits_(index_bits) {}

  int clear_code() const { return 1 << index_bits_; }
  int end_code() const { return clear_code() + 1; }
  // The highest code that may come next.
  int newest_code() const { return std::min(end_code() + since_clear_, 4095); }
  const std::string& stream() const { return stream_; }

  void Put(int code) {
    for (int i = 0; i < code_bits_; ++i, ++bits_) {
      if (bits_ % 8 == 0) stream_ += '\0';
      if ((code >> i & 1) != 0) stream_.back() = static_cast<char>(stream_.back() | 1 << bits_ % 8);
    }
    since_clear_ = code == clear_code() ? 0 : since_clear_ + 1;
    if (since_clear_ == 0) code_bits_ = index_bits_ + 1;
    if (newest_code() >= 1 << code_bits_ && since_clear_ > 0) ++code_bits_;
  }

 private:
  const int index_bits_;
  int code_bits_ = index_bits_ + 1;
  int since_clear_ = 0;
  int bits_ = 0;
  std::string stream_;
};

std::string RandomCodes(int index_bits, int count, std::mt19937& random) {
  CodeWriter writer(index_bits);
  const uint32_t codes_per_clear = 1 + random() % 9000;
  const uint32_t newest_percent = random() % 101;  // that code makes the longest runs
  for (int i = 0; i < count; ++i) {
    const int any = static_cast<int>(random() % (writer.newest_code() + 1));
    const int code = random() % 100 < newest_percent ? writer.newest_code() : any;
    const bool special = code == writer.clear_code() || code == writer.end_code();
    writer.Put(random() % codes_per_clear == 0 ? writer.clear_code() : special ? 0 : code);
  }
  writer.Put(writer.end_code());
  return writer.stream();
}

// Up to the end code, or nothing if giflib refuses the stream.
std::optional<std::string> GiflibsIndices(std::string_view stream, int index_bits, int pixels) {
  const std::string size = Little(2, {pixels, 1});
  std::string file = "GIF89a" + size + Big(1, {0, 0, 0, ',', 0, 0, 0, 0}) + size;
  file += Big(1, {0, index_bits});
  for (; !stream.empty(); stream = codec::Slice(stream, 255)) {
    const std::string_view block = stream.substr(0, 255);
    (file += static_cast<char>(block.size())) += block;
  }
  file += '\0';

  std::string_view unread = file;
  const auto read = [](GifFileType* gif, GifByteType* out, int size_bytes) {
    auto& rest = *static_cast<std::string_view*>(gif->UserData);
    const size_t read_bytes = rest.copy(reinterpret_cast<char*>(out), size_bytes);
    rest.remove_prefix(read_bytes);
    return static_cast<int>(read_bytes);
  };
  const std::unique_ptr<GifFileType, void (*)(GifFileType*)> gif(
      DGifOpen(&unread, read, nullptr), [](GifFileType* open) { DGifCloseFile(open, nullptr); });
  GifRecordType type = UNDEFINED_RECORD_TYPE;
  EXPECT_EQ(DGifGetRecordType(gif.get(), &type), GIF_OK);
  EXPECT_EQ(DGifGetImageHeader(gif.get()), GIF_OK);
  std::string indices;
  for (GifPixelType index = 0; std::ssize(indices) < pixels; indices += static_cast<char>(index)) {
    if (DGifGetLine(gif.get(), &index, 1) == GIF_OK) continue;
    if (gif->Error != D_GIF_ERR_EOF_TOO_SOON) return std::nullopt;
    break;
  }
  return indices;
}

TEST(GifLzw, GivesGiflibsIndices) {
  std::mt19937 random(1);
  int whole = 0, ended_early = 0;
  for (int i = 0; i < 600; ++i) {
    const int index_bits = i % 9;
    const int pixels = 1 + static_cast<int>(random() % (i % 4 == 0 ? 50 : 65535));
    const std::string stream = RandomCodes(index_bits, static_cast<int>(random() % 8000), random);
    ASSERT_OK_AND_ASSIGN(const std::string indices, DecodeLzw(stream, index_bits, pixels, Never));
    ASSERT_TRUE(indices == GiflibsIndices(stream, index_bits, pixels)) << i;
    ++(std::ssize(indices) == pixels ? whole : ended_early);
  }
  EXPECT_GT(whole, 100);
  EXPECT_GT(ended_early, 100);
}

TEST(GifLzw, TakesADamagedStreamOnlyAsGiflibDoes) {
  std::mt19937 random(2);
  int taken = 0, refused = 0;
  for (int i = 0; i < 2000; ++i) {
    const int index_bits = i % 9;
    std::string stream = RandomCodes(index_bits, 300, random);
    const size_t at = random() % stream.size();
    i % 5 == 0 ? stream.resize(at) : void(stream[at] ^= static_cast<char>(1 << random() % 8));
    const absl::StatusOr<std::string> indices = DecodeLzw(stream, index_bits, 2000, Never);
    ++(indices.ok() ? taken : refused);
    ASSERT_TRUE(indices.ok() ? *indices == GiflibsIndices(stream, index_bits, 2000)
                             : absl::IsInvalidArgument(indices.status()))
        << i;
  }
  EXPECT_GT(taken, 200);
  EXPECT_GT(refused, 200);
}

TEST(GifLzw, RefusesACodeThatIsNotYetDefined) {
  CodeWriter writer(4);
  writer.Put(3);
  writer.Put(writer.newest_code() + 1);
  writer.Put(writer.end_code());
  EXPECT_THAT(DecodeLzw(writer.stream(), 4, 9, Never).status().message(),
              testing::HasSubstr("unknown code"));
}

TEST(GifLzw, CopiesTheLongestRunPastTheLastPixel) {
  CodeWriter writer(2);
  writer.Put(3);
  for (int i = 0; i < 5000; ++i) writer.Put(writer.newest_code());
  constexpr int kPixels = 10'000'000;
  ASSERT_OK_AND_ASSIGN(const std::string indices, DecodeLzw(writer.stream(), 2, kPixels, Never));
  EXPECT_TRUE(indices == std::string(kPixels, 3));
}

TEST(GifLzw, StopsWhenAskedEvenIfNoCodeMakesAPixel) {
  const std::string clear_codes(100'000, '\xFF');
  int polls = 0;
  EXPECT_TRUE(
      absl::IsCancelled(DecodeLzw(clear_codes, 0, 1, [&] { return ++polls > 9; }).status()));
}

}  // namespace
}  // namespace gridfill
