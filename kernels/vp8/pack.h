// The last step, which lays out the output.
#pragma once

#include "kernels/frames/frame_pair.h"
#include "kernels/vp8/memory.h"
#include "kernels/yuv/yuv.h"

namespace gridfill::vp8 {

struct Pack : Step {
  static constexpr const char* kName = "vp8_pack";
  static constexpr int kWarpBytes = 1024;
  static constexpr int kTagBytes = 10;  // before the partitions

  static int Warps(const Params& params) {
    return static_cast<int>(CeilDiv<int64_t>(OutputBytes(params), kWarpBytes));
  }

  GRIDFILL_HD static void Run(const Params& params, int warp, Common&, Own&) {
    const Memory memory(params);
    const Summary& summary = memory.summary();
    if (summary.overflow != 0) return;
    const OutputHeader header = HeaderOf(summary);
    const Rect rect = header.rect;
    const auto modes = summary.partitions[kModesPartition],
               tokens = summary.partitions[kTokensPartition];
    // A shown key frame, with its first partition's size and a start code; then its size
    // (section 9.1).
    const uint64_t tag = 0x2A019D000010 | modes.size_bytes << 5;
    const uint32_t size = rect.width | rect.height << 16;
    const auto byte_at = [&](int at) -> uint8_t {
      if (at < kTagBytes) return at < 6 ? tag >> 8 * at : size >> 8 * (at - 6);
      if (const int pixel = at - static_cast<int>(header.frame_bytes); pixel >= 0) {
        const int x = rect.x + pixel % rect.width, y = rect.y + pixel / rect.width;
        if (header.blends)
          return FramePair{params.input, params.previous}.IsRedrawn(x, y) ? 255 : 0;
        return ReadSample(params.input, x, y, params.input.channels - 1);
      }
      at -= kTagBytes;
      if (at >= modes.size_bytes) at += 4 * tokens.first_word - modes.size_bytes;
      return memory.words()[at / 4] >> (24 - at % 4 * 8);
    };
    const int first = warp * kWarpBytes,
              left = static_cast<int>(header.frame_bytes + header.alpha_bytes) - first;
    Spread(std::min(left, int{kWarpBytes}),
           [&](int i) { params.output[sizeof header + first + i] = byte_at(first + i); });
    if (warp == 0) OneLane([&] { *reinterpret_cast<OutputHeader*>(params.output) = header; });
  }

  GRIDFILL_HD static uint64_t Outcome(const Params& params) {
    const Summary& summary = Memory(params).summary();
    if (summary.overflow != 0) return 0;
    const OutputHeader header = HeaderOf(summary);
    return sizeof header + header.frame_bytes + header.alpha_bytes;
  }

 private:
  GRIDFILL_HD static OutputHeader HeaderOf(const Summary& summary) {
    const Rect rect = summary.rect();
    return {rect,
            static_cast<uint32_t>(kTagBytes + summary.partitions[kModesPartition].size_bytes +
                                  summary.partitions[kTokensPartition].size_bytes),
            static_cast<uint32_t>(
                summary.translucent != 0 || summary.replaces == 0 ? rect.width * rect.height : 0),
            summary.replaces == 0};
  }
};

}  // namespace gridfill::vp8
