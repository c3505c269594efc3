// Makes a kernel of a step of warp.h.
#pragma once

#include <string>

#include "kernels/grid/block.cuh"
#include "kernels/grid/variant.h"
#include "kernels/grid/warp.h"

namespace gridfill {

template <typename Step, int kWarps>
__global__ void __launch_bounds__(kLanes* kWarps,
                                  BlocksThatFit(CeilDiv(Step::kWarpsPerSm, kWarps), kLanes* kWarps))
    RunWarps(Grid grid) {
  __shared__ typename Step::Common common;
  __shared__ typename Step::Own own[kWarps];
  const auto block = ThisBlock<typename Step::Params>(grid);
  const int warp = threadIdx.x / kLanes;
  Step::Open(block.params, common, threadIdx.x, kLanes * kWarps);
  __syncthreads();
  if (warp < block.tile.height)
    Step::Run(block.params, block.params.origin.y + block.tile.y + warp, common, own[warp]);
  __syncthreads();
  Step::Close(block.params, common, threadIdx.x, kLanes * kWarps);
  if (threadIdx.x == 0 && block.tile.y == 0) Report(grid, Step::Outcome(block.params));
}

// Its items are one wide, and have a row for each warp.
template <typename Step, int kWarps>
Variant WarpVariant(Variant::Phase phase, bool may_run_long = false) {
  return {.name = std::string(Step::kName) + "_" + ShapeName({kLanes, kWarps}),
          .kernel = RunWarps<Step, kWarps>,
          .block = {kLanes * kWarps, 1},
          .tile = {1, kWarps},
          .phase = phase,
          .may_run_long = may_run_long};
}

}  // namespace gridfill
