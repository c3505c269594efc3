#include "server/formats/gif/lzw.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "server/codec/formats.h"

namespace gridfill::codec {
namespace {

constexpr int kMostCodeBits = 12;
constexpr uint32_t kCodes = 1 << kMostCodeBits;
constexpr uint32_t kLiterals = 256;
constexpr uint32_t kCopyBytes = 16;
constexpr uint32_t kCodesPerPoll = 4096;

// What a code stands for: a stretch of the output so far. It is never longer than kCodes.
struct Run {
  uint32_t start;
  uint32_t length;
};

// It may overwrite kCopyBytes past the end.
void Copy(const char* from, uint32_t length, char* to) {
  for (uint32_t i = 0; i < length; i += kCopyBytes) std::memmove(to + i, from + i, kCopyBytes);
  // The newest run ends with the first byte of its own copy, which was not yet there.
  to[length - 1] = from[length - 1];
}

}  // namespace

absl::StatusOr<std::string> DecodeLzw(std::string stream, int index_bits, uint32_t pixels,
                                      ShouldStop should_stop) {
  const uint64_t stream_bits = 8 * stream.size();
  stream.append(sizeof(uint32_t), 0);
  // Each index stands once before the pixels, so that a literal is a run like any other.
  const uint32_t end = kLiterals + pixels;
  std::string indices(size_t{end} + kCodes + kCopyBytes, 0);
  char* const out = indices.data();
  const char* const in = stream.data();
  std::iota(out, out + kLiterals, uint8_t{0});
  Run runs[kCodes];
  for (uint32_t i = 0; i < kLiterals; ++i) runs[i] = {i, 1};

  const uint32_t clear_code = 1 << index_bits, end_code = clear_code + 1;
  uint32_t next_code = end_code + 1, at = kLiterals;
  int code_bits = index_bits + 1;
  for (uint64_t bit = 0, count = 0; at < end; ++count) {
    if (count % kCodesPerPoll == 0 && should_stop()) return Stopped();
    if (bit + code_bits > stream_bits)
      return Damaged(FileFormat::kGif, "a frame's data ends before its pixels do");
    uint32_t word;
    std::memcpy(&word, in + bit / 8, sizeof word);
    const uint32_t code = word >> bit % 8 & ((1 << code_bits) - 1);
    bit += code_bits;
    if (code == end_code) break;
    if (code == clear_code) {
      next_code = end_code + 1;
      code_bits = index_bits + 1;
      continue;
    }
    if (code >= next_code) return Damaged(FileFormat::kGif, "a frame has an unknown code");

    const auto [start, length] = runs[code];
    Copy(out + start, length, out + at);
    // A new code stands for this run and the pixel after it.
    if (next_code < kCodes) runs[next_code++] = {at, length + 1};
    if (next_code > 1U << code_bits) ++code_bits;
    at += length;
  }
  indices.resize(std::min(at, end));
  indices.erase(0, kLiterals);
  return indices;
}

}  // namespace gridfill::codec
