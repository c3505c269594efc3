// One block for each file, and one thread for each slice of it.
#include "kernels/grid/block.cuh"
#include "kernels/jpeg/work.h"

namespace gridfill {
namespace {

__global__ void __launch_bounds__(kScanSlices) CheckScan(Grid grid) {
  __shared__ uint32_t code_words[4 * kCodeEntries / 2];
  alignas(SliceCount) __shared__ std::byte memory[kScanSlices * sizeof(SliceCount)];
  auto* counts = reinterpret_cast<SliceCount*>(memory);
  const auto block = ThisBlock<ScanParams>(grid);
  const ScanParams& p = block.params;
  const int slice = threadIdx.x;
  for (int i = slice; i < 4 * kCodeEntries / 2; i += kScanSlices)
    code_words[i] = block.constants[i];

  ScanPlace start = {slice * p.slice_bits};
  bool moved = true;
  bool settled = false;
  for (int round = 0; !(settled = !__syncthreads_or(moved)) && round < p.max_rounds; ++round) {
    if (moved) counts[slice] = WalkSlice(p, reinterpret_cast<uint16_t*>(code_words), slice, start);
    __syncthreads();
    moved = slice > 0 && !(counts[slice - 1].end == start);
    if (moved) start = counts[slice - 1].end;
  }
  if (slice == 0) *p.whole = settled && IsWhole(p, counts) ? 1 : 0;
}

}  // namespace

const Variant& ScanCheckVariant() {
  static const auto* const variant = new Variant{"check_scan", CheckScan, {kScanSlices, 1}, {1, 1}};
  return *variant;
}

}  // namespace gridfill
