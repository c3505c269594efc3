// The steps before the wavefront: they set up the scratch memory, find what is to be coded, and
// convert it to macroblocks of YUV.
#pragma once

#include "kernels/grid/yuv.h"
#include "kernels/vp8/predict.h"
#include "kernels/vp8/quantize.h"

namespace gridfill::vp8 {

struct Start : Step {
  static constexpr const char* kName = "vp8_start";
  static constexpr int kModeWarps = 4;

  static int Warps(const Params&) { return 2 + kModeWarps; }

  GRIDFILL_HD static void Run(const Params& params, int warp, Common&, Own&) {
    Summary& summary = Memory(params).summary();
    if (warp == 0) return Clear(params, summary);
    if (warp == 1) return PriceTokens(Tables().default_tokens, summary.prices);
    constexpr int kShare = sizeof summary.prices.subblock_bits / kModeWarps;
    Spread(kShare, [&](int i) {
      const int at = (warp - 2) * kShare + i;
      const int above = at / (kSubblockModes * kSubblockModes),
                left = at / kSubblockModes % kSubblockModes, mode = at % kSubblockModes;
      BitCounter bits;
      PutSubblockMode(mode, above, left, bits);
      summary.prices.subblock_bits[above][left][mode] = std::clamp(bits.sixteenths(), 1, 255);
    });
  }

 private:
  GRIDFILL_HD static void Clear(const Params& params, Summary& summary) {
    const Memory memory(params);
    Spread(memory.edge_count(), [&](int i) { memory.edges()[i].Give(0, 0); });
    Spread(kNodes, [&](int node) { summary.counts[node][0] = summary.counts[node][1] = 0; });
    Spread(kSubblockModes, [&](int mode) { summary.prices.picks[mode] = Palette::PicksOf(mode); });
    OneLane([&] {
      GRIDFILL_UNROLL
      for (int i = 0; i < kSegments; ++i)
        summary.prices.segments[i] = PriceSegment(params.settings.quantizers[i]);
      const bool all = params.previous == nullptr;
      summary.minus_left = all ? 0 : -params.input.width;
      summary.minus_top = all ? 0 : -params.input.height;
      summary.right = all ? params.input.width : 0;
      summary.bottom = all ? params.input.height : 0;
      summary.ticket = summary.translucent = summary.overflow = 0;
    });
  }
};

// A warp compares a row with the frame before.
struct FindChanges : Step {
  static constexpr const char* kName = "vp8_find_changes";

  static int Warps(const Params& params) { return params.input.height; }

  GRIDFILL_HD static void Run(const Params& params, int y, Common&, Own&) {
    const uint8_t* row = params.input.Row(y);
    const uint8_t* before = params.previous + (row - params.input.data);
    Lanes<int> firsts, lasts;
    EachLane([&](int lane) {
      firsts[lane] = INT32_MAX;
      lasts[lane] = -1;
      for (int at = lane; at < params.input.row_bytes(); at += kLanes) {
        if (row[at] == before[at]) continue;
        firsts[lane] = std::min(firsts[lane], at);
        lasts[lane] = at;
      }
    });
    const int first = WarpMinimum([&](int lane) { return firsts[lane]; });
    const int last = -WarpMinimum([&](int lane) { return -lasts[lane]; });
    if (last < 0) return;
    Summary& summary = Memory(params).summary();
    OneLane([&] {
      AtomicMax(summary.minus_left, -(first / params.input.pixel_bytes()));
      AtomicMax(summary.right, last / params.input.pixel_bytes() + 1);
      AtomicMax(summary.minus_top, -y);
      AtomicMax(summary.bottom, y + 1);
    });
  }
};

// A warp converts a macroblock and chooses its segment. A lane takes 4x2 pixels, and eight lanes
// take a quarter.
struct Convert : Step {
  static constexpr const char* kName = "vp8_convert";

  static int Warps(const Params& params) { return Memory(params).macroblock_count(); }

