// One of deflate's Huffman codes (RFC 1951, 3.2.2), which a thread block builds from its lengths.
#pragma once

#include <cstdint>

#include "kernels/grid/team.h"
#include "kernels/grid/warp.h"

namespace gridfill::unpng {

inline constexpr int kThreads = 512;

GRIDFILL_HD uint32_t Reversed(uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __brev(bits);
#else
  bits = (bits & 0x55555555) << 1 | (bits >> 1 & 0x55555555);
  bits = (bits & 0x33333333) << 2 | (bits >> 2 & 0x33333333);
  return __builtin_bswap32((bits & 0x0F0F0F0F) << 4 | (bits >> 4 & 0x0F0F0F0F));
#endif
}

struct Symbol {
  static constexpr int kNone = 511;  // for bits that are no code

  int value;
  int bits;  // 1 to 15
};

// For shared memory. Codes of up to kQuickBits are looked up, and the others searched for.
template <int kMostSymbols, int kQuickBits>
class Code {
 public:
  // All threads call it. `lengths` are up to 15. False if they are no code that zlib would take,
  // and the object is then of no use. With `may_be_sparse`, it takes one code of one bit, or none.
  GRIDFILL_HD bool Build(const uint8_t* lengths, int count, bool may_be_sparse) {
    EachThread<kThreads>([&](int i) {
      if (i <= kMostBits) counts_[i] = 0;
    });
    EachThread<kThreads>([&](int i) {
      if (i < count && lengths[i] > 0) AtomicAdd(counts_[lengths[i]], 1);
    });
    EachThread<kThreads>([&](int bits) {
      if (bits > kMostBits) return;
      ends_[bits] = ranks_[bits] = 0;
      for (int shorter = 1; shorter <= bits; ++shorter) {
        ends_[bits] += counts_[shorter] << (kMostBits - shorter);
        ranks_[bits] += counts_[shorter];
      }
    });
    const bool sparse = ranks_[kMostBits] <= 1 && ranks_[kMostBits] == counts_[1];
    if (ends_[kMostBits] != 1 << kMostBits && !(sparse && may_be_sparse)) return false;
    EachThread<kThreads>([&](int i) {
      if (i >= count || lengths[i] == 0) return;
      int rank = static_cast<int>(ranks_[lengths[i] - 1]);
      for (int earlier = 0; earlier < i; ++earlier) rank += lengths[earlier] == lengths[i];
      sorted_[rank] = i;
    });
    EachThread<kThreads>([&](int thread) {
      for (int bits = thread; bits < 1 << kQuickBits; bits += kThreads) {
        const Symbol symbol = Search(bits, 1);
        quick_[bits] = symbol.bits <= kQuickBits ? symbol.value << 4 | symbol.bits : 0;
      }
    });
    return true;
  }

  // `bits` has the stream's next bit lowest.
  GRIDFILL_HD Symbol Read(uint32_t bits) const {
    const int entry = quick_[bits % (1 << kQuickBits)];
    return entry != 0 ? Symbol{entry >> 4, entry & 15} : Search(bits, kQuickBits + 1);
  }

 private:
  static constexpr int kMostBits = 15;
  static_assert(kMostSymbols <= kThreads);

  GRIDFILL_HD Symbol Search(uint32_t bits, int length) const {
    const uint32_t code = Reversed(bits) >> (32 - kMostBits);
    while (length <= kMostBits && code >= ends_[length]) ++length;
    if (length > kMostBits) return {Symbol::kNone, 1};
    return {sorted_[ranks_[length - 1] + ((code - ends_[length - 1]) >> (kMostBits - length))],
            length};
  }

  // By length: how many codes have it, how many have at most it, and where those end if each is
  // padded to kMostBits.
  uint32_t counts_[kMostBits + 1];
  uint32_t ranks_[kMostBits + 1];
  uint32_t ends_[kMostBits + 1];
  uint16_t sorted_[kMostSymbols];
  uint16_t quick_[1 << kQuickBits];
};

}  // namespace gridfill::unpng
