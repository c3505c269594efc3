// A warp chooses one macroblock's modes and levels, and rebuilds it as a decoder will.
// A lane tries one block in one mode.
#pragma once

#include "kernels/vp8/predict.h"
#include "kernels/vp8/quantize.h"

namespace gridfill::vp8 {

// A warp's shared memory.
struct Workspace {
  MacroblockPixels source;
  Macroblock chosen;
  Canvas canvas;
  // For each half of the warp, while it codes a sub-block.
  Palette palettes[2];
  struct Winner {
    Square coefficients;
    Choice choice;
    int mode, mode_bits;
  } winners[2];
  alignas(4) uint8_t modes_above[4];
  uint8_t modes_left[4];
  // For each mode of the whole macroblock's luma.
  Choice whole_choices[4][16];
  Choice y2_choices[4];
  Square dcs[4];
  int whole_costs[4];
};

template <bool kThorough>
class MacroblockCoder {
 public:
  // The workspace has the source, the canvas's edges, and the segment and neighbours in `chosen`.
  GRIDFILL_HD MacroblockCoder(const Prices& prices, Workspace& work, Point place,
                              BlockLevels* levels)
      : prices_(prices),
        work_(work),
        place_(place),
        levels_(levels),
        segment_(work.chosen.segment),
        non_zeros_(work.chosen.non_zeros) {
    non_zeros_.own = 0;
  }

  // Returns the bits of the sub-blocks' modes, in 16ths.
  GRIDFILL_HD int Code(bool may_split) {
    const int luma_mean = OfLane(EdgeMeans<16>(), 0);
    int bits = 0;
    if (work_.chosen.hidden) {
      Hide(luma_mean);
    } else {
      const int best = TryWholeLuma(luma_mean);
      if (may_split) bits = TrySubblocks(best & ~3);
      if (bits == 0) CommitWholeLuma(best & 3, luma_mean);
      CodeChroma();
    }
    OneLane([&] {
      work_.chosen.whole = bits == 0;
      work_.chosen.non_zeros.own = non_zeros_.own;
    });
    return bits;
  }

 private:
  template <int kType>
  GRIDFILL_HD BlockCoder<kType, kThorough> Coder() const {
    return {prices_, segment_};
  }

  // What kDc predicts. For chroma, the first 16 lanes have U's and the others have V's.
  template <int kSide>
  GRIDFILL_HD Lanes<int> EdgeMeans() const {
    const Lanes<int> sums =
        GroupSums(2 * kSide, ByLane([&](int lane) -> int {
                    const uint8_t* plane = work_.canvas.Plane(kSide == 16 ? 0 : 1 + lane / 16);
                    if (lane / kSide % 2 == 0)
                      return place_.y > 0 ? plane[lane % kSide - Canvas::kPitch] : 0;
                    return place_.x > 0 ? plane[lane % kSide * Canvas::kPitch - 1] : 0;
                  }));
    const int sides = int{place_.x > 0} + int{place_.y > 0};
    return ByLane([&](int lane) {
      return sides == 0 ? 128 : (sums[lane] + sides * kSide / 2) / kSide >> (sides - 1);
    });
  }

  // Nobody sees these pixels, so they take the cheapest prediction and no levels.
  GRIDFILL_HD void Hide(int luma_mean) {
    const Lanes<int> means = Shuffled(EdgeMeans<8>(), [](int lane) { return lane < 20 ? 0 : 16; });
    EachLane([&](int lane) {
      const uint32_t word = 0x01010101U * (lane < kFirstChroma ? luma_mean : means[lane]);
      if (lane < kPixelBlocks) work_.canvas.Draw(lane, {{word, word, word, word}});
      if (lane < kFirstChroma) work_.chosen.modes[lane] = kDc;
      if (lane == 0) work_.chosen.chroma_mode = kDc;
    });
  }

