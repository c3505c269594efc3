// Chooses a palette, and maps pixels to it. giflib's own keeps only 5 bits of each channel.
// Once `should_stop` is true, the functions that take it skip the remaining pixels.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "server/codec/codec.h"

namespace gridfill::codec {

// A GIF's pixel is opaque, or else kHole.
using Rgba = std::array<uint8_t, 4>;
inline constexpr Rgba kHole = {};

// Counts opaque pixels in bounded memory: once there are many colours, similar ones count together.
class ColorCounts {
 public:
  ColorCounts() = default;
  ColorCounts(std::span<const Rgba> pixels, ShouldStop should_stop) { Add(pixels, should_stop); }

  void Add(std::span<const Rgba> pixels, ShouldStop should_stop);
  bool Fit(int entries) const { return dropped_bits_ == 0 && std::ssize(sums_) <= entries; }
  // At least one colour, and at most `entries`. They are exact if they fit.
  std::vector<Rgba> Reduce(int entries) const;

  struct Sum {
    Rgba Mean() const;
    void Add(const Sum& more);

    int64_t pixels = 0;
    std::array<int64_t, 3> channels = {};
  };

 private:
  uint32_t KeyOf(Rgba color) const;

  absl::flat_hash_map<uint32_t, Sum> sums_;
  int dropped_bits_ = 0;
};

class GifPalette {
 public:
  explicit GifPalette(std::vector<Rgba> colors);

  std::span<const Rgba> colors() const { return colors_; }
  // The sum of squared differences from the nearest entries.
  int64_t Error(std::span<const Rgba> pixels, ShouldStop should_stop);
  // An index for each pixel of rows of `width`. A hole gets the one past the last colour. Smooth
  // areas are dithered, as they would show bands.
  std::vector<uint8_t> Map(std::span<const Rgba> pixels, int width, ShouldStop should_stop);

 private:
  struct Match {
    Rgba color = kHole;
    int index = 0;
  };
  static constexpr int kRecentBits = 14;

  int Nearest(Rgba color);

  std::vector<Rgba> colors_;  // in order of green
  // By a hash of the colour, as most pixels repeat an earlier one.
  std::vector<Match> recent_ = std::vector<Match>(1 << kRecentBits);
};

}  // namespace gridfill::codec
