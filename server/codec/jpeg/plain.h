// Decides which JPEGs a GPU decoder is trusted with.
#pragma once

#include <cstdio>
#include <optional>

// Needs <cstdio> first.
#include <jpeglib.h>

#include "kernels/jpeg/scan.h"
#include "server/codec/jpeg/markers.h"

namespace gridfill::codec {

// `header` is as jpeg_read_header left it. Giving nothing only costs speed, so any doubt does.
std::optional<JpegScan> PlainScan(const jpeg_decompress_struct& header, const JpegMarkers& markers);

}  // namespace gridfill::codec
