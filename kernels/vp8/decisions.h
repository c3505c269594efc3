// From modes and levels to two lists of binary decisions, one for each partition. The decisions are
// counted, their probabilities are chosen, and each is then written as a probability and a bit.
#pragma once

#include "kernels/vp8/quantize.h"

namespace gridfill::vp8 {

// A lane's share of a macroblock's decisions in one partition.
template <typename Sink>
GRIDFILL_HD void PutShare(const Params& params, int partition, int index, int columns, int lane,
                          Sink& sink) {
  const Memory memory(params);
  if (partition == kModesPartition)
    return PutModes(memory.macroblocks(), index, columns, params.settings.segmented, lane, sink);
  PutTokens(memory.macroblocks()[index], memory.levels() + int64_t{index} * kBlocks, lane, sink);
}

// Counts decisions. Those of nodes also go into `counts`.
struct Tally {
  GRIDFILL_HD bool Fixed(int /*probability*/, bool bit) {
    ++decisions;
    return bit;
  }
  GRIDFILL_HD bool Node(int node, bool bit) {
    AtomicAdd(counts[node][bit], 1);
    return Fixed(0, bit);
  }

  uint32_t (*counts)[2] = nullptr;
  int decisions = 0;
};

// Writes decisions from some place on. Their bits must start as 0.
class DecisionWriter {
 public:
  GRIDFILL_HD DecisionWriter(const Memory& memory, const uint8_t* probabilities, uint32_t at)
      : probabilities_(probabilities),
        to_(memory.decision_probabilities()),
        bits_(memory.decision_bits()),
        at_(at) {}
  GRIDFILL_HD ~DecisionWriter() { Flush(); }

  GRIDFILL_HD bool Fixed(int probability, bool bit) {
    to_[at_] = probability;
    pending_ |= uint32_t{bit} << at_ % 32;
    if (++at_ % 32 == 0) Flush();
    return bit;
  }
  GRIDFILL_HD bool Node(int node, bool bit) { return Fixed(probabilities_[node], bit); }

 private:
  GRIDFILL_HD void Flush() {
    if (pending_ != 0) AtomicOr(bits_[(at_ - 1) / 32], pending_);
    pending_ = 0;
  }

  const uint8_t* const probabilities_;
  uint8_t* const to_;
  uint32_t* const bits_;
  uint32_t at_;
  uint32_t pending_ = 0;
};

// A warp takes a run of macroblocks.
struct CountDecisions : Step {
  static constexpr const char* kName = "vp8_count";
  struct Common {
    uint32_t counts[kNodes][2];
  };

  static int Warps(const Params& params) { return Memory(params).run_count(); }

  GRIDFILL_HD static void Open(const Params&, Common& common, int thread, int threads) {
    for (int i = thread; i < 2 * kNodes; i += threads) common.counts[i / 2][i % 2] = 0;
  }

  GRIDFILL_HD static void Run(const Params& params, int run, Common& common, Own&) {
    const Memory memory(params);
    // Each warp also clears a share of the decisions' bits.
    const int share = CeilDiv(memory.word_count(), memory.run_count());
    Spread(std::min(share, memory.word_count() - run * share),
           [&](int i) { memory.decision_bits()[run * share + i] = 0; });

    const int columns = memory.summary().columns();
    const int end = std::min((run + 1) * kRunMacroblocks, columns * memory.summary().rows());
    for (int partition = 0; partition < kPartitions; ++partition) {
      int decisions = 0;
      for (int index = run * kRunMacroblocks; index < end; ++index) {
        const Lanes<int> starts =
            PlaceInTurn(ByLane([&](int lane) {
                          Tally tally = {common.counts};
                          PutShare(params, partition, index, columns, lane, tally);
                          return tally.decisions;
                        }),
                        decisions);
        static_assert(kRunMacroblocks * kBlocks * 16 * 19 <= UINT16_MAX,
                      "a token has up to 19 decisions");
        EachLane([&](int lane) { memory.lane_starts()[index].at[partition][lane] = starts[lane]; });
      }
      OneLane([&] { memory.runs()[run * kPartitions + partition] = decisions; });
    }
  }

  GRIDFILL_HD static void Close(const Params& params, Common& common, int thread, int threads) {
    for (int i = thread; i < 2 * kNodes; i += threads) {
      if (const uint32_t count = common.counts[i / 2][i % 2]; count > 0)
        AtomicAdd(Memory(params).summary().counts[i / 2][i % 2], count);
    }
  }
};

// A token keeps its default probability unless a new one saves more bits than it takes to send.
GRIDFILL_HD void ChooseProbabilities(Summary& summary) {
  Spread(kNodes, [&](int node) {
    const int64_t zeros = summary.counts[node][0], ones = summary.counts[node][1];
    const int best =
        std::clamp(static_cast<int>(RoundedQuotient(256 * zeros, zeros + ones)), 1, 255);
    summary.probabilities[node] = best;
    if (node >= kTokenProbabilities) return;
    const auto cost = [&](int probability, bool sent) {
      return zeros * CostOf(probability, false) + ones * CostOf(probability, true) +
             CostOf(Tables().token_updates[node], sent) + (sent ? 8 * 256 : 0);
    };
    const int usual = Tables().default_tokens[node];
    if (cost(usual, false) <= cost(best, true)) summary.probabilities[node] = usual;
  });
}

// Readies a second pass over the modes, which prices tokens as the first pass used them.
struct Reprice : Step {
  static constexpr const char* kName = "vp8_reprice";

