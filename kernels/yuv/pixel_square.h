// A warp reads 16x16 pixels, and converts them to 4:2:0. A lane holds 4x2 of them, and eight lanes
// hold a quarter.
#pragma once

#include "kernels/grid/log2.h"
#include "kernels/grid/warp.h"
#include "kernels/yuv/yuv.h"

namespace gridfill {

class PixelSquare {
 public:
  // `corner` is within `rect`'s own coordinates. Beyond its edges, the last pixels repeat.
  GRIDFILL_HD PixelSquare(const ImageView& image, bool blue_first, Rect rect, Point corner) {
    EachLane([&](int lane) {
      const Point at = {corner.x + CornerOf(lane).x, corner.y + CornerOf(lane).y};
      GRIDFILL_UNROLL
      for (int i = 0; i < 8; ++i) {
        pixels_[lane][i] =
            ReadRgba(image, blue_first, rect.x + std::min(at.x + i % 4, rect.width - 1),
                     rect.y + std::min(at.y + i / 4, rect.height - 1));
      }
    });
  }

  template <typename Of>
  GRIDFILL_HD int Sum(Of of) const {
    return WarpSum([&](int lane) {
      int sum = 0;
      GRIDFILL_UNROLL
      for (const Rgba& pixel : pixels_[lane]) sum += of(pixel);
      return sum;
    });
  }

  GRIDFILL_HD bool IsTranslucent() const {
    return Sum([](Rgba p) { return p.alpha < 255; }) > 0;
  }

  // Fully transparent pixels take the mean colour of the others, which is cheap to code and gives
  // nothing away. Returns false if there are no others.
  GRIDFILL_HD bool PaintOverHidden() {
    const int shown = Sum([](Rgba p) { return p.alpha > 0; });
    const Rgba mean = {
        RoundedQuotient(Sum([](Rgba p) { return p.alpha > 0 ? p.red : 0; }), shown),
        RoundedQuotient(Sum([](Rgba p) { return p.alpha > 0 ? p.green : 0; }), shown),
        RoundedQuotient(Sum([](Rgba p) { return p.alpha > 0 ? p.blue : 0; }), shown), 0};
    EachLane([&](int lane) {
      GRIDFILL_UNROLL
      for (Rgba& pixel : pixels_[lane]) {
        if (pixel.alpha == 0) pixel = mean;
      }
    });
    return shown > 0;
  }

  // Stores each sample at `place(plane, x, y)`. Four of luma that start at a multiple of four must
  // make an aligned word. The luma of white and of black is put `overshoot` levels further out.
  //
  // Returns the square's activity: the mean log2 of its quarters' variances, in 256ths. Errors show
  // least where every quarter is busy.
  template <typename Yuv, typename Place>
  GRIDFILL_HD int Convert(int overshoot, Place place) const {
    Lanes<int> sums, squares;
    EachLane([&](int lane) {
      const Rgba* own = pixels_[lane];
      const Point at = CornerOf(lane);
      Bytes<4> rows[2] = {};
      sums[lane] = squares[lane] = 0;
      GRIDFILL_UNROLL
      for (int i = 0; i < 8; ++i) {
        const int luma = Yuv::Luma(own[i]) + overshoot * own[i].Extreme();
        rows[i / 4].Set(i % 4, luma);
        sums[lane] += luma;
        squares[lane] += luma * luma;
      }
      GRIDFILL_UNROLL
      for (int i = 0; i < 2; ++i) {
        rows[i].StoreAt(place(0, at.x, at.y + i));
        const Rgba four = own[2 * i] + own[2 * i + 1] + own[2 * i + 4] + own[2 * i + 5];
        *place(1, at.x / 2 + i, at.y / 2) = Yuv::UOfFour(four);
        *place(2, at.x / 2 + i, at.y / 2) = Yuv::VOfFour(four);
      }
    });
    sums = GroupSums(8, sums);
    squares = GroupSums(8, squares);
    constexpr int kLeastVariance = 4;  // so that one flat quarter does not decide alone
    return WarpSum([&](int lane) {
             return Log2In256ths(64 * squares[lane] - sums[lane] * sums[lane] +
                                 4096 * kLeastVariance) -
                    12 * 256;
           }) /
           kLanes;
  }

 private:
  GRIDFILL_HD static Point CornerOf(int lane) {
    return {lane / 8 % 2 * 8 + lane % 2 * 4, lane / 16 * 8 + lane / 2 % 4 * 2};
  }

  Lanes<Rgba[8]> pixels_;
};

}  // namespace gridfill
