// The wavefront: a warp codes a tile's row of superblocks, one and a half behind the row above.
// Luma does not depend on chroma, so each row has a warp for either, and chroma's follows luma's.
#pragma once

#include "kernels/av1/block.h"

namespace gridfill::av1 {

struct Commit : TrialStep {
  static constexpr const char* kName = "av1_commit";
  static constexpr int kWarpsPerSm = 12;
  using Own = BlockWorkspace;

  static int Warps(const Params& params) {
    return params.geometry.superblocks.height * params.geometry.tiles().width *
           (params.input.channels < 3 ? 1 : 2);
  }

  GRIDFILL_HD static void Run(const Params& params, int /*warp*/, const Prices& prices, Own& own) {
    CodeRow(params, prices, own, [](Point) {});
  }

  // Calls `coded` with the corner of each area, while the workspace holds its rebuilt pixels.
  template <typename Coded>
  GRIDFILL_HD static void CodeRow(const Params& params, const Prices& prices, Own& own,
                                  Coded coded) {
    const Memory memory(params);
    if (memory.summary().translucent != 0) return;
    const Geometry& geometry = params.geometry;
    const int turn = TakeRow(memory.summary().ticket),
              ticket = params.input.channels < 3 ? turn : turn / 2;
    const bool chroma = params.input.channels >= 3 && turn % 2 == 1;
    const int row = ticket / geometry.tiles().width;
    const int first = ticket % geometry.tiles().width * geometry.tile.width;
    const int end = std::min(first + geometry.tile.width, geometry.superblocks.width);
    EachLane([&](int lane) {
      if (lane < 8) own.contexts_left[lane] = 0;
    });
    for (int column = first; column < end; ++column) {
      Handover* edge =
          memory.edges() +
          (row / geometry.tile.height * geometry.superblocks.width + column) * kEdgeWords;
      if (column > first) MoveRight(own);
      const Point corner = {column * kSuperblockPixels, row * kSuperblockPixels};
      const int index = IndexAt(params, corner);
      own.work.SetQuantizer(prices.tables, index);
      const bool has_above = row % geometry.tile.height > 0;
      if (!has_above) Spread(8, [&](int i) { own.contexts_above[i] = 0; });
      GRIDFILL_NO_UNROLL
      for (int area = 0; area < 4; ++area) {
        // The second area looks half a superblock further to the right.
        if (has_above && (area == 0 || (area == 1 && column + 1 < end)))
          TakeEdge(edge, area, chroma, row, own);
        const Point at = {corner.x + area % 2 * kAreaPixels, corner.y + area / 2 * kAreaPixels};
        if (at.x < geometry.padded.width && at.y < geometry.padded.height) {
          CodeArea(params, prices, at, index, chroma, own);
          coded(at);
        }
        if (area >= 2) GiveEdge(edge, area % 2, chroma, row + 1, own);
      }
    }
  }

 private:
  GRIDFILL_HD static int SideOf(int plane) {
    return plane == 0 ? kSuperblockPixels : kSuperblockPixels / 2;
  }
  // For a word of an edge's pixels: its x, and its plane as y.
  GRIDFILL_HD static Point WordPlace(int word) {
    return word < 16 ? Point{4 * word, 0} : Point{word % 8 * 4, word / 8 - 1};
  }

  // The last superblock's right column, and the pixel above that, become this one's left.
  GRIDFILL_HD static void MoveRight(Own& own) {
    for (int plane = 0; plane < 3; ++plane) {
      Frontier& frontier = own.frontiers[plane];
      Spread(SideOf(plane), [&](int y) { frontier.At(-1, y) = frontier.At(SideOf(plane) - 1, y); });
      OneLane([&] { frontier.At(-1, -1) = frontier.At(SideOf(plane) - 1, -1); });
    }
  }

  // From the superblock above, or with `next` 1, the left half of the one after that.
  GRIDFILL_HD static void TakeEdge(const Handover* edge, int next, bool chroma, uint32_t tag,
                                   Own& own) {
    EachLane([&](int lane) {
      const Point at = WordPlace(lane);
      if ((at.y > 0) != chroma || (next == 1 && at.x >= SideOf(at.y) / 2)) return;
      const uint32_t word = edge[next * kEdgeWords + lane].Await(tag);
      for (int i = 0; i < 4; ++i)
        own.frontiers[at.y].At(next * SideOf(at.y) + at.x + i, -1) = word >> 8 * i;
      if (next == 0 && lane < 2)
        Bytes<4>{{edge[kEdgePixelWords + lane].Await(tag)}}.StoreAt(own.contexts_above + 4 * lane);
    });
  }

  GRIDFILL_HD static void GiveEdge(Handover* edge, int half, bool chroma, uint32_t tag, Own& own) {
    EachLane([&](int lane) {
      if (lane == 0 && !chroma)
        edge[kEdgePixelWords + half].Give(tag,
                                          Bytes<4>::At(own.contexts_above + 4 * half).words[0]);
      const Point at = WordPlace(lane);
      if ((at.y > 0) != chroma || 2 * at.x / SideOf(at.y) != half) return;
      Bytes<4> word = {};
      for (int i = 0; i < 4; ++i) word.Set(i, own.frontiers[at.y].At(at.x + i, SideOf(at.y) - 1));
      edge[lane].Give(tag, word.words[0]);
    });
  }

  GRIDFILL_HD static void CodeArea(const Params& params, const Prices& prices, Point corner,
                                   int index, bool chroma, Own& own) {
    const Memory memory(params);
    const int superblock = memory.SuperblockAt(corner), first_cell = CellOrder(corner.x, corner.y);
    const CellPlan* plans = memory.Plans(superblock) + first_cell;
    Handover& luma_done = memory.LumaDone(superblock)[first_cell / 16];
    if (chroma) luma_done.Acquire();
    Spread(16, [&](int i) { own.plans[i] = plans[i]; });
    LoadArea(memory, corner, own.work);
    GRIDFILL_NO_UNROLL
    for (int cell = 0, side = 0; cell < 16; cell += side * side / 64) {
      const Point at = {corner.x + CellCorner(cell).x, corner.y + CellCorner(cell).y};
      const bool inside =
          at.x < params.geometry.padded.width && at.y < params.geometry.padded.height;
      side = inside ? own.plans[cell].side : 8;
      if (!inside) continue;
      Block block = {.side = static_cast<uint8_t>(side), .index = static_cast<uint8_t>(index)};
      if (chroma) block = memory.BlockAt(at);
      BlockCoder(params, prices, own, at, block).Code(own.plans[cell], chroma);
    }
    if (chroma) return;
    Spread(kAreaPixels * kAreaPixels / 4, [&](int i) {
      const int x = i % 8 * 4, y = i / 8;
      Bytes<4>::At(own.work.pixels + Workspace::PlaceOf(0, x, y))
          .StoreAt(memory.Sample(0, corner.x + x, corner.y + y));
    });
    luma_done.Release();
  }
};

}  // namespace gridfill::av1
