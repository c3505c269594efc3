#include "server/codec/frames.h"

#include <algorithm>
#include <cstring>
#include <limits>

namespace gridfill::codec {
namespace {

// `In` and `Out` are PixelTypes, which differ at most in having alpha.
template <typename In, typename Out>
void Draw(int pixels, const uint8_t* in, bool blend, uint8_t* out) {
  using Sample = Out::Sample;
  constexpr uint64_t kFull = std::numeric_limits<Sample>::max();
  constexpr int kColors = Out::kChannels >= 3 ? 3 : 1;
  constexpr size_t kInBytes = In::kChannels * sizeof(Sample);
  constexpr size_t kOutBytes = Out::kChannels * sizeof(Sample);
  for (int x = 0; x < pixels; ++x, in += kInBytes, out += kOutBytes) {
    Sample over[4] = {kFull, kFull, kFull, kFull};
    std::memcpy(over, in, kInBytes);
    const uint64_t alpha = over[kColors];
    if (blend && alpha == 0) continue;
    if (blend && alpha != kFull) {
      Sample under[4] = {kFull, kFull, kFull, kFull};
      std::memcpy(under, out, kOutBytes);
      const uint64_t under_weight = under[kColors] * (kFull - alpha);
      const uint64_t weight = alpha * kFull + under_weight;
      for (int c = 0; c < kColors; ++c) {
        over[c] = (over[c] * alpha * kFull + under[c] * under_weight + weight / 2) / weight;
      }
      over[kColors] = (weight + kFull / 2) / kFull;
    }
    std::memcpy(out, over, kOutBytes);
  }
}

// Holes are scattered, so a branch on each would often be mispredicted.
template <size_t kBytes>
void LookUp(int pixels, const uint8_t* indices, const Canvas::Palette& colors, uint8_t* out) {
  for (int x = 0; x < pixels; ++x, out += kBytes) {
    const auto& color = colors[indices[x]];
    const uint8_t* const sources[] = {out, color.data()};
    const uint8_t* shown = sources[color[3] & 1];
    std::memmove(out, shown, 2);  // unlike 3 bytes, these sizes need no call
    std::memmove(out + 2, shown + 2, kBytes - 2);
  }
}

}  // namespace

uint8_t* Canvas::RowStart(int y) const {
  return frame_ + (rect_.y + y) * layout_.row_bytes() + rect_.x * layout_.pixel_bytes();
}

void Canvas::Clear(uint8_t* start, int64_t pixels) const {
  WithPixelType(layout_.ViewAt(nullptr), [&]<typename Type>(Type) {
    constexpr size_t kBytes = Type::kChannels * sizeof(typename Type::Sample);
    for (int64_t i = 0; i < pixels; ++i) std::memcpy(start + i * kBytes, &blank_, kBytes);
  });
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
  WithPixelType(layout_.ViewAt(nullptr), [&]<typename Out>(Out) {
    constexpr int kColors = Out::kChannels >= 3 ? 3 : 1;
    const auto draw = has_alpha ? Draw<PixelType<typename Out::Sample, kColors + 1>, Out>
                                : Draw<PixelType<typename Out::Sample, kColors>, Out>;
    draw(rect_.width, row, blend, RowStart(y));
  });
}

void Canvas::DrawIndices(int y, const uint8_t* indices, const Palette& colors) {
  (layout_.has_alpha() ? LookUp<4> : LookUp<3>)(rect_.width, indices, colors, RowStart(y));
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
