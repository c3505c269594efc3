// A warp codes the luma or the chroma of one block from rebuilt pixels: it chooses among the
// search's candidates, quantises them, and rebuilds the block as a decoder will.
#pragma once

#include "kernels/av1/memory.h"

namespace gridfill::av1 {

// The last rebuilt pixel on each diagonal of a superblock's plane, by x - y. Blocks are coded from
// the top left, so this holds the whole edge of the next one, in order.
class Frontier {
 public:
  GRIDFILL_HD uint8_t& At(int x, int y) { return pixels_[kSuperblockPixels + x - y]; }

 private:
  uint8_t pixels_[2 * kSuperblockPixels + kAreaPixels + 4];
};

// A warp's shared memory.
struct BlockWorkspace {
  Workspace work;
  CellPlan plans[16];
  Frontier frontiers[3];
  alignas(4) uint8_t contexts_above[8];  // of the modes beside each cell
  uint8_t contexts_left[8];
  int16_t levels[kAreaPixels * kAreaPixels];  // the best so far: luma's, or U's and V's
  int16_t luma[16 * 16];                      // for chroma from luma
};

class BlockCoder {
 public:
  // `corner` is in the picture. The workspace has the source of its area, or for chroma, the
  // rebuilt luma. `block` has its size and quantiser, and for chroma, all that was chosen for luma.
  GRIDFILL_HD BlockCoder(const Params& params, const Prices& prices, BlockWorkspace& own,
                         Point corner, const Block& block)
      : params_(params),
        prices_(prices),
        own_(own),
        corner_(corner),
        side_(block.side),
        reach_(Reach::Of(params.geometry, corner, block.side)),
        block_(block) {}

  GRIDFILL_HD void Code(const CellPlan& plan, bool chroma) {
    CodePlanes(plan, chroma);
    const Memory memory(params_);
    const int first = chroma ? block_.ends[1] : block_.ends[0],
              count = first + (chroma ? block_.ends[2] : 0);
    const uint32_t place =
        OfLane(ByLane([&](int lane) {
                 return lane == 0 && count > 0 ? AtomicAdd(memory.summary().levels, count) : 0;
               }),
               0);
    Spread(count, [&](int i) {
      memory.levels()[place + i] = i < first ? Levels(0)[i] : Levels(1)[i - first];
    });
    if (chroma) block_.first_levels[1] = place;
    if (!chroma) block_.first_levels[0] = place;
    Spread(side_ / 8, [&](int i) {
      if (i == 0) memory.BlockAt(corner_) = block_;
      const Point at = Within(kSuperblockPixels, false);
      own_.contexts_above[at.x / 8 + i] = own_.contexts_left[at.y / 8 + i] =
          prices_.tables.mode_contexts[block_.y_mode];
    });
  }

 private:
  static constexpr int kChromaModes = 4;
  static constexpr int kNever = 1 << 29;

  GRIDFILL_HD int16_t* Levels(int slot) const { return own_.levels + slot * 16 * 16; }
  // The block's corner within its superblock or its area.
  GRIDFILL_HD Point Within(int pixels, bool chroma) const {
    return {corner_.x % pixels >> int{chroma}, corner_.y % pixels >> int{chroma}};
  }
  GRIDFILL_HD int SourceOf(int plane) const {
    return Workspace::PlaceOf(plane, Within(kAreaPixels, plane > 0).x,
                              Within(kAreaPixels, plane > 0).y);
  }

