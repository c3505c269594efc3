// The kernels that read a progressive JPEG. Each reports 1 if it cannot be sure of its result.
#pragma once

#include "kernels/jpeg/decode/pixels.h"
#include "kernels/jpeg/progressive/scans.h"

namespace gridfill {

// Fills in the index. Its extent is one point. It takes tens of milliseconds, however few or many
// files share the launch.
struct WalkScansParams {
  const uint8_t* file;
  int file_bytes;
  ProgressiveIndex index;
  Point origin;
};
const Variant& WalkScansVariant();

// For BlocksParams<ProgressiveIndex> and CarryParams<ProgressiveIndex>.
const Variant& ProgressiveBlocksVariant();
const Variant& ProgressiveCarryVariant();

}  // namespace gridfill
