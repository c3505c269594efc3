// Chooses the size of each block, and a few modes for it. Blocks are predicted from source pixels
// here, so they depend on nothing and all areas run at once.
#pragma once

#include "kernels/av1/memory.h"

namespace gridfill::av1 {

struct Search : TrialStep {
  static constexpr const char* kName = "av1_search";
  static constexpr int kWarpsPerSm = 20;

  struct Own {
    Workspace work;
    // For each cell of the area, row by row. A block's cost is at its top left.
    CellPlan plans[4][4];
    int costs[4][4];
  };

  static int Warps(const Params& params) { return 4 * Memory(params).superblock_count(); }

  GRIDFILL_HD static void Run(const Params& params, int warp, const Prices& prices, Own& own) {
    const Memory memory(params);
    const Geometry& geometry = params.geometry;
    const int superblock = warp / 4, columns = geometry.superblocks.width;
    const Point area = {superblock % columns * kSuperblockPixels + warp % 2 * kAreaPixels,
                        superblock / columns * kSuperblockPixels + warp / 2 % 2 * kAreaPixels};
    const Extent room = {geometry.padded.width - area.x, geometry.padded.height - area.y};
    if (room.width <= 0 || room.height <= 0 || memory.summary().translucent != 0) return;
    LoadArea(memory, area, own.work);
    const int index = IndexAt(params, area);
    own.work.SetQuantizer(prices.tables, index);
    Spread(16, [&](int i) { own.costs[i / 4][i % 4] = 0; });

    // From the bottom up, a block replaces its quarters if it costs less. A slot has a block of a
    // row.
    GRIDFILL_NO_UNROLL
    for (int side = 8; side <= kAreaPixels; side *= 2) {
      const Trials trials(prices, own.work, side, index);
      GRIDFILL_NO_UNROLL
      for (int y = 0; y + side <= std::min(room.height, int{kAreaPixels}); y += side) {
        const auto inside = [&](int slot) { return (slot + 1) * side <= room.width; };
        trials.SetEdges(
            trials.slots(),
            [&](int slot) {
              return inside(slot) ? Reach::Of(geometry, {area.x + slot * side, area.y + y}, side)
                                  : Reach();
            },
            [&](int slot, int i) {
              return *memory.Sample(0, area.x + slot * side - 1 + std::max(i, 0),
                                    area.y + y - 1 - std::min(i, 0));
            });
        Lanes<bool> drawn = {};
        const Lanes<Ranking> best =
            BestModes(prices, trials, side, y, CandidateCount(params.settings), drawn);
        EachLane([&](int lane) {
          if (trials.RowOf(lane) == 0 && inside(trials.SlotOf(lane)))
            Offer(best[lane], drawn[lane], {lane / 8, y / 8}, side, own);
        });
      }
    }
    Spread(16, [&](int i) {
      memory.Plans(superblock)[warp % 4 * 16 + i] =
          own.plans[CellCorner(i).y / 8][CellCorner(i).x / 8];
    });
  }

 private:
  // The lowest scores so far, from the lowest. Each has its candidate in its last seven bits.
  struct Ranking {
    static constexpr int kNone = INT32_MAX;

    GRIDFILL_HD void Enter(int cost, int candidate) {
      int score = std::min(cost >> 2, kNone >> 8) << 7 | candidate;
      GRIDFILL_UNROLL
      for (int& held : scores) {
        const int lower = std::min(held, score);
        score = std::max(held, score);
        held = lower;
      }
    }
    GRIDFILL_HD int Candidate(int rank) const {
      int score = scores[0];
      GRIDFILL_UNROLL
      for (int i = 1; i < kMostCandidates; ++i) score = rank == i ? scores[i] : score;
      return score & 127;
    }
    GRIDFILL_HD int best_cost() const { return scores[0] >> 7 << 2; }

    int scores[kMostCandidates] = {kNone, kNone, kNone, kNone, kNone};
  };

  // Ranks all modes by an estimate, then the angles about the best slanted one, and then costs the
  // first few in earnest. Last come three modes with no transform, which suit text.
  GRIDFILL_HD static Lanes<Ranking> BestModes(const Prices& prices, const Trials& trials, int side,
                                              int y, int count, Lanes<bool>& drawn) {
    constexpr int kEstimates = kLumaModes + 2 * kMaxAngleDelta;
    const int first_plain = kEstimates + count;
    Lanes<Ranking> estimated, slanted, costed;
    GRIDFILL_NO_UNROLL
    for (int turn = 0; turn < first_plain + (side < kAreaPixels ? kHorizontal + 1 : 0); ++turn) {
      const Lanes<int> candidates = ByLane([&](int lane) {
        if (turn < kLumaModes) return Candidate(turn);
        if (turn >= first_plain) return Candidate(turn - first_plain);
        if (turn >= kEstimates) return estimated[lane].Candidate(turn - kEstimates);
        const int delta = turn - kLumaModes - kMaxAngleDelta;
        return slanted[lane].Candidate(0) + (delta < 0 ? delta : delta + 1);
      });
      const Lanes<Trial> ways = ByLane([&](int lane) {
        const int slot = trials.SlotOf(lane);
        return Trial{ModeOf(candidates[lane]),
                     DeltaOf(candidates[lane]),
                     turn < first_plain ? kDctDct : kIdentity,
                     0,
                     slot,
                     Workspace::PlaceOf(0, slot * side, y)};
      });
      trials.Transform(ways);
      const auto price = [&](int lane) {
        return prices.y_mode_anywhere[ways[lane].mode] + AnglePrice(prices, candidates[lane]);
      };
      if (turn < kEstimates) {
        const Lanes<int> estimates = trials.Estimates();
        EachLane([&](int lane) {
          estimated[lane].Enter(estimates[lane] + price(lane), candidates[lane]);
          if (turn < kLumaModes && IsDirectional(turn))
            slanted[lane].Enter(estimates[lane] + price(lane), candidates[lane]);
        });
      } else {
        const Lanes<av1::Outcome> outcomes = trials.Quantize(ways);
        EachLane([&](int lane) {
          const int cost = outcomes[lane].cost + price(lane);
          drawn[lane] |= turn >= first_plain && outcomes[lane].end > 0 &&
                         cost - cost / 4 < costed[lane].best_cost();
          costed[lane].Enter(cost, candidates[lane]);
        });
      }
    }
    return costed;
  }

  GRIDFILL_HD static void Offer(const Ranking& best, bool drawn, Point cell, int side, Own& own) {
    // What a block's partition, skip flag and chroma add.
    const int cost = best.best_cost() + 3 * kBit, half = side / 16;
    int& held = own.costs[cell.y][cell.x];
    if (side > 8)
      held += own.costs[cell.y][cell.x + half] + own.costs[cell.y + half][cell.x] +
              own.costs[cell.y + half][cell.x + half];
    if (side > 8 && held < cost) return;
    held = cost;
    CellPlan& plan = own.plans[cell.y][cell.x];
    plan.side = side;
    plan.drawn = drawn;
    GRIDFILL_UNROLL
    for (int i = 0; i < kMostCandidates; ++i) plan.candidates[i] = best.Candidate(i);
  }
};

}  // namespace gridfill::av1
