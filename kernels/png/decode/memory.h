// What the steps of the PNG decoder share.
//
// Inflating gives a *cell* for each byte of the filtered rows: the byte itself, or the index of an
// earlier cell that it repeats. So no copy waits for another while the stream is being read.
#pragma once

#include <cstdint>

#include "kernels/grid/image_view.h"
#include "kernels/grid/wavefront.h"

namespace gridfill::unpng {

// Marks a cell that holds its byte.
inline constexpr uint32_t kLiteral = 0x8000'0000;
// The most cells of one picture.
inline constexpr int kMostCells = 1 << 26;
inline constexpr int kResolvePasses = 5;
// Rows are unfiltered in pieces of this size.
inline constexpr int kPieceBytes = kRowAlignmentBytes;

// Bits of a report. The host then decodes the file, or names its fault.
enum Fault : uint32_t { kDamaged = 1, kTooSlow = 2, kTranslucent = 4 };

struct Params {
  const uint8_t* stream;  // raw deflate, aligned and readable to the end of its last word
  int stream_bytes;
  uint32_t checksum;  // the Adler-32 that the file states
  uint8_t* scratch;
  ImageView output;  // of 8 bits
  int pass;
  Point origin;
};

struct State {
  uint32_t stream_fault;  // if it is set, the later steps do nothing
  uint32_t rows_fault;
  uint32_t unresolved[kResolvePasses];  // not 0 if that pass left a cell without its byte
  uint32_t sums[2];                     // toward Adler-32
  uint32_t ticket;
};

// Divides the scratch memory.
class Memory {
 public:
  GRIDFILL_HD explicit Memory(const Params& params)
      : scratch_(params.scratch),
        row_bytes_(params.output.row_bytes()),
        rows_(params.output.height) {}

  // Each row starts with the number of its filter.
  GRIDFILL_HD int row_cells() const { return row_bytes_ + 1; }
  GRIDFILL_HD int cell_count() const { return row_cells() * rows_; }
  GRIDFILL_HD int row_pieces() const { return CeilDiv(row_bytes_, kPieceBytes); }
  // A strip has a row for each lane of a warp.
  GRIDFILL_HD int strips() const { return CeilDiv(rows_, kLanes); }
  GRIDFILL_HD int handover_count() const { return row_pieces() * kPieceBytes / 4; }

  GRIDFILL_HD State& state() const { return *reinterpret_cast<State*>(scratch_); }
  // The words of a strip's last row, for the next strip.
  GRIDFILL_HD Handover* handovers(int strip) const {
    return reinterpret_cast<Handover*>(scratch_ + kStateBytes) + strip * handover_count();
  }
  GRIDFILL_HD uint32_t* cells() const {
    return reinterpret_cast<uint32_t*>(handovers(strips() - 1));
  }
  int64_t size_bytes() const {
    return kStateBytes + int64_t{sizeof(Handover)} * (strips() - 1) * handover_count() +
           4 * int64_t{cell_count()};
  }

 private:
  static constexpr int kStateBytes = 128;
  static_assert(sizeof(State) <= kStateBytes);

  uint8_t* scratch_;
  int row_bytes_;
  int rows_;
};

}  // namespace gridfill::unpng
