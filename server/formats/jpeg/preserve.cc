#include "server/formats/jpeg/preserve.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <string>
#include <utility>

#include "server/formats/jpeg/encode.h"
#include "server/formats/jpeg/reader.h"

namespace gridfill::codec {
namespace {

// A component's blocks in a unit. A lone component has one, whatever its header says.
Extent SamplingOf(const jpeg_decompress_struct& source, int component) {
  const jpeg_component_info& info = source.comp_info[component];
  return source.num_components == 1 ? Extent{1, 1} : Extent{info.h_samp_factor, info.v_samp_factor};
}

// A file may redefine a table between scans, so the one that a scan has used comes first.
const JQUANT_TBL* DivisorsOf(const jpeg_decompress_struct& source, int component) {
  const jpeg_component_info& info = source.comp_info[component];
  if (info.quant_table != nullptr) return info.quant_table;
  return info.quant_tbl_no < NUM_QUANT_TBLS ? source.quant_tbl_ptrs[info.quant_tbl_no] : nullptr;
}

// Gives `codec` the source's colour space, sampling and quantisation.
void CopyQuantizing(const jpeg_decompress_struct& source, jpeg_compress_struct& codec) {
  jpeg_set_colorspace(&codec, source.jpeg_color_space);
  for (int c = 0; c < source.num_components; ++c) {
    const auto& divisors = DivisorsOf(source, c)->quantval;
    const int slot =
        c == 2 && std::ranges::equal(divisors, DivisorsOf(source, 1)->quantval) ? 1 : c;
    unsigned int table[DCTSIZE2];
    std::ranges::copy(divisors, table);
    jpeg_add_quant_table(&codec, slot, table, /*scale_factor=*/100, /*force_baseline=*/FALSE);
    codec.comp_info[c].quant_tbl_no = slot;
    codec.comp_info[c].h_samp_factor = SamplingOf(source, c).width;
    codec.comp_info[c].v_samp_factor = SamplingOf(source, c).height;
  }
}

// All the coefficients of a file.
class Blocks {
 public:
  Blocks(std::string_view file, ShouldStop should_stop) : reader_(file, should_stop) {}

  absl::Status Read(int64_t max_pixels) {
    RETURN_IF_ERROR(reader_.ReadHeader(max_pixels));
    return reader_.ReadScans(
        [&] { return reader_.Run([&] { arrays_ = jpeg_read_coefficients(reader_.get()); }); });
  }

  const jpeg_decompress_struct& header() { return *reader_.get(); }
  jvirt_barray_ptr* arrays() const { return arrays_; }

