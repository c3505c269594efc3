#include "server/formats/gif/encode.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "server/base/status.h"
#include "server/codec/formats.h"
#include "server/codec/frames.h"
#include "server/codec/rows.h"
#include "server/formats/gif/quantize.h"
#include "server/formats/gif/writer.h"

namespace gridfill::codec {
namespace {

using Pixels = std::vector<Rgba>;

struct TimedFrame {
  int index;  // among the source's
  int delay_cs;
};

// Browsers show a frame of up to 10 ms for 100, in any format. Each frame ends as near its true
// time as it can, so that the clock does not drift.
std::vector<TimedFrame> TimedFrames(const Animation& animation) {
  constexpr int kLeastDelayCs = 2;
  if (animation.frames() == 1) return {{}};
  std::vector<TimedFrame> frames;
  int64_t end_ms = 0, shown_cs = 0;
  for (int i = 0; i < animation.frames(); ++i) {
    end_ms += animation.durations_ms[i] <= 10 ? 100 : animation.durations_ms[i];
    const int64_t delay_cs = (end_ms + 5) / 10 - shown_cs;
    if (delay_cs < kLeastDelayCs && i + 1 < animation.frames()) continue;
    frames.push_back({i, static_cast<int>(std::clamp<int64_t>(delay_cs, kLeastDelayCs, 0xFFFF))});
    shown_cs += delay_cs;
  }
  return frames;
}

Pixels FrameAt(const ImageLayout& layout, const uint8_t* pixels, int index) {
  Pixels frame(layout.pixels());
  for (int y = 0; y < layout.height; ++y) {
    ConvertRow(layout, CornerOf(layout, pixels, index, {0, y}), PixelFormat::kRgba,
               frame[int64_t{y} * layout.width].data());
  }
  for (Rgba& pixel : frame)
    pixel = pixel[3] < 128 ? kHole : Rgba{pixel[0], pixel[1], pixel[2], 255};
  return frame;
}

// A frame cannot make a hole in the one before it. That one must be cleared.
bool Opens(Rgba now, Rgba next) { return now != kHole && next == kHole; }

// What must be known of all frames before the first is written.
struct Survey {
  void Add(Pixels before, const Pixels& now, ShouldStop should_stop) {
    has_holes |= std::ranges::count(now, kHole) > 0;
    for (size_t i = 0; i < now.size(); ++i) {
      clears |= Opens(before[i], now[i]);
      before[i] = before[i] == now[i] ? kHole : now[i];
    }
    changes.Add(before, should_stop);
    exact = exact && ColorCounts(before, should_stop).Fit(256);
  }

  ColorCounts changes;
  bool exact = true;  // each frame's changes fit a palette
  bool has_holes = false;
  bool clears = false;
};

// Draws each frame over what a viewer has by then.
class Painter {
 public:
  Painter(Extent size, const Survey& survey, bool animated, ShouldStop should_stop)
      : size_(size),
        survey_(survey),
        should_stop_(should_stop),
        shared_(survey.changes.Reduce(animated || survey.has_holes ? 255 : 256)),
        shown_(int64_t{size.width} * size.height),
        canvas_(shown_) {}

  std::span<const Rgba> shared_colors() const { return shared_.colors(); }

  // `before` is all holes for the first frame, and `next` is `now` for the last.
  GifFrame Paint(const Pixels& before, const Pixels& now, const Pixels& next) {
    bool clears = false;
    for (size_t i = 0; i < now.size(); ++i) {
      if (now[i] != before[i]) shown_[i] = now[i];
      clears |= Opens(now[i], next[i]);
    }
    const Rect rect = std::exchange(first_, false) ? Rect{0, 0, size_.width, size_.height}
                                                   : RectToDraw(now, next);
    Pixels whole, changes;
    ForEachIn(rect, [&](int64_t at) {
      whole.push_back(shown_[at]);
      changes.push_back(shown_[at] == canvas_[at] ? kHole : shown_[at]);
    });
    GifFrame frame = Coded(rect, changes);
    // Holes break up the runs of a flat drawing, and take an entry that a full palette lacks.
    if (survey_.exact && whole != changes && ColorCounts(whole, should_stop_).Fit(Entries(whole))) {
      GifFrame plain = Coded(rect, whole);
      if (!ColorCounts(changes, should_stop_).Fit(255) ||
          GifWriter::SizeBytes(plain) < GifWriter::SizeBytes(frame))
        frame = std::move(plain);
    }
    frame.clears = clears;
    ForEachIn(rect, [&, index = frame.indices.begin()](int64_t at) mutable {
      if (const size_t own = *index++; own < frame.colors.size()) shown_[at] = frame.colors[own];
      canvas_[at] = clears ? kHole : shown_[at];
    });
    return frame;
  }

