// The small steps around the search and the wavefront.
#pragma once

#include "kernels/av1/memory.h"
#include "kernels/yuv/pixel_square.h"

namespace gridfill::av1 {

struct Start : Step {
  static constexpr const char* kName = "av1_start";

  GRIDFILL_HD static void Run(const Params& params, int /*warp*/, Common&, Own&) {
    const Memory memory(params);
    Spread(memory.handover_count(), [&](int i) { memory.edges()[i].Give(0, 0); });
    OneLane([&] { memory.summary() = {}; });
  }
};

// A warp converts 16x16 pixels, and measures how busy they are.
struct Convert : Step {
  static constexpr const char* kName = "av1_convert";
  static constexpr int kWarpsPerSm = 24;

  static int Warps(const Params& params) { return 16 * Memory(params).superblock_count(); }

  GRIDFILL_HD static void Run(const Params& params, int warp, Common&, Own&) {
    const Memory memory(params);
    const ImageView& input = params.input;
    const int superblock = warp / 16, columns = params.geometry.superblocks.width;
    const Point corner = {superblock % columns * kSuperblockPixels + warp % 4 * 16,
                          superblock / columns * kSuperblockPixels + warp / 4 % 4 * 16};
    const PixelSquare square(input, params.blue_first, {0, 0, input.width, input.height}, corner);
    const bool translucent = input.channels % 2 == 0 && square.IsTranslucent();
    const int activity = square.Convert<FullYuv>(0, [&](int plane, int x, int y) {
      return plane == 0 ? memory.Sample(0, corner.x + x, corner.y + y)
                        : memory.Sample(plane, corner.x / 2 + x, corner.y / 2 + y);
    });
    OneLane([&] {
      memory.Activities(superblock)[warp % 16] =
          corner.x < input.width && corner.y < input.height ? activity : -1;
      if (translucent) memory.summary().translucent = 1;
    });
  }
};

struct Finish : Step {
  static constexpr const char* kName = "av1_finish";

  GRIDFILL_HD static void Run(const Params&, int /*warp*/, Common&, Own&) {}
  GRIDFILL_HD static uint64_t Outcome(const Params& params) {
    const Memory memory(params);
    return memory.summary().translucent != 0
               ? 0
               : memory.blocks_bytes() + sizeof(int16_t) * memory.summary().levels;
  }
};

}  // namespace gridfill::av1