  // Codes luma, or both planes of chroma. A way to code chroma takes two slots.
  GRIDFILL_HD void CodePlanes(const CellPlan& plan, bool chroma) {
    const int planes = chroma ? 2 : 1, side = side_ / planes, first_plane = planes - 1;
    const Trials trials(prices_, own_.work, side, block_.index, chroma, own_.luma);
    const Point at = Within(kSuperblockPixels, chroma);
    trials.SetEdges(
        planes, [&](int) { return chroma ? reach_.ForChroma() : reach_; },
        [&](int edge, int i) { return own_.frontiers[first_plane + edge].At(at.x + i, at.y); });
    if (chroma) FitAlphas(side);
    const bool flat = !chroma && IsWhiteOrBlack();
    const auto way_of = [&](int way, int lane) {
      return chroma ? ChromaTrial(way, trials.SlotOf(lane) % 2) : LumaTrial(plan, way, flat);
    };

    const int count = chroma ? kChromaModes : flat ? 1 : LumaWays(plan);
    int best_cost = kNever, best_way = 0;
    Lanes<int> best_ends = {};
    GRIDFILL_NO_UNROLL
    for (int first = 0; first < count; first += trials.slots() / planes) {
      const Lanes<Trial> ways = ByLane([&](int lane) {
        return way_of(std::min(first + trials.SlotOf(lane) / planes, count - 1), lane);
      });
      trials.Transform(ways);
      const Lanes<Outcome> outcomes = trials.Quantize(ways, flat);
      const Lanes<int> costs =
          GroupSums(side_, ByLane([&](int lane) {
                      return trials.RowOf(lane) > 0
                                 ? 0
                                 : outcomes[lane].cost +
                                       (chroma ? ChromaPrice(ways[lane]) : LumaPrice(ways[lane]));
                    }));
      const int least = WarpMinimum([&](int lane) { return costs[lane]; });
      if (least >= best_cost) continue;
      const int winner = LowestSetBit(LanesWhere([&](int lane) { return costs[lane] == least; }));
      best_cost = least;
      best_way = first + winner / side_;
      best_ends = Shuffled(ByLane([&](int lane) { return outcomes[lane].end; }),
                           [&](int lane) { return winner + (lane & (side_ - 1)); });
      for (int i = 0; i < planes; ++i)
        trials.Keep(trials.SlotOf(winner) + i, OfLane(best_ends, i * side), Levels(i));
    }

    const Lanes<Trial> chosen = ByLane([&](int lane) { return way_of(best_way, lane); });
    trials.Rebuild(chosen, planes, best_ends, [&](int slot) { return Levels(slot); });
    Spread(side_, [&](int lane) {
      const int plane = first_plane + trials.SlotOf(lane), i = trials.RowOf(lane), last = side - 1;
      const uint8_t* pixels = own_.work.pixels + SourceOf(plane);
      own_.frontiers[plane].At(at.x + i, at.y + last) = pixels[last * Workspace::kPitch + i];
      if (i < last)
        own_.frontiers[plane].At(at.x + last, at.y + i) = pixels[i * Workspace::kPitch + last];
    });
    const Trial way = way_of(best_way, 0);
    if (chroma) {
      block_.uv_mode = way.mode;
      block_.ends[1] = OfLane(best_ends, 0);
      block_.ends[2] = OfLane(best_ends, side);
    } else {
      block_.y_mode = way.mode;
      block_.angle_delta = static_cast<int8_t>(way.angle_delta);
      block_.transform_type = way.type;
      block_.ends[0] = OfLane(best_ends, 0);
    }
  }

  GRIDFILL_HD bool IsWhiteOrBlack() const {
    const uint8_t* pixels = own_.work.pixels + SourceOf(0);
    if (pixels[0] != 0 && pixels[0] != 255) return false;
    return 0 == LanesWhere([&](int y) {
             bool differs = false;
             for (int x = 0; y < side_ && x < side_; x += 4)
               differs |= Bytes<4>::At(pixels + y * Workspace::kPitch + x).words[0] !=
                          0x01010101U * pixels[0];
             return differs;
           });
  }

  // Each candidate is tried with the DCT, then with an ADST, with no transform, and with the rest.
  GRIDFILL_HD int LumaWays(const CellPlan& plan) const {
    return CandidateCount(params_.settings) * (side_ == kAreaPixels        ? 1
                                               : params_.settings.thorough ? kTransformTypes
                                               : plan.drawn                ? 3
                                                                           : 2);
  }

