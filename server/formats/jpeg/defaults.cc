#include "server/formats/jpeg/defaults.h"

#include <array>

#include "absl/log/check.h"
#include "server/formats/jpeg/encode.h"
#include "server/formats/jpeg/plain.h"

namespace gridfill::codec {
namespace {

struct Defaults {
  std::array<Quantization, 100> quantizations;
  EncoderHuffmanTables huffman;
};

Defaults AskLibjpeg() {
  Defaults defaults;
  JpegDestination unused;
  JpegWriter writer(Never);
  CHECK_OK(writer.Run([&] {
    StartWriter(writer, {1, 1, PixelFormat::kRgb}, unused);
    for (int quality = 0; Quantization& tables : defaults.quantizations) {
      jpeg_set_quality(writer.get(), ++quality, /*force_baseline=*/TRUE);
      tables[0] = InZigzagOrder(*writer->quant_tbl_ptrs[0]);
      tables[1] = tables[2] = InZigzagOrder(*writer->quant_tbl_ptrs[1]);
    }
  }));
  for (int i = 0; i < kEncoderTables; ++i) {
    defaults.huffman[i] =
        Listed(*(i % 2 == 0 ? writer->dc_huff_tbl_ptrs : writer->ac_huff_tbl_ptrs)[i / 2]);
  }
  return defaults;
}

const Defaults& TheDefaults() {
  static const Defaults defaults = AskLibjpeg();
  return defaults;
}

}  // namespace

const Quantization& DefaultQuantization(int quality) {
  return TheDefaults().quantizations[quality - 1];
}

const EncoderHuffmanTables& DefaultHuffmanTables() { return TheDefaults().huffman; }

}  // namespace gridfill::codec
