// As warp.h, for code that a whole thread block runs together, and that also runs on the host.
#pragma once

#include "kernels/grid/grid.h"

namespace gridfill {

// Calls `work(thread)` in a block of kThreads. The threads see all that the block wrote before, and
// it sees what they write. Within one call, no thread may read what another writes.
template <int kThreads, typename Work>
GRIDFILL_HD void EachThread(Work work) {
#ifdef __CUDA_ARCH__
  __syncthreads();
  work(static_cast<int>(threadIdx.x));
  __syncthreads();
#else
  for (int thread = 0; thread < kThreads; ++thread) work(thread);
#endif
}

}  // namespace gridfill