  GRIDFILL_HD Trial LumaTrial(const CellPlan& plan, int way, bool flat) const {
    const int round = way / CandidateCount(params_.settings);
    const int candidate =
                  flat ? Candidate(kDc) : plan.candidates[way % CandidateCount(params_.settings)],
              mode = ModeOf(candidate);
    // The three types with an ADST come in turn, from the mode's own.
    const int adst = std::max(OwnTransform(mode) - kAdstAdst, 0) + (round == 1 ? 0 : round - 2);
    return {mode,
            DeltaOf(candidate),
            round == 0 ? kDctDct : round == 2 ? kIdentity : kAdstAdst + adst % 3,
            0,
            0,
            SourceOf(0)};
  }

  GRIDFILL_HD int LumaPrice(const Trial& trial) const {
    const Point at = Within(kSuperblockPixels, false);
    return prices_.y_mode[own_.contexts_above[at.x / 8]][own_.contexts_left[at.y / 8]][trial.mode] +
           AnglePrice(prices_, Candidate(trial.mode, trial.angle_delta));
  }

  GRIDFILL_HD Trial ChromaTrial(int way, int edge) const {
    const bool fits = block_.alphas[0] != 0 || block_.alphas[1] != 0;
    const int other = way == 1 && fits           ? kChromaFromLuma
                      : way < 2                  ? kDc
                      : block_.y_mode == kSmooth ? kPaeth
                                                 : kSmooth;
    const int mode = way == 2 ? block_.y_mode : other;
    return {mode,
            mode == block_.y_mode ? block_.angle_delta : 0,
            OwnTransform(mode),
            edge == 0 ? block_.alphas[0] : block_.alphas[1],
            edge,
            SourceOf(1 + edge)};
  }

  // U's slot pays for the mode, and each pays for its own alpha.
  GRIDFILL_HD int ChromaPrice(const Trial& trial) const {
    const int8_t u = block_.alphas[0], v = block_.alphas[1];
    int price = trial.edge > 0 ? 0
                               : prices_.uv_mode[block_.y_mode][trial.mode] +
                                     AnglePrice(prices_, Candidate(trial.mode, trial.angle_delta));
    if (trial.mode != kChromaFromLuma) return price;
    if (trial.edge == 0) price += prices_.cfl_signs[CflSigns(u, v)];
    return trial.alpha == 0
               ? price
               : price + prices_.cfl_alpha[CflContext(trial.alpha, trial.edge == 0 ? v : u)]
                                          [std::abs(trial.alpha) - 1];
  }

  // How much of the rebuilt luma's detail each plane of chroma has, by least squares.
  GRIDFILL_HD void FitAlphas(int side) {
    const uint8_t* pixels = own_.work.pixels;
    const int area = side * side, log2 = BitWidth(side) - 1;
    const auto sum_of = [&](auto of) {
      return WarpSum([&](int lane) {
        int sum = 0;
        for (int i = lane; i < area; i += kLanes)
          sum += of(i, (i >> log2) * Workspace::kPitch + (i & (side - 1)));
        return sum;
      });
    };
    const int mean = RoundedShift(sum_of([&](int i, int at) {
                                    const uint8_t* four = pixels + SourceOf(0) + 2 * at;
                                    return own_.luma[i] = static_cast<int16_t>(
                                               2 * (four[0] + four[1] + four[Workspace::kPitch] +
                                                    four[Workspace::kPitch + 1]));
                                  }),
                                  2 * log2);
    const int energy = sum_of([&](int i, int) {
                         own_.luma[i] = static_cast<int16_t>(own_.luma[i] - mean);
                         return own_.luma[i] * own_.luma[i];
                       }) /
                       16;
    GRIDFILL_UNROLL
    for (int edge = 0; edge < 2; ++edge) {
      const int product =
          4 * sum_of([&](int i, int at) {
            return own_.luma[i] * (pixels[SourceOf(1 + edge) + at] - own_.work.means[edge]);
          });
      const int size = std::min(RoundedQuotient(std::abs(product), energy), 16);
      block_.alphas[edge] = static_cast<int8_t>(product < 0 ? -size : size);
    }
  }

  const Params& params_;
  const Prices& prices_;
  BlockWorkspace& own_;
  const Point corner_;
  const int side_;
  const Reach reach_;
  Block block_;
};

}  // namespace gridfill::av1
