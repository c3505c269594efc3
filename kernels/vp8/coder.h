// The arithmetic coder, in parallel.
//
// A partition is one long number: the sum of a small term for each decision of 1, each shifted by
// the bits written before it. A slice of decisions can add its own terms once it knows its first
// range and bit. There are only 128 ranges, so each slice is first walked from all of them.
#pragma once

#include "kernels/vp8/modes.h"

namespace gridfill::vp8 {

struct CoderState {
  // Returns the decision's term, which belongs at the bit where the state was.
  GRIDFILL_HD int Take(int probability, bool bit) {
    const int split = 1 + ((range - 1) * probability >> 8);
    range = bit ? range - split : split;
    const int shift = 8 - BitWidth(range);
    range <<= shift;
    bits += shift;
    return bit ? split : 0;
  }

  int range;
  int bits;
};

// Calls `take(probability, bit)` for the 32 decisions of a word.
template <typename Take>
GRIDFILL_HD void ForEachDecision(const uint8_t* probabilities, const uint32_t* bits, int64_t word,
                                 Take take) {
  const Bytes<16> halves[] = {Bytes<16>::At(probabilities + 32 * word),
                              Bytes<16>::At(probabilities + 32 * word + 16)};
  const uint32_t own = bits[word];
  GRIDFILL_UNROLL
  for (int i = 0; i < 32; ++i) take(halves[i / 16][i % 16], (own >> i & 1) != 0);
}

inline constexpr int kSliceWords = kSliceDecisions / 32;

// How many words of decisions a slice has; 0 or less if it is not in use.
GRIDFILL_HD int WordsOf(const Summary& summary, int slice) {
  if (summary.overflow != 0) return 0;
  const auto& partition =
      summary.partitions[slice >= summary.partitions[kTokensPartition].first_slice];
  return std::min(partition.decisions / 32 - (slice - partition.first_slice) * kSliceWords,
                  int{kSliceWords});
}

// A warp walks a slice from every range. The walks soon merge into few enough for one a lane.
struct MapSlices : Step {
  static constexpr const char* kName = "vp8_map";
  static constexpr int kWarpsPerSm = 24;
  struct Own {
    alignas(16) uint8_t probabilities[kSliceDecisions];
    uint32_t bits[kSliceWords];
    CoderState merged[kLanes];
  };

  static int Warps(const Params& params) { return params.settings.room_slices; }

  GRIDFILL_HD static void Run(const Params& params, int slice, Common&, Own& own) {
    const Memory memory(params);
    const int64_t first_word = int64_t{slice} * kSliceWords;
    Spread(kSliceWords, [&](int i) { memory.words()[first_word + i] = 0; });
    const int words = WordsOf(memory.summary(), slice);
    if (words <= 0) return;
    Spread(2 * words, [&](int i) {
      Bytes<16>::At(memory.decision_probabilities() + 32 * first_word + 16 * i)
          .StoreAt(own.probabilities + 16 * i);
      if (i < words) own.bits[i] = memory.decision_bits()[first_word + i];
    });

    Lanes<Walks> walks = ByLane([](int lane) {
      Walks start = {};
      GRIDFILL_UNROLL
      for (int i = 0; i < kWalks; ++i) start.at[i].range = kRanges + kWalks * lane + i;
      return start;
    });
    for (int word = 0; word < words;) {
      EachLane([&](int lane) {
        ForEachDecision(own.probabilities, own.bits, word, [&](int probability, bool bit) {
          GRIDFILL_UNROLL
          for (CoderState& walk : walks[lane].at) walk.Take(probability, bit);
        });
      });
      if (FinishMerged(++word, words, walks, own)) break;
    }
    EachLane([&](int lane) {
      GRIDFILL_UNROLL
      for (int i = 0; i < kWalks; ++i) {
        memory.maps()[slice].ends[kWalks * lane + i] = walks[lane].at[i].range;
        memory.maps()[slice].bits[kWalks * lane + i] = walks[lane].at[i].bits;
      }
    });
  }

