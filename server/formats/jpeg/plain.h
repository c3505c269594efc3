// Decides which JPEGs the GPU decodes, and gives their headers in its terms.
#pragma once

#include <array>
#include <cstdio>
#include <string_view>

// Needs <cstdio> first.
#include <jpeglib.h>

#include "kernels/jpeg/tables.h"

namespace gridfill::codec {

// One word for why the GPU does not decode this file, or nothing if it does. In all functions,
// `header` is as jpeg_read_header left it.
std::string_view WhyUnusual(const jpeg_decompress_struct& header);

// For a file that is not unusual, or only kProgressive.
JpegFrame FrameOf(const jpeg_decompress_struct& header);
Quantization QuantizationOf(const jpeg_decompress_struct& header);

// For a file that is not unusual. `begin` is where its header ends.
JpegScan PlainScan(const jpeg_decompress_struct& header, int64_t begin);

// Whether it is as HuffmanTable requires. It has at most 256 symbols.
bool IsValid(const HuffmanTable& table, bool dc);
HuffmanTable Listed(const JHUFF_TBL& table);
std::array<uint16_t, kBlockSamples> InZigzagOrder(const JQUANT_TBL& table);

}  // namespace gridfill::codec
