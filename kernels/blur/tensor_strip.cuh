// The tensor kernel's traffic: a strip's rows between global and shared memory, and its borders.
//
// This runs at every step beside a few hundred instructions of arithmetic that need most of the
// registers. So each thread keeps only cursors, and whatever the borders need stays in shared
// memory.
#pragma once

#include "kernels/blur/params.h"
#include "kernels/grid/ptx.cuh"

namespace gridfill {

template <int kWarpCount, int kReachSteps, int kStageCount>
struct TensorShape {
  static constexpr int kWarps = kWarpCount;
  static constexpr int kReach = kReachSteps;
  static constexpr int kStages = kStageCount;
  static constexpr int kRows = kTensorStepRows;
  static constexpr int kThreads = 32 * kWarps;
  static constexpr int kStripBytes = 32 * kWarps;
  static constexpr int kMaxHaloBytes = 16 * kTensorHaloChoices * kReach;
  // Pitches are odd multiples of 16 bytes, which spreads eight rows over all banks.
  static constexpr int kInPitch = kStripBytes + 2 * kMaxHaloBytes + 16;
  static constexpr int kOutPitch = kStripBytes + 16;
  static constexpr int kInSlotBytes = kRows * kInPitch;
  static constexpr int kOutSlotBytes = kRows * kOutPitch;

  // A staged byte beyond the image's sides, and the byte that it stands for. Both count from the
  // strip's left.
  struct alignas(8) Patch {
    int byte;
    int source;
  };
  struct Shared {
    alignas(16) uint8_t in[kStages * kInSlotBytes];
    alignas(16) uint8_t out[2 * kOutSlotBytes];
    Patch patches[2 * kMaxHaloBytes];
    FusedParams params;
    Rect tile;  // within the image
  };
};

#if __CUDA_ARCH__ >= 800

// Steps are staged, and written, in order. `slot` is an offset in bytes.
template <typename S, int kHaloChunks>
class Strip {
 public:
  // `shared` holds the params and the tile.
  __device__ explicit Strip(typename S::Shared& shared) : shared_(shared) {
    const FusedParams& p = shared.params;
    const Rect tile = shared.tile;
    const int row = threadIdx.x / kLanes;
    const int at = threadIdx.x % kLanes * 16;
    const int first_row = tile.y + p.radius_y - S::kReach * S::kRows + row;
    const int first_needed = max(tile.y - p.radius_y, 0);
    pitch_bytes_ = p.input.pitch_bytes;
    from_ = Pinned(p.input.Row(first_row) + tile.x + at);
    to_ = Pinned(p.output + int64_t{tile.y + row} * pitch_bytes_ + tile.x + at);
    in_ = Pinned(SharedAddress(shared.in) + row * S::kInPitch + kHaloBytes + at);
    out_ = Pinned(SharedAddress(shared.out) + row * S::kOutPitch + at);
    row_ = Pinned(first_row - first_needed);
    rows_inside_ = Pinned(min(tile.y + tile.height + p.radius_y, p.input.height) - first_needed);
    rows_left_ = Pinned(tile.height - row);

    uint32_t flags = 0;
    ForEachChunk([&](int bit, int offset, bool exists) {
      const int x = tile.x + at + offset;
      if (exists && x >= 0 && x < p.input.row_bytes()) flags |= 1u << bit;
    });
    for (int i = 0; i < kCoreChunks; ++i) {
      if (at + i * kLineBytes < tile.width) flags |= kWriteFlag << i;
    }
    if (tile.y < p.radius_y || tile.y + tile.height + p.radius_y > p.input.height)
      flags |= kRowBorderFlag;
    flags_ = Pinned(flags | ListPatches() << kPatchCountShift);
  }

  __device__ bool at_side() const { return flags_ >> kPatchCountShift != 0; }

  // Starts to copy a step's rows. Those that no tap reaches keep whatever was there.
  __device__ void Stage(int slot) {
#pragma unroll
    for (int i = 0; i < S::kRows; i += kRowsAtOnce) {
      if (static_cast<uint32_t>(row_ + i) < static_cast<uint32_t>(rows_inside_)) {
        CopyRow(in_ + slot + i * S::kInPitch, from_ + int64_t{i} * pitch_bytes_);
      } else if ((flags_ & kRowBorderFlag) != 0) {
        StageBorderRow(in_ + slot + i * S::kInPitch, row_ + i);
      }
    }
    from_ += int64_t{S::kRows} * pitch_bytes_;
    row_ += S::kRows;
  }

