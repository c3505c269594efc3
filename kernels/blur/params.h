// What the blur kernels are told, and the shapes that host and device must agree on.
#pragma once

#include <cstdint>

#include "kernels/blur/filter.h"
#include "kernels/grid/image_view.h"
#include "kernels/window/divider.h"
#include "kernels/window/surroundings.h"

namespace gridfill {

// For the kernels that blur 8-bit samples in one launch. Extents are bytes by rows.
struct FusedParams {
  ImageView input;
  uint8_t* output;  // laid out as the input
  int x_bytes;      // where the extent starts; a multiple of 16
  int y;
  int radius_x;
  int radius_y;
  uint32_t border_word;  // four bytes of the constant border
  uint32_t divisor;
  uint32_t reciprocal;  // for DivideByReciprocal; 0 when the divisor is 65,536
  Border border;
};

// Exact for `value` < 256 * `divisor` and 4,096 <= `divisor` < 65,536; byte 1 is the quotient.
constexpr uint32_t Reciprocal(uint32_t divisor) {
  return static_cast<uint32_t>(CeilDiv<uint64_t>(uint64_t{1} << 40, divisor));
}
GRIDFILL_HD uint32_t DivideByReciprocal(uint32_t value, uint32_t reciprocal) {
#ifdef __CUDA_ARCH__
  return __umulhi(value, reciprocal);
#else
  return static_cast<uint32_t>(uint64_t{value} * reciprocal >> 32);
#endif
}

// The tensor kernel walks down a tile this many rows at a time. A variant of reach R keeps R
// earlier steps in registers, and stages a side halo of R, 2R, 3R or 4R chunks of 16 bytes.
inline constexpr int kTensorStepRows = 32;
inline constexpr int kTensorHaloChoices = 4;
// At reach 4 those steps are coarse. This one between them serves RGB at sigmas from 15 to 18.
inline constexpr int kTensorExtraHalo = 10;

GRIDFILL_HD constexpr int TensorHaloChunks(int radius_bytes, int reach) {
  const int chunks = CeilDiv(radius_bytes, 16);
  if (reach == 4 && RoundUp(chunks, 2) == kTensorExtraHalo) return kTensorExtraHalo;
  return chunks == 0 ? reach : RoundUp(chunks, reach);
}
// Its constants are this many words for the row pass, then those for the column pass.
GRIDFILL_HD constexpr int TensorRowWords(int halo_chunks) { return 32 * halo_chunks + 32; }

// For the wide tensor kernel, which filters down columns of bytes and writes them out as rows.
// Its first launch turns the image into 16-bit sums, and its second those of one channel back into
// the image. Extents are bytes by rows of the input.
struct WideParams {
  const uint8_t* input;  // row `input_first`, from the extent's left
  uint8_t* output;       // the place of the extent's first result
  int input_pitch_bytes;
  int input_first;
  int input_length;  // the rows that the border lies around
  int first_row;     // of the extent
  int output_pitch_bytes;
  int channels;
  int radius;
  uint32_t border_word;
  uint32_t divisor;  // 0 in the first launch
  Border border;
};

// A warp's results are this many rows, so its taps run this far past each end of the window.
inline constexpr int kWideWarpRows = 64;
inline constexpr int kWideTapMargin = kWideWarpRows + 32;
GRIDFILL_HD constexpr int WideTapPairs(int radius) { return 2 * (radius + kWideTapMargin) + 1; }

// For the kernel that blurs terms of two bytes in one launch. A term is a 16-bit sample, or an
// 8-bit one times its weight. That weight is alpha if the image has it, and else the mask. Extents
// are in pixels. The constants are the weights across, then the weights down.
struct PlanesParams {
  Surroundings input;
  ImageView mask;
  uint8_t* output;  // laid out as the input
  uint32_t divisor;
  int radius_x;
  int radius_y;
  Point origin;
};

// Numbers in scratch memory, with a plane for each of their bytes, or digits, from the lowest up.
struct DigitPlanes {
  GRIDFILL_HD uint8_t* Row(int channel, int digit, int y) const {
    return data + (int64_t{channel * digits + digit} * rows + y) * pitch_bytes;
  }
  uint8_t* data;
  int pitch_bytes;
  int rows;
  int digits;
};

// What both passes of the digits kernel are told. A pass filters one channel down its columns, and
// writes the sums transposed. The mask is one more channel. The constants are the WideTapWords for
// each digit of the taps.
struct DigitPass {
  DigitPlanes sums;
  uint64_t border_value;
  int first_row;  // of the extent
  int16_t radius;
  int8_t channel;
  int8_t tap_digits;
};

// The first pass sums terms: a sample times the mask, and for a colour times alpha too.
struct DigitColumnsParams {
  DigitPass pass;
  ImageView input;
  ImageView mask;    // no data if there is none
  int first_column;  // a multiple of 16
  int term_digits;
  Border border;
  bool weigh_by_alpha;
};

struct DigitRowsParams {
  DigitPass pass;
  DigitPlanes input;
  int input_first;  // the image's column that its first row holds
  int image_width;
  Border border;
};

// The last launch divides the sums. Extents are in pixels.
struct DigitQuotientsParams {
  DigitPlanes sums;
  ImageView input;
  uint8_t* output;  // laid out as the input
  uint64_t divisor;
  Point corner;  // the pixel of the first sum
  bool masked;
  bool weigh_by_alpha;
};

// For the box of running sums. Extents are in pixels.
struct RunningParams {
  Surroundings input;
  uint8_t* output;  // laid out as the input
  int radius_x;
  int radius_y;
  uint32_t half_divisor;
  Divider divider;
  Point origin;
};
// A window's sum is the difference from the prefix just before it.
GRIDFILL_HD constexpr int RunningHalo(int radius) { return RoundUp(radius + 1, 4); }

// The shared-memory kernel's constants are the weights across, then the weights down.
inline constexpr int kSharedMaxRadius = 16;

// For the kernels that take two launches: columns into `sums`, then rows of `sums` into the
// output. Columns go first so that a band needs no sums from its neighbours.
// Their constants are the SparseTaps of the pass.
struct TwoPassParams {
  ImageView input;
  uint8_t* output;  // laid out as the input
  ImageView mask;   // for the weighted kernel; no data if there is none
  void* sums;
  int plane_elements;  // the weighted kernel keeps each sum in a plane of its own
  int sums_pitch_elements;
  int sums_x;  // the first pixel that has sums
  int x;       // where the output starts, in pixels
  int y;
  int height;
  int tap_count;
  uint32_t sum_x;
  uint32_t sum_y;
  Border border;
  bool opaque_border;
  bool weigh_by_alpha;
  bool rows_pass;
};

inline constexpr int kTwoPassRowGroup = 4;

// Zero weights are left out: at sigma 250, that is five in six of an 8-bit Gaussian's.
struct alignas(8) SparseTap {
  int offset;
  uint32_t weight;
};

}  // namespace gridfill
