// A warp tries several ways to code blocks of one size at once. Each way has a slot of as many
// lanes as the block has rows.
//
// A cost is in 256ths of a bit. Errors count in steps of each coefficient's own quantiser.
#pragma once

#include "kernels/av1/predict.h"
#include "kernels/av1/prices.h"
#include "kernels/grid/warp.h"

namespace gridfill::av1 {

// A warp works on an area of 32x32 pixels at a time.
inline constexpr int kAreaPixels = 32;

// A warp's shared memory.
struct alignas(16) Workspace {
  // An odd number of words, so that the lanes of a slot read different banks.
  static constexpr int kPitch = 36;
  static constexpr int kDcWeights = 8;
  GRIDFILL_HD static int PlaceOf(int plane, int x, int y) {
    return (plane == 0 ? y : kAreaPixels + y) * kPitch + (plane == 2 ? 16 : 0) + x;
  }

  // Call it before any trial with this quantiser.
  GRIDFILL_HD void SetQuantizer(const FormatTables& tables, int index) {
    Spread(kWeights, [&](int i) {
      reciprocals[i] = UINT32_MAX / RoundedShift(tables.ac_steps[index] * (kLeastWeight + i), 5);
      if (i < kDcWeights)
        dc_reciprocals[i] =
            UINT32_MAX / RoundedShift(tables.dc_steps[index] * (kLeastWeight + i), 5);
    });
  }

  int coefficients[kLanes * (kAreaPixels + 1)];
  uint8_t pixels[(kAreaPixels + 16) * kPitch];           // the area's planes
  uint8_t sizes[(kAreaPixels + 2) * (kAreaPixels + 2)];  // a first guess at each level's size
  uint8_t edges[144];
  int means[4];  // of each edge
  // 2^32 over the quantiser's step: for AC by its weight, and for DC likewise.
  uint32_t reciprocals[kWeights];
  uint32_t dc_reciprocals[kDcWeights];
};

// How one block's levels came out.
struct Outcome {
  int cost;
  int end;
};

class Trials {
 public:
  // `index` is the plane's quantiser. `luma` is for chroma from luma; see PredictRow.
  GRIDFILL_HD Trials(const Prices& prices, Workspace& work, int side, int index,
                     bool chroma = false, const int16_t* luma = nullptr)
      : prices_(prices),
        work_(work),
        luma_(luma),
        side_(side),
        log2_(BitWidth(side) - 1),
        chroma_(chroma),
        dc_step_(prices.tables.dc_steps[index]),
        ac_step_(prices.tables.ac_steps[index]) {}

  GRIDFILL_HD int slots() const { return kLanes >> log2_; }
  GRIDFILL_HD int SlotOf(int lane) const { return lane >> log2_; }
  GRIDFILL_HD int RowOf(int lane) const { return lane & (side_ - 1); }

  // Fills the first `count` edges. `reach(edge)` says how far one reaches, and `read(edge, i)`
  // gives its pixels.
  template <typename ReachOf, typename Read>
  GRIDFILL_HD void SetEdges(int count, ReachOf reach_of, Read read) const {
    const Lanes<Reach> reaches =
        ByLane([&](int lane) { return reach_of(SlotOf(lane) & (count - 1)); });
    EachLane([&](int lane) {
      const int edge = SlotOf(lane) & (count - 1),
                first = (SlotOf(lane) / count << log2_) + RowOf(lane);
      for (int i = first - 2 * side_ - 1; i <= 2 * side_ + 1; i += kLanes / count)
        Edge(edge)[i] = reaches[lane].Pixel(i, [&](int at) { return read(edge, at); });
    });
    const Lanes<int> sums =
        GroupSums(side_, ByLane([&](int lane) {
                    // A side that is missing counts as the other one.
                    const uint8_t* edge = Edge(SlotOf(lane) & (count - 1));
                    const int i = 1 + RowOf(lane);
                    return edge[reaches[lane].above > 0 || reaches[lane].left == 0 ? i : -i] +
                           edge[reaches[lane].left > 0 || reaches[lane].above == 0 ? -i : i];
                  }));
    EachLane([&](int lane) {
      if (RowOf(lane) == 0 && SlotOf(lane) < count)
        work_.means[SlotOf(lane)] = RoundedShift(sums[lane], log2_ + 1);
    });
  }

