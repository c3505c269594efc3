// AV1's arithmetic coder: the other side of section 8.2.
#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <utility>

#include "kernels/av1/cdfs.h"

namespace gridfill::av1 {

class SymbolWriter {
 public:
  template <int kSymbols>
  void Put(int symbol, Cdf<kSymbols>& cdf) {
    Narrow(symbol > 0 ? Above(kCertain - cdf.UpTo(symbol - 1), kSymbols - symbol) : range_,
           Above(kCertain - cdf.UpTo(symbol), kSymbols - symbol - 1));
    const int rate = cdf.rate();
    for (int i = 0; i < kSymbols - 1; ++i)
      cdf.sums[i] += i < symbol ? -(cdf.sums[i] >> rate) : (kCertain - cdf.sums[i]) >> rate;
    cdf.uses += int{cdf.uses < 32};
  }

  // Most symbols are levels, which have four values. This does the same on one word, with no
  // branch.
  void Put(int symbol, Cdf<4>& cdf) {
    constexpr uint64_t kEachSum = 0x0001'0001'0001;
    const auto word = std::bit_cast<uint64_t>(cdf);
    const uint64_t rests = (kCertain * kEachSum - word) & 0xFFFF * kEachSum;
    const uint32_t first = -uint32_t{symbol == 0};
    Narrow((range_ & first) | (Above(rests << 16 >> 16 * symbol & 0xFFFF, 4 - symbol) & ~first),
           Above(rests >> 16 * symbol & 0xFFFF, 3 - symbol));
    const int rate = cdf.rate();
    const uint64_t kept = (0xFFFF >> rate) * kEachSum, before = (uint64_t{1} << 16 * symbol) - 1;
    cdf = std::bit_cast<Cdf<4>>(word + (rests >> rate & kept & ~before) -
                                (word >> rate & kept & before) + (uint64_t{cdf.uses < 32} << 48));
  }

  // With a fixed probability of a 0.
  void PutBit(bool bit, int zero = kCertain / 2) {
    const uint32_t split = Above(kCertain - zero, 1), one = -uint32_t{bit};
    Narrow((split & one) | (range_ & ~one), split & ~one);
  }

  void PutNumber(int value, int bits) {
    while (bits-- > 0) PutBit((value >> bits & 1) != 0);
  }

  // A tile ends with a 1 where the decoder's window starts, and then zeros.
  std::string Finish() && {
    low_ = ((low_ + 0x3FFF) & ~uint64_t{0x3FFF}) | 0x4000;
    const int more = 8 - pending_bits_ % 8;
    low_ <<= more;
    pending_bits_ += more;
    Flush();
    return std::move(bytes_);
  }

 private:
  // The part of the range that a probability takes, from its end. Each later symbol gets a little.
  uint32_t Above(uint32_t probability, int later_symbols) const {
    return ((range_ >> 8) * (probability >> 6) >> 1) + 4 * later_symbols;
  }

  void Narrow(uint32_t from, uint32_t to) {
    const int shift = 16 - BitWidth(from - to);
    low_ = (low_ + range_ - from) << shift;
    range_ = (from - to) << shift;
    pending_bits_ += shift;
    if (pending_bits_ >= 32) Flush();
  }

  [[gnu::noinline]] void Flush() {
    uint64_t carry = low_ >> (15 + pending_bits_);
    for (size_t i = bytes_.size(); carry != 0; carry >>= 8) {
      carry += static_cast<uint8_t>(bytes_[--i]);
      bytes_[i] = static_cast<char>(carry);
    }
    for (; pending_bits_ >= 8; pending_bits_ -= 8)
      bytes_ += static_cast<char>(low_ >> (7 + pending_bits_));
    low_ &= (uint64_t{1} << (15 + pending_bits_)) - 1;
  }

  std::string bytes_;
  uint64_t low_ = 0;  // the pending bits, and then the decoder's window of 15
  uint32_t range_ = kCertain;
  int pending_bits_ = 0;
};

}  // namespace gridfill::av1
