// What the kernels for bytes share. They take their inputs in groups of four.
#pragma once

#include <vector>

#include "kernels/grid/image_view.h"
#include "kernels/grid/ptx.cuh"
#include "kernels/grid/variant.h"
#include "kernels/resize/weights.h"

namespace gridfill {

// From a group's words to a word for each channel.
template <int kChannels>
__device__ __forceinline__ void SplitChannels(const uint32_t (&words)[kChannels],
                                              uint32_t (&planes)[kChannels]) {
#pragma unroll
  for (int c = 0; c < kChannels; ++c) {
    if (kChannels == 3) {
      const uint32_t start =
          __byte_perm(words[0], words[kChannels / 2], c == 2 ? 0x52 : 0x630 + 0x111 * c);
      planes[c] = __byte_perm(start, words[kChannels - 1], c == 2 ? 0x7410 : 0x5210 + 0x1000 * c);
      continue;
    }
    const auto pair = [&](int a, int b) {
      return __byte_perm(words[a / 4], words[b / 4], a % 4 | (4 + b % 4) << 4);
    };
    planes[c] =
        __byte_perm(pair(c, c + kChannels), pair(c + 2 * kChannels, c + 3 * kChannels), 0x5410);
  }
}

// One output's part of a PackedWeightTable.
class PackedWeights {
 public:
  __device__ PackedWeights(const uint32_t* table, int outputs, int output)
      : own_(reinterpret_cast<const uint4*>(table) + output), outputs_(outputs) {
    const uint4 head = __ldg(own_);
    first_ = static_cast<int>(head.x);
    count_ = head.y;
  }

  // The groups that it reads.
  __device__ int first() const { return first_; }
  __device__ int end() const { return first_ + static_cast<int>(count_); }
  // A group's low, middle and high bytes, which are 0 outside those and from `stop` on.
  __device__ uint4 Of(int group, int stop = INT32_MAX) const {
    const uint32_t index = group - first_;
    const uint4* bytes = own_ + (1 + index) * outputs_;
    return (index < count_) & (group < stop) ? __ldg(bytes) : uint4();
  }

 private:
  const uint4* own_;
  int outputs_;
  int first_;
  uint32_t count_;
};

#if __CUDA_ARCH__ >= 800

// Eight outputs on each of 16 lines, by a product for each byte of the weights. A thread gets
// outputs 2 * (lane % 4) and the next, of line lane / 4, and then of the line 8 further on.
class TensorSums {
 public:
  // The thread gives groups lane % 4 and 4 + lane % 4 of the next eight. `inputs` are those of its
  // two lines, a group at a time. `near` and `far` are the weights of output lane / 4.
  __device__ __forceinline__ void Add(const uint32_t (&inputs)[4], uint4 near, uint4 far) {
    MmaU8S8(parts_[0], inputs, near.x, far.x);
    MmaU8S8(parts_[1], inputs, near.y, far.y);
    MmaU8S8(parts_[2], inputs, near.z, far.z);
  }

  // It is rounded, but not yet clamped.
  __device__ int operator[](int i) const {
    return (parts_[0][i] + parts_[1][i] * 256 + parts_[2][i] * 65536 + (1 << (kWeightBits - 1))) >>
           kWeightBits;
  }

 private:
  int parts_[3][4] = {};
};

#endif

std::vector<Variant> TensorRowVariants();
std::vector<Variant> TensorColumnVariants();

}  // namespace gridfill
