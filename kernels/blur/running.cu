// A box blur of 8-bit samples whose time does not grow with its window.
//
// A block slides down its tile. Each thread keeps the sums of four pixels' columns, adding the row
// that enters the window and taking away the one that leaves. A prefix sum along the row then gives
// each window's sum as a difference.
#include "kernels/blur/params.h"
#include "kernels/blur/variants.h"
#include "kernels/grid/block.cuh"
#include "kernels/grid/threads.cuh"

namespace gridfill {
namespace {

constexpr int kTileWidth = 1024;

// They may wrap, as only differences are used.
template <int kChannels>
struct PixelSums {
  __device__ PixelSums operator+(PixelSums other) const {
#pragma unroll
    for (int c = 0; c < kChannels; ++c) other.channels[c] += channels[c];
    return other;
  }
  uint32_t channels[kChannels] = {};
};

template <int kChannels>
__device__ __forceinline__ uint32_t ByteOf(const Quad<kChannels>& quad, int i) {
  return __byte_perm(quad.words[i / 4], 0, 0x4440 + i % 4);
}

template <int kThreads, int kChannels>
__device__ __forceinline__ void SlideDown(const RunningParams& p, Rect tile, uint32_t* memory) {
  constexpr int kSamples = 4 * kChannels;
  auto* prefixes =
      reinterpret_cast<uint32_t (*)[kChannels][kThreads]>(memory);  // by pixel of a quad
  const int halo = RunningHalo(p.radius_x);
  const int own = 4 * threadIdx.x;
  const bool sums_columns = own < tile.width + 2 * halo;
  const auto load = [&](int y) {
    return sums_columns ? p.input.QuadAt<kChannels>(tile.x - halo + own, y) : Quad<kChannels>();
  };

  uint32_t columns[kSamples] = {};
#pragma unroll 4
  for (int y = tile.y - p.radius_y; y <= tile.y + p.radius_y; ++y) {
    const Quad<kChannels> quad = load(y);
#pragma unroll
    for (int i = 0; i < kSamples; ++i) columns[i] += ByteOf(quad, i);
  }
  for (int y = tile.y; y < tile.bottom(); ++y) {
    const Quad<kChannels> entering = load(y + p.radius_y + 1);
    const Quad<kChannels> leaving = load(y - p.radius_y);
    PixelSums<kChannels> total;
#pragma unroll
    for (int i = 0; i < kSamples; ++i) total.channels[i % kChannels] += columns[i];
    // It also waits for the last row's prefixes to have been read.
    PixelSums<kChannels> running = SumOverThreads<kThreads>(total).before;
#pragma unroll
    for (int i = 0; i < kSamples; ++i) {
      running.channels[i % kChannels] += columns[i];
      prefixes[i / kChannels][i % kChannels][threadIdx.x] = running.channels[i % kChannels];
    }
    __syncthreads();
    if (own < tile.width) {
      Quad<kChannels> means = {};
#pragma unroll
      for (int i = 0; i < kSamples; ++i) {
        const auto prefix = [&](unsigned offset) {
          return prefixes[offset % 4][i % kChannels][threadIdx.x + offset / 4];
        };
        const int centre = halo + i / kChannels;
        const uint32_t sum = prefix(centre + p.radius_x) - prefix(centre - p.radius_x - 1);
        means.words[i / 4] |= (p.divider.Divide(sum + p.half_divisor) & 255) << i % 4 * 8;
      }
      uint8_t* out = p.output + int64_t{y} * p.input.image.pitch_bytes + (tile.x + own) * kChannels;
#pragma unroll
      for (int i = 0; i < kChannels; ++i) {
        if (own * kChannels + 4 * i < tile.width * kChannels)
          reinterpret_cast<uint32_t*>(out)[i] = means.words[i];
      }
    }
#pragma unroll
    for (int i = 0; i < kSamples; ++i) columns[i] += ByteOf(entering, i) - ByteOf(leaving, i);
  }
}

template <int kThreads>
__global__ void __launch_bounds__(kThreads) RunningBox(Grid grid) {
  extern __shared__ uint32_t prefixes[];
  auto [p, constants, tile] = ThisBlock<RunningParams>(grid);
  tile.x += p.origin.x;
  tile.y += p.origin.y;
  WithChannels<uint8_t>(p.input.image.channels, [&](auto type) {
    SlideDown<kThreads, decltype(type)::kChannels>(p, tile, prefixes);
  });
}

template <int kThreads>
void Add(std::vector<BlurVariant>& variants, std::initializer_list<int> tile_heights) {
  const int max_radius = (4 * kThreads - kTileWidth) / 2 - 1;
  for (const int height : tile_heights) {
    const Extent tile = {kTileWidth, height};
    variants.push_back({{.name = "running_r" + std::to_string(max_radius) + "_" + ShapeName(tile),
                         .kernel = RunningBox<kThreads>,
                         .block = {kThreads, 1},
                         .tile = tile,
                         .min_tile_height = 16,
                         .dynamic_shared_bytes = 16 * kThreads * sizeof(uint32_t)},
                        BlurFamily::kRunning,
                        max_radius});
  }
}

}  // namespace

void AddRunningVariants(std::vector<BlurVariant>& variants) {
  Add<384>(variants, {272});
  Add<896>(variants, {272});
}

}  // namespace gridfill
