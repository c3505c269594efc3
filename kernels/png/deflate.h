// Makes a PNG's image data on the GPU: it filters the rows, and deflates them (RFC 1951).
//
// The filtered rows form the stream. It is cut into pieces, one to a thread. A chunk is the pieces
// of one thread block, and becomes one deflate block with codes of its own. The launches are:
//   filter  Choose and apply each row's filter (filter.h).
//   match   Find, for each byte, an earlier place where the same bytes follow (matches.h).
//   parse   Turn each piece into literals and matches, and make its chunk's codes (codes.h).
//   write   Put each piece's bits behind those of the pieces before it (write.h).
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/grid/image_view.h"
#include "kernels/grid/variant.h"
#include "kernels/png/codes.h"

namespace gridfill {

// No match crosses the end of a piece. With this size, an even area loses nothing by that.
inline constexpr int kPieceBytes = 4 * kLongestMatch;
inline constexpr int kChunkPieces = 256;
inline constexpr int kDeflateChunkBytes = kChunkPieces * kPieceBytes;

// Adler-32 before its reduction, which lets pieces be added up in any order.
struct AdlerSums {
  GRIDFILL_HD AdlerSums operator+(const AdlerSums& other) const {
    return {bytes + other.bytes, weighted + other.weighted};
  }

  uint64_t bytes = 0;
  uint64_t weighted = 0;  // each byte, times its distance from the end
};

struct DeflateChunk {
  DeflateCodes codes;
  AdlerSums sums;
  int header_bits;
  int piece_ends[kChunkPieces];  // in bits, from the end of its header
  int size_words;
};

// Extents are one wide. Their rows are the picture's for the first launch, spans for the second,
// and chunks for the others.
struct DeflateParams {
  GRIDFILL_HD int stride_bytes() const { return 1 + input.row_bytes(); }
  GRIDFILL_HD int size_bytes() const { return stride_bytes() * input.height; }
  GRIDFILL_HD int chunk_count() const { return CeilDiv(size_bytes(), kDeflateChunkBytes); }
  GRIDFILL_HD int PieceStart(int piece) const {
    return std::min(piece * kPieceBytes, size_bytes());
  }
  // A literal takes no more than about 9 bits, and a match fewer for each byte.
  GRIDFILL_HD int output_words() const {
    return 1 + CeilDiv(size_bytes(), 32) * 9 + 128 * chunk_count();
  }

  // The scratch holds the stream, the hints and the chunks.
  int64_t hints_at() const { return RoundUp<int64_t>(size_bytes() + 32, 256); }
  int64_t chunks_at() const { return 3 * hints_at(); }
  int64_t scratch_bytes() const { return chunks_at() + chunk_count() * sizeof(DeflateChunk); }

  ImageView input;
  bool blue_first = false;
  uint8_t* stream = nullptr;  // may be read up to 32 bytes past its end
  // For each byte: the distance of a likely match, or 0. The parse leaves its matches here.
  uint16_t* hints = nullptr;
  DeflateChunk* chunks = nullptr;
  // The stream's Adler-32, and then its deflate blocks. None of them is marked as the last.
  uint32_t* output = nullptr;
  Point origin;
};

// Keeps positions within an int.
inline constexpr int64_t kMaxDeflateBytes = int64_t{1} << 29;

int64_t DeflateCostNs(const DeflateParams& params);
// The kernels set `written_bytes` to the output's length, or leave it 0 if that has no room.
Rounds DeflateRounds(const DeflateParams& params, uint64_t* written_bytes);

}  // namespace gridfill
