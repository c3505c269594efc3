// The tables that libjpeg encodes with by default, which are the examples of the JPEG standard.
#pragma once

#include "kernels/jpeg/tables.h"

namespace gridfill::codec {

// `quality` is 1 to 100.
const Quantization& DefaultQuantization(int quality);
const EncoderHuffmanTables& DefaultHuffmanTables();

}  // namespace gridfill::codec
