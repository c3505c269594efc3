// Pushes each sample away from its blurred value.
#pragma once

#include <algorithm>
#include <span>

#include "kernels/grid/image_view.h"
#include "kernels/grid/variant.h"

namespace gridfill {

inline constexpr int kMaxSharpenPercent = 1000;
inline constexpr int kSharpenChunkBytes = 16;

// Extents are chunks by rows.
struct SharpenParams {
  const uint8_t* input;  // laid out as the output
  ImageView output;      // it holds the blurred image to begin with
  int percent;
  int threshold;
  bool keeps_alpha;
  Point origin;
};

// With a `percent` of 0 it gives the sample itself.
template <typename Sample>
GRIDFILL_HD Sample Sharpened(int sample, int blurred, int percent, int threshold) {
  constexpr int kFull = static_cast<Sample>(-1);
  const int detail = sample - blurred;
  const int pushed = detail > threshold || -detail > threshold ? detail * percent : 0;
  // Clamped before the division, which would round a negative number the wrong way.
  const int hundredths = std::min(std::max(100 * sample + pushed + 50, 0), 100 * kFull);
  return static_cast<Sample>(static_cast<unsigned>(hundredths) / 100);
}

// It may write a row's padding.
template <typename Sample>
GRIDFILL_HD void SharpenChunk(const SharpenParams& p, int chunk, int y) {
  constexpr int kCount = kSharpenChunkBytes / sizeof(Sample);
  struct alignas(kSharpenChunkBytes) __attribute__((may_alias)) Chunk {
    Sample samples[kCount];
  };
  const int64_t offset_bytes =
      int64_t{y} * p.output.pitch_bytes + int64_t{chunk} * kSharpenChunkBytes;
  const Chunk input = *reinterpret_cast<const Chunk*>(p.input + offset_bytes);
  Chunk output = *reinterpret_cast<const Chunk*>(p.output.data + offset_bytes);
  // An image with alpha has 2 or 4 channels, so a chunk holds whole pixels.
  const int second = p.keeps_alpha && p.output.channels == 2 ? 0 : p.percent;
  const int fourth = p.keeps_alpha ? 0 : p.percent;
  for (int i = 0; i < kCount; ++i) {
    const int percent = i % 2 == 0 ? p.percent : i % 4 == 1 ? second : fourth;
    output.samples[i] =
        Sharpened<Sample>(input.samples[i], output.samples[i], percent, p.threshold);
  }
  *reinterpret_cast<Chunk*>(p.output.data + offset_bytes) = output;
}

std::span<const Variant> SharpenVariants();

}  // namespace gridfill
