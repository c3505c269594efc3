// Turns a picture's blocks into the bits of its scan.
//
// Where a block starts is known only once all before it have been coded. So each block is first
// coded on its own, as a draft, and then moved into place.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/jpeg/encode/codes.h"

namespace gridfill {

// Gathers bits into words whose highest bit comes first, and hands each to `store(index, word)`.
template <typename Store>
class WordWriter {
 public:
  GRIDFILL_HD WordWriter(int64_t first_bit, Store store)
      : index_(static_cast<int>(first_bit / 32)),
        held_bits_(static_cast<int>(first_bit % 32)),
        store_(store) {}

  // `count` is at most 32.
  GRIDFILL_HD void Put(uint32_t bits, int count) {
    held_ = held_ << count | bits;
    held_bits_ += count;
    if (held_bits_ < 32) return;
    held_bits_ -= 32;
    store_(index_++, static_cast<uint32_t>(held_ >> held_bits_));
  }
  GRIDFILL_HD void FillByteWithOnes() { Put((1 << (-held_bits_ & 7)) - 1, -held_bits_ & 7); }

  // Stores the last word, and returns the position after the last bit.
  GRIDFILL_HD int64_t Finish() {
    if (held_bits_ > 0) store_(index_, static_cast<uint32_t>(held_ << (32 - held_bits_)));
    return int64_t{32} * index_ + held_bits_;
  }

 private:
  int index_;
  int held_bits_;
  uint64_t held_ = 0;
  Store store_;
};

// Threads take neighbouring blocks, so the same word of this many drafts lies together.
inline constexpr int kDraftGroup = 32;

class BlockCoder {
 public:
  // `drafts` has `draft_words` for each block, up to a multiple of kDraftGroup blocks.
  GRIDFILL_HD BlockCoder(const JpegFrame& frame, const Coefficients& coefficients,
                         const CodeBook& book, uint32_t* drafts, int draft_words)
      : frame_(frame),
        coefficients_(coefficients),
        book_(book),
        drafts_(drafts),
        draft_words_(draft_words) {}

  // Returns the block's length in bits, even if its draft cannot hold them all.
  GRIDFILL_HD int Draft(int block) const {
    WordWriter writer(0, [&, draft = DraftOf(block)](int index, uint32_t word) {
      const int offset = kDraftGroup * index;
      if (index < draft_words_) draft[offset] = word;
    });
    PutCodes(block, writer);
    return static_cast<int>(writer.Finish());
  }

  // Moves a block of `bits` to the scan's bit `position`. Blocks share words, so it calls
  // `add(index, word)`. The last byte of the `last` block is filled with ones.
  template <typename Add>
  GRIDFILL_HD void Place(int block, int bits, int64_t position, bool last, Add add) const {
    WordWriter writer(position, add);
    if (bits > 32 * draft_words_) {
      PutCodes(block, writer);
    } else {
      for (const uint32_t* word = DraftOf(block); bits > 0; bits -= 32, word += kDraftGroup) {
        const int count = std::min(bits, 32);
        writer.Put(*word >> (32 - count), count);
      }
    }
    if (last) writer.FillByteWithOnes();
    writer.Finish();
  }

 private:
  template <typename Writer>
  GRIDFILL_HD void PutCodes(int block, Writer& writer) const {
    ForEachSymbol(frame_, coefficients_, block, [&](int symbol, uint32_t value, int value_bits) {
      writer.Put(book_.code(symbol) << value_bits | value, book_.length(symbol) + value_bits);
    });
  }

  GRIDFILL_HD uint32_t* DraftOf(int block) const {
    const int in_group = block & (kDraftGroup - 1);
    return drafts_ + ((block - in_group) * draft_words_ + in_group);
  }

  const JpegFrame& frame_;
  const Coefficients& coefficients_;
  const CodeBook& book_;
  uint32_t* drafts_;
  int draft_words_;
};

}  // namespace gridfill