  // Fills in the bytes beyond the sides, once a step has arrived. Only WRAP looks further than the
  // window does, so the other borders find their sources in shared memory.
  __device__ void Patch(int step, int slot) const {
    const FusedParams& p = shared_.params;
    const int first_row = threadIdx.x / 32;
    uint8_t* rows = shared_.in + slot + first_row * S::kInPitch + kHaloBytes;
    constexpr int kCount = S::kRows / S::kWarps;
    constexpr int kStride = S::kWarps * S::kInPitch;
#pragma unroll 1
    for (int i = threadIdx.x % 32; i < flags_ >> kPatchCountShift; i += 32) {
      const auto [byte, source] = shared_.patches[i];
      if (p.border < Border::kWrap) {
        uint8_t values[kCount];
#pragma unroll
        for (int j = 0; j < kCount; ++j) values[j] = rows[j * kStride + source];
#pragma unroll
        for (int j = 0; j < kCount; ++j) rows[j * kStride + byte] = values[j];
        continue;
      }
#pragma unroll 1
      for (int j = 0; j < kCount; ++j) {
        const int y =
            shared_.tile.y + p.radius_y + (step - S::kReach) * S::kRows + first_row + j * S::kWarps;
        rows[j * kStride + byte] =
            p.border == Border::kConstant
                ? p.border_word >> 8 * (byte & 3)
                : p.input.Row(
                      BorderIndex(y, p.input.height, Border::kWrap))[shared_.tile.x + source];
      }
    }
  }

  __device__ void Write(int slot) {
#pragma unroll
    for (int i = 0; i < S::kRows; i += kRowsAtOnce) {
#pragma unroll
      for (int j = 0; j < kCoreChunks; ++j) {
        const uint4 bytes = LoadShared16(out_ + slot + i * S::kOutPitch + j * kLineBytes);
        if (i < rows_left_ && (flags_ & kWriteFlag << j) != 0) {
          __stcs(reinterpret_cast<uint4*>(to_ + int64_t{i} * pitch_bytes_ + j * kLineBytes), bytes);
        }
      }
    }
    to_ += int64_t{S::kRows} * pitch_bytes_;
    rows_left_ -= S::kRows;
  }

 private:
  // Eight threads side by side move a whole line.
  static constexpr int kLanes = 8;
  static constexpr int kLineBytes = 16 * kLanes;
  static constexpr int kRowsAtOnce = S::kThreads / kLanes;
  static constexpr int kCoreChunks = S::kStripBytes / kLineBytes;
  static constexpr int kHaloBytes = 16 * kHaloChunks;
  // The flags' low byte says which of the thread's chunks lie within the image.
  static constexpr uint32_t kWriteFlag = 1 << 8;
  static constexpr uint32_t kRowBorderFlag = 1 << 12;
  static constexpr int kPatchCountShift = 16;

  // Calls `visit(bit, offset, exists)` for each chunk of a row that this thread may stage.
  template <typename Visit>
  __device__ static void ForEachChunk(Visit visit) {
    int bit = 0;
#pragma unroll
    for (int i = 0; i < kCoreChunks; ++i) visit(bit++, i * kLineBytes, true);
#pragma unroll
    for (int i = 0; i < kHaloChunks; i += kLanes) {
      const bool exists = i + threadIdx.x % kLanes < kHaloChunks;
      visit(bit++, 16 * i - kHaloBytes, exists);
      visit(bit++, 16 * i + S::kStripBytes, exists);
    }
  }

  __device__ void CopyRow(uint32_t to, const uint8_t* from) const {
    ForEachChunk([&](int bit, int offset, bool) {
      if ((flags_ >> bit & 1) != 0) CopyAsync16(to + offset, from + offset);
    });
  }

  __device__ void StageBorderRow(uint32_t to, int row) const {
    const FusedParams& p = shared_.params;
    const Rect& tile = shared_.tile;
    const int y = row + max(tile.y - p.radius_y, 0);
    if (y < tile.y - p.radius_y || y >= tile.y + tile.height + p.radius_y) return;
    if (const int source = BorderIndex(y, p.input.height, p.border); source >= 0) {
      return CopyRow(to, p.input.Row(source) + tile.x + threadIdx.x % kLanes * 16);
    }
    ForEachChunk([&](int, int offset, bool exists) {
      if (exists) FillShared16(to + offset, p.border_word);
    });
  }

  // Returns how many there are.
  __device__ int ListPatches() const {
    const FusedParams& p = shared_.params;
    const Rect& tile = shared_.tile;
    const int channels = p.input.channels;
    const int radius_bytes = p.radius_x * channels;
    const int left = max(radius_bytes - tile.x, 0);
    const int count = left + max(tile.x + tile.width + radius_bytes - p.input.row_bytes(), 0);
    for (int i = threadIdx.x; i < count; i += S::kThreads) {
      const int byte = i - left + (i < left ? 0 : p.input.row_bytes());
      const int shifted = byte + radius_bytes;
      const int pixel = BorderIndex(shifted / channels - p.radius_x, p.input.width, p.border);
      const int source = pixel * channels + shifted % channels - tile.x;
      // A source before the halo belongs to a channel that this tile has no output for.
      shared_.patches[i] = {byte - tile.x,
                            p.border == Border::kWrap ? source : max(source, -kHaloBytes)};
    }
    return count;
  }

  typename S::Shared& shared_;
  const uint8_t* from_;  // where the next staged row is, if it is inside the image
  uint8_t* to_;
  int pitch_bytes_;
  uint32_t in_;
  uint32_t out_;
  int row_;  // the next to stage, counted from the first needed row that is inside the image
  int rows_inside_;
  int rows_left_;
  uint32_t flags_;
};

#endif

}  // namespace gridfill
