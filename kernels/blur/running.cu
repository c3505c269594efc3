// A box blur of 8-bit samples whose time does not grow with its window.
//
// A block slides down its tile. Each thread keeps the sums of four pixels' columns, adding the row
// that enters the window and taking away the one that leaves. A prefix sum along the row then gives
// each window's sum as a difference.
#include "kernels/blur/params.h"
#include "kernels/blur/variants.h"
#include "kernels/grid/block.cuh"
#include "kernels/grid/ptx.cuh"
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

// A thread's four columns of pixels. Loading a row and using it are apart, so that the wait for
// memory can be spent on other work.
template <int kChannels>
class Columns {
 public:
  static constexpr int kSamples = 4 * kChannels;
  // Whole words if the pixels lie side by side, and else a sample in each.
  struct Row {
    uint32_t values[kSamples];
    bool packed;
  };

  __device__ Columns(const Surroundings& input, int x)
      : input_(input), inside_(x >= 0 && x + 4 <= input.image.width) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      offsets_[i] = BorderIndex(x + i, input.image.width, input.border) * kChannels;
    }
  }

  __device__ Row Load(int y) const {
    y = BorderIndex(y, input_.image.height, input_.border);
    const uint8_t* pixels = input_.image.Row(y);
    Row row;
    row.packed = inside_ && y >= 0;
    if (row.packed) {
      const auto quad = *reinterpret_cast<const Quad<kChannels>*>(pixels + offsets_[0]);
#pragma unroll
      for (int i = 0; i < kChannels; ++i) row.values[i] = quad.words[i];
      return row;
    }
#pragma unroll
    for (int i = 0; i < kSamples; ++i) {
      const int offset = offsets_[i / kChannels];
      row.values[i] = input_.opaque_border && i % kChannels == kChannels - 1 ? 255 : 0;
      if (y >= 0 && offset >= 0) row.values[i] = pixels[offset + i % kChannels];
    }
    return row;
  }

  __device__ void Add(const Row& row, int sign) {
    if (row.packed) {
#pragma unroll
      for (int i = 0; i < kSamples; ++i) {
        sums[i] = DotBytes(row.values[i / 4], (sign & 255U) << i % 4 * 8, sums[i]);
      }
      return;
    }
#pragma unroll
    for (int i = 0; i < kSamples; ++i) sums[i] += sign * row.values[i];
  }

  uint32_t sums[kSamples] = {};

 private:
  const Surroundings input_;
  const bool inside_;
  int offsets_[4];  // negative for the constant border
};

template <int kThreads, int kChannels>
__device__ __forceinline__ void SlideDown(const RunningParams& p, Rect tile, uint32_t* memory) {
  constexpr int kSamples = 4 * kChannels;
  auto* prefixes =
      reinterpret_cast<uint32_t (*)[kChannels][kThreads]>(memory);  // by pixel of a quad
  const int halo = RunningHalo(p.radius_x);
  const int own = 4 * threadIdx.x;
  // A thread that has no columns repeats the first one's, which are in the cache.
  Columns<kChannels> columns(p.input, own < tile.width + 2 * halo ? tile.x - halo + own : tile.x);
  columns.Add(columns.Load(tile.y), 1);
  for (int distance = 1; distance <= p.radius_y; ++distance) {
    const auto above = columns.Load(tile.y - distance);
    const auto below = columns.Load(tile.y + distance);
    columns.Add(above, 1);
    columns.Add(below, 1);
  }
  for (int y = tile.y; y < tile.bottom(); ++y) {
    const auto entering = columns.Load(y + p.radius_y + 1);
    const auto leaving = columns.Load(y - p.radius_y);
    PixelSums<kChannels> total;
#pragma unroll
    for (int i = 0; i < kSamples; ++i) total.channels[i % kChannels] += columns.sums[i];
    // It also waits for the last row's prefixes to have been read.
    PixelSums<kChannels> running = SumOverThreads<kThreads>(total).before;
#pragma unroll
    for (int i = 0; i < kSamples; ++i) {
      running.channels[i % kChannels] += columns.sums[i];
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
    columns.Add(entering, 1);
    columns.Add(leaving, -1);
  }
}

template <int kThreads>
__global__ void __launch_bounds__(kThreads, kThreads <= 512 ? 2 : 1) RunningBox(Grid grid) {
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
