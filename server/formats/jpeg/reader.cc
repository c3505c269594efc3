#include "server/formats/jpeg/reader.h"

#include <algorithm>

#include "server/codec/byte_order.h"

namespace gridfill::codec {

absl::Status JpegReader::ReadHeader(int64_t max_pixels) {
  ASSIGN_OR_RETURN(markers_, ReadJpegMarkers(file_, max_pixels));
  RETURN_IF_ERROR(Run([&] {
    jpeg_create_decompress(get());
    WatchProgress();
    jpeg_mem_src(get(), Unsigned(file_), file_.size());
    jpeg_read_header(get(), TRUE);
  }));
  const jpeg_decompress_struct& header = *get();
  if (header.jpeg_color_space == JCS_UNKNOWN) {
    return Invalid("a JPEG of ", header.num_components, " components is not supported");
  }
  layout_ = {.width = static_cast<int>(header.image_width),
             .height = static_cast<int>(header.image_height),
             .format = FormatOf(header.num_components > 1, false)};
  return CheckSize(FileFormat::kJpeg, layout_.width, layout_.height, max_pixels);
}

absl::Status JpegReader::ReadScans(absl::FunctionRef<absl::Status()> read) {
  const bool several_scans = jpeg_has_multiple_scans(get());
  ASSIGN_OR_RETURN(const size_t after_bytes, BytesAfterScans(file_, several_scans));
  const bool has_end_marker = after_bytes > 0;
  // What follows a whole picture cannot spoil it. libjpeg takes the end of its data for the marker.
  get()->src->bytes_in_buffer -= std::min(after_bytes, get()->src->bytes_in_buffer);
  // An arithmetic decoder goes on with zeros when its data ends, so only the marker shows it whole.
  if (!has_end_marker && get()->arith_code) return CutShort(FileFormat::kJpeg);
  RETURN_IF_ERROR(read());
  return has_end_marker || EndedWithTheFile() ? absl::OkStatus() : CutShort(FileFormat::kJpeg);
}

// A download that stopped early may be padded with zeros, which are valid codes. The picture then
// ends long before the file does.
bool JpegReader::EndedWithTheFile() {
  constexpr size_t kReadAheadBytes = 8;
  const jpeg_decompress_struct& codec = *get();
  const bool read_all = codec.input_iMCU_row >= codec.total_iMCU_rows;
  if (read_all && junk_before_end_bytes() + codec.src->bytes_in_buffer > kReadAheadBytes)
    return false;
  if (!codec.progressive_mode) return true;
  // A cut between two scans leaves some coefficient without its last bits.
  return std::all_of(codec.coef_bits, codec.coef_bits + codec.num_components,
                     [](const auto& bits) { return std::ranges::count(bits, 0) == DCTSIZE2; });
}

}  // namespace gridfill::codec
