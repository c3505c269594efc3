#include "server/formats/jpeg/plain.h"

#include <algorithm>
#include <optional>

#include "server/formats/jpeg/defaults.h"
#include "server/formats/jpeg/progressive.h"

namespace gridfill::codec {
namespace {

// Nothing if it is missing or not valid.
std::optional<HuffmanTable> TableOf(const jpeg_decompress_struct& header, int component, bool dc) {
  const int slot =
      dc ? header.comp_info[component].dc_tbl_no : header.comp_info[component].ac_tbl_no;
  if (slot >= NUM_HUFF_TBLS) return std::nullopt;
  if (const JHUFF_TBL* table = (dc ? header.dc_huff_tbl_ptrs : header.ac_huff_tbl_ptrs)[slot]) {
    const HuffmanTable listed = Listed(*table);
    return IsValid(listed, dc) ? std::optional(listed) : std::nullopt;
  }
  // Motion JPEG leaves the default tables out.
  if (slot < 2) return DefaultHuffmanTables()[2 * slot + (dc ? 0 : 1)];
  return std::nullopt;
}

bool HasDivisors(const jpeg_decompress_struct& header, int component) {
  const int slot = header.comp_info[component].quant_tbl_no;
  const JQUANT_TBL* divisors = slot < NUM_QUANT_TBLS ? header.quant_tbl_ptrs[slot] : nullptr;
  return divisors != nullptr && std::ranges::count(divisors->quantval, 0) == 0;
}

}  // namespace

bool IsValid(const HuffmanTable& table, bool dc) {
  int next_code = 0;
  int symbols = 0;
  for (int length = 1; length <= 16; ++length) {
    next_code = 2 * next_code + table.counts[length - 1];
    symbols += table.counts[length - 1];
    if (next_code >= 1 << length) return false;  // The code of all ones is reserved.
  }
  return !dc || std::all_of(table.symbols.begin(), table.symbols.begin() + symbols,
                            [](int symbol) { return symbol <= 15; });
}

HuffmanTable Listed(const JHUFF_TBL& table) {
  HuffmanTable listed;
  std::copy_n(table.bits + 1, listed.counts.size(), listed.counts.begin());
  std::ranges::copy(table.huffval, listed.symbols.begin());
  return listed;
}

std::array<uint16_t, kBlockSamples> InZigzagOrder(const JQUANT_TBL& table) {
  std::array<uint16_t, kBlockSamples> divisors;
  for (int k = 0; k < kBlockSamples; ++k) divisors[k] = table.quantval[FromZigzag(k)];
  return divisors;
}

std::string_view WhyUnusual(const jpeg_decompress_struct& header) {
  if (header.arith_code) return "arithmetic";
  if (header.jpeg_color_space != JCS_GRAYSCALE && header.jpeg_color_space != JCS_YCbCr) {
    return "color";
  }
  for (int c = 0; c < header.num_components; ++c) {
    const jpeg_component_info& component = header.comp_info[c];
    const int factor = std::max(component.h_samp_factor, component.v_samp_factor);
    if (header.num_components > 1 && factor > (c == 0 ? 2 : 1)) return "sampling";
    if (!HasDivisors(header, c)) return "tables";
    if (header.progressive_mode) continue;
    if (c >= header.comps_in_scan || header.cur_comp_info[c] != &component) return "scans";
    if (!TableOf(header, c, true) || !TableOf(header, c, false)) return "tables";
  }
  return header.progressive_mode ? kProgressive : std::string_view();
}

JpegFrame FrameOf(const jpeg_decompress_struct& header) {
  const jpeg_component_info& luma = header.comp_info[0];
  JpegFrame frame = {
      .size = {static_cast<int>(header.image_width), static_cast<int>(header.image_height)},
      .components = header.num_components};
  if (header.num_components > 1) frame.sampling = {luma.h_samp_factor, luma.v_samp_factor};
  return frame;
}

// Here and below, a grey file's one component stands in for the others, so that every table is
// valid.
Quantization QuantizationOf(const jpeg_decompress_struct& header) {
  Quantization quantization;
  for (int i = 0; i < kMaxComponents; ++i) {
    const int slot = header.comp_info[std::min(i, header.num_components - 1)].quant_tbl_no;
    quantization[i] = InZigzagOrder(*header.quant_tbl_ptrs[slot]);
  }
  return quantization;
}

JpegScan PlainScan(const jpeg_decompress_struct& header, int64_t begin) {
  JpegScan scan = {.begin = begin,
                   .frame = FrameOf(header),
                   .restart_units = static_cast<int>(header.restart_interval),
                   .tables = {.quantization = QuantizationOf(header)}};
  for (int i = 0; i < 2 * kMaxComponents; ++i) {
    const int c = std::min(i / 2, header.num_components - 1);
    scan.tables.huffman[i] = TableOf(header, c, i % 2 == 0).value_or(HuffmanTable());
  }
  return scan;
}

}  // namespace gridfill::codec
