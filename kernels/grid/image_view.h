// An image in GPU memory that something else owns.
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

  template <typename Sample = uint8_t>
  GRIDFILL_HD Sample* Row(int y) const {
    return reinterpret_cast<Sample*>(data + int64_t{y} * pitch_bytes);
  }
};

}  // namespace gridfill
