// The wavefront: a warp codes a row of macroblocks, two behind the row above.
#pragma once

#include "kernels/vp8/macroblock.h"

namespace gridfill::vp8 {

inline constexpr int kMaxModesPartitionBytes = (1 << 19) - 1;

template <bool kThorough>
struct ChooseModes : Step {
  static constexpr const char* kName = kThorough ? "vp8_thorough_modes" : "vp8_modes";
  static constexpr int kWarpsPerSm = kThorough ? 16 : 20;
  using Common = Prices;
  using Own = Workspace;

  static int Warps(const Params& params) { return CeilDiv(params.input.height, 16); }

  GRIDFILL_HD static void Open(const Params& params, Prices& prices, int thread, int threads) {
    CopyShare(Memory(params).summary().prices, prices, thread, threads);
  }

  GRIDFILL_HD static void Run(const Params& params, int /*warp*/, const Prices& prices,
                              Workspace& work) {
    CodeRow(params, prices, work, [] {});
  }

  // Calls `coded` after each macroblock, while the canvas holds it.
  template <typename Coded>
  GRIDFILL_HD static void CodeRow(const Params& params, const Prices& prices, Workspace& work,
                                  Coded coded) {
    const Memory memory(params);
    const int y = TakeRow(memory.summary().ticket);
    const int columns = memory.summary().columns(), rows = memory.summary().rows();
    if (y >= rows) return;
    const uint32_t tag = (params.second_pass ? rows : 0) + y + 1;
    // The first partition is small, so a large picture rations its sub-blocks' modes. The rest of a
    // macroblock's header takes about 9 bits.
    const int ration =
        std::min(kMaxModesPartitionBytes * 8 * 15 / (rows * columns) - 9 * 16, 1 << 16);
    int spare = 0;

    for (int x = 0; x < columns; ++x) {
      const int index = y * columns + x;
      Handover* edge = memory.edges() + x * kEdgeWords;
      MoveRight(x, y, work);
      EachLane([&](int lane) {
        // The loads are under way while the lanes wait.
        const Bytes<16> block = memory.pixels()[index].blocks[lane % kPixelBlocks];
        const Macroblock& given = memory.macroblocks()[index];
        const uint8_t segment = given.segment;
        const bool hidden = given.hidden;
        if (lane <= kEdgeWords) TakeEdge(edge, y > 0, x + 1 == columns, tag - 1, lane, work);
        if (lane < kPixelBlocks) work.source.blocks[lane] = block;
        if (lane > 0) return;
        work.chosen.segment = segment;
        work.chosen.hidden = hidden;
      });
      spare += ration;
      spare -= MacroblockCoder<kThorough>(prices, work, {x, y},
                                          memory.levels() + int64_t{index} * kBlocks)
                   .Code(spare > 0);
      EachLane([&](int lane) {
        if (lane < kEdgeWords) edge[lane].Give(tag, EdgeWord(lane, work));
        CopyShare(work.chosen, memory.macroblocks()[index], lane, kLanes);
      });
      coded();
    }
  }

 private:
  static constexpr uint32_t kY2Bit = 1 << kY2;

  // A macroblock without a Y2 passes on the bit that it was given.
  GRIDFILL_HD static uint32_t PassedOn(const Macroblock& macroblock, uint32_t given) {
    return macroblock.non_zeros.own | (macroblock.whole ? 0 : given & kY2Bit);
  }

  // The block that holds the `i`th word of a macroblock's last rows.
  GRIDFILL_HD static int BottomBlock(int i) { return i < 4 ? 12 + i : i < 6 ? 14 + i : 16 + i; }

  // The last macroblock's right edge becomes this one's left. Outside the picture it is 129.
  GRIDFILL_HD static void MoveRight(int x, int y, Workspace& work) {
    EachLane([&](int lane) {
      const int side = lane < 16 ? 16 : 8;
      uint8_t* row = work.canvas.Plane(lane < 16 ? 0 : lane / 8 - 1) + lane % side * Canvas::kPitch;
      row[-1] = x > 0 ? row[side - 1] : 129;
      if (lane % side == 0)
        row[-Canvas::kPitch - 1] = x > 0 ? row[-Canvas::kPitch + side - 1] : y > 0 ? 129 : 127;
      if (lane < 4) work.modes_left[lane] = x > 0 ? work.chosen.modes[4 * lane + 3] : int{kDc};
      if (lane == 0)
        work.chosen.non_zeros.left = x > 0 ? PassedOn(work.chosen, work.chosen.non_zeros.left) : 0;
    });
  }

  // Word kEdgeWords is the first of the next column. Above the picture, pixels are 127.
  GRIDFILL_HD static void TakeEdge(const Handover* edge, bool inside, bool last_column,
                                   uint32_t tag, int i, Workspace& work) {
    const bool repeats = i == kEdgeWords && last_column;
    uint32_t word = inside                                  ? edge[repeats ? 3 : i].Await(tag)
                    : i == kEdgeModes || i == kEdgeNonZeros ? 0
                                                            : 0x7F7F7F7F;
    if (repeats) word = (word >> 24) * 0x01010101;
    uint8_t* to = i == kEdgeModes      ? work.modes_above
                  : i == kEdgeNonZeros ? reinterpret_cast<uint8_t*>(&work.chosen.non_zeros.above)
                  : i == kEdgeWords    ? work.canvas.RowOf(3, -1) + 4
                                       : work.canvas.RowOf(BottomBlock(i), i < 4 ? -13 : -5);
    Bytes<4>{{word}}.StoreAt(to);
  }

  GRIDFILL_HD static uint32_t EdgeWord(int i, Workspace& work) {
    if (i == kEdgeNonZeros) return PassedOn(work.chosen, work.chosen.non_zeros.above);
    return Bytes<4>::At(i == kEdgeModes ? work.chosen.modes + 12
                                        : work.canvas.RowOf(BottomBlock(i), 3))
        .words[0];
  }
};

}  // namespace gridfill::vp8
