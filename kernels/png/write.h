// Measures and writes the bits of a parsed chunk. A `put(bits, count)` takes up to 28 bits, the
// first one lowest.
#pragma once

#include <cstdint>

#include "kernels/png/deflate.h"

namespace gridfill {

template <typename Visit>
GRIDFILL_HD void ForEachDeflateSymbol(const DeflateParams& p, int piece, Visit visit) {
  const int end = p.PieceStart(piece + 1);
  for (int at = p.PieceStart(piece); at < end;) {
    const int distance = p.hints[at];
    if (distance == 0) {
      visit(DeflateSymbol{p.stream[at++]});
      continue;
    }
    const int length = p.hints[at + 1];
    visit(LengthSymbol(length));
    visit(DistanceSymbol(distance));
    at += length;
  }
}

template <typename Put>
GRIDFILL_HD void PutPiece(const DeflateParams& p, const DeflateCodes& codes, int piece, Put put) {
  ForEachDeflateSymbol(p, piece, [&](DeflateSymbol next) {
    const int length = codes.lengths[next.symbol];
    put(codes.codes[next.symbol] | next.extra << length, length + next.extra_bits);
  });
}

// The codes' lengths are themselves coded. Chunks are large, so one fixed code does for that: 4
// bits for 0 to 14, and 5 bits for 15 and for a long run of zeros.
template <typename Put>
GRIDFILL_HD void PutHeader(const DeflateCodes& codes, Put put) {
  constexpr int kOwnCodes = 2;
  put(kOwnCodes << 1, 3);
  put(kFirstDistanceSymbol - 257, 5);
  put(kDeflateSymbols - kFirstDistanceSymbol - 1, 5);
  put(19 - 4, 4);
  // The standard lists 16, 17 and 18 first, and 15 last.
  for (int i = 0; i < 19; ++i) put(i < 2 ? 0 : i == 2 || i == 18 ? 5 : 4, 3);
  for (int symbol = 0; symbol < kDeflateSymbols;) {
    int zeros = 0;
    while (zeros < 138 && symbol + zeros < kDeflateSymbols && codes.lengths[symbol + zeros] == 0) {
      ++zeros;
    }
    if (zeros >= 11) {
      put(0b11111 | (zeros - 11) << 5, 5 + 7);
      symbol += zeros;
      continue;
    }
    const int length = codes.lengths[symbol++];
    put(Reversed(length, 4), length < kLongestCodeBits ? 4 : 5);
  }
}

// Ends a chunk that has `position` bits so far. Empty stored blocks fill its last word, so that no
// two thread blocks share one.
template <typename Put>
GRIDFILL_HD void PutEnding(const DeflateCodes& codes, int position, Put put) {
  put(codes.codes[kEndOfChunk], codes.lengths[kEndOfChunk]);
  position += codes.lengths[kEndOfChunk];
  while (position % 32 != 0) {
    const int zeros = RoundUp(position + 3, 8) - position + 16;
    put(0, zeros);
    put(0xFFFF, 16);
    position += zeros + 16;
  }
}

// `write` is given a `put`.
template <typename Write>
GRIDFILL_HD int CountBits(Write write) {
  int bits = 0;
  write([&](uint32_t, int count) { bits += count; });
  return bits;
}

// Calls `add(word, bits)` to OR them into words that start as 0, from bit `position` on.
template <typename Write, typename Add>
GRIDFILL_HD void WriteBits(int position, Write write, Add add) {
  int word = position / 32;
  int filled = position % 32;
  uint64_t pending = 0;
  write([&](uint32_t bits, int count) {
    pending |= uint64_t{bits} << filled;
    filled += count;
    if (filled < 32) return;
    add(word++, static_cast<uint32_t>(pending));
    pending >>= 32;
    filled -= 32;
  });
  if (pending != 0) add(word, static_cast<uint32_t>(pending));
}

GRIDFILL_HD int HeaderBits(const DeflateCodes& codes) {
  return CountBits([&](auto put) { PutHeader(codes, put); });
}

// For a chunk whose header and pieces have so many bits.
GRIDFILL_HD int ChunkWords(const DeflateCodes& codes, int bits) {
  return (bits + CountBits([&](auto put) { PutEnding(codes, bits, put); })) / 32;
}

// Writes the `nth` piece of a chunk, with the header if it is the first and the ending if the last.
template <typename Add>
GRIDFILL_HD void WritePiece(const DeflateParams& p, const DeflateCodes& codes, int chunk, int nth,
                            Add add) {
  const int header_bits = p.chunks[chunk].header_bits;
  const int* ends = p.chunks[chunk].piece_ends;
  const auto write = [&](auto put) {
    if (nth == 0) PutHeader(codes, put);
    PutPiece(p, codes, chunk * kChunkPieces + nth, put);
    if (nth == kChunkPieces - 1) PutEnding(codes, header_bits + ends[nth], put);
  };
  WriteBits(nth == 0 ? 0 : header_bits + ends[nth - 1], write, add);
}

inline constexpr int kAdlerModulus = 65521;

GRIDFILL_HD AdlerSums SumPiece(const DeflateParams& p, int piece) {
  const int end = p.PieceStart(piece + 1);
  uint32_t bytes = 0;
  uint32_t weighted = 0;
  int at = p.PieceStart(piece);
  // Each load of a warp touches 32 lines of memory, so they are few and wide.
  for (; at + 8 <= end; at += 8) {
    const auto eight = Bytes<8>::At(p.stream + at);
    GRIDFILL_UNROLL
    for (int i = 0; i < 8; ++i) weighted += bytes += eight[i];
  }
  for (; at < end; ++at) weighted += bytes += p.stream[at];
  return {bytes, (weighted + uint64_t{bytes} * (p.size_bytes() - end)) % kAdlerModulus};
}

GRIDFILL_HD uint32_t Adler32(const DeflateParams& p, AdlerSums all) {
  return (all.weighted + p.size_bytes()) % kAdlerModulus << 16 | (all.bytes + 1) % kAdlerModulus;
}

}  // namespace gridfill