  // Both files have the same sampling.
  absl::Status CopyUnit(Blocks& from, Point from_unit, Point unit) {
    for (int c = 0; c < header().num_components; ++c) {
      const Extent sampling = SamplingOf(header(), c);
      for (int y = 0; y < sampling.height; ++y) {
        ASSIGN_OR_RETURN(const JBLOCK* source, from.Row(c, from_unit.y * sampling.height + y));
        ASSIGN_OR_RETURN(JBLOCK * target, Row(c, unit.y * sampling.height + y));
        std::memcpy(target + unit.x * sampling.width, source + from_unit.x * sampling.width,
                    sampling.width * sizeof(JBLOCK));
      }
    }
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<JBLOCK*> Row(int component, int y) {
    JBLOCK* row = nullptr;
    RETURN_IF_ERROR(reader_.Run([&] {
      row = *reader_->mem->access_virt_barray(reinterpret_cast<j_common_ptr>(reader_.get()),
                                              arrays_[component], y, 1, /*writable=*/TRUE);
    }));
    return row;
  }

  JpegReader reader_;
  jvirt_barray_ptr* arrays_ = nullptr;
};

// Replaces the touched units with those of `pixels`. libjpeg gives coefficients only from a file,
// so each row of units goes through a small one.
absl::Status ReplaceTouched(const ImageLayout& layout, const uint8_t* pixels, Extent unit,
                            std::span<const uint8_t> touched, Blocks& blocks,
                            ShouldStop should_stop) {
  const auto settings = [&](jpeg_compress_struct& codec) {
    CopyQuantizing(blocks.header(), codec);
  };
  const int across = CeilDiv(layout.width, unit.width);
  for (int y = 0; y * unit.height < layout.height; ++y) {
    const std::span row = touched.subspan(static_cast<size_t>(y) * across, across);
    const auto first = static_cast<int>(std::ranges::find(row, 1) - row.begin());
    const auto end = static_cast<int>(row.rend() - std::find(row.rbegin(), row.rend(), 1));
    if (first >= end) continue;
    const Point corner = {first * unit.width, y * unit.height};
    const Rect part = {corner.x, corner.y, std::min(end * unit.width, layout.width) - corner.x,
                       std::min(unit.height, layout.height - corner.y)};
    ASSIGN_OR_RETURN(absl::Cord file, EncodeJpegPart(layout, pixels, part, settings, should_stop));
    Blocks fresh(file.Flatten(), should_stop);
    RETURN_IF_ERROR(fresh.Read(part.area()));
    for (int x = first; x < end; ++x) {
      if (row[x] != 0) RETURN_IF_ERROR(blocks.CopyUnit(fresh, {x - first, 0}, {x, y}));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<absl::Cord> Carry(const ImageLayout& layout, const uint8_t* pixels,
                                 const EncodeOptions& options, ShouldStop should_stop) {
  Blocks blocks(options.source_file, should_stop);
  RETURN_IF_ERROR(blocks.Read(layout.pixels()));
  const std::optional<CodingUnit> unit = PreservableUnit(blocks.header());
  if (!unit) return Damaged(FileFormat::kJpeg, "a quantisation table changes between its scans");
  RETURN_IF_ERROR(
      ReplaceTouched(layout, pixels, unit->pixels, options.touched_units, blocks, should_stop));
  JpegDestination destination;
  JpegWriter writer(should_stop);
  RETURN_IF_ERROR(writer.Run([&] {
    StartWriter(writer, layout, destination);
    CopyCoding(blocks.header(), *writer.get());
#if JPEG_LIB_VERSION >= 70
    jpeg_calc_jpeg_dimensions(writer.get());
#endif
    jpeg_write_coefficients(writer.get(), blocks.arrays());
    jpeg_finish_compress(writer.get());
  }));
  return std::move(destination).Finish();
}

}  // namespace

// The Huffman tables are made anew, as the source's may lack a symbol that the changed blocks need.
void CopyCoding(const jpeg_decompress_struct& source, jpeg_compress_struct& codec) {
  CopyQuantizing(source, codec);
  codec.arith_code = source.arith_code;
  codec.optimize_coding = !source.arith_code;
  if (source.progressive_mode) jpeg_simple_progression(&codec);
}

std::optional<CodingUnit> PreservableUnit(const jpeg_decompress_struct& header) {
  // libjpeg's encoder keeps eight times a divisor in 16 signed bits.
  const auto usable = [](int divisor) { return divisor > 0 && divisor < 4096; };
  if (header.out_color_space == JCS_CMYK) return std::nullopt;
  CodingUnit unit = {};
  for (int c = 0; c < header.num_components; ++c) {
    const JQUANT_TBL* table = DivisorsOf(header, c);
    if (table == nullptr || !std::ranges::all_of(table->quantval, usable)) return std::nullopt;
    const Extent sampling = SamplingOf(header, c);
    unit.blocks += sampling.width * sampling.height;
    unit.pixels = {std::max(unit.pixels.width, DCTSIZE * sampling.width),
                   std::max(unit.pixels.height, DCTSIZE * sampling.height)};
  }
  if (unit.blocks > C_MAX_BLOCKS_IN_MCU) return std::nullopt;
  return unit;
}

absl::StatusOr<absl::Cord> EncodeLikeSource(const ImageLayout& layout, const uint8_t* pixels,
                                            const EncodeOptions& options, ShouldStop should_stop) {
  if (!options.touched_units.empty()) return Carry(layout, pixels, options, should_stop);
  JpegReader source(options.source_file, should_stop);
  RETURN_IF_ERROR(source.ReadHeader(INT64_MAX));
  const auto settings = [&](jpeg_compress_struct& codec) { CopyCoding(*source.get(), codec); };
  return EncodeJpegPart(layout, pixels, {0, 0, layout.width, layout.height}, settings, should_stop);
}

}  // namespace gridfill::codec
