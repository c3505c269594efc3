// Undoes the rows' filters in place. A warp takes a strip, and each lane one of its rows. A lane
// stays one piece behind the lane above, whose result it needs.
#pragma once

#include <cstdint>

#include "kernels/png/decode/resolve.h"
#include "kernels/png/paeth.h"

namespace gridfill::unpng {

struct Unfilter : WarpStep {
  using Params = unpng::Params;
  static constexpr char kName[] = "png_unfilter";

  static int Warps(const Params& params) { return Memory(params).strips(); }

  GRIDFILL_HD static void Run(const Params& params, int /*warp*/, Common&, Own&) {
    State& state = Memory(params).state();
    if (state.stream_fault != 0) return;
    const int strip = TakeRow(state.ticket);
    WithChannels<uint8_t>(params.output.channels,
                          [&](auto type) { RunStrip<decltype(type)::kChannels>(params, strip); });
  }

  GRIDFILL_HD static uint64_t Outcome(const Params& params) {
    const Memory memory(params);
    const State& state = memory.state();
    if (state.stream_fault != 0) return state.stream_fault;
    const uint32_t low = (1 + state.sums[0]) % kAdlerModulus;
    const uint32_t high = (state.sums[1] % kAdlerModulus + memory.cell_count()) % kAdlerModulus;
    return (high << 16 | low) == params.checksum ? state.rows_fault : kDamaged;
  }

 private:
  using Piece = Bytes<kPieceBytes>;
  static constexpr int kWords = kPieceBytes / 4;

  struct Row {
    int filter;
    Piece next;    // still filtered, and loaded a step early
    Piece result;  // of the last step
    Piece above;
  };

  template <int kChannels>
  GRIDFILL_HD static void Step(const Piece& stored, const Piece& above, Row& row) {
    int left[kPieceBytes + kChannels];
    Piece result = {};
    GRIDFILL_UNROLL
    for (int i = 0; i < kChannels; ++i) left[i] = row.result[kPieceBytes - kChannels + i];
    GRIDFILL_UNROLL
    for (int i = 0; i < kPieceBytes; ++i) {
      const int corner =
          i < kChannels ? row.above[kPieceBytes - kChannels + i] : above[i - kChannels];
      // Lanes have different filters, so these choose without branching. Paeth's predictor is
      // simply the one neighbour that is not 0.
      const int a = row.filter == 0 || row.filter == 2 ? 0 : left[i],
                b = row.filter < 2 ? 0 : above[i];
      const int predicted = Paeth(a, b, row.filter == 4 ? corner : 0);
      left[i + kChannels] = (stored[i] + (row.filter == 3 ? (a + b) >> 1 : predicted)) & 255;
      result.Set(i, left[i + kChannels]);
    }
    row.result = result;
    row.above = above;
  }

  template <int kChannels>
  GRIDFILL_HD static void RunStrip(const Params& params, int strip) {
    const Memory memory(params);
    const ImageView image = params.output;
    const int pieces = memory.row_pieces(), top = strip * kLanes,
              rows = std::min(image.height - top, +kLanes);
    Lanes<Row> own = ByLane([&](int lane) {
      if (lane >= rows) return Row();
      return Row{static_cast<int>(memory.cells()[(top + lane) * memory.row_cells()] % 256),
                 Piece::At(image.Row(top + lane))};
    });
    Lanes<uint32_t> handed = {};  // the next words of the row above the strip
    for (int step = 0; step < pieces + rows - 1; ++step) {
      if (strip > 0 && step * kWords % kLanes == 0) {
        handed = ByLane([&](int lane) {
          const int word = step * kWords + lane;
          return word < memory.handover_count() ? memory.handovers(strip - 1)[word].Await(1) : 0;
        });
      }
      Lanes<Piece> above;
      GRIDFILL_UNROLL
      for (int i = 0; i < kWords; ++i) {
        const uint32_t first = OfLane(handed, (step * kWords + i) % kLanes);
        const Lanes<uint32_t> others =
            Shuffled(ByLane([&](int lane) { return own[lane].result.words[i]; }),
                     [](int lane) { return lane - 1; });
        EachLane([&](int lane) { above[lane].words[i] = lane == 0 ? first : others[lane]; });
      }
      EachLane([&](int lane) {
        const int piece = step - lane;
        if (lane >= rows || piece < 0 || piece >= pieces) return;
        uint8_t* const at = image.Row(top + lane) + piece * kPieceBytes;
        const Piece stored = own[lane].next;
        if (piece + 1 < pieces) own[lane].next = Piece::At(at + kPieceBytes);
        Step<kChannels>(stored, above[lane], own[lane]);
        own[lane].result.StoreAt(at);
        if (lane + 1 < kLanes || strip + 1 == memory.strips()) return;
        GRIDFILL_UNROLL
        for (int i = 0; i < kWords; ++i)
          memory.handovers(strip)[piece * kWords + i].Give(1, own[lane].result.words[i]);
      });
    }
  }
};

}  // namespace gridfill::unpng