  // Leaves each slot's coefficients in the workspace, at 8 times those of an orthonormal transform.
  GRIDFILL_HD void Transform(const Lanes<Trial>& trials) const {
    EachLane([&](int lane) {
      const uint8_t* source = work_.pixels + trials[lane].source + RowOf(lane) * Workspace::kPitch;
      int* row = Row(lane);
      Predict(trials[lane], RowOf(lane), [&](int x, const int* values) {
        const Bytes<4> pixels = Bytes<4>::At(source + x);
        GRIDFILL_UNROLL
        for (int i = 0; i < 4; ++i) row[x + i] = 16 * (pixels[i] - values[i]);
      });
    });
    BothWays<false>(trials, slots(), log2_ - 1, 1);
  }

  // After Transform: a quick guess at each slot's cost, which only ranks the modes of one block.
  GRIDFILL_HD Lanes<int> Estimates() const {
    const Lanes<int> sums = GroupSums(side_, ByLane([&](int lane) {
                                        const int* row = Row(lane);
                                        int sum = 0;
                                        for (int x = 0; x < side_; x += 4)
                                          sum += std::abs(row[x]) + std::abs(row[x + 1]) +
                                                 std::abs(row[x + 2]) + std::abs(row[x + 3]);
                                        return sum;
                                      }));
    return ByLane([&](int lane) { return sums[lane] * 36 / ac_step_ * 16; });  // 2.25 bits a step
  }

  // After Transform: chooses each slot's levels, and where they end. With `flat`, the source is all
  // white or all black, so its DC is rounded outward and the decoder's clamp makes it exact.
  GRIDFILL_HD Lanes<Outcome> Quantize(const Lanes<Trial>& trials, bool flat = false) const {
    Lanes<int> dropped;
    const Lanes<int> reaches = GroupMaxima(
        side_,
        ByLane([&](int lane) { return Divide(trials[lane].type, flat, lane, dropped[lane]); }));
    // Each lane takes a stretch of the scan, and finds the best place within it to end the block.
    Lanes<Outcome> endings;
    const Lanes<int> stretches = ByLane([&](int lane) {
      return ChooseLevels(trials[lane].type, reaches[lane], lane, endings[lane]);
    });
    int total = 0;
    const Lanes<int> before = PlaceInTurn(stretches, total);
    const Lanes<int> first = Shuffled(before, [&](int lane) { return lane - RowOf(lane); });
    const Lanes<int> costs =
        ByLane([&](int lane) { return endings[lane].cost + before[lane] - first[lane]; });
    const Lanes<int> least = GroupMinima(side_, costs);
    const Lanes<int> ends = GroupMaxima(side_, ByLane([&](int lane) {
                                          return costs[lane] == least[lane] ? endings[lane].end : 0;
                                        }));
    dropped = GroupSums(side_, dropped);
    return ByLane([&](int lane) {
      const Trial& trial = trials[lane];
      const int type =
          chroma_ || side_ == 32 ? 0 : prices_.transform_type[log2_ - 2][trial.mode][trial.type];
      const int coded = least[lane] + type + levels().all_zero[0], empty = levels().all_zero[1];
      return coded < empty ? Outcome{dropped[lane] + coded, ends[lane]}
                           : Outcome{dropped[lane] + empty, 0};
    });
  }

  // After Quantize: copies a slot's levels, in the order of the scan.
  GRIDFILL_HD void Keep(int slot, int end, int16_t* to) const {
    Spread(end, [&](int i) {
      const int packed = Coefficient(slot, scan()[i]),
                size = std::max(packed >> 1, i + 1 == end ? 1 : 0);
      to[i] = static_cast<int16_t>(packed % 2 == 1 ? -size : size);
    });
  }

