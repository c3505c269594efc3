// Predicts blocks from the rebuilt pixels above them and to their left.
#pragma once

#include "kernels/vp8/memory.h"
#include "kernels/vp8/transform.h"

namespace gridfill::vp8 {

// A macroblock's rebuilt Y, U and V, each with the row above it and the column to its left. The row
// above Y goes on for four pixels to the right.
class alignas(16) Canvas {
 public:
  static constexpr int kPitch = 24;

  GRIDFILL_HD uint8_t* Plane(int plane) {
    return samples_ + (plane == 0 ? kPitch + 4 : 18 * kPitch - 8 + 12 * plane);
  }
  GRIDFILL_HD static int PlaneOf(int block) { return block < kFirstChroma ? 0 : block / 4 - 3; }
  GRIDFILL_HD static Point CornerOf(int block) {
    return block < kFirstChroma ? Point{block % 4 * 4, block / 4 * 4}
                                : Point{block % 2 * 4, block / 2 % 2 * 4};
  }
  // Four pixels of row `y` of a block.
  GRIDFILL_HD uint8_t* RowOf(int block, int y) {
    return Plane(PlaneOf(block)) + (CornerOf(block).y + y) * kPitch + CornerOf(block).x;
  }

  GRIDFILL_HD void Draw(int block, const Bytes<16>& pixels) {
    GRIDFILL_UNROLL
    for (int y = 0; y < 4; ++y) Bytes<4>{{pixels.words[y]}}.StoreAt(RowOf(block, y));
  }

  // A block's part of the prediction of its whole plane. `mean` is for kDc.
  GRIDFILL_HD Square PredictWhole(int block, int mode, int mean) {
    const uint8_t* plane = Plane(PlaneOf(block));
    const Point corner = CornerOf(block);
    // Every mode is a sum of the same terms, so that lanes with different modes do not diverge.
    const bool from_left = mode == kTrueMotion || mode == kHorizontal;
    const Bytes<4> above = mode == kTrueMotion || mode == kVertical
                               ? Bytes<4>::At(plane - kPitch + corner.x)
                               : Bytes<4>();
    const int base = mode == kDc ? mean : mode == kTrueMotion ? -plane[-kPitch - 1] : 0;
    Square s;
    GRIDFILL_UNROLL
    for (int y = 0; y < 4; ++y) {
      const int row = base + (from_left ? plane[(corner.y + y) * kPitch - 1] : 0);
      GRIDFILL_UNROLL
      for (int x = 0; x < 4; ++x) s[4 * y + x] = ClampToByte(row + above[x]);
    }
    return s;
  }

  // RowOf(block, 0), but quicker.
  GRIDFILL_HD uint8_t* LumaAt(int block) {
    return Plane(0) + (block & 12) * kPitch + (block & 3) * 4;
  }

  // The `i`th of the 13 pixels around a luma block: up its left side, and then along its top.
  GRIDFILL_HD int Around(int block, int i) {
    // Those beyond the macroblock's right side all come from the row above it.
    const int above = i > 8 && (block & 3) == 3 ? (block & 12) + 1 : 1;
    return LumaAt(block)[i < 4 ? (3 - i) * kPitch - 1 : i - 5 - above * kPitch];
  }

 private:
  uint8_t samples_[26 * kPitch];
};

// Every value that any mode predicts for one luma block. Sixteen lanes fill it, and each mode then
// picks its pixels from it.
class Palette {
 public:
  GRIDFILL_HD void Fill(Canvas& canvas, int block, int i) {
    const auto around = [&](int at) { return canvas.Around(block, std::clamp(at, 0, 12)); };
    const int before = around(i - 1), here = around(i);
    values_[kOfThree + i] = (before + 2 * here + around(i + 1) + 2) >> 2;
    values_[kOfTwo + i] = (before + here + 1) >> 1;
    const uint8_t* corner = canvas.LumaAt(block);
    constexpr int kUp = -Canvas::kPitch;
    values_[kGradient + i] =
        ClampToByte(corner[i / 4 * Canvas::kPitch - 1] + corner[kUp + i % 4] - corner[kUp - 1]);
    int sum = 4;
    GRIDFILL_UNROLL
    for (int k = 0; k < 4; ++k) sum += corner[kUp + k] + corner[k * Canvas::kPitch - 1];
    if (i == 0) values_[kMean] = sum >> 3;
  }

  // Where a mode finds each of its pixels.
  GRIDFILL_HD static Bytes<16> PicksOf(int mode) {
    Bytes<16> picks = {};
    GRIDFILL_UNROLL
    for (int i = 0; i < 16; ++i) picks.Set(i, Pick(mode, i % 4, i / 4));
    return picks;
  }

  GRIDFILL_HD int operator[](int pick) const { return values_[pick]; }
  GRIDFILL_HD Square Predict(const Bytes<16>& picks) const {
    Square s;
    GRIDFILL_UNROLL
    for (int i = 0; i < 16; ++i) s[i] = values_[picks[i]];
    return s;
  }

 private:
  // The weighted mean about a pixel of Canvas::Around, and the mean of one with the one before it.
  static constexpr int kOfThree = 0, kOfTwo = 16, kGradient = 32, kMean = 48;

  GRIDFILL_HD static int Pick(int mode, int x, int y) {
    switch (mode) {
      case kTrueMotion:
        return kGradient + 4 * y + x;
      case kVertical:
        return kOfThree + 5 + x;
      case kHorizontal:
        return kOfThree + 3 - y;
      case kRightDown:
        return kOfThree + 4 + x - y;
      case kLeftDown:
        return kOfThree + 6 + x + y;
      case kVerticalRight:
        if (x == 0 && y >= 2) return kOfThree + 5 - y;
        return (y % 2 == 0 ? kOfTwo + 5 : kOfThree + 4) + x - y / 2;
      case kVerticalLeft:
        if (x == 3 && y >= 2) return kOfThree + 8 + y;
        return (y % 2 == 0 ? kOfTwo : kOfThree) + 6 + x + y / 2;
      case kHorizontalDown:
        if (y == 0 && x >= 2) return kOfThree + 3 + x;
        return (x % 2 == 0 ? kOfTwo : kOfThree) + 4 - y + x / 2;
      case kHorizontalUp:
        if (x + 2 * y >= 6) return kOfTwo;
        return (x % 2 == 0 ? kOfTwo + 3 : kOfThree + 2) - y - x / 2;
      default:
        return kMean;
    }
  }

  uint8_t values_[64];
};

}  // namespace gridfill::vp8