 private:
  static constexpr int kWalks = kRanges / kLanes;
  struct Walks {
    CoderState at[kWalks];
  };

  // Neighbouring walks that have the same range will stay together. If at most one such group is
  // left for each lane, walks those from `word` to the end and returns true.
  GRIDFILL_HD static bool FinishMerged(int word, int words, Lanes<Walks>& walks, Own& own) {
    const Lanes<int> before =
        Shuffled(ByLane([&](int lane) { return walks[lane].at[kWalks - 1].range; }),
                 [](int lane) { return lane - 1; });
    // A bit for each walk that starts a group.
    const Lanes<int> heads = ByLane([&](int lane) {
      int bits = lane == 0 || walks[lane].at[0].range != before[lane] ? 1 : 0;
      GRIDFILL_UNROLL
      for (int i = 1; i < kWalks; ++i)
        bits |= int{walks[lane].at[i].range != walks[lane].at[i - 1].range} << i;
      return bits;
    });
    int groups = 0;
    const Lanes<int> firsts =
        PlaceInTurn(ByLane([&](int lane) { return CountSetBits(heads[lane]); }), groups);
    if (groups > kLanes) return false;
    const auto each_walk = [&](auto visit) {
      EachLane([&](int lane) {
        GRIDFILL_UNROLL
        for (int i = 0; i < kWalks; ++i)
          visit(walks[lane].at[i],
                own.merged[firsts[lane] + CountSetBits(heads[lane] & ((2 << i) - 1)) - 1],
                (heads[lane] >> i & 1) != 0);
      });
    };
    each_walk([](const CoderState& walk, CoderState& group, bool head) {
      if (head) group = {walk.range, 0};
    });
    Spread(groups, [&](int group) {
      CoderState walk = own.merged[group];
      for (int i = word; i < words; ++i)
        ForEachDecision(own.probabilities, own.bits, i,
                        [&](int probability, bool bit) { walk.Take(probability, bit); });
      own.merged[group] = walk;
    });
    each_walk([](CoderState& walk, const CoderState& group, bool /*head*/) {
      walk = {group.range, walk.bits + group.bits};
    });
    return true;
  }
};

// Follows the maps from slice to slice, to find where each really starts.
struct ChainSlices : Step {
  static constexpr const char* kName = "vp8_chain";
  struct Own {
    alignas(16) uint8_t ends[kLanes][kRanges];
    uint8_t ranges[kLanes + 1];
  };

  GRIDFILL_HD static void Run(const Params& params, int /*warp*/, Common&, Own& own) {
    const Memory memory(params);
    Summary& summary = memory.summary();
    if (summary.overflow != 0) return;
    int64_t first_word = 0;
    for (auto& partition : summary.partitions) {
      int64_t end_bit = 32 * first_word;
      const int end = partition.first_slice + CeilDiv(partition.decisions, kSliceDecisions);
      int range = 255;
      for (int first = partition.first_slice; first < end; first += kLanes)
        range = Follow(memory, first, std::min(end - first, int{kLanes}), range, end_bit, own);
      // A decoder looks 8 bits past the last decision's place, and may fetch a byte beyond that.
      const int64_t size_bytes = CeilDiv<int64_t>(end_bit, 8) + 2 - 4 * first_word;
      const int64_t next_word = end_bit / 32 + 2;
      const bool fits = next_word <= memory.word_count() &&
                        (first_word > 0 || size_bytes <= kMaxModesPartitionBytes);
      OneLane([&] {
        partition.first_word = static_cast<int>(first_word);
        partition.size_bytes = static_cast<int>(size_bytes);
        if (!fits) summary.overflow = 1;
      });
      first_word = next_word;
    }
  }

