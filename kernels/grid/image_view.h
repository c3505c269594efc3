// An image that something else owns, in the memory of the GPU or of the CPU back end.
#pragma once

#include <cstdint>

#include "kernels/grid/grid.h"

namespace gridfill {

struct ImageView {
  uint8_t* data = nullptr;
  int width = 0;
  int height = 0;
  int pitch_bytes = 0;  // a multiple of kRowAlignmentBytes
  int16_t channels = 0;
  int16_t sample_bytes = 0;

  GRIDFILL_HD int pixel_bytes() const { return channels * sample_bytes; }
  GRIDFILL_HD int row_bytes() const { return width * pixel_bytes(); }

  GRIDFILL_HD Extent size() const { return {width, height}; }
  Rect whole() const { return {0, 0, width, height}; }
  template <typename Sample = uint8_t>
  GRIDFILL_HD Sample* Row(int y) const {
    return reinterpret_cast<Sample*>(data + int64_t{y} * pitch_bytes);
  }
};

template <typename SampleType, int kChannelCount>
struct PixelType {
  using Sample = SampleType;
  static constexpr int kChannels = kChannelCount;
};

// Calls `visit` with the PixelType of that many channels, so that its loops can be unrolled.
template <typename Sample, typename Visit>
GRIDFILL_HD void WithChannels(int channels, Visit visit) {
  if (channels == 3) return visit(PixelType<Sample, 3>());
  if (channels == 4) return visit(PixelType<Sample, 4>());
  return channels == 1 ? visit(PixelType<Sample, 1>()) : visit(PixelType<Sample, 2>());
}

template <typename Visit>
GRIDFILL_HD void WithPixelType(const ImageView& image, Visit visit) {
  image.sample_bytes == 1 ? WithChannels<uint8_t>(image.channels, visit)
                          : WithChannels<uint16_t>(image.channels, visit);
}

}  // namespace gridfill
