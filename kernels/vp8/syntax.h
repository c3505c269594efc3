// VP8's trees, as the binary decisions that spell each value.
//
// A `Sink` has Fixed(probability, bit), for a probability that the format sets, and Node(node,
// bit), for one that is chosen for the picture. Both return the bit.
#pragma once

#include "kernels/vp8/memory.h"

namespace gridfill::vp8 {

GRIDFILL_HD constexpr int TokenNodes(int type, int band, int context) {
  return ((type * kBands + band) * kContexts + context) * kTokenNodes;
}

GRIDFILL_HD constexpr int FirstCoefficient(int type) { return type == kLumaAfterY2 ? 1 : 0; }

template <typename Sink>
GRIDFILL_HD void PutNumber(int value, int bits, Sink& sink) {
  while (bits-- > 0) sink.Fixed(128, (value >> bits & 1) != 0);
}

// All of a token but its first decision, which says that the block goes on.
template <typename Sink>
GRIDFILL_HD void PutLevel(int nodes, int level, Sink& sink) {
  const int size = level < 0 ? -level : level;
  if (!sink.Node(nodes + 1, size > 0)) return;
  if (!sink.Node(nodes + 2, size > 1)) {
  } else if (!sink.Node(nodes + 3, size > 4)) {
    if (sink.Node(nodes + 4, size > 2)) sink.Node(nodes + 5, size > 3);
  } else {
    // The categories start at 5, 7, 11, 19, 35 and 67.
    const int category = std::min(BitWidth(size - 3) - 2, 5);
    if (!sink.Node(nodes + 6, category > 1)) {
      sink.Node(nodes + 7, category > 0);
    } else {
      sink.Node(nodes + (sink.Node(nodes + 8, category > 3) ? 10 : 9), category % 2 != 0);
    }
    const int extra = size - 3 - (2 << category), bits = category == 5 ? 11 : category + 1;
    for (int i = 0; i < bits; ++i)
      sink.Fixed(Tables().extra_bits[category][i], (extra >> (bits - 1 - i) & 1) != 0);
  }
  sink.Fixed(128, level < 0);
}

// A lane's share of a macroblock's tokens. The lanes take the blocks in the order of the stream.
template <typename Sink>
GRIDFILL_HD void PutTokens(const Macroblock& macroblock, const BlockLevels* levels, int lane,
                           Sink& sink) {
  if (macroblock.non_zeros.own == 0 || lane >= kBlocks || (lane == 0 && !macroblock.whole)) return;
  const int block = lane == 0 ? kY2 : lane - 1;
  const int type = block == kY2            ? kY2Type
                   : block >= kFirstChroma ? kChromaType
                   : macroblock.whole      ? kLumaAfterY2
                                           : kLumaWithDc;
  const int end = macroblock.ends[block];
  int context = macroblock.non_zeros.Context(block);
  bool may_end = true;
  for (int i = FirstCoefficient(type); i < 16; ++i) {
    const int nodes = TokenNodes(type, BandOf(i), context);
    if (may_end && !sink.Node(nodes, i < end)) return;
    const int level = levels[block].at[i];
    PutLevel(nodes, level, sink);
    context = std::min(level < 0 ? -level : level, 2);
    may_end = level != 0;
  }
}

template <typename Sink>
GRIDFILL_HD void PutSubblockMode(int mode, int above, int left, Sink& sink) {
  const uint8_t* nodes =
      Tables().subblock_modes + (above * kSubblockModes + left) * (kSubblockModes - 1);
  if (!sink.Fixed(nodes[0], mode != kDc) || !sink.Fixed(nodes[1], mode != kTrueMotion) ||
      !sink.Fixed(nodes[2], mode != kVertical)) {
    return;
  }
  if (!sink.Fixed(nodes[3], mode >= kLeftDown)) {
    if (sink.Fixed(nodes[4], mode != kHorizontal)) sink.Fixed(nodes[5], mode != kRightDown);
  } else if (sink.Fixed(nodes[6], mode != kLeftDown) &&
             sink.Fixed(nodes[7], mode != kVerticalLeft)) {
    sink.Fixed(nodes[8], mode != kHorizontalDown);
  }
}

template <typename Sink>
GRIDFILL_HD void PutLumaMode(bool whole, int mode, Sink& sink) {
  if (!sink.Fixed(145, whole)) return;
  if (sink.Fixed(156, mode == kTrueMotion || mode == kHorizontal)) {
    sink.Fixed(128, mode == kTrueMotion);
  } else {
    sink.Fixed(163, mode == kVertical);
  }
}

template <typename Sink>
GRIDFILL_HD void PutChromaMode(int mode, Sink& sink) {
  if (sink.Fixed(142, mode != kDc) && sink.Fixed(114, mode != kVertical))
    sink.Fixed(183, mode == kTrueMotion);
}

// A lane's share of what the first partition says of the macroblock at `index`.
template <typename Sink>
GRIDFILL_HD void PutModes(const Macroblock* all, int index, int columns, bool segmented, int lane,
                          Sink& sink) {
  const Macroblock& own = all[index];
  if (lane == 0) {
    if (segmented)
      sink.Node(kSegmentNodes + (sink.Node(kSegmentNodes, own.segment > 1) ? 2 : 1),
                own.segment % 2 != 0);
    sink.Node(kSkipNode, own.non_zeros.own == 0);
    PutLumaMode(own.whole, own.modes[0], sink);
  } else if (lane <= 16 && !own.whole) {
    const int block = lane - 1;
    const int above = block >= 4         ? own.modes[block - 4]
                      : index >= columns ? all[index - columns].modes[block + 12]
                                         : int{kDc};
    const int left = block % 4 > 0         ? own.modes[block - 1]
                     : index % columns > 0 ? all[index - 1].modes[block + 3]
                                           : int{kDc};
    PutSubblockMode(own.modes[block], above, left, sink);
  } else if (lane == 17) {
    PutChromaMode(own.chroma_mode, sink);
  }
}

// The frame's header, up to its token probabilities (section 19.2).
template <typename Sink>
GRIDFILL_HD void PutHeader(const Settings& settings, const uint8_t* probabilities, Sink& sink) {
  const auto put_signed = [&](int value, int bits) {
    if (!sink.Fixed(128, value != 0)) return;
    PutNumber(value < 0 ? -value : value, bits, sink);
    sink.Fixed(128, value < 0);
  };
  PutNumber(0, 2, sink);  // the usual colour space, with clamping
  if (sink.Fixed(128, settings.segmented)) {
    PutNumber(7, 3, sink);  // a map and absolute values follow
    GRIDFILL_UNROLL
    for (const int quantizer : settings.quantizers) put_signed(quantizer, 7);
    GRIDFILL_UNROLL
    for (const int level : settings.filter_levels) put_signed(level, 6);
    for (int i = 0; i < 3; ++i) PutNumber(256 + probabilities[kSegmentNodes + i], 9, sink);
  }
  PutNumber(0, 1, sink);  // the normal loop filter
  // A level of 0 here would turn the filter off for all segments.
  PutNumber(settings.filter_levels[settings.segmented ? kSegments - 1 : 0], 6, sink);
  PutNumber(0, 6, sink);  // no sharpness or adjustments for the filter, and one partition of tokens
  PutNumber(settings.quantizers[0], 7, sink);
  PutNumber(0, 5, sink);  // the same index for every kind of coefficient
  PutNumber(0, 1, sink);  // no later frame keeps the probabilities
}

// Adds up what decisions cost.
struct BitCounter {
  GRIDFILL_HD bool Fixed(int probability, bool bit) {
    cost += CostOf(probability, bit);
    return bit;
  }
  GRIDFILL_HD bool Node(int node, bool bit) { return Fixed(probabilities[node], bit); }
  GRIDFILL_HD int sixteenths() const { return (cost + 8) / 16; }

  const uint8_t* probabilities = nullptr;
  int cost = 0;
};

}  // namespace gridfill::vp8
