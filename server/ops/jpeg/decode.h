// The GPU's JPEG decoder, as two stages of a request's graph. The first one's output stays on the
// card for as long as any stage reads coefficients through it.
#pragma once

#include <memory>
#include <span>

#include "kernels/jpeg/tables.h"
#include "server/ops/op.h"
#include "server/ops/variants.h"

namespace gridfill {

// Its input is one row: the `scan_bytes` from the start of the scan to the end of the file. Its
// output is a JpegIndex. `scan` outlives both stages.
std::unique_ptr<GpuOp> IndexJpeg(const JpegScan& scan, int64_t scan_bytes);

// From that index to the stored picture. It writes only `parts`, which are as ImageFilter's.
std::unique_ptr<GpuOp> JpegPixels(const JpegScan& scan, int64_t scan_bytes,
                                  std::span<const Rect> parts, VariantChooser& variants);

// The failure of a stage that finds coefficients which no encoder of real pictures writes.
inline constexpr std::string_view kOutOfRange = "range";

// Plain bytes, as a graph's buffer.
inline ImageLayout AsRow(int64_t size_bytes) { return {static_cast<int>(size_bytes), 1}; }

}  // namespace gridfill