  // Returns the least cost, with its mode in the low two bits.
  GRIDFILL_HD int TryWholeLuma(int mean) {
    const auto coder = Coder<kLumaAfterY2>();
    GRIDFILL_NO_UNROLL
    for (int first_mode = 0; first_mode < 4; first_mode += 2) {
      const Lanes<Square> blocks = ByLane([&](int lane) {
        return Dct(work_.source.blocks[lane % 16],
                   work_.canvas.PredictWhole(lane % 16, first_mode + lane / 16, mean));
      });
      const uint32_t likely = LanesWhere([&](int lane) { return coder.LikelyCoded(blocks[lane]); });
      const Lanes<int> costs = GroupSums(
          16, ByLane([&](int lane) {
            const int mode = first_mode + lane / 16, block = lane % 16;
            const NonZeros guess = {likely >> (lane - block), non_zeros_.above, non_zeros_.left};
            work_.dcs[mode][block] = blocks[lane][0];
            return (work_.whole_choices[mode][block] =
                        coder.Choose(blocks[lane], guess.Context(block)))
                .cost;
          }));
      EachLane([&](int lane) {
        if (lane % 16 == 0) work_.whole_costs[first_mode + lane / 16] = costs[lane];
      });
    }
    const Lanes<int> costs = ByLane([&](int lane) {
      const int mode = lane % 4;
      const Choice y2 = Coder<kY2Type>().Choose(Wht(work_.dcs[mode]), non_zeros_.Context(kY2));
      if (lane == mode) work_.y2_choices[mode] = y2;
      BitCounter bits;
      PutLumaMode(true, mode, bits);
      return ((work_.whole_costs[mode] + y2.cost + coder.BitsCost(bits.sixteenths())) & ~3) | mode;
    });
    return OfLane(GroupMinima(4, costs), 0);
  }

  GRIDFILL_HD void CommitWholeLuma(int mode, int mean) {
    OneLane([&] {
      const Choice y2 = work_.y2_choices[mode];
      work_.dcs[0] =
          y2.end == 0 ? Square()
                      : InverseWht(Coder<kY2Type>().Commit(Wht(work_.dcs[mode]), y2, levels_[kY2]));
      work_.chosen.ends[kY2] = y2.end;
    });
    EachLane([&](int block) {
      if (block >= kFirstChroma) return;
      const Square prediction = work_.canvas.PredictWhole(block, mode, mean);
      const Choice choice = work_.whole_choices[mode][block];
      Square decoded = {};
      if (choice.end > 0)
        decoded = Coder<kLumaAfterY2>().Commit(Dct(work_.source.blocks[block], prediction), choice,
                                               levels_[block]);
      decoded[0] = work_.dcs[0][block];
      work_.canvas.Draw(block, InverseDct(decoded, prediction));
      work_.chosen.ends[block] = choice.end;
      work_.chosen.modes[block] = mode;
    });
    non_zeros_.own = LanesWhere([&](int block) {
      return (block < kFirstChroma || block == kY2) && work_.chosen.ends[block] > 0;
    });
  }

  // Codes luma block by block, unless that costs `limit` or more. Returns its modes' bits, or 0.
  // A block needs the one above and to its right, so the blocks go in ten diagonals of up to two.
  GRIDFILL_HD int TrySubblocks(int limit) {
    const auto coder = Coder<kLumaWithDc>();
    // In 16ths of a bit: saying that there are sub-blocks, and the least that one takes where they
    // pay. Counting that in advance ends a hopeless attempt early.
    constexpr int kSplitBits = 13, kLeastBits = 80;
    int cost = coder.BitsCost(kSplitBits + 16 * kLeastBits);
    int bits = 0;
    GRIDFILL_NO_UNROLL
    for (int diagonal = 0; diagonal < 10; ++diagonal) {
      if (cost >= limit) return 0;
      // Each half of the warp takes a block. Where there is only one, both do, and the first keeps
      // it.
      const int upper_row = std::max(diagonal / 2 - 1, 0);
      const int upper = diagonal + 2 * upper_row;
      const bool two = diagonal >= 2 && diagonal < 8;
      const auto block_of = [&](int lane) { return two && lane >= 16 ? upper + 2 : upper; };
      EachLane([&](int lane) {
        work_.palettes[lane / 16].Fill(work_.canvas, block_of(lane), lane % 16);
      });

      Lanes<Workspace::Winner> tried;
      const Lanes<int> best = GroupMinima(
          16, ByLane([&](int lane) {
            const int block = block_of(lane), mode = std::min(lane % 16, kSubblockModes - 1);
            const int above = block >= 4 ? work_.chosen.modes[block - 4] : work_.modes_above[block];
            const int left =
                block % 4 > 0 ? work_.chosen.modes[block - 1] : work_.modes_left[block / 4];
            const Square s = Dct(work_.source.blocks[block],
                                 work_.palettes[lane / 16].Predict(prices_.picks[mode]));
            tried[lane] = {s, coder.Choose(s, non_zeros_.Context(block)), mode,
                           prices_.subblock_bits[above][left][mode]};
            return (tried[lane].choice.cost + coder.BitsCost(tried[lane].mode_bits)) * 16 + mode;
          }));
      EachLane([&](int lane) {
        if (lane % 16 != (best[lane] & 15)) return;
        work_.winners[lane / 16] = tried[lane];
      });
      CommitSubblocks(two ? 2 : 1, block_of);
      for (int half = 0; half < (two ? 2 : 1); ++half) {
        const Workspace::Winner& winner = work_.winners[half];
        cost += winner.choice.cost + coder.BitsCost(winner.mode_bits - kLeastBits);
        bits += winner.mode_bits;
        non_zeros_.own |= uint32_t{winner.choice.end > 0} << block_of(16 * half);
      }
    }
    return cost < limit ? bits : 0;
  }

