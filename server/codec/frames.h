// Goes between whole frames and the rectangles that an animation stores.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "kernels/frames/frame_pair.h"
#include "server/base/image.h"

namespace gridfill::codec {

// What becomes of a frame's rectangle before the next frame is drawn.
enum class Disposal { kKeep, kClear, kRestore };

// Composes frames as a viewer does, starting from blank pixels.
class Canvas {
 public:
  using Pixel = std::array<uint8_t, 8>;                     // in the canvas's layout
  using Palette = std::array<std::array<uint8_t, 4>, 256>;  // RGBA, with an alpha of 0 or 255

  // `frames` has room for each frame that is started.
  Canvas(const ImageLayout& layout, uint8_t* frames, Pixel blank = {})
      : layout_(layout), blank_(blank), next_(frames) {}

  // `rect` lies within the canvas.
  void StartFrame(Rect rect, Disposal disposal);

  // Draws row `y` of that rectangle. Its pixels have the canvas's colours and depth, and alpha if
  // `has_alpha`. With `blend` they are laid over what is there, and otherwise they replace it.
  void DrawRow(int y, const uint8_t* row, bool has_alpha, bool blend);
  // The same for a row of indices, on a canvas of 8-bit RGB or RGBA. It always blends.
  void DrawIndices(int y, const uint8_t* indices, const Palette& colors);

 private:
  uint8_t* RowStart(int y) const;
  void Clear(uint8_t* start, int64_t pixels) const;

  const ImageLayout layout_;
  const Pixel blank_;
  uint8_t* next_;
  uint8_t* frame_ = nullptr;
  Rect rect_;
  Disposal disposal_ = Disposal::kKeep;
  std::vector<uint8_t> before_;  // the canvas, before a frame that is to be undone
};

// The smallest rectangle outside which frame `index` equals the one before. It is the whole of the
// first frame, and never empty.
Rect ChangedRect(const ImageLayout& layout, const uint8_t* frames, int index);

// Frame `index`, which is not the first, and the one before it.
FramePair PairAt(const ImageLayout& layout, const uint8_t* frames, int index);

// Whether the pixels that have changed, all within `rect`, can be laid over the frame before.
bool CanBlend(const FramePair& pair, Rect rect);

// Where `rect` starts in frame `index`.
inline const uint8_t* CornerOf(const ImageLayout& layout, const uint8_t* frames, int index,
                               Rect rect) {
  return frames + index * layout.size_bytes() + rect.y * layout.row_bytes() +
         rect.x * layout.pixel_bytes();
}

}  // namespace gridfill::codec
