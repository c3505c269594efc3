// Finds repeated bytes in the stream. The result does not depend on the order in which threads run.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/grid/words.h"
#include "kernels/png/deflate.h"

namespace gridfill {

// One thread block finds the hints of a span, a step at a time. First it reads the window before.
inline constexpr int kSpanBytes = 2 * kWindowBytes;
inline constexpr int kStepBytes = 512;

// The four bytes from `at` on, the first one lowest.
GRIDFILL_HD uint32_t WordAt(const uint8_t* stream, int at) {
  const auto low = Bytes<4>::At(stream + (at & ~3));
  const auto high = Bytes<4>::At(stream + (at & ~3) + 4);
  return static_cast<uint32_t>((uint64_t{high.words[0]} << 32 | low.words[0]) >> 8 * (at & 3));
}

// How many bytes from `at` on equal those `distance` before them, up to `most`.
GRIDFILL_HD int MatchLength(const uint8_t* stream, int at, int distance, int most) {
  if (distance <= 0 || distance > std::min(at, int{kWindowBytes})) return 0;
  for (int length = 0; length < most; length += 4) {
    const uint32_t differs = WordAt(stream, at + length) ^ WordAt(stream, at + length - distance);
    if (differs != 0) return std::min(length + LowestSetBit(differs) / 8, most);
  }
  return most;
}

// A shorter match from afar would cost more than its literals.
inline constexpr int kShortBytes = 6;
inline constexpr int kLongBytes = 12;
inline constexpr int kHashBits = 12;

// For the hashes of a short and a long run of bytes: the last place where one started.
struct MatchTable {
  static constexpr int kEntries = 2 << kHashBits;
  int places[kEntries];
};

class MatchFinder {
 public:
  GRIDFILL_HD MatchFinder(const DeflateParams& p, int at) : p_(p), at_(at) {
    if (at + kLongBytes > p.size_bytes()) return;
    // An even area matches itself, and would only crowd the table.
    even_ = MatchLength(p.stream, at, p.input.pixel_bytes(), kLongBytes) == kLongBytes;
    if (even_) return;
    static_assert(kShortBytes == 6 && kLongBytes == 12);
    const uint32_t start = Mix(0, WordAt(p.stream, at));
    const uint32_t second = WordAt(p.stream, at + 4);
    short_ = Mix(start, second << 16) >> (32 - kHashBits);
    long_ =
        (1 << kHashBits) + (Mix(Mix(start, second), WordAt(p.stream, at + 8)) >> (32 - kHashBits));
  }

  // The table holds the places of earlier steps.
  GRIDFILL_HD int Hint(const MatchTable& table) const {
    if (even_) return p_.input.pixel_bytes();
    if (long_ == 0) return 0;
    const auto matches = [&](int distance, int length) {
      return MatchLength(p_.stream, at_, distance, length) == length;
    };
    if (matches(at_ - table.places[long_], kLongBytes)) return at_ - table.places[long_];
    if (matches(at_ - table.places[short_], kShortBytes)) return at_ - table.places[short_];
    if (matches(p_.stride_bytes(), kShortBytes)) return p_.stride_bytes();
    return matches(p_.input.pixel_bytes(), kShortBytes) ? p_.input.pixel_bytes() : 0;
  }

  // `raise(entry, place)` sets an entry of the table to the larger of the two.
  template <typename Raise>
  GRIDFILL_HD void Enter(MatchTable& table, Raise raise) const {
    if (long_ == 0) return;
    raise(table.places[short_], at_);
    raise(table.places[long_], at_);
  }

 private:
  GRIDFILL_HD static uint32_t Mix(uint32_t hash, uint32_t word) {
    return ((hash << 13 | hash >> 19) + word) * 0x9E3779B1U;
  }

  const DeflateParams& p_;
  const int at_;
  bool even_ = false;
  int short_ = 0;
  int long_ = 0;  // 0 if it has no entries
};

// Chooses a piece's matches. It leaves each one's distance as the hint of its first byte, and its
// length as that of its second. A literal's hint becomes 0.
GRIDFILL_HD void ParsePiece(const DeflateParams& p, int piece) {
  const int end = p.PieceStart(piece + 1);
  for (int at = p.PieceStart(piece); at < end;) {
    const int hint = p.hints[at];
    if (hint == 0) {
      ++at;
      continue;
    }
    const int most = std::min(end - at, int{kLongestMatch});
    int best = 0;
    int best_length = 0;
    const auto consider = [&](int distance) {
      if (best_length == most || distance == best) return;
      const int length = MatchLength(p.stream, at, distance, most);
      if (length <= best_length) return;
      best = distance;
      best_length = length;
    };
    consider(p.input.pixel_bytes());
    consider(hint);
    consider(p.stride_bytes());
    // A match that starts in an even area and leaves it has its hint near the area's end.
    const int reach = best_length;
    for (int back = 2; back <= 8 && back < reach && best_length < most; back += 3) {
      consider(p.hints[at + reach - back]);
    }
    if (best_length < kShortestMatch) {
      p.hints[at++] = 0;
      continue;
    }
    p.hints[at] = static_cast<uint16_t>(best);
    p.hints[at + 1] = static_cast<uint16_t>(best_length);
    at += best_length;
  }
}

}  // namespace gridfill
