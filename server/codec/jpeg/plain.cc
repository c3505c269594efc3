#include "server/codec/jpeg/plain.h"

#include <algorithm>
#include <optional>

#include "server/codec/jpeg/defaults.h"

namespace gridfill::codec {
namespace {

bool IsValid(const HuffmanTable& table, bool dc) {
  int next_code = 0;
  int symbols = 0;
  for (int length = 1; length <= 16; ++length) {
    next_code = 2 * next_code + table.counts[length - 1];
    symbols += table.counts[length - 1];
    if (next_code >= 1 << length) return false;  // The code of all ones is reserved.
  }
  // libjpeg has checked that there are at most 256 symbols.
  return !dc || std::all_of(table.symbols.begin(), table.symbols.begin() + symbols,
                            [](int symbol) { return symbol <= 15; });
}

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

bool HasTables(const jpeg_decompress_struct& header, int component) {
  const int slot = header.comp_info[component].quant_tbl_no;
  const JQUANT_TBL* divisors = slot < NUM_QUANT_TBLS ? header.quant_tbl_ptrs[slot] : nullptr;
  return divisors != nullptr && std::ranges::count(divisors->quantval, 0) == 0 &&
         TableOf(header, component, true) && TableOf(header, component, false);
}

}  // namespace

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
  if (header.progressive_mode) return "progressive";
  if (header.jpeg_color_space != JCS_GRAYSCALE && header.jpeg_color_space != JCS_YCbCr) {
    return "color";
  }
  for (int c = 0; c < header.num_components; ++c) {
    const jpeg_component_info& component = header.comp_info[c];
    if (c >= header.comps_in_scan || header.cur_comp_info[c] != &component) return "scans";
    const int factor = std::max(component.h_samp_factor, component.v_samp_factor);
    if (header.num_components > 1 && factor > (c == 0 ? 2 : 1)) return "sampling";
    if (!HasTables(header, c)) return "tables";
  }
  return {};
}

JpegScan PlainScan(const jpeg_decompress_struct& header, int64_t begin) {
  const jpeg_component_info& luma = header.comp_info[0];
  JpegScan scan = {.begin = begin,
                   .frame = {.size = {static_cast<int>(header.image_width),
                                      static_cast<int>(header.image_height)},
                             .components = header.num_components},
                   .restart_units = static_cast<int>(header.restart_interval)};
  if (header.num_components > 1) scan.frame.sampling = {luma.h_samp_factor, luma.v_samp_factor};
  for (int i = 0; i < 2 * kMaxComponents; ++i) {
    // A grey file's one component stands in for the others, so that every table is valid.
    const int c = std::min(i / 2, header.num_components - 1);
    scan.tables.huffman[i] = TableOf(header, c, i % 2 == 0).value_or(HuffmanTable());
    scan.tables.quantization[i / 2] =
        InZigzagOrder(*header.quant_tbl_ptrs[header.comp_info[c].quant_tbl_no]);
  }
  return scan;
}

}  // namespace gridfill::codec
