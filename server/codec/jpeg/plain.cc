#include "server/codec/jpeg/plain.h"

#include <algorithm>
#include <cstdint>
#include <optional>

#include "kernels/grid/grid.h"

namespace gridfill::codec {
namespace {

// The fewest bits in which a table can code its part of a block, or nothing if it is not a valid
// baseline table.
std::optional<int> FewestBits(const JHUFF_TBL* table, bool dc) {
  if (table == nullptr) return std::nullopt;
  std::optional<int> fewest;
  int next_code = 0;
  int index = 0;
  for (int length = 1; length <= 16; ++length) {
    next_code = 2 * next_code + table->bits[length];
    if (next_code >= 1 << length) return std::nullopt;  // The code of all ones is reserved.
    for (const int end = index + table->bits[length]; index < end; ++index) {
      const int symbol = table->huffval[index];
      if (dc ? symbol > 11 : symbol % 16 > 10) return std::nullopt;
      // Without the end-of-block symbol, 0, it takes four runs to pass 63 coefficients.
      const int bits = dc ? length + symbol : symbol == 0 ? length : 4 * length;
      fewest = std::min(fewest.value_or(bits), bits);
    }
  }
  return fewest;
}

bool HasPlainColors(const jpeg_decompress_struct& header) {
  if (header.jpeg_color_space == JCS_GRAYSCALE) return true;
  // libjpeg lets a JFIF segment overrule other signs of RGB, and another decoder may not.
  const int first_id = header.comp_info[0].component_id;
  return header.jpeg_color_space == JCS_YCbCr &&
         (!header.saw_Adobe_marker || header.Adobe_transform == 1) && first_id <= 1 &&
         header.comp_info[1].component_id == first_id + 1 &&
         header.comp_info[2].component_id == first_id + 2;
}

bool HasPlainQuantization(const jpeg_decompress_struct& header, int slot) {
  const JQUANT_TBL* table = slot < NUM_QUANT_TBLS ? header.quant_tbl_ptrs[slot] : nullptr;
  return table != nullptr && std::ranges::count(table->quantval, 0) == 0;
}

int64_t CountUnits(const jpeg_decompress_struct& header) {
  return CeilDiv<int64_t>(header.image_width, DCTSIZE * header.max_h_samp_factor) *
         CeilDiv<int64_t>(header.image_height, DCTSIZE * header.max_v_samp_factor);
}

HuffmanTable Copy(const JHUFF_TBL& table) {
  HuffmanTable copy;
  std::copy_n(table.bits + 1, copy.counts.size(), copy.counts.begin());
  std::ranges::copy(table.huffval, copy.symbols.begin());
  return copy;
}

bool IsPlain(const jpeg_decompress_struct& header, const JpegMarkers& markers) {
  if (!markers.orderly || markers.scans != 1 || header.err->num_warnings != 0 ||
      header.comps_in_scan != header.num_components || !HasPlainColors(header) || header.Ss != 0 ||
      header.Se != DCTSIZE2 - 1 || header.Ah != 0 || header.Al != 0) {
    return false;
  }
  int fewest_unit_bits = 0;
  for (int i = 0; i < header.num_components; ++i) {
    const jpeg_component_info& component = header.comp_info[i];
    // Grey, 4:4:4, 4:2:2, 4:4:0 and 4:2:0, each in its usual spelling.
    const int max_factor = i == 0 && header.num_components == 3 ? 2 : 1;
    if (header.cur_comp_info[i] != &component || component.h_samp_factor > max_factor ||
        component.v_samp_factor > max_factor || component.dc_tbl_no > 1 ||
        component.ac_tbl_no > 1 || !HasPlainQuantization(header, component.quant_tbl_no)) {
      return false;
    }
    const std::optional<int> dc = FewestBits(header.dc_huff_tbl_ptrs[component.dc_tbl_no], true);
    const std::optional<int> ac = FewestBits(header.ac_huff_tbl_ptrs[component.ac_tbl_no], false);
    if (!dc || !ac) return false;
    fewest_unit_bits += component.h_samp_factor * component.v_samp_factor * (*dc + *ac);
  }
  const int64_t units = CountUnits(header);
  const int64_t restarts = header.restart_interval == 0 ? 0 : (units - 1) / header.restart_interval;
  return markers.restarts == restarts && markers.entropy_bytes * 8 >= units * fewest_unit_bits;
}

}  // namespace

std::optional<JpegScan> PlainScan(const jpeg_decompress_struct& header,
                                  const JpegMarkers& markers) {
  if (!IsPlain(header, markers)) return std::nullopt;
  const jpeg_component_info& luma = header.comp_info[0];
  const jpeg_component_info& blue = header.comp_info[header.num_components / 2];
  const jpeg_component_info& red = header.comp_info[header.num_components - 1];
  if (blue.dc_tbl_no != red.dc_tbl_no || blue.ac_tbl_no != red.ac_tbl_no) return std::nullopt;
  return JpegScan{.begin = markers.last_scan_begin,
                  .end = markers.last_scan_end,
                  .units = static_cast<int>(CountUnits(header)),
                  .restart_interval = static_cast<int>(header.restart_interval),
                  .luma_blocks = luma.h_samp_factor * luma.v_samp_factor,
                  .chroma_blocks = header.num_components - 1,
                  .tables = {Copy(*header.dc_huff_tbl_ptrs[luma.dc_tbl_no]),
                             Copy(*header.ac_huff_tbl_ptrs[luma.ac_tbl_no]),
                             Copy(*header.dc_huff_tbl_ptrs[red.dc_tbl_no]),
                             Copy(*header.ac_huff_tbl_ptrs[red.ac_tbl_no])}};
}

}  // namespace gridfill::codec