 private:
  // Returns the range after the last of `count` slices.
  GRIDFILL_HD static int Follow(const Memory& memory, int first, int count, int range,
                                int64_t& end_bit, Own& own) {
    Spread(count * (kRanges / 16), [&](int i) {
      const int slice = i / (kRanges / 16), at = i % (kRanges / 16) * 16;
      Bytes<16>::At(memory.maps()[first + slice].ends + at).StoreAt(own.ends[slice] + at);
    });
    OneLane([&] {
      own.ranges[0] = range;
      for (int i = 0, next = range; i < count; ++i)
        own.ranges[i + 1] = next = own.ends[i][next - kRanges];
    });
    const Lanes<int64_t> starts =
        PlaceInTurn(ByLane([&](int i) -> int {
                      return i < count ? memory.maps()[first + i].bits[own.ranges[i] - kRanges] : 0;
                    }),
                    end_bit);
    EachLane([&](int i) {
      if (i < count) memory.slices()[first + i] = {static_cast<uint32_t>(starts[i]), own.ranges[i]};
    });
    return own.ranges[count];
  }
};

// A lane adds up a slice's terms. It stores the words that the slice finishes, from the highest.
struct SumSlices : Step {
  static constexpr const char* kName = "vp8_sum";

  static int Warps(const Params& params) { return CeilDiv(params.settings.room_slices, kLanes); }

  GRIDFILL_HD static void Run(const Params& params, int warp, Common&, Own&) {
    const Memory memory(params);
    EachLane([&](int lane) {
      const int index = warp * kLanes + lane, count = WordsOf(memory.summary(), index);
      if (count <= 0) return;
      Slice& slice = memory.slices()[index];
      CoderState state = {static_cast<int>(slice.range), static_cast<int>(slice.bit % 32)};
      uint32_t* const first = memory.words() + slice.bit / 32;
      uint32_t* next = first;
      uint64_t sum = 0;   // its last bit is 8 past `state.bits` of the next word
      uint32_t last = 0;  // a copy of the word before that, as loading it would stall the warp
      for (int i = 0; i < count; ++i) {
        int taken = 0;
        ForEachDecision(memory.decision_probabilities(), memory.decision_bits(),
                        int64_t{index} * kSliceWords + i, [&](int probability, bool bit) {
                          const int before = state.bits;
                          sum += state.Take(probability, bit);
                          sum <<= state.bits - before;
                          if (++taken % 2 == 1 || state.bits < 32)
                            return;  // two decisions shift by at most 14 bits
                          state.bits -= 32;
                          const uint64_t top = sum >> (state.bits + 8);
                          sum &= (uint64_t{256} << state.bits) - 1;
                          // A slice's own sum is less than its first range, so no carry leaves its
                          // words.
                          if (top >> 32 != 0) next[-1] = last + 1;
                          if (top >> 32 != 0 && last == UINT32_MAX) {
                            for (uint32_t* word = next - 2; word >= first && ++*word == 0;) --word;
                          }
                          *next++ = last = static_cast<uint32_t>(top);
                        });
      }
      const int below = state.bits + 8 - 32;  // how many of the sum's bits lie past the next word
      slice.tail[0] = below > 0 ? sum >> below : sum << -below;
      slice.tail[1] = below > 0 ? static_cast<uint32_t>(sum << (32 - below)) : 0;
      slice.tail_word = static_cast<int>(next - memory.words());
    });
  }
};

struct AddTails : Step {
  static constexpr const char* kName = "vp8_add_tails";

  static int Warps(const Params& params) { return SumSlices::Warps(params); }

  GRIDFILL_HD static void Run(const Params& params, int warp, Common&, Own&) {
    const Memory memory(params);
    EachLane([&](int lane) {
      if (WordsOf(memory.summary(), warp * kLanes + lane) <= 0) return;
      const Slice& slice = memory.slices()[warp * kLanes + lane];
      for (int i = 0; i < 2; ++i) {
        // A partition's sum is below 1, so no carry leaves it.
        uint64_t value = slice.tail[i];
        for (int word = slice.tail_word + i; value != 0 && word >= 0; --word)
          value = (value + AtomicAdd(memory.words()[word], static_cast<uint32_t>(value))) >> 32;
      }
    });
  }
};

}  // namespace gridfill::vp8
