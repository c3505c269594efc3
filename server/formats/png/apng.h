// Animated PNG, which libpng does not know. Each frame's data is that of a still PNG.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/codec/codec.h"
#include "server/codec/frames.h"
#include "server/formats/png/chunks.h"

namespace gridfill::codec {

struct ApngFrame {
  Rect rect;
  int duration_ms = 0;
  Disposal disposal = Disposal::kKeep;
  bool blend = false;
  std::string_view chunks;  // those that follow its fcTL, up to the next
};

// Empty for a still. It stops at one more than kMaxFrames.
absl::StatusOr<std::vector<ApngFrame>> ReadApngFrames(const PngChunks& file);

// A still PNG of the frame's rectangle.
std::string AsStill(const PngChunks& file, const ApngFrame& frame);

// Joins still PNGs into an animation. The first is whole, and gives the file its other chunks.
class ApngWriter {
 public:
  explicit ApngWriter(const Animation& animation) : animation_(animation) {}

  // With `blend` the still's pixels are laid over those of `rect`, and otherwise they replace them.
  void Add(std::string_view still, Rect rect, bool blend);
  absl::Cord Finish() &&;

 private:
  const Animation& animation_;
  absl::Cord file_;
  int frames_ = 0;
  uint32_t sequence_ = 0;
};

}  // namespace gridfill::codec
