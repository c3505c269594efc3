#include "kernels/jpeg/decode/blocks.cuh"
#include "kernels/jpeg/progressive/progressive.h"
#include "kernels/jpeg/progressive/walk.h"

namespace gridfill {
namespace {

// Each walker has a warp to itself, as the threads of one warp would take turns.
constexpr int kWalkThreads = 32 * kScanWalkers;
constexpr int kBlockThreads = 128;

__global__ void __launch_bounds__(kWalkThreads) WalkScans(Grid grid) {
  __shared__ ShortCodes short_codes;
  __shared__ ScanProgress progress[kMaxProgressiveScans];
  const WalkScansParams p = ThisBlock<WalkScansParams>(grid).params;
  const ProgressiveHeader& file = *reinterpret_cast<const ProgressiveHeader*>(p.file);
  CopyTogether(p.index.file, p.file, RoundUp(p.file_bytes, 16));
  CopyTogether(&short_codes, &file.short_codes, sizeof short_codes);
  __syncthreads();
  for (int step = 0; step < file.step_count; ++step) {
    for (int i = 0; i < file.scan_count; ++i) {
      if (32 * file.scans[i].walker != threadIdx.x) continue;
      PartWalker(p.index, short_codes, file.scans[i], progress[i]).Step(step);
    }
    __syncthreads();
  }
  Report(grid, threadIdx.x < file.scan_count && progress[threadIdx.x].faulty);
}

__global__ void __launch_bounds__(kBlockThreads) Blocks(Grid grid) {
  const auto block = ThisBlock<BlocksParams<ProgressiveIndex>>(grid);
  const ProgressiveIndex& index = block.params.index;
  DecodeTile<kBlockThreads>(grid, block, ProgressiveBlocks{index}, index.file->scaling);
}

__global__ void __launch_bounds__(kBlockThreads) Carry(Grid grid) {
  const auto block = ThisBlock<CarryParams<ProgressiveIndex>>(grid);
  CarryTile<kBlockThreads>(grid, block, ProgressiveBlocks{block.params.index});
}

Variant TileVariant(const char* name, void (*kernel)(Grid)) {
  return {.name = name + ShapeName({kBlockThreads, 1}),
          .kernel = kernel,
          .block = {kBlockThreads, 1},
          .tile = {1, kBlockThreads},
          .min_tile_height = 32,
          .phase = Variant::kDecode};
}

}  // namespace

const Variant& WalkScansVariant() {
  static const auto* const variant =
      new Variant{.name = "jpeg_walk_" + ShapeName({kWalkThreads, 1}),
                  .kernel = WalkScans,
                  .block = {kWalkThreads, 1},
                  .tile = {1, 1},
                  .phase = Variant::kDecode,
                  .may_run_long = true};
  return *variant;
}

const Variant& ProgressiveBlocksVariant() {
  static const auto* const variant = new Variant(TileVariant("jpeg_progressive_blocks_", Blocks));
  return *variant;
}

const Variant& ProgressiveCarryVariant() {
  static const auto* const variant = new Variant(TileVariant("jpeg_progressive_carry_", Carry));
  return *variant;
}

}  // namespace gridfill
