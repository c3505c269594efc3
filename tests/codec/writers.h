// Makes pictures, metadata and files for the tests, without the encoders under test.
#pragma once

#include <avif/avif.h>
#include <tiffio.h>

#include <cstdint>
#include <cstdio>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

// Needs <cstdio> first.
#include <jpeglib.h>

#include "server/base/image.h"

namespace gridfill {

struct Picture {
  ImageLayout layout;
  std::vector<int> samples;

  int full() const { return layout.sample_bytes == 2 ? 65535 : 255; }
  int at(int x, int y, int c) const {
    return samples[(y * layout.width + x) * layout.channels() + c];
  }
  std::vector<uint8_t> Bytes() const;
  static Picture FromBytes(const ImageLayout& layout, const uint8_t* bytes);
};

Picture Paint(const ImageLayout& layout, const std::function<int(int x, int y, int c)>& sample);
Picture Noise(const ImageLayout& layout, unsigned seed = 1);
// Smooth enough for lossy formats, and different in each channel and each corner.
Picture Ramps(const ImageLayout& layout);

// Unsigned fields of `size_bytes` each.
std::string Big(int size_bytes, std::initializer_list<int64_t> values);
std::string Little(int size_bytes, std::initializer_list<int64_t> values);
// The picture's rows, with samples of `bits` packed high bit first, each padded to a whole byte.
std::vector<std::string> PackedRows(const Picture& picture, int bits);
std::string Deflate(std::string_view bytes);

std::string Exif(int orientation, bool big_endian = true);
// `padding_bytes` of a private tag make it as large as wanted.
std::string RgbProfile(int padding_bytes = 0);
std::string GrayProfile(double gamma = 1.8);
// Under it, black ink alone counts: none is white, and all of it is black.
std::string BlackOnlyCmykProfile();

// Four channels are taken for CMYK as it is stored. `adjust` runs after the defaults are set.
std::string WriteJpeg(const Picture& picture,
                      const std::function<void(jpeg_compress_struct&)>& adjust = {});
std::string JpegSegment(int marker, std::string_view body);
// Adds bytes after the start marker.
std::string WithSegments(std::string jpeg, std::string_view segments);

struct PngOptions {
  int color_type = -1;  // From the picture's channels.
  int bits = 0;         // From the picture's samples.
  bool interlaced = false;
  std::string before;  // Chunks, either side of the pixels.
  std::string after;
  std::string surplus;  // Compressed along with the rows.
};
std::string WritePng(const Picture& picture, const PngOptions& options = {});
std::string PngChunk(std::string_view type, std::string_view body);
std::string PngProfileChunk(std::string_view profile);

struct WebpOptions {
  bool lossless = true;
  std::string exif;
  std::string profile;
  int frames = 1;
};
std::string WriteWebp(const Picture& picture, const WebpOptions& options = {});

struct TiffPage {
  Picture picture;
  int photometric = PHOTOMETRIC_RGB;
  int bits = 0;  // From the picture's samples.
  int compression = COMPRESSION_NONE;
  bool planar = false;
  bool tiled = false;
  std::vector<uint16_t> extra_samples;
  std::function<void(TIFF*)> adjust;
};
std::string WriteTiff(const std::vector<TiffPage>& pages, const char* mode = "wl");

struct BmpOptions {
  int bits = 24;
  int compression = 0;
  int header_bytes = 40;
  bool top_down = false;
  std::string masks;  // From the 41st byte of the header, or after it.
  std::string palette;
  std::string profile;
};
// `rows` go from top to bottom, and are padded here unless they are run-length coded.
std::string WriteBmp(int width, std::vector<std::string> rows, const BmpOptions& options);

// Entry i of the palette is (i, 2i, 255 - i), for 128 entries.
std::string WriteGif(const Picture& indices, int transparent_index = -1, int frames = 1,
                     std::string_view extensions = "");

// Without loss, at the given depth.
std::string WriteAvif(const Picture& picture, int depth = 8,
                      const std::function<void(avifImage&)>& adjust = {}, int frames = 1);

}  // namespace gridfill
