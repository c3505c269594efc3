// The two ends of the planes kernel: from pixels to planes of bytes, and from sums to pixels.
#pragma once

#include <limits>
#include <type_traits>

#include "kernels/blur/params.h"
#include "kernels/grid/ptx.cuh"

namespace gridfill {

template <int kTapByteCount, int kReachSteps>
struct PlanesShape {
  static constexpr int kTapBytes = kTapByteCount;
  using Sample = std::conditional_t<kTapBytes == 1, uint8_t, uint16_t>;
  static constexpr int kReach = kReachSteps;
  static constexpr int kHalo = 16 * kReach;
  static constexpr int kRows = 32, kColumns = 64, kChannels = 4;
  static constexpr int kThreads = kRows * kColumns / 4;
  // An odd multiple of 16 bytes spreads eight rows over all banks.
  static constexpr int kTermsPitch = kColumns + 2 * kHalo + 16;

  struct Shared {
    alignas(16) uint8_t terms[2 * kChannels][kRows][kTermsPitch];
    alignas(16) uint32_t sums[kChannels][kRows][kColumns + 16];
    // A matrix for each 32 inputs across, and then one for each 16 rows of distance down.
    uint4 taps[kTapBytes][3 * (kReach + 1)][32];
    // These are here to leave the registers to the arithmetic.
    PlanesParams params;
    Rect tile;  // within the image
  };
};

// Gives RoundedQuotient in the low byte, for a result that fits it.
class SmallDivisor {
 public:
  // Where a divisor is 0, so are the sums that it divides.
  __device__ explicit SmallDivisor(uint32_t divisor)
      : divisor_(max(divisor, 1U)),
        reciprocal_(RoughReciprocal(static_cast<float>(divisor_))),
        shift_(divisor_ - divisor_ / 2 + kBiasBits * divisor_ - 1) {}

  // Adding 2^23 leaves a float's whole part in its low bits. That is the result, or one less.
  __device__ uint32_t Divide(uint32_t sum) const {
    const uint32_t guess =
        __float_as_uint(__fmaf_rz(static_cast<float>(sum), reciprocal_, 0x1p23F));
    return guess + ((guess * divisor_ + shift_ - sum) >> 31);
  }

 private:
  static constexpr uint32_t kBiasBits = 0U - 0x4B00'0000;  // takes that 2^23 out again

  const uint32_t divisor_;
  const float reciprocal_;
  const uint32_t shift_;
};

// A thread takes quads, which are four pixels in a row.
template <typename S, typename Type>
class StripPixels {
 public:
  __device__ explicit StripPixels(typename S::Shared& shared) : shared_(shared) {}

  // Writes the terms of a step's rows. It calls `meanwhile()` once, while it waits for memory.
  template <typename Work>
  __device__ __forceinline__ void Stage(int step, Work meanwhile) const {
    const PlanesParams& p = shared_.params;
    const Rect tile = shared_.tile;
    const ImageView image = p.input.image;
    const int left = tile.x - S::kHalo, top = tile.y - S::kHalo + step * S::kRows;
    const bool wanted = top < tile.bottom() + p.radius_y;
    const int y = BorderIndex(top + row_, image.height, p.input.border);
    // Two ranges of quads: those that a tap reaches, and those of them that are whole in the image.
    const int first = (S::kHalo - p.radius_x) >> 2;
    const int end = wanted ? (S::kHalo + tile.width + p.radius_x + 3) >> 2 : 0;
    const int first_inside = max(first, -left >> 2);
    const int end_inside = y < 0 ? 0 : min(end, (image.width - left) >> 2);
    const auto is_inside = [&](int quad) { return quad >= first_inside && quad < end_inside; };

    const Pixels* row = image.Row<Pixels>(y) + (left >> 2) + part_;
    const uint32_t* mask_row = p.mask.Row<uint32_t>(y) + (left >> 2) + part_;
    Pixels pixels[kOwnQuads] = {};
    uint32_t masks[kOwnQuads] = {};
#pragma unroll
    for (int i = 0; i < kOwnQuads; ++i) {
      if (!is_inside(16 * i + part_)) continue;
      pixels[i] = row[16 * i];
      if (kMasked) masks[i] = mask_row[16 * i];
      if (y + S::kRows < image.height)
        Prefetch(reinterpret_cast<const uint8_t*>(row + 16 * i) + S::kRows * image.pitch_bytes);
    }
    meanwhile();
#pragma unroll
    for (int i = 0; i < kOwnQuads; ++i) {
      if (is_inside(16 * i + part_)) WriteTerms(16 * i + part_, pixels[i], masks[i]);
    }
    if (first == first_inside && end == end_inside) return;
#pragma unroll 1
    for (int quad = first + part_; quad < end; quad += 16) {
      if (!is_inside(quad)) StageBeyondEdge(quad, left + 4 * quad, y);
    }
  }