  // Replaces the source of the first `count` slots with what a decoder makes of their levels.
  template <typename LevelsOf>
  GRIDFILL_HD void Rebuild(const Lanes<Trial>& trials, int count, const Lanes<int>& ends,
                           LevelsOf levels_of) const {
    EachLane([&](int lane) {
      for (int x = 0; x < side_; ++x) Row(lane)[x] = 0;
    });
    if (LanesWhere([&](int lane) { return SlotOf(lane) < count && ends[lane] > 0; }) != 0) {
      EachLane([&](int lane) {
        for (int i = RowOf(lane); SlotOf(lane) < count && i < ends[lane]; i += side_) {
          const int value =
              levels_of(SlotOf(lane))[i] *
              RoundedShift((i == 0 ? dc_step_ : ac_step_) * Weight(trials[lane].type, scan()[i]),
                           5);
          Coefficient(SlotOf(lane), scan()[i]) = ClampTo16Bits(side_ == 32 ? value / 2 : value);
        }
      });
      BothWays<true>(trials, count, std::min(log2_ - 2, 2), 4);
    }
    EachLane([&](int lane) {
      if (SlotOf(lane) >= count) return;
      uint8_t* to = work_.pixels + trials[lane].source + RowOf(lane) * Workspace::kPitch;
      Predict(trials[lane], RowOf(lane), [&](int x, const int* values) {
        Bytes<4> pixels = {};
        GRIDFILL_UNROLL
        for (int i = 0; i < 4; ++i) pixels.Set(i, ClampToByte(values[i] + Row(lane)[x + i]));
        pixels.StoreAt(to + x);
      });
    });
  }

 private:
  static constexpr int kStepBits = 6,
                       kStepUnits = 1 << kStepBits;  // a divided coefficient's units for one step
  // What an error of one step is worth, in quarters of a bit.
  static constexpr int kLumaWorth = 50, kIdentityWorth = 40, kChromaWorth = 70;

  GRIDFILL_HD const LevelPrices& levels() const { return prices_.levels[log2_ - 2][chroma_]; }
  GRIDFILL_HD const ScanPlace* scan() const { return prices_.scans + SquaresBefore(side_); }
  GRIDFILL_HD uint8_t* Edge(int edge) const {
    return work_.edges + (edge * (side_ + 1) * 4 + 2 * side_ + 1);
  }
  GRIDFILL_HD int* Row(int lane) const { return work_.coefficients + lane * (side_ + 1); }
  GRIDFILL_HD int& Coefficient(int slot, ScanPlace at) const {
    return Row((slot << log2_) + at.row)[at.column];
  }
  GRIDFILL_HD uint8_t* Size(int slot, int row, int column) const {
    return work_.sizes + (slot * (side_ + 2) + row) * (side_ + 2) + column;
  }

  GRIDFILL_HD int Weight(int type, ScanPlace at) const {
    return type == kIdentity ? 32 : chroma_ ? at.chroma_weight : at.luma_weight;
  }

  // Large errors are capped, as no block keeps them.
  GRIDFILL_HD int ErrorCost(int type, int error) const {
    const int capped = std::min(std::abs(error), 8 * kStepUnits);
    return capped * capped *
               (chroma_             ? kChromaWorth
                : type == kIdentity ? kIdentityWorth
                                    : kLumaWorth) >>
           6;
  }

  template <typename Take>
  GRIDFILL_HD void Predict(const Trial& trial, int y, Take take) const {
    PredictRow(prices_.tables, trial, Edge(trial.edge), work_.means[trial.edge],
               chroma_ ? luma_ + y * side_ : nullptr, side_, y, take);
  }

  template <bool kInverse>
  GRIDFILL_HD void BothWays(const Lanes<Trial>& trials, int count, int row_shift,
                            int column_shift) const {
    GRIDFILL_NO_UNROLL
    for (int columns = 0; columns < 2; ++columns) {
      EachLane([&](int lane) {
        if (SlotOf(lane) >= count) return;
        const Line<kInverse> line(columns == 1 ? Row(lane - RowOf(lane)) + RowOf(lane) : Row(lane),
                                  columns == 1 ? side_ + 1 : 1,
                                  columns == 1 ? column_shift : row_shift);
        line.Transform(side_,
                       columns == 1 ? ColumnBasis(trials[lane].type) : RowBasis(trials[lane].type));
      });
    }
  }

