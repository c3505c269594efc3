#include "server/codec/rows.h"

#include <cstring>
#include <limits>
#include <utility>

namespace gridfill::codec {
namespace {

template <typename Sample, int kChannels>
void Convert(const ImageLayout& from, const uint8_t* row, const ImageLayout& to, uint8_t* out) {
  constexpr uint32_t kFull = std::numeric_limits<Sample>::max();
  constexpr int kColors = kChannels >= 3 ? 3 : 1;
  const auto narrow = [](uint32_t value) { return sizeof(Sample) == 2 ? To8Bits(value) : value; };
  const bool swap = from.blue_first() != to.blue_first();
  const bool keep_alpha = to.has_alpha();
  const int out_channels = to.channels();
  const int width = from.width;

  for (int x = 0; x < width; ++x, out += out_channels) {
    Sample pixel[kChannels];
    std::memcpy(pixel, row + x * sizeof(pixel), sizeof(pixel));
    const uint32_t alpha = kChannels > kColors ? pixel[kChannels - 1] : kFull;
    if (swap) std::swap(pixel[0], pixel[kColors - 1]);
    if (!keep_alpha && alpha != kFull) {
      for (int c = 0; c < kColors; ++c) {
        pixel[c] = (pixel[c] * alpha + kFull * (kFull - alpha) + kFull / 2) / kFull;
      }
    }
    out[0] = narrow(pixel[0]);
    if (out_channels >= 3) {
      out[1] = narrow(pixel[kColors / 2]);
      out[2] = narrow(pixel[kColors - 1]);
    }
    if (keep_alpha) out[out_channels - 1] = narrow(alpha);
  }
}

template <typename Sample>
constexpr decltype(&Convert<Sample, 1>) kByChannels[] = {Convert<Sample, 1>, Convert<Sample, 2>,
                                                         Convert<Sample, 3>, Convert<Sample, 4>};

}  // namespace

void ConvertRow(const ImageLayout& layout, const uint8_t* row, PixelFormat format, uint8_t* out) {
  const auto& converters = layout.sample_bytes == 2 ? kByChannels<uint16_t> : kByChannels<uint8_t>;
  converters[layout.channels() - 1](layout, row, {.format = format}, out);
}

}  // namespace gridfill::codec
