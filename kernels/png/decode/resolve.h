// From cells to the filtered rows, across the whole card.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/png/decode/memory.h"

namespace gridfill::unpng {

inline constexpr uint32_t kAdlerModulus = 65521;

// Each cell follows the cells that it points at. Other warps change those meanwhile, but only to
// something further along the same chain. So each pass makes chains kHops + 1 times shorter.
struct Resolve : WarpStep {
  using Params = unpng::Params;
  static constexpr char kName[] = "png_resolve";
  static constexpr int kCellsPerWarp = 2048, kHops = 31;
  static constexpr int kAtOnce = 8;  // a lane's cells, whose loads wait together
  // Each hop leaves a copy, which has at least three cells.
  static_assert(kHops == 31 && kMostCells / 3 < 1 << 5 * kResolvePasses);

  static int Warps(const Params& params) {
    return CeilDiv(Memory(params).cell_count(), kCellsPerWarp);
  }

  GRIDFILL_HD static void Run(const Params& params, int warp, Common&, Own&) {
    const Memory memory(params);
    State& state = memory.state();
    const int pass = params.pass;
    if (state.stream_fault != 0 || (pass > 0 && state.unresolved[pass - 1] == 0)) return;
    uint32_t* const cells = memory.cells();
    const int end = std::min((warp + 1) * kCellsPerWarp, memory.cell_count());
    const uint32_t open_lanes = LanesWhere([&](int lane) {
      uint32_t all = kLiteral;
      for (int first = warp * kCellsPerWarp + lane; first < end; first += kAtOnce * kLanes)
        all &= Follow(cells, first, end);
      return all == 0;
    });
    if (open_lanes != 0) OneLane([&] { AtomicOr(state.unresolved[pass], 1); });
  }

 private:
  // Returns the bits that the cells then have in common.
  GRIDFILL_HD static uint32_t Follow(uint32_t* cells, int first, int end) {
    uint32_t own[kAtOnce], all = kLiteral;
    GRIDFILL_UNROLL
    for (int i = 0; i < kAtOnce; ++i)
      all &= own[i] = first + i * kLanes < end ? cells[first + i * kLanes] : kLiteral;
    if (all != 0) return all;
    for (int hop = 0; hop < kHops && all == 0; ++hop) {
      GRIDFILL_UNROLL
      for (uint32_t& cell : own) {
        if (cell < kLiteral) cell = cells[cell];
      }
      all = kLiteral;
      GRIDFILL_UNROLL
      for (const uint32_t cell : own) all &= cell;
    }
    GRIDFILL_UNROLL
    for (int i = 0; i < kAtOnce; ++i) {
      if (first + i * kLanes < end) cells[first + i * kLanes] = own[i];
    }
    return all;
  }
};

// A warp packs one row's bytes into the output, and adds them to the checksum.
struct Pack : WarpStep {
  using Params = unpng::Params;
  static constexpr char kName[] = "png_pack";

  static int Warps(const Params& params) { return params.output.height; }

  GRIDFILL_HD static void Run(const Params& params, int y, Common&, Own&) {
    const Memory memory(params);
    State& state = memory.state();
    if (state.stream_fault != 0) return;
    const uint32_t* const cells = memory.cells() + y * memory.row_cells();
    const int row_bytes = params.output.row_bytes(),
              cells_left = memory.cell_count() - y * memory.row_cells();
    uint8_t* const row = params.output.Row(y);
    Lanes<int> sums, weighted_sums;
    EachLane([&](int lane) {
      uint32_t sum = 0;
      uint64_t weighted = 0;
      const auto take = [&](int i) {
        const uint32_t byte = cells[i] % 256;
        sum += byte;
        weighted += uint64_t{byte} * static_cast<uint32_t>(cells_left - i);
        return byte;
      };
      if (lane == 0 && take(0) > 4) AtomicOr(state.rows_fault, kDamaged);
      for (int x = 4 * lane; x < memory.row_pieces() * kPieceBytes; x += 4 * kLanes) {
        Bytes<4> word = {};
        GRIDFILL_UNROLL
        for (int i = 0; i < 4; ++i) {
          if (x + i < row_bytes) word.Set(i, take(1 + x + i));
        }
        word.StoreAt(row + x);
      }
      sums[lane] = static_cast<int>(sum);
      weighted_sums[lane] = static_cast<int>(weighted % kAdlerModulus);
    });
    // There are fewer than 65,536 rows, so neither total overflows.
    const uint32_t sum = WarpSum([&](int lane) { return sums[lane]; });
    const uint32_t weighted = WarpSum([&](int lane) { return weighted_sums[lane]; });
    OneLane([&] {
      AtomicAdd(state.sums[0], sum % kAdlerModulus);
      AtomicAdd(state.sums[1], weighted % kAdlerModulus);
    });
    if (y % kLanes == 0 && y / kLanes + 1 < memory.strips())
      Spread(memory.handover_count(), [&](int i) { memory.handovers(y / kLanes)[i].Give(0, 0); });
  }
};

}  // namespace gridfill::unpng