  GRIDFILL_HD static void Run(const Params& params, int index, Common&, Own&) {
    const Memory memory(params);
    Summary& summary = memory.summary();
    const Rect rect = summary.rect();
    const int columns = summary.columns();
    if (index >= columns * summary.rows()) return;
    Lanes<Patch> patches = ByLane([&](int lane) {
      const Point at = {rect.x + index % columns * 16 + CornerOf(lane).x,
                        rect.y + index / columns * 16 + CornerOf(lane).y};
      Patch patch;
      GRIDFILL_UNROLL
      for (int i = 0; i < 8; ++i) {
        patch.at[i] =
            ReadRgba(params.input, params.blue_first, std::min(at.x + i % 4, rect.right() - 1),
                     std::min(at.y + i / 4, rect.bottom() - 1));
      }
      return patch;
    });
    bool hidden = false;
    if (params.input.channels % 2 == 0 &&
        CountPixels(patches, [](Rgba p) { return p.alpha < 255; }) > 0) {
      OneLane([&] { summary.translucent = 1; });
      hidden = !PaintOverHidden(patches);
    }
    // A decoder clamps. So white that is coded as more than white stays exact under small errors.
    const bool overshoots = CountPixels(patches, [](Rgba p) { return p.Extreme() != 0; }) >= 128;
    const int overshoot = overshoots ? params.settings.overshoot_levels : 0;

    Lanes<int> sums, squares;
    EachLane([&](int lane) {
      const Rgba* patch = patches[lane].at;
      const Point corner = CornerOf(lane);
      auto* to = reinterpret_cast<uint8_t*>(memory.pixels() + index);
      Bytes<8> luma = {};
      sums[lane] = squares[lane] = 0;
      GRIDFILL_UNROLL
      for (int i = 0; i < 8; ++i) {
        const int value = StudioYuv::Luma(patch[i]) + overshoot * patch[i].Extreme();
        luma.Set(i, value);
        sums[lane] += value;
        squares[lane] += value * value;
      }
      luma.StoreAt(to + 16 * (corner.y / 4 * 4 + corner.x / 4) + corner.y % 4 * 4);
      GRIDFILL_UNROLL
      for (int i = 0; i < 2; ++i) {
        const Rgba four = patch[2 * i] + patch[2 * i + 1] + patch[2 * i + 4] + patch[2 * i + 5];
        uint8_t* u = to + 16 * (kFirstChroma + lane / 8) + corner.y % 8 * 2 + corner.x % 8 / 2 + i;
        u[0] = StudioYuv::UOfFour(four);
        u[64] = StudioYuv::VOfFour(four);
      }
    });
    const int segment =
        params.settings.segmented ? SegmentOf(GroupSums<8>(sums), GroupSums<8>(squares)) : 0;
    OneLane([&] {
      memory.macroblocks()[index].segment = segment;
      memory.macroblocks()[index].hidden = hidden;
    });
  }

 private:
  struct Patch {
    Rgba at[8];
  };

  GRIDFILL_HD static Point CornerOf(int lane) {
    return {lane / 8 % 2 * 8 + lane % 2 * 4, lane / 16 * 8 + lane / 2 % 4 * 2};
  }

  template <typename Of>
  GRIDFILL_HD static int CountPixels(const Lanes<Patch>& patches, Of of) {
    return WarpSum([&](int lane) {
      int sum = 0;
      GRIDFILL_UNROLL
      for (const Rgba& pixel : patches[lane].at) sum += of(pixel);
      return sum;
    });
  }

  // Fully transparent pixels take the mean colour of the others, which is cheap to code and gives
  // nothing away. Returns false if there are no others.
  GRIDFILL_HD static bool PaintOverHidden(Lanes<Patch>& patches) {
    const int shown = CountPixels(patches, [](Rgba p) { return p.alpha > 0; });
    const Rgba mean = {
        RoundedQuotient(CountPixels(patches, [](Rgba p) { return p.alpha > 0 ? p.red : 0; }),
                        shown),
        RoundedQuotient(CountPixels(patches, [](Rgba p) { return p.alpha > 0 ? p.green : 0; }),
                        shown),
        RoundedQuotient(CountPixels(patches, [](Rgba p) { return p.alpha > 0 ? p.blue : 0; }),
                        shown),
        0};
    EachLane([&](int lane) {
      GRIDFILL_UNROLL
      for (Rgba& pixel : patches[lane].at) {
        if (pixel.alpha == 0) pixel = mean;
      }
    });
    return shown > 0;
  }

  // By the mean log2 of the quarters' variances. Errors show least where every quarter is busy.
  GRIDFILL_HD static int SegmentOf(const Lanes<int>& sums, const Lanes<int>& squares) {
    // In 256ths of a doubling. The floor keeps a flat quarter from deciding alone.
    constexpr int kFloor = 4, kStart = 717, kSegmentWidth = 512;
    const int activity =
        WarpSum([&](int lane) {
          return Log2In256ths(64 * squares[lane] - sums[lane] * sums[lane] + 4096 * kFloor) -
                 12 * 256;
        }) /
        kLanes;
    return std::clamp((activity - kStart) / kSegmentWidth, 0, kSegments - 1);
  }
};

}  // namespace gridfill::vp8
