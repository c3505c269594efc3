// Reads pixels of any layout for an encoder, and converts them to the YUV of ITU-R BT.601.
#pragma once

#include "kernels/grid/image_view.h"

namespace gridfill {

// In 8 bits.
struct Rgba {
  GRIDFILL_HD Rgba operator+(const Rgba& other) const {
    return {red + other.red, green + other.green, blue + other.blue, alpha + other.alpha};
  }
  // 1 for white, -1 for black, and otherwise 0.
  GRIDFILL_HD int Extreme() const {
    return int{(red & green & blue) == 255} - int{(red | green | blue) == 0};
  }

  int red, green, blue, alpha;
};

GRIDFILL_HD int ReadSample(const ImageView& image, int x, int y, int channel) {
  const int at = x * image.channels + channel;
  return image.sample_bytes == 1 ? image.Row(y)[at] : (image.Row<uint16_t>(y)[at] + 128) / 257;
}

GRIDFILL_HD Rgba ReadRgba(const ImageView& image, bool blue_first, int x, int y) {
  const int step = image.channels >= 3 ? 1 : 0;
  const int first = ReadSample(image, x, y, 0), third = ReadSample(image, x, y, 2 * step);
  return {blue_first ? third : first, ReadSample(image, x, y, step), blue_first ? first : third,
          image.channels % 2 == 0 ? ReadSample(image, x, y, image.channels - 1) : 255};
}

// Luma spans kLumaLevels from kBlack, and chroma spans kChromaLevels about 128.
template <int kBlack, int kLumaLevels, int kChromaLevels>
class Yuv {
 public:
  GRIDFILL_HD static int Luma(Rgba p) {
    constexpr int kR = Fixed(kRed, kLumaLevels), kB = Fixed(kBlue, kLumaLevels),
                  kG = Fixed(1, kLumaLevels) - kR - kB;
    return kBlack + ((kR * p.red + kG * p.green + kB * p.blue + (1 << 15)) >> 16);
  }
  // These take the sum of four pixels.
  GRIDFILL_HD static int UOfFour(Rgba p) {
    return Chroma<Fixed(kRed / (1 - kBlue) / 2, kChromaLevels)>(p.blue, p.red, p.green);
  }
  GRIDFILL_HD static int VOfFour(Rgba p) {
    return Chroma<Fixed(kBlue / (1 - kRed) / 2, kChromaLevels)>(p.red, p.blue, p.green);
  }

 private:
  static constexpr double kRed = 0.299, kBlue = 0.114;

  GRIDFILL_HD static constexpr int Fixed(double weight, int levels) {
    return static_cast<int>(weight * levels * 65536 / 255);
  }

  // The weights add up to 0, so that grey gives exactly 128.
  template <int kOther>
  GRIDFILL_HD static int Chroma(int own, int other, int green) {
    constexpr int kOwn = Fixed(0.5, kChromaLevels);
    return std::min(128 + ((kOwn * (own - green) - kOther * (other - green) + (1 << 17)) >> 18),
                    255);
  }
};

using StudioYuv = Yuv<16, 219, 224>;
using FullYuv = Yuv<0, 255, 255>;

}  // namespace gridfill
