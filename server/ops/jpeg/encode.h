// The GPU's JPEG encoder, as two stages of a request's graph.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kernels/jpeg/tables.h"
#include "server/codec/codec.h"
#include "server/ops/jpeg/decode.h"
#include "server/ops/op.h"
#include "server/ops/variants.h"

namespace gridfill {

// How a picture is to be coded. Its divisors are at most kMaxDivisor.
struct JpegStyle {
  JpegFrame frame;
  const Quantization* quantization;  // outlives the stages
  bool optimized;                    // with Huffman tables made for it
};

// The units that a result takes from its source unchanged. The source has the result's style.
struct CarriedUnits {
  const GpuJpeg* source;
  // A flag for each unit that is not carried. It is filled in before the stage's work is described.
  std::shared_ptr<const std::vector<uint8_t>> touched;
  std::vector<Rect> parts;  // as ImageFilter's; they hold every touched unit
};

// From an image to its Coefficients. With `carried`, OpImages::extra is the source's index.
std::unique_ptr<GpuOp> TransformToJpeg(const ImageLayout& input, const JpegStyle& style,
                                       std::optional<CarriedUnits> carried,
                                       VariantChooser& variants);

// From those to bytes.
std::unique_ptr<GpuOp> CodeJpeg(const JpegStyle& style);

// From those bytes to the file that Encode would give, on the host. It is quick.
absl::Cord FinishJpeg(const JpegStyle& style, absl::Cord coded, const EncodeOptions& options);

}  // namespace gridfill
