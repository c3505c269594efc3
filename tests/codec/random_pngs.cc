#include "tests/codec/random_pngs.h"

#define ZLIB_CONST
#include <zlib.h>

#include <cstdlib>

#include "kernels/png/decode/decode.h"
#include "server/codec/byte_order.h"
#include "server/codec/codec.h"
#include "server/formats/png/chunks.h"
#include "server/formats/png/stream.h"

namespace gridfill {

std::string FilteredRows(const Picture& picture, std::mt19937& random) {
  const ImageLayout& layout = picture.layout;
  std::string rows;
  for (int y = 0; y < layout.height; ++y) {
    const int filter = static_cast<int>(random() % 5);
    rows += static_cast<char>(filter);
    for (int i = 0; i < layout.row_bytes(); ++i) {
      const auto at = [&, x = i / layout.channels()](int back, int up) {
        return x < back || y < up ? 0 : picture.at(x - back, y - up, i % layout.channels());
      };
      const int guess = at(1, 0) + at(0, 1) - at(1, 1);
      const int nearest = std::ranges::min({at(1, 0), at(0, 1), at(1, 1)}, {},
                                           [&](int value) { return std::abs(guess - value); });
      const int predictions[] = {0, at(1, 0), at(0, 1), (at(1, 0) + at(0, 1)) / 2, nearest};
      rows += static_cast<char>(at(0, 0) - predictions[filter]);
    }
  }
  return rows;
}

std::string RandomStream(std::string_view bytes, int parts, std::mt19937& random) {
  std::string out(2 * bytes.size() + 32 * parts + 64, 0);
  z_stream stream = {.next_in = codec::Unsigned(bytes),
                     .next_out = reinterpret_cast<Bytef*>(out.data()),
                     .avail_out = static_cast<uInt>(out.size())};
  deflateInit2(&stream, 6, Z_DEFLATED, 15, 7 + static_cast<int>(random() % 3), Z_DEFAULT_STRATEGY);
  for (int left = parts; left > 0; --left) {
    const int level = static_cast<int>(random() % 7);
    deflateParams(&stream, level, static_cast<int>(random() % (Z_FIXED + 1)));
    stream.avail_in = (bytes.size() - stream.total_in) / left;
    deflate(&stream, left == 1 ? Z_FINISH : random() % 2 == 0 ? Z_BLOCK : Z_SYNC_FLUSH);
  }
  out.resize(stream.total_out);
  deflateEnd(&stream);
  return out;
}

std::string RandomIndexedPng(Extent size, std::mt19937& random) {
  const auto noise = [&](size_t count) {
    std::string bytes(count, 0);
    for (char& byte : bytes) byte = static_cast<char>(random());
    return bytes;
  };
  const int bits = 1 << random() % 4;
  const bool listed = random() % 3 > 0;
  std::string file = std::string(codec::kPngSignature) +
                     codec::Chunk("IHDR", Big(4, {size.width, size.height}) +
                                              Big(1, {bits, listed ? 3 : 0, 0, 0, 0}));
  if (listed) file += codec::Chunk("PLTE", noise(3 * (1 + random() % (1 << bits))));
  for (int i = static_cast<int>(random() % 3); i > 0; --i) {
    file += codec::Chunk("tRNS", listed ? noise(1 + random() % (1 << bits))
                                        : Big(2, {static_cast<int64_t>(random() % (1 << bits))}));
  }
  const Picture rows = Paint({CeilDiv(size.width * bits, 8), size.height}, [&](int, int, int) {
    return random() % 4 == 0 ? random() % 256 : 0x1B;
  });
  return file + codec::Chunk("IDAT", Deflate(FilteredRows(rows, random))) +
         codec::Chunk("IEND", "");
}

std::string PngAround(const ImageLayout& layout, std::string_view stream) {
  const int type = (layout.channels() >= 3 ? 2 : 0) + (layout.has_alpha() ? 4 : 0);
  std::string file =
      std::string(codec::kPngSignature) +
      codec::Chunk("IHDR", Big(4, {layout.width, layout.height}) + Big(1, {8, type, 0, 0, 0}));
  for (size_t at = 0; at < stream.size(); at += 8191)
    file += codec::Chunk("IDAT", stream.substr(at, 8191));
  return file + codec::Chunk("IEND", "");
}

std::optional<ModelledPng> ModelDecodePng(std::string_view file) {
  const auto rows = std::any_cast<codec::PngRows>(Probe(file, INT64_MAX).value().details);
  absl::Cord bytes(file);
  const std::optional<codec::PngStream> stream = codec::StreamOf(bytes, rows);
  if (!stream) return std::nullopt;
  const ImageLayout& layout = rows.layout;
  // Each buffer is just as large as the contract says, so that a sanitizer sees any stray access.
  std::vector<uint8_t> deflated(RoundUp<size_t>(stream->deflated.size(), 4), 0xA5);
  std::ranges::copy(std::string(stream->deflated), deflated.begin());
  std::vector<uint8_t> output(PitchBytes(layout.row_bytes()) * layout.height, 0xA5);
  unpng::Params params = {deflated.data(), static_cast<int>(stream->deflated.size()),
                          stream->checksum, nullptr, layout.ViewAt(output.data())};
  std::vector<uint8_t> scratch(unpng::Memory(params).size_bytes(), 0x25);
  params.scratch = scratch.data();
  ModelledPng result = {unpng::DecodeOnHost(params)};
  for (int y = 0; y < layout.height; ++y)
    result.pixels.insert(result.pixels.end(), params.output.Row(y),
                         params.output.Row(y) + layout.row_bytes());
  return result;
}

}  // namespace gridfill
