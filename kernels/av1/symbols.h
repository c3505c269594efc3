// AV1's arithmetic coder: the other side of section 8.2.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "kernels/av1/cdfs.h"

namespace gridfill::av1 {

class SymbolWriter {
 public:
  template <int kSymbols>
  void Put(int symbol, Cdf<kSymbols>& cdf) {
    Narrow(symbol > 0 ? Above(cdf.UpTo(symbol - 1), kSymbols - symbol) : range_,
           Above(cdf.UpTo(symbol), kSymbols - symbol - 1));
    cdf.Adapt(symbol);
  }

  // With a fixed probability of a 0.
  void PutBit(bool bit, int zero = kCertain / 2) {
    const uint32_t split = Above(zero, 1);
    Narrow(bit ? split : range_, bit ? 0 : split);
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
  // The part of the range that lies past a sum of probabilities. Each later symbol gets a little.
  uint32_t Above(int sum, int later_symbols) const {
    return ((range_ >> 8) * ((kCertain - sum) >> 6) >> 1) + 4 * later_symbols;
  }

  void Narrow(uint32_t from, uint32_t to) {
    const int shift = 16 - BitWidth(from - to);
    low_ = (low_ + range_ - from) << shift;
    range_ = (from - to) << shift;
    if ((pending_bits_ += shift) >= 32) Flush();
  }

  void Flush() {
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
