// A VP8 key-frame encoder, which is what a lossy WebP holds. docs/web-encoders.md explains it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/grid/image_view.h"
#include "kernels/grid/variant.h"

namespace gridfill::vp8 {

inline constexpr int kSegments = 4;

// All that a quality decides for a picture of some size.
struct Settings {
  uint8_t quantizers[kSegments];  // indices, from the smoothest macroblocks to the busiest
  uint8_t filter_levels[kSegments];
  uint8_t overshoot_levels;  // how far past white and black their luma is put
  bool segmented;            // if not, every macroblock is in segment 0
  bool thorough;
  int room_slices;  // for the decisions of both partitions
};

Settings ChooseSettings(Extent size, int quality, bool thorough);

struct Params {
  ImageView input;
  // The frame before, laid out as `input`, or null. Only what has changed is coded.
  const uint8_t* previous;
  uint8_t* scratch;
  uint8_t* output;
  Point origin;
  Settings settings;
  bool blue_first;
  bool animated;  // so `previous` may be set
  bool second_pass;
};

// The output starts with this. The frame follows, and then the rectangle's alpha in packed rows.
struct OutputHeader {
  Rect rect;
  uint32_t frame_bytes;
  uint32_t alpha_bytes;  // 0 if there is no alpha
  uint32_t blends;       // 1 if the frame before shows through, and 0 if it is replaced
};

// These do not look at the pointers.
int64_t ScratchBytes(const Params& params);
int64_t OutputBytes(const Params& params);
int64_t CostNs(const Params& params);

// For choosing the modes, which takes most of the time.
std::span<const Variant> ModesVariants();
// Reports the output's length in bytes, or 0 if it outgrew its room or the format's.
Rounds EncodeRounds(const Params& params, const Variant& modes, uint64_t* report);

// Gives the same output and report as the kernels, from the same code. The pointers are to the
// host's memory. `rebuilt`, if not null, gets what a decoder sees before its loop filter: for each
// macroblock, 24 blocks of 4x4 samples.
uint64_t EncodeOnHost(const Params& params, std::vector<uint8_t>* rebuilt = nullptr);

}  // namespace gridfill::vp8
