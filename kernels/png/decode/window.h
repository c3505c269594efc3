// The part of a deflate stream that a thread block is reading, and the codes of its block.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/png/decode/code.h"
#include "kernels/png/decode/memory.h"

namespace gridfill::unpng {

// Each thread reads one slice. An odd number of words keeps the threads on different banks.
inline constexpr int kLeastSliceWords = 5, kMostSliceWords = 11;

struct Token {
  enum Kind { kByte, kCopy, kEnd, kInvalid };

  Kind kind;
  int size_bytes;
  int value;  // the byte, or how far back a copy starts
};

// For shared memory. Positions are in bits from the stream's start.
class Window {
 public:
  // All threads call it. The window then has a slice for each, from `start`. Zeros follow the
  // stream.
  GRIDFILL_HD void Load(const Params& params, int start, int slice_words) {
    const auto* words = reinterpret_cast<const uint32_t*>(params.stream);
    const int end = CeilDiv(params.stream_bytes, 4) - start / 32;
    EachThread<kThreads>([&](int thread) {
      for (int i = thread; i < kThreads * slice_words + kSpareWords; i += kThreads)
        words_[i] = i < end ? words[start / 32 + i] : 0;
      if (thread == 0) first_word_ = start / 32;
    });
  }

  // The next 32 bits, with the first lowest.
  GRIDFILL_HD uint32_t Peek(int at) const {
    const uint32_t* word = words_ + ((at >> 5) - first_word_);
    return static_cast<uint32_t>((uint64_t{word[1]} << 32 | word[0]) >> (at & 31));
  }
  GRIDFILL_HD int Take(int& at, int bits) const {
    return static_cast<int>(Peek((at += bits) - bits) % (1U << bits));
  }

  // All threads call these, just after a block's type. They return false if it is damaged.
  GRIDFILL_HD bool UseFixedCodes() {
    EachThread<kThreads>([&](int i) {
      if (i < kMostLengths) lengths_[i] = i < 144 ? 8 : i < 256 ? 9 : i < 280 ? 7 : i < 288 ? 8 : 5;
    });
    return BuildCodes(288, 32);
  }
  GRIDFILL_HD bool ReadCodes(int& at) {
    const int literals = 257 + Take(at, 5), distances = 1 + Take(at, 5), given = 4 + Take(at, 4);
    EachThread<kThreads>([&](int i) {
      // They come in the order 16, 17, 18, 0, 8, 7, 9, 6, 10 and so on.
      const int symbol = i < 3 ? 16 + i : i == 3 ? 0 : i % 2 == 0 ? 6 + i / 2 : 9 - i / 2;
      if (i < 19) lengths_[symbol] = i < given ? Peek(at + 3 * i) % 8 : 0;
    });
    at += 3 * given;
    if (literals > 286 || distances > 30 || !distances_.Build(lengths_, 19, false)) return false;
    EachThread<kThreads>([&](int thread) {
      if (thread == 0) lengths_end_ = ReadLengths(at, literals + distances);
    });
    at = lengths_end_;
    return at >= 0 && lengths_[kEndSymbol] > 0 && BuildCodes(literals, distances);
  }

  // Moves `at` on by 1 to 48 bits.
  GRIDFILL_HD Token Read(int& at) const {
    uint32_t bits = Peek(at);
    const Symbol symbol = literals_.Read(bits);
    at += symbol.bits;
    if (symbol.value < kEndSymbol) return {Token::kByte, 1, symbol.value};
    if (symbol.value == kEndSymbol) return {Token::kEnd};
    if (symbol.value > 285) return {Token::kInvalid};
    const int size_bytes =
        symbol.value == 285 ? 258 : 3 + Widen(symbol.value - 257, 2, bits >> symbol.bits, at);
    bits = Peek(at);
    const Symbol distance = distances_.Read(bits);
    at += distance.bits;
    if (distance.value >= 30) return {Token::kInvalid};
    return {Token::kCopy, size_bytes, 1 + Widen(distance.value, 1, bits >> distance.bits, at)};
  }

 private:
  static constexpr int kEndSymbol = 256, kMostLengths = 288 + 32;
  // A slice's last token may reach past its end.
  static constexpr int kSpareWords = 5;

  // Lengths and distances are floating-point numbers, whose symbol has the exponent and the top
  // `kept_bits` of the mantissa. The rest follows it.
  GRIDFILL_HD static int Widen(int symbol, int kept_bits, uint32_t following, int& at) {
    const int extra_bits = std::max((symbol >> kept_bits) - 1, 0);
    at += extra_bits;
    return ((symbol - (extra_bits << kept_bits)) << extra_bits) +
           static_cast<int>(following % (1U << extra_bits));
  }

  // `distances_` holds the code of the lengths. Returns where they end, or -1.
  GRIDFILL_HD int ReadLengths(int at, int count) {
    for (int i = 0; i < count;) {
      const auto [symbol, bits] = distances_.Read(Peek(at));
      at += bits;
      if (symbol < 16) {
        lengths_[i++] = symbol;
        continue;
      }
      const int end = i + (symbol == 18 ? 11 + Take(at, 7) : 3 + Take(at, symbol == 16 ? 2 : 3));
      if (end > count || (symbol == 16 && i == 0)) return -1;
      for (const uint8_t length = symbol == 16 ? lengths_[i - 1] : 0; i < end; ++i)
        lengths_[i] = length;
    }
    return at;
  }

  GRIDFILL_HD bool BuildCodes(int literals, int distances) {
    return literals_.Build(lengths_, literals, true) &&
           distances_.Build(lengths_ + literals, distances, true);
  }

  uint32_t words_[kThreads * kMostSliceWords + kSpareWords];
  int first_word_;
  uint8_t lengths_[kMostLengths];
  int lengths_end_;
  Code<288, 11> literals_;
  Code<32, 9> distances_;
};

}  // namespace gridfill::unpng
