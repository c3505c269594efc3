// An image with what lies beyond its edges, for filters that read a window around each pixel.
#pragma once

#include <cstdint>
#include <numeric>

#include "kernels/blur/filter.h"
#include "kernels/grid/image_view.h"

namespace gridfill {

// Four pixels from a multiple of four on, which are whole words whatever their format.
template <int kPixelBytes>
struct alignas(std::gcd(4 * kPixelBytes, 16)) Quad {
  uint32_t words[kPixelBytes];
};

struct Surroundings {
  // Takes any position.
  template <typename Sample>
  GRIDFILL_HD uint32_t At(int x, int y, int channel) const {
    x = BorderIndex(x, image.width, border);
    y = BorderIndex(y, image.height, border);
    if (x >= 0 && y >= 0) return image.Row<Sample>(y)[x * image.channels + channel];
    return opaque_border && channel == image.channels - 1 ? static_cast<Sample>(-1) : 0;
  }

  // The four bytes from `x_bytes` on, which is a multiple of 4 and may be negative.
  GRIDFILL_HD uint32_t WordAt(int x_bytes, int y) const {
    if (x_bytes < 0 || x_bytes + 4 > image.row_bytes() || !HasRow(y)) {
      return WordBeyondEdge(image, border, opaque_border, x_bytes, y);
    }
    return *reinterpret_cast<const uint32_t*>(image.Row(y) + x_bytes);
  }

  // Calls `use(word_at)` with a function like WordAt for `area`, whose width is in bytes. Within
  // the image it has no branch, so a kernel can have many of its loads under way at once.
  template <typename Use>
  GRIDFILL_HD void WithWords(Rect area, Use use) const {
    if (area.x < 0 || area.y < 0 || area.right() > image.row_bytes() ||
        area.bottom() > image.height) {
      return use([this](int x_bytes, int y) { return WordAt(x_bytes, y); });
    }
    use([this](int x_bytes, int y) {
      return *reinterpret_cast<const uint32_t*>(image.Row(y) + x_bytes);
    });
  }

  ImageView image;
  Border border;
  bool opaque_border;  // whether the constant border's last channel is at its largest, or 0

 private:
  GRIDFILL_HD bool HasRow(int y) const {
    return static_cast<unsigned>(y) < static_cast<unsigned>(image.height);
  }

  // It is long and rare, so kernels call one copy. Its arguments are values, as a pointer to this
  // would force the caller's parameters out of registers.
#ifdef __CUDACC__
  __host__ __device__ __noinline__
#endif
      static uint32_t WordBeyondEdge(ImageView image, Border border, bool opaque_border,
                                     int x_bytes, int y) {
    y = BorderIndex(y, image.height, border);
    if (y >= 0 && x_bytes >= 0 && x_bytes + 4 <= image.row_bytes()) {
      return *reinterpret_cast<const uint32_t*>(image.Row(y) + x_bytes);
    }
    const int pixel_bytes = image.pixel_bytes();
    int pixel = (x_bytes - (x_bytes < 0 ? pixel_bytes - 1 : 0)) / pixel_bytes;
    int byte = x_bytes - pixel * pixel_bytes;
    uint32_t word = 0;
    for (int i = 0; i < 4; ++i) {
      const int x = BorderIndex(pixel, image.width, border);
      const uint32_t constant = opaque_border && byte >= pixel_bytes - image.sample_bytes ? 255 : 0;
      word |= (x < 0 || y < 0 ? constant : image.Row(y)[x * pixel_bytes + byte]) << 8 * i;
      if (++byte < pixel_bytes) continue;
      byte = 0;
      ++pixel;
    }
    return word;
  }
};

}  // namespace gridfill
