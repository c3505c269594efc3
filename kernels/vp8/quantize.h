// Chooses a block's levels. A cost is `squared error + lambda * bits`.
#pragma once

#include <cstdlib>

#include "kernels/vp8/syntax.h"
#include "kernels/vp8/transform.h"

namespace gridfill::vp8 {

inline constexpr int kReciprocalBits = 19;
// The squared error that is worth a bit, in thousandths of a squared step. The eye and the metrics
// notice lost colour sooner than its error suggests.
inline constexpr int kLumaLambda = 65, kChromaLambda = 26;

// Levels from 8 on share a price with those of the same bit width.
GRIDFILL_HD int LevelClass(int level) { return std::min(level, 4 + BitWidth(level)); }

GRIDFILL_HD Quantizer MakeQuantizer(int dc_step, int ac_step, int units) {
  return {{dc_step * units, ac_step * units},
          {(1 << kReciprocalBits) / (dc_step * units), (1 << kReciprocalBits) / (ac_step * units)}};
}

GRIDFILL_HD Prices::Segment PriceSegment(int index) {
  const int dc = Tables().dc_steps[index], ac = Tables().ac_steps[index];
  return {MakeQuantizer(dc, ac, kDctUnits),
          MakeQuantizer(2 * dc, std::max(ac * 155 / 100, 8), kWhtUnits),
          MakeQuantizer(std::min(dc, 132), ac, kDctUnits), CeilDiv(ac * ac * kLumaLambda, 1000),
          CeilDiv(ac * ac * kChromaLambda, 1000)};
}

// A warp prices the tokens under these probabilities.
GRIDFILL_HD void PriceTokens(const uint8_t* probabilities, Prices& prices) {
  Spread(kBlockTypes * kBands * kContexts, [&](int i) {
    const int type = i / (kBands * kContexts), band = i / kContexts % kBands,
              context = i % kContexts;
    const int nodes = TokenNodes(type, band, context);
    const int go_on = CostOf(probabilities[nodes], true);
    prices.end_bits[type][band][context] = CostOf(probabilities[nodes], false) / 16;
    if (context == 0 && band == FirstCoefficient(type)) prices.start_bits[type] = go_on / 16;
    for (int of = 0; of < 16; ++of) {
      BitCounter bits = {probabilities, context > 0 ? go_on : 0};
      PutLevel(nodes, of < 8 ? of : 11 << (of - 8), bits);
      prices.level_bits[type][band][context][of] = bits.sixteenths();
    }
  });
}

struct Choice {
  int cost;
  uint16_t end;         // one past the last level that is not 0
  uint16_t rounded_up;  // a bit for each level; only a thorough search sets them
};

// A thorough search tries both roundings of every coefficient. The quick one takes the nearest.
// Both then end the block where that costs least.
template <int kType, bool kThorough>
class BlockCoder {
 public:
  GRIDFILL_HD BlockCoder(const Prices& prices, int segment)
      : prices_(prices),
        quantizer_(kType == kChromaType ? prices.segments[segment].chroma
                   : kType == kY2Type   ? prices.segments[segment].y2
                                        : prices.segments[segment].luma),
        lambda_(kType == kChromaType ? prices.segments[segment].chroma_lambda
                                     : prices.segments[segment].lambda) {}

  GRIDFILL_HD int BitsCost(int sixteenths) const { return lambda_ * sixteenths; }

  // A guess at whether the block will have any level, for its neighbours' contexts.
  GRIDFILL_HD bool LikelyCoded(const Square& s) const {
    return Largest(s, kFirst) * 4 > quantizer_.steps[1] * 3;
  }

