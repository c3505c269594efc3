#include "server/formats/jpeg/encode.h"

#include <utility>

#include "server/codec/rows.h"

namespace gridfill::codec {

void StartWriter(JpegWriter& writer, const ImageLayout& layout, JpegDestination& destination) {
  const bool color = layout.channels() >= 3;
  jpeg_create_compress(writer.get());
  writer.WatchProgress();
  writer->dest = &destination;
  writer->image_width = layout.width;
  writer->image_height = layout.height;
  writer->input_components = color ? 3 : 1;
  writer->in_color_space = color ? JCS_RGB : JCS_GRAYSCALE;
  jpeg_set_defaults(writer.get());
}

absl::StatusOr<absl::Cord> EncodeJpegPart(const ImageLayout& layout, const uint8_t* pixels,
                                          Rect part, JpegSettings settings,
                                          ShouldStop should_stop) {
  const ImageLayout own = layout.WithSize({part.width, part.height});
  const bool convert = layout.has_alpha() || layout.sample_bytes != 1;
  const HostBuffer converted(convert ? own.width * 3 : 0);
  JpegDestination destination;
  JpegWriter writer(should_stop);
  RETURN_IF_ERROR(writer.Run([&] {
    StartWriter(writer, own, destination);
    if (layout.blue_first() && !convert) writer->in_color_space = JCS_EXT_BGR;
    settings(*writer.get());
    jpeg_start_compress(writer.get(), TRUE);
    for (int y = part.y; y < part.bottom(); ++y) {
      JSAMPROW row =
          const_cast<uint8_t*>(pixels) + y * layout.row_bytes() + part.x * layout.pixel_bytes();
      if (convert) {
        ConvertRow(own, row, FormatOf(own.channels() >= 3, false), converted.data());
        row = converted.data();
      }
      jpeg_write_scanlines(writer.get(), &row, 1);
    }
    jpeg_finish_compress(writer.get());
  }));
  return std::move(destination).Finish();
}

absl::StatusOr<absl::Cord> EncodeJpeg(const ImageLayout& layout, const uint8_t* pixels,
                                      const EncodeOptions& options, ShouldStop should_stop) {
  const auto settings = [&](jpeg_compress_struct& codec) {
    jpeg_set_quality(&codec, options.quality, /*force_baseline=*/TRUE);
    codec.optimize_coding = options.small;
    if (codec.num_components == 1) return;
    codec.comp_info[0].h_samp_factor = options.chroma_sampling.width;
    codec.comp_info[0].v_samp_factor = options.chroma_sampling.height;
  };
  return EncodeJpegPart(layout, pixels, {0, 0, layout.width, layout.height}, settings, should_stop);
}

}  // namespace gridfill::codec
