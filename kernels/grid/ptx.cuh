// Single PTX instructions by name. Shared memory is addressed by 32-bit offsets.
#pragma once

#include <cstdint>

namespace gridfill {

__device__ __forceinline__ uint32_t SharedAddress(const void* pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

// The same value, which the compiler must now keep in a register. It would rather work an address
// out anew at each use, from special registers that are slow to read.
template <typename Value>
__device__ __forceinline__ Value Pinned(Value value) {
  if constexpr (sizeof(Value) == 8) {
    return reinterpret_cast<Value>(__shfl_xor_sync(~0u, reinterpret_cast<uint64_t>(value), 0));
  } else {
    return __shfl_xor_sync(~0u, value, 0);
  }
}

// threadIdx.x, read anew. What is worked out from it is then not kept in registers across a loop.
__device__ __forceinline__ unsigned ThreadAgain() {
  unsigned thread;
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(thread));
  return thread;
}

// A load that is never merged with another of the same word.
__device__ __forceinline__ uint32_t LoadAgain(const uint32_t* word) {
  uint32_t value;
  asm volatile("ld.relaxed.cta.global.b32 %0, [%1];" : "=r"(value) : "l"(word));
  return value;
}

__device__ __forceinline__ uint4 LoadShared16(uint32_t from) {
  uint4 out;
  asm volatile("ld.shared.v4.b32 {%0, %1, %2, %3}, [%4];"
               : "=r"(out.x), "=r"(out.y), "=r"(out.z), "=r"(out.w)
               : "r"(from)
               : "memory");
  return out;
}

__device__ __forceinline__ void StoreShared16(uint32_t to, const uint32_t (&words)[4]) {
  asm volatile("st.shared.v4.b32 [%0], {%1, %2, %3, %4};" ::"r"(to), "r"(words[0]), "r"(words[1]),
               "r"(words[2]), "r"(words[3])
               : "memory");
}

__device__ __forceinline__ void FillShared16(uint32_t to, uint32_t word) {
  StoreShared16(to, {word, word, word, word});
}

__device__ __forceinline__ void Prefetch(const void* global) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(global));
}

__device__ __forceinline__ float RoughReciprocal(float value) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
}

// Clamps each to 0..255, and puts them below the low half of `upper`, with the first lowest.
__device__ __forceinline__ uint32_t PackClamped(int first, int second, uint32_t upper) {
  uint32_t word;
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;" : "=r"(word) : "r"(second), "r"(first), "r"(upper));
  return word;
}

// Word b of the result holds byte b of each of the four words.
__device__ __forceinline__ uint4 TransposedBytes(const uint32_t (&words)[4]) {
  const uint32_t low[] = {__byte_perm(words[0], words[1], 0x5140),
                          __byte_perm(words[2], words[3], 0x5140)};
  const uint32_t high[] = {__byte_perm(words[0], words[1], 0x7362),
                           __byte_perm(words[2], words[3], 0x7362)};
  return {__byte_perm(low[0], low[1], 0x5410), __byte_perm(low[0], low[1], 0x7632),
          __byte_perm(high[0], high[1], 0x5410), __byte_perm(high[0], high[1], 0x7632)};
}

// sum + the dot product of four unsigned bytes with four signed ones.
__device__ __forceinline__ int DotBytes(uint32_t unsigned_bytes, uint32_t signed_bytes, int sum) {
  asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(unsigned_bytes), "r"(signed_bytes));
  return sum;
}

#if __CUDA_ARCH__ >= 800

__device__ __forceinline__ void CopyAsync16(uint32_t to, const void* from) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from) : "memory");
}

// Reads only `valid_bytes`, and writes zeros for the rest.
__device__ __forceinline__ void CopyAsync16(uint32_t to, const void* from, int valid_bytes) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from),
               "r"(valid_bytes)
               : "memory");
}

__device__ __forceinline__ void CommitCopies() {
  asm volatile("cp.async.commit_group;" ::: "memory");
}

template <int kGroupsLeft>
__device__ __forceinline__ void WaitForCopies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(kGroupsLeft) : "memory");
}