  GRIDFILL_HD static void Run(const Params& params, int /*warp*/, Common&, Own&) {
    Summary& summary = Memory(params).summary();
    ChooseProbabilities(summary);
    PriceTokens(summary.probabilities, summary.prices);
    Spread(kNodes, [&](int node) { summary.counts[node][0] = summary.counts[node][1] = 0; });
    OneLane([&] { summary.ticket = 0; });
  }
};

// Writes the frame's header, and gives each run of macroblocks its place after that.
struct PlaceDecisions : Step {
  static constexpr const char* kName = "vp8_place";

  GRIDFILL_HD static void Run(const Params& params, int /*warp*/, Common&, Own&) {
    const Memory memory(params);
    Summary& summary = memory.summary();
    ChooseProbabilities(summary);
    int64_t end = WriteHeader(params);
    const int64_t room = int64_t{params.settings.room_slices} * kSliceDecisions;
    for (int partition = 0; partition < kPartitions; ++partition) {
      const int64_t start =
          partition == kModesPartition ? 0 : end = RoundUp<int64_t>(end, kSliceDecisions);
      for (int first = 0; first < memory.run_count(); first += kLanes) {
        const auto run = [&](int lane) {
          return first + lane < memory.run_count()
                     ? memory.runs() + (first + lane) * kPartitions + partition
                     : nullptr;
        };
        const Lanes<int64_t> starts = PlaceInTurn(
            ByLane([&](int lane) { return run(lane) != nullptr ? *run(lane) : 0; }), end);
        EachLane([&](int lane) {
          if (run(lane) != nullptr) *run(lane) = static_cast<uint32_t>(starts[lane]);
        });
      }
      // Decisions that cost next to nothing fill the last word. A decoder never reads them.
      const int64_t padded = RoundUp<int64_t>(end, 32);
      if (padded > room) return OneLane([&] { summary.overflow = 1; });
      Spread(static_cast<int>(padded - end),
             [&](int i) { memory.decision_probabilities()[end + i] = 255; });
      OneLane([&] {
        summary.partitions[partition] = {static_cast<int>(start / kSliceDecisions),
                                         static_cast<int>(padded - start)};
      });
    }
  }

 private:
  // Returns how many decisions it has. The least room holds the longest header.
  GRIDFILL_HD static int WriteHeader(const Params& params) {
    const Memory memory(params);
    const uint8_t* probabilities = memory.summary().probabilities;
    int end = 0;
    const auto write = [&](auto put) {
      const Lanes<int> starts = PlaceInTurn(ByLane([&](int lane) {
                                              Tally tally;
                                              put(lane, tally);
                                              return tally.decisions;
                                            }),
                                            end);
      EachLane([&](int lane) {
        DecisionWriter writer(memory, probabilities, starts[lane]);
        put(lane, writer);
      });
    };
    write([&](int lane, auto& sink) {
      if (lane == 0) PutHeader(params.settings, probabilities, sink);
    });
    write([&](int lane, auto& sink) {
      constexpr int kShare = kTokenProbabilities / kLanes;
      for (int node = lane * kShare; node < (lane + 1) * kShare; ++node) {
        if (sink.Fixed(Tables().token_updates[node],
                       probabilities[node] != Tables().default_tokens[node]))
          PutNumber(probabilities[node], 8, sink);
      }
      if (lane == kLanes - 1) PutNumber(256 + probabilities[kSkipNode], 9, sink);
    });
    return end;
  }
};

struct WriteDecisions : Step {
  static constexpr const char* kName = "vp8_write";

  static int Warps(const Params& params) { return Memory(params).macroblock_count(); }

  GRIDFILL_HD static void Run(const Params& params, int index, Common&, Own&) {
    const Memory memory(params);
    const Summary& summary = memory.summary();
    const int columns = summary.columns();
    if (summary.overflow != 0 || index >= columns * summary.rows()) return;
    for (int partition = 0; partition < kPartitions; ++partition) {
      EachLane([&](int lane) {
        DecisionWriter writer(memory, summary.probabilities,
                              memory.runs()[index / kRunMacroblocks * kPartitions + partition] +
                                  memory.lane_starts()[index].at[partition][lane]);
        PutShare(params, partition, index, columns, lane, writer);
      });
    }
  }
};

}  // namespace gridfill::vp8