  // Rebuilds the first `count` winners. A lane takes one coefficient, and then one pixel.
  template <typename BlockOf>
  GRIDFILL_HD void CommitSubblocks(int count, BlockOf block_of) {
    const auto coder = Coder<kLumaWithDc>();
    EachLane([&](int lane) {
      Workspace::Winner& winner = work_.winners[lane / 16];
      const int i = lane % 16;
      int& coefficient = winner.coefficients[Zigzag(i)];
      const int level = coder.ChosenLevel(coefficient, i, winner.choice);
      coefficient = coder.Decoded(level, i);
      if (lane / 16 < count) levels_[block_of(lane)].at[i] = static_cast<int16_t>(level);
    });
    const Lanes<int> columns = ByLane([&](int lane) {
      const int* column = work_.winners[lane / 16].coefficients.at + lane % 4;
      return InverseDctPass().Output(lane / 4 % 4, column[0], column[4], column[8], column[12]);
    });
    const auto in_row = [&](int x) {
      return Shuffled(columns, [&](int lane) { return lane - lane % 4 + x; });
    };
    const Lanes<int> row[] = {in_row(0), in_row(1), in_row(2), in_row(3)};
    EachLane([&](int lane) {
      if (lane / 16 >= count) return;
      const Workspace::Winner& winner = work_.winners[lane / 16];
      const int block = block_of(lane), i = lane % 16;
      const int pick = reinterpret_cast<const uint8_t*>(prices_.picks + winner.mode)[i];
      work_.canvas.LumaAt(block)[i / 4 * Canvas::kPitch + i % 4] = RebuiltPixel(
          work_.palettes[lane / 16][pick],
          InverseDctPass().Output(i % 4, row[0][lane], row[1][lane], row[2][lane], row[3][lane]));
      if (i > 0) return;
      work_.chosen.ends[block] = winner.choice.end;
      work_.chosen.modes[block] = winner.mode;
    });
  }

  GRIDFILL_HD void CodeChroma() {
    const auto coder = Coder<kChromaType>();
    const auto block_of = [](int lane) { return kFirstChroma + lane % 8; };
    const Lanes<int> means = Shuffled(EdgeMeans<8>(), [](int lane) { return lane / 4 % 2 * 16; });
    const Lanes<Square> predictions = ByLane(
        [&](int lane) { return work_.canvas.PredictWhole(block_of(lane), lane / 8, means[lane]); });
    const Lanes<Square> blocks = ByLane(
        [&](int lane) { return Dct(work_.source.blocks[block_of(lane)], predictions[lane]); });
    const uint32_t likely = LanesWhere([&](int lane) { return coder.LikelyCoded(blocks[lane]); });
    Lanes<Choice> choices;
    const Lanes<int> costs =
        GroupSums(8, ByLane([&](int lane) {
                    const NonZeros guess = {likely >> lane / 8 * 8 << kFirstChroma,
                                            non_zeros_.above, non_zeros_.left};
                    choices[lane] = coder.Choose(blocks[lane], guess.Context(block_of(lane)));
                    return choices[lane].cost;
                  }));
    const int mode = 3 & WarpMinimum([&](int lane) {
                       BitCounter bits;
                       PutChromaMode(lane / 8, bits);
                       return ((costs[lane] + coder.BitsCost(bits.sixteenths())) & ~3) | lane / 8;
                     });
    EachLane([&](int lane) {
      if (lane == 0) work_.chosen.chroma_mode = mode;
      if (lane / 8 != mode) return;
      const int block = block_of(lane);
      work_.canvas.Draw(block, InverseDct(coder.Commit(blocks[lane], choices[lane], levels_[block]),
                                          predictions[lane]));
      work_.chosen.ends[block] = choices[lane].end;
    });
    non_zeros_.own |=
        (LanesWhere([&](int lane) { return choices[lane].end > 0; }) >> 8 * mode & 255)
        << kFirstChroma;
  }

  const Prices& prices_;
  Workspace& work_;
  const Point place_;  // in macroblocks
  BlockLevels* const levels_;
  const int segment_;
  NonZeros non_zeros_;
};

}  // namespace gridfill::vp8
