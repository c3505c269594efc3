// The wavefront: a warp codes a tile's row of superblocks, two behind the row above.
#pragma once

#include "kernels/av1/block.h"

namespace gridfill::av1 {

struct Commit : TrialStep {
  static constexpr const char* kName = "av1_commit";
  static constexpr int kWarpsPerSm = 12;
  using Own = BlockWorkspace;

  static int Warps(const Params& params) {
    return params.geometry.superblocks.height * params.geometry.tiles().width;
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
    const int ticket = TakeRow(memory.summary().ticket), row = ticket / geometry.tiles().width;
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
      if (row % geometry.tile.height > 0) {
        TakeEdge(edge, column + 1 < end, row, own);
      } else {
        Spread(8, [&](int i) { own.contexts_above[i] = 0; });
      }
      const Point corner = {column * kSuperblockPixels, row * kSuperblockPixels};
      CodeSuperblock(params, prices, corner, own, coded);
      EachLane([&](int lane) {
        const Point at = WordPlace(lane);
        uint32_t word = 0;
        for (int i = 0; i < 4; ++i)
          word |= uint32_t{own.frontiers[at.y].At(at.x + i, SideOf(at.y) - 1)} << 8 * i;
        edge[lane].Give(row + 1, word);
        if (lane < 2)
          edge[kEdgePixelWords + lane].Give(row + 1,
                                            Bytes<4>::At(own.contexts_above + 4 * lane).words[0]);
      });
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

  // A block may look half a superblock further to the right.
  GRIDFILL_HD static void TakeEdge(const Handover* edge, bool goes_on, uint32_t tag, Own& own) {
    EachLane([&](int lane) {
      const Point at = WordPlace(lane);
      const int side = SideOf(at.y);
      for (int next = 0; next < (goes_on && at.x < side / 2 ? 2 : 1); ++next) {
        const uint32_t word = edge[next * kEdgeWords + lane].Await(tag);
        for (int i = 0; i < 4; ++i)
          own.frontiers[at.y].At(next * side + at.x + i, -1) = word >> 8 * i;
      }
      if (lane < 2)
        Bytes<4>{{edge[kEdgePixelWords + lane].Await(tag)}}.StoreAt(own.contexts_above + 4 * lane);
    });
  }

  template <typename Coded>
  GRIDFILL_HD static void CodeSuperblock(const Params& params, const Prices& prices, Point corner,
                                         Own& own, Coded coded) {
    const Memory memory(params);
    const int index = IndexAt(params, corner);
    const auto place = [&](int cell) {
      return Point{corner.x + CellCorner(cell).x, corner.y + CellCorner(cell).y};
    };
    const auto inside = [&](int cell) {
      return place(cell).x < params.geometry.padded.width &&
             place(cell).y < params.geometry.padded.height;
    };
    GRIDFILL_NO_UNROLL
    for (int first = 0; first < 64; first += 16) {
      if (!inside(first)) continue;
      Spread(16,
             [&](int i) { own.plans[i] = memory.Plans(memory.SuperblockAt(corner))[first + i]; });
      LoadArea(memory, place(first), own.work);
      GRIDFILL_NO_UNROLL
      for (int cell = 0, side = 0; cell < 16; cell += side * side / 64) {
        side = inside(first + cell) ? own.plans[cell].side : 8;
        if (inside(first + cell))
          BlockCoder(params, prices, own, place(first + cell), side, index).Code(own.plans[cell]);
      }
      coded(place(first));
    }
  }
};

}  // namespace gridfill::av1
