// Predicts a block from its edge: the pixels to its left and above it (section 7.11.2).
#pragma once

#include <cstdlib>

#include "kernels/av1/encode.h"
#include "kernels/av1/transform.h"

namespace gridfill::av1 {

// The cells of a superblock are coded in the order of their interleaved bits.
GRIDFILL_HD int CellOrder(int x, int y) {
  const auto spread = [](int at) { return (at >> 3 & 1) | (at >> 2 & 4) | (at >> 1 & 16); };
  return spread(x) | spread(y) << 1;
}

GRIDFILL_HD Point CellCorner(int order) {
  const auto gather = [](int bits) { return (bits & 1) << 3 | (bits & 4) << 2 | (bits & 16) << 1; };
  return {gather(order), gather(order >> 1)};
}

// How many pixels of a block's edge a decoder has by then: down its left, and along its top.
struct Reach {
  // For luma, at a corner in the picture.
  GRIDFILL_HD static Reach Of(const Geometry& geometry, Point corner, int side) {
    const int tile_width = geometry.tile.width * kSuperblockPixels;
    const int x = corner.x % kSuperblockPixels, y = corner.y % kSuperblockPixels,
              own = CellOrder(x, y);
    const bool below =
        y + side < kSuperblockPixels && (x == 0 || CellOrder(x - side, y + side) < own);
    const bool beyond =
        y == 0 || (x + side < kSuperblockPixels && CellOrder(x + side, y - side) < own);
    const int room = std::min(tile_width - corner.x % tile_width, geometry.padded.width - corner.x);
    return {corner.x % tile_width == 0
                ? 0
                : std::min(below ? 2 * side : side, geometry.padded.height - corner.y),
            corner.y % (geometry.tile.height * kSuperblockPixels) == 0
                ? 0
                : std::min(beyond ? 2 * side : side, room)};
  }

  GRIDFILL_HD Reach ForChroma() const { return {left / 2, above / 2}; }

  // Pixel `i` of the edge. 0 is its corner, and the negative ones run down the left side. `read`
  // gives those within reach, and the others repeat the nearest.
  template <typename Read>
  GRIDFILL_HD int Pixel(int i, Read read) const {
    if (left + above == 0) return 128 + int{i < 0} - int{i > 0};
    return read(std::clamp(i, left > 0 ? -left : 1, above > 0 ? above : -1));
  }

  int left, above;
};

// A way to code one block.
struct Trial {
  int mode;
  int angle_delta;
  int type;
  int alpha;   // for chroma from luma
  int edge;    // which of the warp's edges it has
  int source;  // where its pixels are in the warp's
};

// Calls `take(x, values)` for each four pixels of row `y`. `edge` points at its corner, and reaches
// 2 * side + 1 either way. `luma` has the row's luma less the block's mean, in eighths.
template <typename Take>
GRIDFILL_HD void PredictRow(const FormatTables& tables, const Trial& trial, const uint8_t* edge,
                            int mean, const int16_t* luma, int side, int y, Take take) {
  const auto each = [&](auto predict) {
    for (int first = 0; first < side; first += 4) {
      int values[4];
      GRIDFILL_UNROLL
      for (int i = 0; i < 4; ++i) values[i] = predict(first + i);
      take(first, values);
    }
  };
  const int left = edge[-1 - y];
  if (trial.mode == kDc) return each([&](int) { return mean; });
  if (trial.mode == kChromaFromLuma) {
    return each([&](int x) {
      const int scaled = trial.alpha * luma[x];
      return ClampToByte(mean + (scaled < 0 ? -RoundedShift(-scaled, 6) : RoundedShift(scaled, 6)));
    });
  }
  if (trial.mode == kPaeth) {
    const int corner = edge[0];
    return each([&](int x) {
      const int above = edge[1 + x];
      const int to_left = std::abs(above - corner), to_above = std::abs(left - corner),
                to_corner = std::abs(above + left - 2 * corner);
      return to_left <= to_above && to_left <= to_corner ? left
             : to_above <= to_corner                     ? above
                                                         : corner;
    });
  }
  if (!IsDirectional(trial.mode)) {
    const uint8_t* weights = tables.smooth_weights + side - 4;
    const int down = trial.mode == kSmooth           ? 1
                     : trial.mode == kSmoothVertical ? 2
                                                     : 0,
              across = 2 - down;
    const int own = down * weights[y], right = edge[side];
    const int rest = (256 * down - own) * edge[-side] + 256 * across * right,
              span = across * (left - right);
    return each(
        [&](int x) { return RoundedShift(own * edge[1 + x] + span * weights[x] + rest, 9); });
  }
  // A pixel looks along the angle, to the top of the edge or else to its left side.
  const int angle = tables.angles[trial.mode] + 3 * trial.angle_delta;
  const int top_slope = angle < 90                  ? tables.slopes[angle]
                        : angle > 90 && angle < 180 ? -tables.slopes[180 - angle]
                                                    : 0;
  const int left_slope = angle > 180                 ? tables.slopes[270 - angle]
                         : angle > 90 && angle < 180 ? -tables.slopes[angle - 90]
                                                     : 0;
  const int top_start = angle < 180 ? (y + 1) * top_slope : -64 * 64;
  each([&](int x) {
    const int on_top = top_start + 64 * x;
    const int place = on_top >= -64 ? on_top : 64 * y + (x + 1) * left_slope,
              way = on_top >= -64 ? 1 : -1;
    const uint8_t* near = edge + way * std::min((place >> 6) + 1, 2 * side);
    const int part = place >> 1 & 31;
    return RoundedShift(near[0] * (32 - part) + near[way] * part, 5);
  });
}

}  // namespace gridfill::av1
