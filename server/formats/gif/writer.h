// A GIF's blocks, through giflib.
#pragma once

#include <gif_lib.h>

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/codec/codec.h"
#include "server/codec/cord_sink.h"
#include "server/codec/handle.h"
#include "server/formats/gif/quantize.h"

namespace gridfill::codec {

// The names of two application extensions.
inline constexpr std::string_view kGifLoopName = "NETSCAPE2.0";
inline constexpr std::string_view kGifProfileName = "ICCRGBG1012";

struct GifFrame {
  Rect rect;
  std::vector<Rgba> colors;  // the file's, unless `own_colors`
  bool own_colors = false;
  std::vector<uint8_t> indices;
  bool has_holes = false;  // their index is the one past the last colour
  bool clears = false;     // its rectangle is cleared before the next frame
  int delay_cs = 0;
};

class GifWriter {
 public:
  // `plays` is as in Animation.
  GifWriter(Extent size, std::span<const Rgba> colors, int plays);

  // About how many bytes `frame` would add.
  static int64_t SizeBytes(const GifFrame& frame);

  absl::Status Add(const GifFrame& frame, ShouldStop should_stop);
  absl::Cord Finish() &&;

 private:
  static void Close(GifFileType* gif) { EGifCloseFile(gif, nullptr); }

  CordSink sink_;
  Handle<GifFileType, Close> gif_;
  bool good_ = true;
};

}  // namespace gridfill::codec
