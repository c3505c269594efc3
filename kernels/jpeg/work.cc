#include "kernels/jpeg/work.h"

#include <algorithm>
#include <cstring>

namespace gridfill {
namespace {

constexpr int64_t kMaxScanBytes = int64_t{128} << 20;  // keeps a place in bits well within 32
constexpr int64_t kMaxBlockBytes = 512;                // above 64 codes of 27 bits, all stuffed
constexpr uint32_t kMinSliceBits = 512;
// A stretch that repeats itself can keep wrong guesses out of step for its whole length. The check
// follows one for this far, which takes some milliseconds, and then gives up.
constexpr uint32_t kPatienceBits = 1 << 20;

// Returns false for a table with long codes so many that they do not fit.
bool FillCodes(const HuffmanTable& table, bool dc, uint16_t* entries) {
  int code = 0;  // the first 16-bit value that starts with it
  for (int length = 1, index = 0; length <= 16; ++length) {
    for (int i = 0; i < table.counts[length - 1]; ++i) {
      const int symbol = table.symbols[index++];
      const int run = symbol / 16;
      const int value_bits = symbol % 16;
      // Decoders differ on the symbols that the standard leaves undefined.
      const bool defined = dc || value_bits > 0 || run == 0 || run == 15;
      const int passed = dc ? 1 : symbol == 0 ? kEndOfBlock : run + 1;
      const auto entry = static_cast<uint16_t>(defined ? passed << 8 | (length + value_bits) : 0);
      const int end = code + (1 << (16 - length));
      if (length > 11 && code < kFirstLongCode) return false;
      if (code < kFirstLongCode) {
        std::fill(entries + (code >> 5), entries + (std::min(end, kFirstLongCode) >> 5), entry);
      }
      if (end > kFirstLongCode) {
        constexpr int kShift = 65536 - kCodeEntries;
        std::fill(entries + (std::max(code, kFirstLongCode) - kShift), entries + (end - kShift),
                  entry);
      }
      code = end;
    }
  }
  return true;
}

// Copies coded data without its stuffing and markers, and notes where each interval ends. Returns
// false unless there are `intervals` of them, none empty.
bool Unstuff(std::string_view coded, int intervals, uint32_t* ends, uint8_t* out) {
  uint32_t size_bytes = 0;
  int interval = 0;
  const auto end_interval = [&] {
    if (interval == intervals || 8 * size_bytes == (interval == 0 ? 0 : ends[interval - 1]))
      return false;
    ends[interval++] = 8 * size_bytes;
    return true;
  };
  while (!coded.empty()) {
    const size_t plain = std::min(coded.find('\xff'), coded.size());
    std::memcpy(out + size_bytes, coded.data(), plain);
    size_bytes += plain;
    coded.remove_prefix(plain);
    if (coded.empty()) break;
    if (coded.size() == 1) return false;
    if (coded[1] == 0) {
      out[size_bytes++] = 0xff;
    } else if (!end_interval()) {
      return false;
    }
    coded.remove_prefix(2);
  }
  std::memset(out + size_bytes, 0xff, 12);
  return end_interval() && interval == intervals;
}

}  // namespace

std::optional<ScanCheck> ScanCheck::Prepare(std::string_view file, const JpegScan& scan) {
  const std::string_view coded = file.substr(scan.begin, scan.end - scan.begin);
  const int unit_blocks = scan.luma_blocks + scan.chroma_blocks;
  if (std::ssize(coded) > std::min(kMaxScanBytes, kMaxBlockBytes * unit_blocks * scan.units))
    return std::nullopt;
  std::vector<uint16_t> entries(4 * kCodeEntries);
  for (int i = 0; i < 4; ++i) {
    if (!FillCodes(scan.tables[i], i % 2 == 0, &entries[i * kCodeEntries])) return std::nullopt;
  }
  auto codes = std::make_shared<std::vector<uint32_t>>(entries.size() / 2);
  std::memcpy(codes->data(), entries.data(), 2 * entries.size());

  ScanCheck check;
  const int interval_units = scan.restart_interval == 0 ? scan.units : scan.restart_interval;
  const int intervals = CeilDiv(scan.units, interval_units);
  check.codes_ = std::move(codes);
  check.input_ = std::make_unique_for_overwrite<uint32_t[]>(intervals + coded.size() / 4 + 4);
  uint32_t* ends = check.input_.get();
  if (!Unstuff(coded, intervals, ends, reinterpret_cast<uint8_t*>(ends + intervals)))
    return std::nullopt;
  const uint32_t total_bits = ends[intervals - 1];
  check.input_words_ = intervals + total_bits / 32 + 3;

  // With one pair of tables, nothing in the data says which block of a unit comes next.
  const bool one_pair = scan.tables[0] == scan.tables[2] && scan.tables[1] == scan.tables[3];
  const uint32_t slice_bits = std::max(CeilDiv<uint32_t>(total_bits, kScanSlices), kMinSliceBits);
  check.params_ = {.intervals = intervals,
                   .slice_bits = slice_bits,
                   .max_rounds = static_cast<int>(8 + kPatienceBits / slice_bits),
                   .luma_blocks = scan.luma_blocks,
                   .cycle_blocks = one_pair ? 1 : unit_blocks,
                   .interval_blocks = interval_units * unit_blocks,
                   .total_blocks = scan.units * unit_blocks};
  return check;
}

ScanParams ScanCheck::Params(const void* input, uint8_t* whole) const {
  ScanParams params = params_;
  params.interval_ends = static_cast<const uint32_t*>(input);
  params.words = params.interval_ends + params.intervals;
  params.whole = whole;
  return params;
}

WorkItem ScanCheck::Work(const void* input, uint8_t* whole) const {
  WorkItem item(ScanCheckVariant(), {1, 1}, Params(input, whole));
  item.constants = codes_;
  return item;
}

}  // namespace gridfill
