// The few colours that a palette PNG, or a grey one of fewer than 8 bits, can hold.
#pragma once

#include <png.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "server/base/image.h"
#include "server/formats/png/chunks.h"

namespace gridfill::codec {

class Palette {
 public:
  // Nothing for any other PNG. `layout` is that of the pixels, with the channels that `file`
  // decodes to.
  static std::optional<Palette> Of(const PngChunks& file, const ImageLayout& layout);
  // The colours of `count` pixels, and an entry for transparent black. Nothing if they do not fit.
  static std::optional<Palette> Holding(const ImageLayout& layout, const uint8_t* pixels,
                                        int64_t count);

  int color_type() const { return color_type_; }
  int depth_bits() const { return depth_bits_; }
  // Sets PLTE and tRNS for a file that is being written.
  void SetChunks(png_structp png, png_infop info) const;

  // Finds the nearest entry for each pixel of a row.
  void FindIndices(const uint8_t* row, int channels, std::span<uint8_t> indices);

 private:
  using Rgba = std::array<uint8_t, 4>;
  struct Match {
    Rgba color;
    int index = -1;
  };
  static constexpr int kRecentBits = 14;

  int Nearest(Rgba color) const;

  int color_type_ = 0;
  int depth_bits_ = 0;
  std::vector<Rgba> entries_;
  // By a hash of the colour, as most pixels repeat an earlier one.
  std::vector<Match> recent_ = std::vector<Match>(1 << kRecentBits);
};

}  // namespace gridfill::codec
