// Codes a picture's coefficients as a scan.
//
// A thread block takes a run of blocks, in each of these launches:
//   tally, tables  Only for optimised tables: count the symbols, and make the tables.
//   draft          Code each block on its own.
//   zero, pack     Move each block's bits after those of all before it.
//   find, stuff    Count the bytes that are FF, and copy the scan with a 00 after each.
#pragma once

#include <cstdint>

#include "kernels/grid/rows.h"
#include "kernels/grid/variant.h"
#include "kernels/jpeg/coefficients.h"
#include "kernels/jpeg/tables.h"

namespace gridfill {

// The output starts with EncoderHuffmanTables if they are optimised, and goes on with the scan.
class ScanCoder {
 public:
  // `room_per_block_bytes` is a multiple of 16. It holds for the mean, not for each block.
  // `code_book` holds a CodeBook, or is null for optimised tables.
  ScanCoder(const JpegFrame& frame, int room_per_block_bytes, Constants code_book);

  int64_t tables_bytes() const { return code_book_ ? 0 : sizeof(EncoderHuffmanTables); }
  int64_t output_bytes() const { return tables_bytes() + room_bytes(); }
  int64_t scratch_bytes() const;
  int64_t cost_ns() const;

  // The output's length is reported to `written_bytes`. It stays 0 if the scan does not fit.
  Rounds Work(const Coefficients& input, uint8_t* scratch, uint8_t* output,
              uint64_t* written_bytes) const;

 private:
  int64_t room_bytes() const;

  JpegFrame frame_;
  int runs_;
  int room_per_block_bytes_;
  Constants code_book_;
};

}  // namespace gridfill
