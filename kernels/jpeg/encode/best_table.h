// The Huffman table that codes given symbols in the fewest bits, by annex K.2 of the JPEG standard.
#pragma once

#include <cstdint>

#include "kernels/jpeg/encode/codes.h"

namespace gridfill {

// A tree's count, and below it a number that breaks ties as libjpeg does: the tree whose root is
// the highest symbol counts as the lightest. Root numbers run from 0 to kTableSymbols.
class TreeQueue {
 public:
  struct Tree {
    uint64_t count;
    int root;
  };

  GRIDFILL_HD void Clear() { size_ = 0; }
  GRIDFILL_HD int size() const { return size_; }

  GRIDFILL_HD void Push(Tree tree) {
    const uint64_t key = tree.count << 9 | (511 - tree.root);
    int at = size_++;
    for (; at > 0 && heap_[(at - 1) / 2] > key; at = (at - 1) / 2) heap_[at] = heap_[(at - 1) / 2];
    heap_[at] = key;
  }

  GRIDFILL_HD Tree PopLightest() {
    const uint64_t top = heap_[0];
    const uint64_t key = heap_[--size_];
    int at = 0;
    for (int child = 1; child < size_; child = 2 * at + 1) {
      if (child + 1 < size_ && heap_[child + 1] < heap_[child]) ++child;
      if (key < heap_[child]) break;
      heap_[at] = heap_[child];
      at = child;
    }
    heap_[at] = key;
    return {top >> 9, 511 - static_cast<int>(top & 511)};
  }

 private:
  uint64_t heap_[kTableSymbols + 1];
  int size_;
};

// What BestTable works in. It is too large for a kernel's stack.
struct TableScratch {
  TreeQueue queue;
  int16_t joins[kTableSymbols][2];
};

// `counts` says how often each of the table's symbols occurs.
GRIDFILL_HD HuffmanTable BestTable(const uint32_t* counts, TableScratch& scratch) {
  // It takes the code of all ones, which no real symbol may have.
  constexpr int kReserved = kTableSymbols;
  // Counts of 32 bits cannot make a tree this deep.
  constexpr int kDepths = 64;
  auto& [queue, joins] = scratch;
  queue.Clear();
  queue.Push({1, kReserved});
  for (int symbol = 0; symbol < kTableSymbols; ++symbol) {
    if (counts[symbol] > 0) queue.Push({counts[symbol], symbol});
  }
  HuffmanTable table = {};
  if (queue.size() == 1) return table;

  // The joined tree goes by the lighter one's root. Undoing the joins then gives the depths.
  int join_count = 0;
  for (; queue.size() > 1; ++join_count) {
    const TreeQueue::Tree lighter = queue.PopLightest();
    const TreeQueue::Tree heavier = queue.PopLightest();
    joins[join_count][0] = static_cast<int16_t>(lighter.root);
    joins[join_count][1] = static_cast<int16_t>(heavier.root);
    queue.Push({lighter.count + heavier.count, lighter.root});
  }
  uint8_t depths[kTableSymbols + 1] = {};
  while (join_count-- > 0) depths[joins[join_count][1]] = ++depths[joins[join_count][0]];

  // Symbols are listed by depth, and then by value.
  int16_t codes[kDepths] = {};
  for (int symbol = 0; symbol < kTableSymbols; ++symbol) ++codes[depths[symbol]];
  int16_t next[kDepths] = {};
  for (int depth = 2; depth < kDepths; ++depth) {
    next[depth] = static_cast<int16_t>(next[depth - 1] + codes[depth - 1]);
  }
  for (int symbol = 0; symbol < kTableSymbols; ++symbol) {
    if (depths[symbol] > 0) table.symbols[next[depths[symbol]]++] = symbol;
  }

  // Two codes that are too long give way to one that is a bit shorter, and a shorter one splits.
  ++codes[depths[kReserved]];
  for (int length = kDepths - 1; length > 16; --length) {
    for (; codes[length] > 0; codes[length] -= 2) {
      int shorter = length - 2;
      while (codes[shorter] == 0) --shorter;
      ++codes[length - 1];
      --codes[shorter];
      codes[shorter + 1] += 2;
    }
  }
  int longest = 16;
  while (codes[longest] == 0) --longest;
  --codes[longest];
  for (int length = 1; length <= 16; ++length) table.counts[length - 1] = codes[length];
  return table;
}

}  // namespace gridfill
