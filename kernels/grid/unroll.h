// For loops in code that compiles for both the GPU and the host.
#pragma once

// An array stays in a GPU's registers only if every loop over it is unrolled.
#ifdef __CUDA_ARCH__
#define GRIDFILL_UNROLL _Pragma("unroll")
#define GRIDFILL_NO_UNROLL _Pragma("unroll 1")
#else
#define GRIDFILL_UNROLL
#define GRIDFILL_NO_UNROLL
#endif
