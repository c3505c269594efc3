// In a scan, FF 00 stands for the byte FF, and FF D0 to FF D7 are restart markers. Any other FF
// ends it. These functions each look at 16 of its bytes, so that threads can share the work.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/jpeg/decode/index.h"

namespace gridfill {

inline constexpr int kUnstuffBytes = 16;
inline constexpr int kEndOfFile = 0x100;

GRIDFILL_HD bool IsRestart(int code) { return code / 8 == 0xD0 / 8; }

// Calls `on_byte(byte)` for the coded data among the 16 bytes from `first` on, and
// `on_marker(code)` for each marker that starts there. The end of the file counts as a marker.
// Returns what they hold.
template <typename OnByte, typename OnMarker>
GRIDFILL_HD ScanCount ReadScanBytes(const IndexParams& p, int first, OnByte on_byte,
                                    OnMarker on_marker) {
  const int left = p.scan_bytes() - first;
  if (left < 0) return {};
  const Bytes<kUnstuffBytes> bytes =
      left > 0 ? Bytes<kUnstuffBytes>::At(p.scan + first) : Bytes<kUnstuffBytes>();
  const int after = left > kUnstuffBytes ? p.scan[first + kUnstuffBytes] : 0;
  ScanCount count;
  int before = first > 0 ? p.scan[first - 1] : 0;
  GRIDFILL_UNROLL
  for (int i = 0; i < kUnstuffBytes; ++i) {
    const int byte = i < left ? bytes[i] : 0xFF;
    const int next = i + 1 >= left ? kEndOfFile : i + 1 < kUnstuffBytes ? bytes[i + 1] : after;
    if (byte == 0xFF && next != 0) {
      on_marker(next, count);
      count.ended = !IsRestart(next);
      if (count.ended) break;
      ++count.restarts;
    } else if (before != 0xFF) {
      on_byte(byte, count);
      ++count.bytes;
    }
    before = byte;
  }
  return count;
}

GRIDFILL_HD ScanCount CountScanBytes(const IndexParams& p, int first) {
  const auto ignore = [](int, ScanCount) {};
  return ReadScanBytes(p, first, ignore, ignore);
}

// Notes where intervals end, and calls `store(offset, byte)` with the unstuffed scan's bytes.
// `before` is what all earlier bytes hold. Returns the bits of a report.
template <typename Store>
GRIDFILL_HD uint64_t UnstuffScanBytes(const IndexParams& p, int first, ScanCount before,
                                      Store store) {
  uint64_t report = 0;
  if (before.ended) return report;
  ReadScanBytes(
      p, first, [&](int byte, ScanCount own) { store(before.bytes + own.bytes, byte); },
      [&](int code, ScanCount own) {
        // Whichever marker follows the last interval ends the scan.
        const int interval = before.restarts + own.restarts;
        const int last = p.interval_count() - 1;
        if (interval > last) return;
        p.interval_ends[interval] = 8 * (before.bytes + own.bytes);
        if (interval == last || !IsRestart(code)) {
          *p.end = {interval + 1, code != kEndOfFile};
          // A surplus restart or a fill byte may be followed by junk, which the host must judge.
          const uint8_t* tail = p.scan + p.scan_bytes() - 2;
          if ((IsRestart(code) || code == 0xFF) && (tail[0] != 0xFF || tail[1] != 0xD9)) {
            report = kScanFaulty;
          }
        } else if (code % 8 != interval % 8) {
          report = kScanFaulty;
        }
      });
  return report;
}

// Where a byte of the unstuffed scan lies among little-endian words that BitReader can read.
GRIDFILL_HD int InWordOrder(int offset) { return offset ^ 3; }

}  // namespace gridfill
