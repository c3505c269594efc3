// The steps before the wavefront: they set up the scratch memory, find what is to be coded, and
// convert it to macroblocks of YUV.
#pragma once

#include "kernels/frames/frame_pair.h"
#include "kernels/vp8/predict.h"
#include "kernels/vp8/quantize.h"
#include "kernels/yuv/pixel_square.h"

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
      summary.replaces = all;
      summary.ticket = summary.translucent = summary.overflow = 0;
    });
  }
};

// A warp compares a row with the frame before.
struct FindChanges : Step {
  static constexpr const char* kName = "vp8_find_changes";

  static int Warps(const Params& params) { return params.input.height; }

  GRIDFILL_HD static void Run(const Params& params, int y, Common&, Own&) {
    const FramePair pair = {params.input, params.previous};
    Lanes<int> firsts, lasts, translucent;
    EachLane([&](int lane) {
      firsts[lane] = INT32_MAX;
      lasts[lane] = -1;
      translucent[lane] = 0;
      for (int x = lane; x < params.input.width; x += kLanes) {
        if (!pair.Differs(x, y)) continue;
        firsts[lane] = std::min(firsts[lane], x);
        lasts[lane] = x;
        translucent[lane] |= !pair.IsOpaque(x, y);
      }
    });
    const bool replaces = WarpSum([&](int lane) { return translucent[lane]; }) > 0;
    const int first = WarpMinimum([&](int lane) { return firsts[lane]; });
    const int last = -WarpMinimum([&](int lane) { return -lasts[lane]; });
    if (last < 0) return;
    Summary& summary = Memory(params).summary();
    OneLane([&] {
      constexpr int kMore = FramePair::kBleedPixels;
      AtomicMax(summary.minus_left, std::min(kMore - first, 0));
      AtomicMax(summary.right, std::min(last + 1 + kMore, params.input.width));
      AtomicMax(summary.minus_top, std::min(kMore - y, 0));
      AtomicMax(summary.bottom, std::min(y + 1 + kMore, params.input.height));
      if (replaces) summary.replaces = 1;
    });
  }
};

// A warp converts a macroblock and chooses its segment.
struct Convert : Step {
  static constexpr const char* kName = "vp8_convert";
  static constexpr int kWarpsPerSm = 24;

  static int Warps(const Params& params) { return Memory(params).macroblock_count(); }

  GRIDFILL_HD static void Run(const Params& params, int index, Common&, Own&) {
    const Memory memory(params);
    Summary& summary = memory.summary();
    const int columns = summary.columns();
    if (index >= columns * summary.rows()) return;
    const Point corner = {index % columns * 16, index / columns * 16};
    PixelSquare square(params.input, params.blue_first, summary.rect(), corner);
    bool hidden = summary.replaces == 0 && IsStill(params, summary.rect(), corner);
    if (params.input.channels % 2 == 0 && square.IsTranslucent()) {
      OneLane([&] { summary.translucent = 1; });
      hidden |= !square.PaintOverHidden();
    }
    // A decoder clamps. So white that is coded as more than white stays exact under small errors.
    const bool overshoots = square.Sum([](Rgba p) { return p.Extreme() != 0; }) >= 128;
    auto* blocks = reinterpret_cast<uint8_t*>(memory.pixels() + index);
    const int activity = square.Convert<StudioYuv>(
        overshoots ? params.settings.overshoot_levels : 0, [&](int plane, int x, int y) {
          const int block = plane == 0 ? y / 4 * 4 + x / 4 : 12 + 4 * plane + y / 4 * 2 + x / 4;
          return blocks + 16 * block + y % 4 * 4 + x % 4;
        });
    constexpr int kLeastActivity = 717, kSegmentWidth = 512;
    const int segment = std::clamp((activity - kLeastActivity) / kSegmentWidth, 0, kSegments - 1);
    OneLane([&] {
      memory.macroblocks()[index].segment = params.settings.segmented ? segment : 0;
      memory.macroblocks()[index].hidden = hidden;
    });
  }

 private:
  // A decoder's filters spread a macroblock's colours a little, so those pixels count too.
  GRIDFILL_HD static bool IsStill(const Params& params, Rect rect, Point corner) {
    constexpr int kMargin = FramePair::kBleedPixels + 3, kSide = 16 + 2 * kMargin;
    const FramePair pair = {params.input, params.previous};
    const int count = WarpSum([&](int lane) {
      int changed = 0;
      for (int y = 0; y < kSide && lane < kSide; ++y)
        changed +=
            pair.Differs(rect.x + corner.x - kMargin + lane, rect.y + corner.y - kMargin + y);
      return changed;
    });
    return count == 0;
  }
};

}  // namespace gridfill::vp8
