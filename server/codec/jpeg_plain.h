// Decides which JPEGs a GPU decoder is trusted with.
#pragma once

#include <cstdio>

// Needs <cstdio> first.
#include <jpeglib.h>

#include "server/codec/jpeg_markers.h"

namespace gridfill::codec {

// `header` is as jpeg_read_header left it. A wrong "no" only costs speed, so any doubt gives one.
bool IsPlainJpeg(const jpeg_decompress_struct& header, const JpegMarkers& markers);

}  // namespace gridfill::codec
