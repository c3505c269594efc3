// Reads a JPEG through libjpeg-turbo, and refuses one that is cut short.
#pragma once

#include <string_view>

#include "absl/functional/function_ref.h"
#include "server/formats/jpeg/markers.h"
#include "server/formats/jpeg/session.h"

namespace gridfill::codec {

class JpegReader : public JpegSession<jpeg_decompress_struct> {
 public:
  // Both outlive this.
  JpegReader(std::string_view file, ShouldStop should_stop)
      : JpegSession(should_stop), file_(file) {}

  // The other functions need this one to have succeeded.
  absl::Status ReadHeader(int64_t max_pixels);

  const JpegMarkers& markers() const { return markers_; }
  const ImageLayout& layout() const { return layout_; }
  int64_t bytes_read() { return std::ssize(file_) - get()->src->bytes_in_buffer; }

  // Calls `read`, which has libjpeg decode pixels or coefficients, and checks how the file ends.
  absl::Status ReadScans(absl::FunctionRef<absl::Status()> read);

 private:
  bool EndedWithTheFile();

  const std::string_view file_;
  JpegMarkers markers_;
  ImageLayout layout_;
};

}  // namespace gridfill::codec
