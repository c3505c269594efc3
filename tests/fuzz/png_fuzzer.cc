// Holds the plain functions of the GPU's PNG decoder against zlib and libpng, on any deflate
// stream.

#include <png.h>
#include <zlib.h>

#include <cstdint>
#include <string>
#include <vector>

#include "absl/log/check.h"
#include "kernels/png/decode/decode.h"
#include "tests/codec/random_pngs.h"

// An input is the width, the height and the pixel format, and then the raw stream.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size_bytes) {
  using namespace gridfill;
  if (size_bytes < 4) return -1;
  const ImageLayout layout = {1 + data[0] % 64, 1 + data[1] % 64,
                              static_cast<PixelFormat>(data[2] % 4)};
  std::vector<uint8_t> rows(layout.size_bytes() + layout.height);
  z_stream raw = {.next_in = const_cast<uint8_t*>(data) + 3,
                  .avail_in = static_cast<uInt>(size_bytes - 3),
                  .next_out = rows.data(),
                  .avail_out = static_cast<uInt>(rows.size())};
  inflateInit2(&raw, -15);
  bool sound = inflate(&raw, Z_FINISH) == Z_STREAM_END && raw.avail_in == 0 && raw.avail_out == 0;
  inflateEnd(&raw);
  for (int y = 0; y < layout.height; ++y) sound &= rows[y * (layout.row_bytes() + 1)] <= 4;

  // A right checksum, which no mutation would find.
  const int64_t checksum = static_cast<int64_t>(adler32(1, rows.data(), rows.size()));
  const std::string file =
      PngAround(layout, "\x78\x01" + std::string(data + 3, data + size_bytes) + Big(4, {checksum}));
  const auto [report, pixels] = ModelDecodePng(file).value();
  CHECK(report == unpng::kTooSlow || (report == 0) == sound);
  if (report != 0) return 0;
  png_image image = {.version = PNG_IMAGE_VERSION};
  std::vector<uint8_t> want(pixels.size());
  CHECK(png_image_begin_read_from_memory(&image, file.data(), file.size()));
  CHECK(png_image_finish_read(&image, nullptr, want.data(), 0, nullptr));
  CHECK(pixels == want);
  return 0;
}
