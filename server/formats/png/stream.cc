#include "server/formats/png/stream.h"

#define ZLIB_CONST
#include <zlib.h>

#include <cstring>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/codec/byte_order.h"
#include "server/codec/codec.h"
#include "server/formats/png/quick.h"

namespace gridfill::codec {
namespace {

// The host decodes one row that has each index once. So the two decoders agree, whatever is odd
// about the file's PLTE and tRNS.
std::vector<uint32_t> ColorsOf(const PngChunks& chunks, int index_bits) {
  const int count = 1 << index_bits;
  std::string file = absl::StrCat(
      kPngSignature, Chunk("IHDR", absl::StrCat(Big(4, {count, 1}), chunks.header.substr(8))));
  for (std::string_view rest = chunks.all; !rest.empty();) {
    const auto [type, body] = TakeChunk(rest);
    if (type == "IDAT") break;
    if (type == "PLTE" || type == "tRNS") file += Chunk(type, body);
  }
  std::vector<uint8_t> row(CeilDiv(count * index_bits, 8));
  for (int i = 0; i < count; ++i)
    row[i * index_bits / 8] |= i << (8 - index_bits - i * index_bits % 8);
  file += Chunk("IDAT", DeflateQuickly({static_cast<int>(row.size()), 1}, row.data(), 0, false, 1));
  file += Chunk("IEND", "");

  const absl::StatusOr<FileInfo> info = Probe(file, count);
  std::vector<uint8_t> pixels(4 * count);
  if (!info.ok() || !Decode(file, *info, pixels.data(), Never).ok()) return {};
  std::vector<uint32_t> colors(count);
  const int channels = info->layout.channels();
  for (int i = 0; i < count; ++i) std::memcpy(&colors[i], &pixels[i * channels], channels);
  return colors;
}

}  // namespace

std::optional<PngRows> PngRows::Of(const PngChunks& chunks, const ImageLayout& layout) {
  constexpr uint32_t kGray = 0, kPalette = 3;
  if (IsQuickKind(chunks, layout)) return PngRows{layout};
  const auto bits = static_cast<int>(Byte(chunks.header, 8));
  const uint32_t type = Byte(chunks.header, 9);
  if (bits > 8 || (type != kGray && type != kPalette) || Byte(chunks.header, 12) != 0)
    return std::nullopt;
  return PngRows{{CeilDiv(layout.width * bits, 8), layout.height}, bits};
}

bool PngStream::StartsOpaque() const {
  if (!rows.layout.has_alpha()) return false;
  constexpr size_t kMostBytes = 4096;  // a stream may start with any number of empty blocks
  const std::string first_bytes(deflated.Subcord(0, kMostBytes));
  // No filter changes the first pixel.
  uint8_t start[5] = {};
  z_stream stream = {.next_in = Unsigned(first_bytes),
                     .avail_in = static_cast<uInt>(first_bytes.size()),
                     .next_out = start,
                     .avail_out = sizeof start};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) return false;
  inflate(&stream, Z_NO_FLUSH);
  inflateEnd(&stream);
  return start[rows.layout.channels()] == 255;
}

std::optional<PngStream> StreamOf(absl::Cord& file, const PngRows& rows) {
  constexpr size_t kHeaderBytes = 2, kChecksumBytes = 4;
  const std::string_view flat = file.Flatten();
  const PngChunks chunks = ReadPngChunks(flat, INT64_MAX).value();
  absl::Cord data;
  const auto share = [&](std::string_view body) {
    // A tiny piece between two shared ones takes a whole block of memory, so only large ones are
    // shared.
    constexpr size_t kLeastSharedBytes = 8192;
    if (body.size() < kLeastSharedBytes) return data.Append(body);
    data.Append(file.Subcord(body.data() - flat.data(), body.size()));
  };
  if (!ReadData(chunks, share) || data.size() <= kHeaderBytes + kChecksumBytes) return std::nullopt;
  // RFC 1950: deflate with a window of up to 32 KiB, no dictionary, and the header's own check.
  const uint32_t header = Big16(std::string(data.Subcord(0, kHeaderBytes)), 0);
  if ((header & 0x8F20) != 0x0800 || header % 31 != 0) return std::nullopt;
  const size_t checksum_at = data.size() - kChecksumBytes;
  PngStream stream = {rows, data.Subcord(kHeaderBytes, checksum_at - kHeaderBytes),
                      Big32(std::string(data.Subcord(checksum_at, kChecksumBytes)), 0)};
  if (rows.index_bits == 0) return stream;
  stream.colors = ColorsOf(chunks, rows.index_bits);
  if (stream.colors.empty()) return std::nullopt;
  return stream;
}

}  // namespace gridfill::codec