  GRIDFILL_HD Choice Choose(const Square& s, int context) const {
    // Costs are counted from that of dropping every coefficient, whose error is added at the end.
    Choice best = {BitsCost(prices_.end_bits[kType][kFirst][context]), 0, 0};
    Path paths[2];
    paths[0] = paths[1] = {context == 0 ? BitsCost(prices_.start_bits[kType]) : 0, context, 0};
    GRIDFILL_UNROLL
    for (int i = kFirst; i < 16; ++i) {
      // Most blocks have only zeros after the first few.
      if ((i == 1 || i == 3 || i == 6 || i == 10) && Largest(s, i) * 2 < quantizer_.steps[1]) break;
      const int size = Size(s, i), level = LevelOf(size, i);
      if constexpr (kThorough) {
        const Path before[2] = {paths[0], paths[1]};
        GRIDFILL_UNROLL
        for (int up = 0; up < 2; ++up) {
          const Path a = Extended(before[0], i, size, level + up),
                     b = Extended(before[1], i, size, level + up);
          paths[up] = {std::min(a.cost, b.cost), a.context,
                       (a.cost <= b.cost ? a.rounded_up : b.rounded_up) | up << i};
          TryEnding(paths[up], i, best);
        }
      } else {
        paths[0] = Extended(paths[0], i, size, level);
        TryEnding(paths[0], i, best);
      }
    }
    GRIDFILL_UNROLL
    for (int i = kFirst; i < 16; ++i) best.cost += s[i] * s[i];
    return best;
  }

  // For the coefficient that is coded `i`th.
  GRIDFILL_HD int ChosenLevel(int coefficient, int i, Choice choice) const {
    const int size = i < choice.end ? LevelOf(std::abs(coefficient), i) +
                                          (kThorough ? choice.rounded_up >> i & 1 : 0)
                                    : 0;
    return coefficient < 0 ? -size : size;
  }
  GRIDFILL_HD int Decoded(int level, int i) const {
    return level * ((i > 0 ? quantizer_.steps[1] : quantizer_.steps[0]) /
                    (kType == kY2Type ? kWhtUnits : kDctUnits));
  }

  // Stores the chosen levels, and returns the coefficients that a decoder makes of them.
  GRIDFILL_HD Square Commit(const Square& s, Choice choice, BlockLevels& stored) const {
    Square decoded = {};
    BlockLevels levels = {};
    GRIDFILL_UNROLL
    for (int i = kFirst; i < 16; ++i) {
      levels.at[i] = static_cast<int16_t>(ChosenLevel(s[Zigzag(i)], i, choice));
      decoded[Zigzag(i)] = Decoded(levels.at[i], i);
    }
    if (choice.end > 0) stored = levels;
    return decoded;
  }

 private:
  static constexpr int kFirst = FirstCoefficient(kType);

  // One choice of the levels so far.
  struct Path {
    int cost;
    int context;
    int rounded_up;
  };

  GRIDFILL_HD static int Size(const Square& s, int i) { return std::abs(s[Zigzag(i)]); }
  GRIDFILL_HD static int Largest(const Square& s, int from) {
    int largest = 0;
    GRIDFILL_UNROLL
    for (int i = 15; i >= 0; --i) largest = i >= from ? std::max(largest, Size(s, i)) : largest;
    return largest;
  }

  // A thorough search starts from the level below.
  GRIDFILL_HD int LevelOf(int size, int i) const {
    const int reciprocal = i > 0 ? quantizer_.reciprocals[1] : quantizer_.reciprocals[0];
    return (size * reciprocal + (kThorough ? 0 : 1 << (kReciprocalBits - 1))) >> kReciprocalBits;
  }

  GRIDFILL_HD Path Extended(const Path& path, int i, int size, int level) const {
    const int decoded = level * quantizer_.steps[i > 0];
    const int bits = prices_.level_bits[kType][BandOf(i)][path.context][LevelClass(level)];
    return {path.cost + decoded * (decoded - 2 * size) + BitsCost(bits), std::min(level, 2),
            path.rounded_up};
  }

  GRIDFILL_HD void TryEnding(const Path& path, int i, Choice& best) const {
    const int cost =
        path.cost +
        (i < 15 ? BitsCost(prices_.end_bits[kType][BandOf((i + 1) % 16)][path.context]) : 0);
    if (path.context > 0 && cost < best.cost)
      best = {cost, static_cast<uint16_t>(i + 1), static_cast<uint16_t>(path.rounded_up)};
  }

  const Prices& prices_;
  const Quantizer quantizer_;
  const int lambda_;
};

}  // namespace gridfill::vp8
