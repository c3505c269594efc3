// Finds repeated bytes in the stream. The result does not depend on the order in which threads run.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>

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

// Matches of 3, 6 and 12 bytes each have a table. It holds, for the hash of so many bytes, the last
// place where they started.
inline constexpr int kMatchSizes = 3;
inline constexpr int kHashEntries = 3072;
struct MatchTables {
  static constexpr int kEntries = kMatchSizes * kHashEntries;
  int places[kEntries];
};

class MatchFinder {
 public:
  GRIDFILL_HD MatchFinder(const DeflateParams& p, int at) : p_(p), at_(at) {
    if (at + kLongBytes > p.size_bytes()) return;
    // An even area matches itself, and would only crowd the tables.
    even_ = Matches(p.input.pixel_bytes(), kLongBytes);
    hashed_ = !even_;
    const uint32_t first = WordAt(p.stream, at);
    const uint32_t second = WordAt(p.stream, at + 4);
    entries_[0] = Entry(0, Mix(0, first << 8));
    entries_[1] = Entry(1, Mix(Mix(0, first), second << 16));
    entries_[2] = Entry(2, Mix(Mix(Mix(0, first), second), WordAt(p.stream, at + 8)));
  }

  // The tables hold the places of earlier steps.
  GRIDFILL_HD int Hint(const MatchTables& tables) const {
    if (!hashed_) return even_ ? p_.input.pixel_bytes() : 0;
    const auto found = [&](int size) { return at_ - tables.places[entries_[size]]; };
    if (Matches(found(2), kLongBytes)) return found(2);
    if (Matches(found(1), kLongBytes / 2)) return found(1);
    if (Matches(p_.stride_bytes(), kLongBytes / 2)) return p_.stride_bytes();
    if (Matches(p_.input.pixel_bytes(), kShortestMatch)) return p_.input.pixel_bytes();
    return Matches(found(0), kShortestMatch) ? found(0) : 0;
  }

  // `raise(entry, place)` sets an entry of a table to the larger of the two.
  template <typename Raise>
  GRIDFILL_HD void Enter(MatchTables& tables, Raise raise) const {
    if (!hashed_) return;
    for (const int entry : entries_) raise(tables.places[entry], at_);
  }

 private:
  static constexpr int kLongBytes = 12;

  GRIDFILL_HD bool Matches(int distance, int length) const {
    return MatchLength(p_.stream, at_, distance, length) == length;
  }
  GRIDFILL_HD static int Entry(int size, uint32_t hash) {
    return size * kHashEntries + static_cast<int>(uint64_t{hash} * kHashEntries >> 32);
  }
  GRIDFILL_HD static uint32_t Mix(uint32_t hash, uint32_t word) {
    return ((hash << 13 | hash >> 19) + word) * 0x9E3779B1U;
  }

  const DeflateParams& p_;
  const int at_;
  bool even_ = false;
  bool hashed_ = false;
  int entries_[kMatchSizes] = {};
};

// A guess at whether a match takes fewer bits than its bytes would. Small differences are common,
// so their codes are short.
GRIDFILL_HD bool MatchPays(const uint8_t* bytes, int length, int distance) {
  int bits = 8 + BitWidth(distance);
  for (int i = 0; i < length && bits > 0; ++i) {
    bits -= 2 + BitWidth(std::abs(static_cast<int8_t>(bytes[i])));
  }
  return length >= kShortestMatch && bits <= 0;
}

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
    if (!MatchPays(p.stream + at, best_length, best)) {
      p.hints[at++] = 0;
      continue;
    }
    p.hints[at] = static_cast<uint16_t>(best);
    p.hints[at + 1] = static_cast<uint16_t>(best_length);
    at += best_length;
  }
}

}  // namespace gridfill