  // Replaces a lane's share of the coefficients with their sizes in steps, doubled and with the
  // sign as the last bit. Adds up the cost of dropping them. Returns one past the last that rounds
  // to a level.
  GRIDFILL_HD int Divide(int type, bool flat, int lane, int& dropped) const {
    const int slot = SlotOf(lane), own = RowOf(lane);
    *Size(slot, own, side_) = *Size(slot, own, side_ + 1) = *Size(slot, side_, own) =
        *Size(slot, side_ + 1, own) = 0;
    if (own == 0) *Size(slot, side_, side_) = 0;
    int reach = dropped = 0;
    // Four at a time, and all loads first, so that they overlap.
    for (int first = own; first < side_ * side_; first += 4 * side_) {
      ScanPlace places[4];
      int values[4], sizes[4];
      GRIDFILL_UNROLL
      for (int k = 0; k < 4; ++k) {
        places[k] = scan()[first + k * side_];
        values[k] = Coefficient(slot, places[k]);
        const uint32_t* reciprocals =
            k == 0 && first == 0 ? work_.dc_reciprocals : work_.reciprocals;
        sizes[k] = static_cast<int>(uint64_t{reciprocals[Weight(type, places[k]) - kLeastWeight]} *
                                        static_cast<uint32_t>(std::abs(values[k]) * kStepUnits) >>
                                    32);
      }
      if (flat && first == 0 && values[0] != 0) sizes[0] += 3 * kStepUnits;
      GRIDFILL_UNROLL
      for (int k = 0; k < 4; ++k) {
        Coefficient(slot, places[k]) = 2 * sizes[k] + int{values[k] < 0};
        *Size(slot, places[k].row, places[k].column) =
            std::min((sizes[k] + kStepUnits * 3 / 8) >> kStepBits, 15);
        dropped += ErrorCost(type, sizes[k]);
        if (2 * sizes[k] >= kStepUnits) reach = first + k * side_ + 1;
      }
    }
    return reach;
  }

  // All of a level's bits but those of its base.
  GRIDFILL_HD int TailPrice(int level, const uint16_t* range) const {
    if (level < 3) return level == 0 ? 0 : kBit;
    if (level < 15) return kBit + (level - 3) / 3 * range[3] + range[level % 3];
    return 4 * range[3] + 2 * kBit * BitWidth(level - 14);
  }

  // Gives each coefficient of the lane's stretch its nearest level or the one below, with contexts
  // from the first guesses. Returns their cost, less that of dropping them, as `ending` counts it
  // too.
  GRIDFILL_HD int ChooseLevels(int type, int reach, int lane, Outcome& ending) const {
    const int slot = SlotOf(lane), length = (reach + side_ - 1) >> log2_;
    const int first = RowOf(lane) * length, end = std::min(first + length, reach);
    int total = 0;
    ending = {1 << 29, 0};
    for (int i = first; i < end; ++i) {
      const ScanPlace at = scan()[i];
      int& coefficient = Coefficient(slot, at);
      const uint8_t* sizes = Size(slot, at.row, at.column);
      const uint16_t* base = levels().base[BaseContext(sizes, side_ + 2, at.row, at.column)];
      const int size = coefficient >> 1;
      int level = RoundedShift(size, kStepBits), cost = base[0];
      if (level > 0) {
        const uint16_t* range = levels().range[RangeContext(sizes, side_ + 2, at.row, at.column)];
        const auto without_base = [&](int own) {
          return ErrorCost(type, size - own * kStepUnits) - ErrorCost(type, size) +
                 TailPrice(own, range);
        };
        const int nearest = without_base(level), below = without_base(level - 1);
        const bool lower =
            below + base[std::min(level - 1, 3)] < nearest + base[std::min(level, 3)];
        const int last = lower && level > 1 ? level - 1 : level;
        const int ended = total + (last == level ? nearest : below) +
                          levels().last_base[LastContext(i, side_ * side_)][std::min(last, 3) - 1] +
                          levels().end[EndClass(i + 1)];
        if (ended < ending.cost) ending = {ended, i + 1};
        level -= int{lower};
        cost = (lower ? below : nearest) + base[std::min(level, 3)];
      }
      total += cost;
      coefficient = 2 * level + (coefficient & 1);
    }
    return total;
  }

  const Prices& prices_;
  Workspace& work_;
  const int16_t* const luma_;
  const int side_, log2_;
  const bool chroma_;
  const int dc_step_, ac_step_;
};

}  // namespace gridfill::av1
