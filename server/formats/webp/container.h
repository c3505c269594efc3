// The RIFF file around a WebP's coded frames (RFC 9649).
#pragma once

#include <span>
#include <string_view>

#include "server/codec/codec.h"

namespace gridfill::codec {

struct WebpFrame {
  Rect rect;           // it starts at even coordinates
  absl::Cord alpha;    // the body of an ALPH chunk, or empty
  absl::Cord picture;  // the body of a VP8 chunk, or of a VP8L one
  bool translucent;
  bool blends = false;  // if not, it replaces its rectangle of the frame before
};

absl::Cord JoinWebp(const ImageLayout& layout, std::span<const WebpFrame> frames,
                    const EncodeOptions& options);

}  // namespace gridfill::codec