 private:
  template <typename Visit>
  void ForEachIn(Rect rect, Visit visit) const {
    for (int64_t y = rect.y; y < rect.bottom(); ++y) {
      for (int x = rect.x; x < rect.right(); ++x) visit(y * size_.width + x);
    }
  }

  // It is never empty.
  Rect RectToDraw(const Pixels& now, const Pixels& next) const {
    int left = size_.width, top = size_.height, right = 0, bottom = 0;
    for (int y = 0; y < size_.height; ++y) {
      for (int x = 0; x < size_.width; ++x) {
        const int64_t at = int64_t{y} * size_.width + x;
        if (shown_[at] == canvas_[at] && !Opens(now[at], next[at])) continue;
        left = std::min(left, x), right = std::max(right, x + 1);
        top = std::min(top, y), bottom = y + 1;
      }
    }
    return right == 0 ? Rect{0, 0, 1, 1} : Rect{left, top, right - left, bottom - top};
  }

  // Some viewers clear to transparent only if the frame has an index for holes.
  int Entries(const Pixels& pixels) const {
    return survey_.has_holes || std::ranges::count(pixels, kHole) > 0 ? 255 : 256;
  }

  // A palette for these pixels alone, if that is worth its bytes.
  std::optional<GifPalette> OwnPalette(const Pixels& pixels) {
    constexpr int64_t kErrorWorthAPalette = 300'000;
    const int64_t error = shared_.Error(pixels, should_stop_);
    // What is cleared must be drawn again in the same colours.
    if (survey_.exact ? error == 0 : survey_.clears || error < kErrorWorthAPalette)
      return std::nullopt;
    GifPalette own(ColorCounts(pixels, should_stop_).Reduce(Entries(pixels)));
    if (survey_.exact ||
        error - own.Error(pixels, should_stop_) > std::max(kErrorWorthAPalette, error / 3))
      return own;
    return std::nullopt;
  }

  GifFrame Coded(Rect rect, const Pixels& pixels) {
    std::optional<GifPalette> own = OwnPalette(pixels);
    GifPalette& palette = own ? *own : shared_;
    return {.rect = rect,
            .colors = {palette.colors().begin(), palette.colors().end()},
            .own_colors = own.has_value(),
            .indices = palette.Map(pixels, rect.width, should_stop_),
            .has_holes = Entries(pixels) < 256};
  }

  const Extent size_;
  const Survey& survey_;
  const ShouldStop should_stop_;
  GifPalette shared_;
  Pixels shown_;   // the latest frame, as a viewer shows it
  Pixels canvas_;  // that frame after any clearing
  bool first_ = true;
};

}  // namespace

int CountGifFrames(const Animation& animation) {
  return static_cast<int>(TimedFrames(animation).size());
}

absl::StatusOr<absl::Cord> EncodeGif(const ImageLayout& layout, const uint8_t* pixels,
                                     const EncodeOptions& options, ShouldStop should_stop) {
  const std::vector<TimedFrame> frames = TimedFrames(options.animation);
  Survey survey;
  Pixels now(layout.pixels());
  for (const TimedFrame& frame : frames) {
    if (should_stop()) return Stopped();
    Pixels before = std::exchange(now, FrameAt(layout, pixels, frame.index));
    survey.Add(std::move(before), now, should_stop);
  }

  if (should_stop()) return Stopped();
  const bool animated = frames.size() > 1;
  Painter painter(layout.size(), survey, animated, should_stop);
  GifWriter writer(layout.size(), painter.shared_colors(), animated ? options.animation.plays : 1);
  Pixels before(layout.pixels());
  now = FrameAt(layout, pixels, frames[0].index);
  for (size_t i = 0; i < frames.size(); ++i) {
    Pixels next = i + 1 < frames.size() ? FrameAt(layout, pixels, frames[i + 1].index) : now;
    GifFrame frame = painter.Paint(before, now, next);
    if (should_stop()) return Stopped();
    frame.delay_cs = frames[i].delay_cs;
    RETURN_IF_ERROR(writer.Add(frame, should_stop));
    before = std::exchange(now, std::move(next));
  }
  return std::move(writer).Finish();
}

}  // namespace gridfill::codec
