#include "server/formats/gpu_codec.h"

#include <map>

namespace gridfill {

const GpuCodec& GpuCodecOf(FileFormat format) {
  static const auto* const codecs =
      new std::map<FileFormat, GpuCodec>{{FileFormat::kJpeg, JpegOnGpu()},
                                         {FileFormat::kPng, PngOnGpu()},
                                         {FileFormat::kWebp, WebpOnGpu()},
                                         {FileFormat::kAvif, AvifOnGpu()}};
  static const auto* const none = new GpuCodec;
  return codecs->contains(format) ? codecs->at(format) : *none;
}

}  // namespace gridfill