// Four matrices of 8 rows by 16 bytes. Lane 8i + r gives the address of row r of matrix i.
__device__ __forceinline__ void LoadMatrices(uint32_t (&out)[4], uint32_t row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(out[0]), "=r"(out[1]), "=r"(out[2]), "=r"(out[3])
               : "r"(row)
               : "memory");
}

__device__ __forceinline__ void LoadMatricesTransposed(uint32_t (&out)[4], uint32_t row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(out[0]), "=r"(out[1]), "=r"(out[2]), "=r"(out[3])
               : "r"(row)
               : "memory");
}

// What a lane adds to the first row's address for StoreMatricesTransposed.
__device__ __forceinline__ int TransposedStoreOffset(int lane, int pitch_bytes) {
  return __CUDA_ARCH__ >= 900 ? lane * pitch_bytes : lane / 4 * pitch_bytes + lane % 4 * 4;
}

// Writes four 8x8 matrices of 16-bit units, each transposed, as 32 rows of 16 bytes.
__device__ __forceinline__ void StoreMatricesTransposed(uint32_t to, int pitch_bytes,
                                                        const uint32_t (&in)[4]) {
#if __CUDA_ARCH__ >= 900
  asm volatile("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(to),
               "r"(in[0]), "r"(in[1]), "r"(in[2]), "r"(in[3])
               : "memory");
#else
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    uint32_t word;
    asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(word) : "r"(in[i]));
    asm volatile("st.shared.b32 [%0], %1;" ::"r"(to + 8 * i * pitch_bytes), "r"(word) : "memory");
  }
#endif
}

// sum (16x8) += a (16x32) * b (32x8), on unsigned bytes.
__device__ __forceinline__ void MmaU8(uint32_t (&sum)[4], const uint32_t (&a)[4], uint32_t b0,
                                      uint32_t b1) {
  asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : "+r"(sum[0]), "+r"(sum[1]), "+r"(sum[2]), "+r"(sum[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

// The same with half the depth.
__device__ __forceinline__ void MmaU8(uint32_t (&sum)[4], const uint32_t (&a)[2], uint32_t b) {
  asm("mma.sync.aligned.m16n8k16.row.col.s32.u8.u8.s32 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
      "{%0, %1, %2, %3};"
      : "+r"(sum[0]), "+r"(sum[1]), "+r"(sum[2]), "+r"(sum[3])
      : "r"(a[0]), "r"(a[1]), "r"(b));
}

// The full depth, where `b` is signed.
__device__ __forceinline__ void MmaU8S8(int (&sum)[4], const uint32_t (&a)[4], uint32_t b0,
                                        uint32_t b1) {
  asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.s8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : "+r"(sum[0]), "+r"(sum[1]), "+r"(sum[2]), "+r"(sum[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

// To nearest. sm_90 does it in one instruction, with ties to even.
__device__ __forceinline__ uint32_t RoundToTf32(uint32_t f32_bits) {
  uint32_t rounded;
#if __CUDA_ARCH__ >= 900
  asm("cvt.rn.tf32.f32 %0, %1;" : "=r"(rounded) : "f"(__uint_as_float(f32_bits)));
#else
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(rounded) : "f"(__uint_as_float(f32_bits)));
#endif
  return rounded;
}

// sum (16x8) += a (16 rows of 32 bytes) * b (8 columns of 32 bytes).
#define GRIDFILL_DEFINE_MMA(name, shape, type)                                               \
  __device__ __forceinline__ void name(float (&sum)[4], const uint32_t (&a)[4], uint32_t b0, \
                                       uint32_t b1) {                                        \
    asm("mma.sync.aligned." shape ".row.col.f32." type "." type                              \
        ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"               \
        : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])                             \
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));                     \
  }
GRIDFILL_DEFINE_MMA(MmaTf32, "m16n8k8", "tf32")
GRIDFILL_DEFINE_MMA(MmaF16, "m16n8k16", "f16")
GRIDFILL_DEFINE_MMA(MmaBf16, "m16n8k16", "bf16")
#undef GRIDFILL_DEFINE_MMA

#endif

}  // namespace gridfill
