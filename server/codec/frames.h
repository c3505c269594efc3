// Goes between whole frames and the rectangles that an animation stores.
#pragma once

#include <cstdint>
#include <vector>

#include "server/base/image.h"

namespace gridfill::codec {

// What becomes of a frame's rectangle before the next frame is drawn.
enum class Disposal { kKeep, kClear, kRestore };

// Composes frames as a viewer does, starting from transparent black.
class Canvas {
 public:
  // `frames` has room for each frame that is started.
  Canvas(const ImageLayout& layout, uint8_t* frames) : layout_(layout), next_(frames) {}

  // `rect` lies within the canvas.
  void StartFrame(Rect rect, Disposal disposal);

  // Draws row `y` of that rectangle. Its pixels have the canvas's colours and depth, and alpha if
  // `has_alpha`. With `blend` they are laid over what is there, and otherwise they replace it.
  void DrawRow(int y, const uint8_t* row, bool has_alpha, bool blend);

 private:
  uint8_t* RowStart(int y) const;

  const ImageLayout layout_;
  uint8_t* next_;
  uint8_t* frame_ = nullptr;
  Rect rect_;
  Disposal disposal_ = Disposal::kKeep;
  std::vector<uint8_t> before_;  // the canvas, before a frame that is to be undone
};

// The smallest rectangle outside which frame `index` equals the one before. It is the whole of the
// first frame, and never empty.
Rect ChangedRect(const ImageLayout& layout, const uint8_t* frames, int index);

// Where `rect` starts in frame `index`.
inline const uint8_t* CornerOf(const ImageLayout& layout, const uint8_t* frames, int index,
                               Rect rect) {
  return frames + index * layout.size_bytes() + rect.y * layout.row_bytes() +
         rect.x * layout.pixel_bytes();
}

}  // namespace gridfill::codec
