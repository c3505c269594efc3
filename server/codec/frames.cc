#include "server/codec/frames.h"

#include <algorithm>
#include <cstring>
#include <limits>

namespace gridfill::codec {
namespace {

template <typename Sample>
void Draw(const ImageLayout& layout, int pixels, const uint8_t* in, bool has_alpha, bool blend,
          uint8_t* out) {
  constexpr uint64_t kFull = std::numeric_limits<Sample>::max();
  const int colors = layout.channels() >= 3 ? 3 : 1;
  const size_t in_bytes = (colors + has_alpha) * sizeof(Sample);
  const size_t out_bytes = layout.pixel_bytes();
  for (int x = 0; x < pixels; ++x, in += in_bytes, out += out_bytes) {
    Sample over[4] = {kFull, kFull, kFull, kFull};
    std::memcpy(over, in, in_bytes);
    const uint64_t alpha = over[colors];
    if (blend && alpha == 0) continue;
    if (blend && alpha != kFull) {
      Sample under[4] = {kFull, kFull, kFull, kFull};
      std::memcpy(under, out, out_bytes);
      const uint64_t under_weight = under[colors] * (kFull - alpha);
      const uint64_t weight = alpha * kFull + under_weight;
      for (int c = 0; c < colors; ++c) {
        over[c] = (over[c] * alpha * kFull + under[c] * under_weight + weight / 2) / weight;
      }
      over[colors] = (weight + kFull / 2) / kFull;
    }
    std::memcpy(out, over, out_bytes);
  }
}

}  // namespace

uint8_t* Canvas::RowStart(int y) const {
  return frame_ + (rect_.y + y) * layout_.row_bytes() + rect_.x * layout_.pixel_bytes();
}

void Canvas::Clear(uint8_t* start, int64_t pixels) const {
  const int pixel_bytes = layout_.pixel_bytes();
  for (int64_t i = 0; i < pixels; ++i) std::memcpy(start + i * pixel_bytes, &blank_, pixel_bytes);
}

void Canvas::StartFrame(Rect rect, Disposal disposal) {
  const int64_t size_bytes = layout_.size_bytes();
  if (frame_ == nullptr) {
    Clear(next_, layout_.pixels());
  } else {
    std::memcpy(next_, disposal_ == Disposal::kRestore ? before_.data() : frame_, size_bytes);
  }
  frame_ = next_;
  next_ += size_bytes;
  for (int y = 0; disposal_ == Disposal::kClear && y < rect_.height; ++y) {
    Clear(RowStart(y), rect_.width);
  }
  rect_ = rect;
  disposal_ = disposal;
  if (disposal == Disposal::kRestore) before_.assign(frame_, next_);
}

void Canvas::DrawRow(int y, const uint8_t* row, bool has_alpha, bool blend) {
  const auto draw = layout_.sample_bytes == 1 ? Draw<uint8_t> : Draw<uint16_t>;
  draw(layout_, rect_.width, row, has_alpha, blend, RowStart(y));
}

FramePair PairAt(const ImageLayout& layout, const uint8_t* frames, int index) {
  ImageView now = layout.ViewAt(const_cast<uint8_t*>(frames) + index * layout.size_bytes());
  now.pitch_bytes = static_cast<int>(layout.row_bytes());
  return {now, now.data - layout.size_bytes()};
}

bool CanBlend(const FramePair& pair, Rect rect) {
  for (int y = rect.y; y < rect.bottom(); ++y) {
    for (int x = rect.x; x < rect.right(); ++x) {
      if (!pair.IsOpaque(x, y) && pair.Differs(x, y)) return false;
    }
  }
  return true;
}

Rect ChangedRect(const ImageLayout& layout, const uint8_t* frames, int index) {
  if (index == 0) return {0, 0, layout.width, layout.height};
  const int row_bytes = static_cast<int>(layout.row_bytes());
  int top = -1, bottom = 0, left_bytes = row_bytes, right_bytes = 0;
  for (int y = 0; y < layout.height; ++y) {
    const uint8_t* now = CornerOf(layout, frames, index, {0, y});
    const uint8_t* before = now - layout.size_bytes();
    if (std::memcmp(now, before, row_bytes) == 0) continue;
    if (top < 0) top = y;
    bottom = y + 1;
    left_bytes = static_cast<int>(std::mismatch(now, now + left_bytes, before).first - now);
    int end = row_bytes;
    while (end > right_bytes && now[end - 1] == before[end - 1]) --end;
    right_bytes = end;
  }
  if (top < 0) return {0, 0, 1, 1};
  const int left = left_bytes / layout.pixel_bytes();
  return {left, top, CeilDiv(right_bytes, layout.pixel_bytes()) - left, bottom - top};
}

}  // namespace gridfill::codec
