// Deflate's symbols, and Huffman codes for them.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/grid/words.h"

namespace gridfill {

inline constexpr int kWindowBytes = 32768;
inline constexpr int kShortestMatch = 3;
inline constexpr int kLongestMatch = 258;

// One alphabet has the literals, the end of a block and the lengths. The other, which is numbered
// on from it here, has the distances.
inline constexpr int kEndOfChunk = 256;
inline constexpr int kFirstDistanceSymbol = 286;
inline constexpr int kDeflateSymbols = kFirstDistanceSymbol + 30;
inline constexpr int kLongestCodeBits = 15;

// A symbol, and the bits that follow its code.
struct DeflateSymbol {
  int symbol;
  int extra_bits = 0;
  int extra = 0;
};

// Past the first few values, every 2^`kept_bits` symbols cover twice as many as those before.
GRIDFILL_HD DeflateSymbol InSteps(int first_symbol, int kept_bits, int value) {
  const int extra_bits = std::max(BitWidth(value) - kept_bits - 1, 0);
  return {first_symbol + (extra_bits << kept_bits) + (value >> extra_bits), extra_bits,
          value & ((1 << extra_bits) - 1)};
}

GRIDFILL_HD DeflateSymbol LengthSymbol(int length) {
  return length == kLongestMatch ? DeflateSymbol{kFirstDistanceSymbol - 1}
                                 : InSteps(kEndOfChunk + 1, 2, length - kShortestMatch);
}

GRIDFILL_HD DeflateSymbol DistanceSymbol(int distance) {
  return InSteps(kFirstDistanceSymbol, 1, distance - 1);
}

// Deflate packs bits from the lowest up, but a code's first bit is its highest.
GRIDFILL_HD int Reversed(int code, int length) {
  int reversed = 0;
  for (; length > 0; --length, code >>= 1) reversed = 2 * reversed + (code & 1);
  return reversed;
}

struct alignas(16) DeflateCodes {
  uint16_t codes[kDeflateSymbols];  // reversed
  uint8_t lengths[kDeflateSymbols];
};

// Makes a chunk's codes, in shared memory. The steps are called in order, for every symbol or
// alphabet, with the threads waiting for one another in between.
struct CodeMaker {
  // An alphabet needs two codes at least.
  GRIDFILL_HD void Clear(int symbol) {
    const bool needed = symbol == kEndOfChunk || symbol / 2 == kFirstDistanceSymbol / 2;
    counts[symbol] = needed ? 1 : 0;
  }

  // Once all symbols are counted: sorts each alphabet from the rarest up.
  GRIDFILL_HD void Rank(int symbol) {
    const Alphabet alphabet = AlphabetAt(symbol >= kFirstDistanceSymbol);
    int rank = alphabet.first;
    for (int other = alphabet.first; other < alphabet.end; ++other) {
      rank += counts[other] < counts[symbol] + (other < symbol ? 1 : 0) ? 1 : 0;
    }
    sorted[rank] = static_cast<int16_t>(symbol);
    made.lengths[symbol] = 0;
  }

  GRIDFILL_HD void MakeCodes(bool distances) {
    Alphabet used = AlphabetAt(distances);
    while (counts[sorted[used.first]] == 0) ++used.first;
    // Rare symbols count for more and more, until no code is too long.
    for (int least = 1; !SetLengths(used, least);) least *= 3;
    int next[kLongestCodeBits + 2] = {};
    for (int i = used.first; i < used.end; ++i) next[made.lengths[sorted[i]] + 1] += 2;
    for (int length = 1; length <= kLongestCodeBits; ++length) next[length] += 2 * next[length - 1];
    for (int symbol = AlphabetAt(distances).first; symbol < used.end; ++symbol) {
      const int length = made.lengths[symbol];
      made.codes[symbol] = static_cast<uint16_t>(Reversed(next[length]++, length));
    }
  }

  struct Alphabet {
    int first, end;
  };
  GRIDFILL_HD static Alphabet AlphabetAt(bool distances) {
    return distances ? Alphabet{kFirstDistanceSymbol, kDeflateSymbols}
                     : Alphabet{0, kFirstDistanceSymbol};
  }

  // Huffman's way, with one queue of leaves and one of joined nodes. Both are sorted.
  GRIDFILL_HD bool SetLengths(Alphabet used, int least) {
    const int root = used.end - 2;
    for (int node = used.first, leaf = node, joined = node; node <= root; ++node) {
      int weight = 0;
      for (int child = 0; child < 2; ++child) {
        const int own = leaf < used.end ? std::max(counts[sorted[leaf]], least) : INT32_MAX;
        const bool takes_leaf = joined == node || own <= nodes[joined];
        weight += takes_leaf ? own : nodes[joined];
        (takes_leaf ? leaf_parents[leaf++] : node_parents[joined++]) = static_cast<int16_t>(node);
      }
      nodes[node] = weight;
    }
    nodes[root] = 0;
    for (int node = root - 1; node >= used.first; --node)
      nodes[node] = nodes[node_parents[node]] + 1;
    for (int leaf = used.first; leaf < used.end; ++leaf) {
      const int length = nodes[leaf_parents[leaf]] + 1;
      if (length > kLongestCodeBits) return false;
      made.lengths[sorted[leaf]] = static_cast<uint8_t>(length);
    }
    return true;
  }

  int counts[kDeflateSymbols];
  int nodes[kDeflateSymbols];  // their weights, and then their depths
  int16_t sorted[kDeflateSymbols];
  int16_t leaf_parents[kDeflateSymbols];
  int16_t node_parents[kDeflateSymbols];
  DeflateCodes made;
};

}  // namespace gridfill
