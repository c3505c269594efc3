// What a back end is asked to do to an image. It has been validated.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/strings/cord.h"
#include "kernels/edit/geometry.h"
#include "server/backend/coverage.h"
#include "server/backend/window.h"
#include "server/base/image.h"

namespace gridfill {

// Pixels in a back end's own memory.
class DevicePixels {
 public:
  virtual ~DevicePixels() = default;
};

struct Picture {
  Extent size() const { return {layout.width, layout.height}; }

  ImageLayout layout;
  Orientation orientation;  // still to be applied
  // Either on the host, in rows `stride_bytes` apart, or on the device.
  absl::Cord rows;
  int64_t stride_bytes = 0;
  std::unique_ptr<DevicePixels> on_device;
};

// An upright picture on the host.
inline Picture PackedPicture(const ImageLayout& layout, absl::Cord rows) {
  return {.layout = layout, .rows = std::move(rows), .stride_bytes = layout.row_bytes()};
}

inline ImageLayout WithSize(ImageLayout layout, Extent size) {
  layout.width = size.width;
  layout.height = size.height;
  return layout;
}

struct Pixelate {
  int cell;
};

struct Fill {
  std::array<uint16_t, 4> samples;  // one pixel of the image's layout
};

// In order: turn upright, resize, apply the effect, and lay that over the covered or masked part.
struct BlurWork {
  // Whether the effect's result is laid over the image, rather than being the result itself.
  bool composes() const { return mask || coverage || !std::holds_alternative<Window>(effect); }
  // The parts of the output that the effect is needed for.
  std::vector<Rect> EffectRects() const {
    return coverage ? coverage->hull : std::vector<Rect>{{0, 0, size.width, size.height}};
  }

  Picture image;                // the result replaces it
  std::optional<Picture> mask;  // 8-bit grey; once upright, as large as the upright image
  Extent size;                  // of the result
  std::variant<std::monostate, Window, Pixelate, Fill> effect;
  bool weigh_by_alpha = false;
  std::optional<Coverage> coverage;  // in the result's pixels
  std::string variant;               // empty for the tuned one
  bool keep_on_device = false;       // for the back end's own JPEG encoder
};

}  // namespace gridfill
