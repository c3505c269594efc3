// The GPU's JPEG encoder, as two nodes of a request's graph. It gives the bytes that Encode does.
#pragma once

#include "server/formats/gpu_codec.h"

namespace gridfill {

Encoding PlanJpegEncoding(const EncoderContext& context);

}  // namespace gridfill
