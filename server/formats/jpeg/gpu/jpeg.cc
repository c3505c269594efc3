// What JPEG does on the GPU, and the tuning of its kernels.

#include "kernels/jpeg/decode/pixels.h"
#include "kernels/jpeg/encode/transform.h"
#include "server/formats/jpeg/gpu/decode.h"
#include "server/formats/jpeg/gpu/encode.h"
#include "server/formats/jpeg/gpu/tuning.h"

namespace gridfill {
namespace {

template <auto kVariants>
const TuningClass& ClassOf(const char* name) {
  static const auto* const tuning = new TuningClass{"jpeg", name, Addresses(kVariants())};
  return *tuning;
}

}  // namespace

const TuningClass& JpegBlocksTuning() { return ClassOf<BlocksVariants>("decode blocks"); }
const TuningClass& JpegToRgbTuning() { return ClassOf<ToRgbVariants>("planes to RGB"); }
const TuningClass& JpegToPlanesTuning() { return ClassOf<ToPlanesVariants>("pixels to planes"); }
const TuningClass& JpegTransformTuning() { return ClassOf<TransformVariants>("transform blocks"); }

GpuCodec JpegOnGpu() {
  const auto rgb = [](int width, int height, Extent sampling) {
    return CodecSample{{width, height, PixelFormat::kRgb},
                       {.format = FileFormat::kJpeg, .chroma_sampling = sampling}};
  };
  return {PlanJpegDecoding,
          PlanJpegEncoding,
          {&JpegBlocksTuning(), &JpegToRgbTuning(), &JpegToPlanesTuning(), &JpegTransformTuning()},
          {rgb(531, 301, {2, 2}),
           rgb(3, 41, {2, 1}),
           rgb(70, 19, {1, 2}),
           rgb(97, 9, {1, 1}),
           {{33, 50}, {FileFormat::kJpeg}},
           rgb(kFullHd.width, kFullHd.height, {2, 2})}};
}

}  // namespace gridfill