  __device__ __forceinline__ void WriteResults(int step) const {
    const PlanesParams& p = shared_.params;
    const Rect tile = shared_.tile;
    const int x = part_ * 4, y = step * S::kRows + row_;
    if (x >= tile.width || y >= tile.height) return;
    uint4 sums[kTermChannels];
#pragma unroll
    for (int c = 0; c < kTermChannels; ++c)
      sums[c] = *reinterpret_cast<const uint4*>(&shared_.sums[c][row_][x]);
    const SmallDivisor whole(p.divisor);
    uint32_t samples[4 * kChannels];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const SmallDivisor weights((&sums[kTermChannels - 1].x)[i]);
#pragma unroll
      for (int c = 0; c < kChannels; ++c) {
        const uint32_t sum = (&sums[c].x)[i];
        samples[i * kChannels + c] = kDeep ? sum : (c == kColors ? whole : weights).Divide(sum);
      }
    }
    Pixels results;
#pragma unroll
    for (int i = 0; i < kPixelBytes; ++i) {
      const uint32_t* own = samples + i * (kDeep ? 2 : 4);
      results.words[i] = kDeep ? __byte_perm(own[0], own[1], 0x5410)
                               : __byte_perm(__byte_perm(own[0], own[1], 0x40),
                                             __byte_perm(own[2], own[3], 0x40), 0x5410);
    }
    auto* out =
        reinterpret_cast<Pixels*>(p.output + int64_t{tile.y + y} * p.input.image.pitch_bytes) +
        (tile.x + x) / 4;
    if (x + 4 <= tile.width) {
      *out = results;
      return;
    }
#pragma unroll
    for (int i = 0; i < kPixelBytes; ++i) {
      if (4 * i < (tile.width - x) * kPixelBytes) out->words[i] = results.words[i];
    }
  }

 private:
  using Sample = typename Type::Sample;
  static constexpr int kChannels = Type::kChannels, kPixelBytes = kChannels * sizeof(Sample);
  static constexpr bool kDeep = sizeof(Sample) == 2;
  static constexpr bool kByAlpha = !kDeep && kChannels % 2 == 0, kMasked = !kDeep && !kByAlpha;
  // The weights' own channel follows the colours.
  static constexpr int kColors = kChannels - kByAlpha, kTermChannels = kChannels + kMasked;
  static constexpr int kRowQuads = (S::kColumns + 2 * S::kHalo) / 4;
  static constexpr int kOwnQuads = CeilDiv(kRowQuads, 16);
  using Pixels = Quad<kPixelBytes>;

  // A negative `y` stands for the constant border.
  __device__ __forceinline__ void StageBeyondEdge(int quad, int left, int y) const {
    const PlanesParams& p = shared_.params;
    const ImageView image = p.input.image;
    int columns[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) columns[i] = BorderIndex(left + i, image.width, p.input.border);
    // Every load is made, wanted or not, so that none waits for a branch on another.
    const Sample* row = image.Row<Sample>(max(y, 0));
    const uint8_t* mask_row = p.mask.Row(max(y, 0));
    const Sample border_last = p.input.opaque_border ? std::numeric_limits<Sample>::max() : 0;
    Pixels pixels = {};
    uint32_t masks = 0;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int x = max(columns[i], 0);
      const bool constant = (columns[i] | y) < 0;
      if (kMasked) masks |= (__ldg(mask_row + x) | (constant ? 255U : 0)) << 8 * i;
#pragma unroll
      for (int c = 0; c < kChannels; ++c) {
        const Sample stored = __ldg(row + x * kChannels + c);
        const uint32_t sample = !constant ? stored : c == kChannels - 1 ? border_last : 0;
        const int byte = (i * kChannels + c) * sizeof(Sample);
        pixels.words[byte / 4] |= sample << byte % 4 * 8;
      }
    }
    WriteTerms(quad, pixels, masks);
  }

  __device__ __forceinline__ void WriteTerms(int quad, const Pixels& pixels, uint32_t masks) const {
#pragma unroll
    for (int c = 0; c < kTermChannels; c += 2) {
      uint32_t pairs[4];
#pragma unroll
      for (int x = 0; x < 4; ++x) {
        const uint32_t weight = kMasked    ? __byte_perm(masks, 0, 0x4440 + x)
                                : kByAlpha ? SampleOf(pixels, x, kColors)
                                           : 1;
        pairs[x] = PairOf(pixels, x, c) * weight;
      }
      const uint4 bytes = TransposedBytes(pairs);
#pragma unroll
      for (int b = 0; b < 2 * min(kTermChannels - c, 2); ++b)
        reinterpret_cast<uint32_t*>(shared_.terms[2 * c + b][row_])[quad] = (&bytes.x)[b];
    }
  }

  __device__ static uint32_t SampleOf(const Pixels& pixels, int x, int channel) {
    const int byte = (x * kChannels + channel) * sizeof(Sample);
    return __byte_perm(pixels.words[byte / 4], 0,
                       (kDeep ? 0x4410 : 0x4440) + byte % 4 * (kDeep ? 0x11 : 1));
  }

  // Two channels as halves of a word. The weights' own channel is 1.
  __device__ static uint32_t PairOf(const Pixels& pixels, int x, int channel) {
    const int byte = x * kChannels + channel;
    const uint32_t word = pixels.words[kDeep ? 0 : byte / 4];
    if (!kDeep && channel + 1 == kColors) return __byte_perm(word, 0x100, 0x4540 + byte % 4);
    if (!kDeep && byte % 4 < 3) return __byte_perm(word, 0, 0x4140 + byte % 4 * 0x101);
    return SampleOf(pixels, x, channel) +
           (channel + 1 < kColors ? SampleOf(pixels, x, channel + 1) << 16 : 0);
  }

  typename S::Shared& shared_;
  const unsigned thread_ = ThreadAgain();
  const int row_ = thread_ / 16, part_ = thread_ % 16;
};

}  // namespace gridfill
