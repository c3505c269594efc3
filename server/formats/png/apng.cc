#include "server/formats/png/apng.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/base/status.h"
#include "server/codec/byte_order.h"
#include "server/codec/formats.h"

namespace gridfill::codec {
namespace {

constexpr FileFormat kFormat = FileFormat::kPng;

absl::StatusOr<ApngFrame> ReadControl(std::string_view body, std::string_view header) {
  const int64_t width = Big32(body, 4), height = Big32(body, 8);
  const int64_t x = Big32(body, 12), y = Big32(body, 16);
  if (width == 0 || height == 0 || x + width > Big32(header, 0) || y + height > Big32(header, 4)) {
    return Damaged(kFormat, "a frame is empty, or lies outside its canvas");
  }
  if (Byte(body, 24) > 2 || Byte(body, 25) > 1)
    return Damaged(kFormat, "a frame's mode is unknown");
  const uint32_t per_second = Big16(body, 22) == 0 ? 100 : Big16(body, 22);
  return ApngFrame{
      .rect = {static_cast<int>(x), static_cast<int>(y), static_cast<int>(width),
               static_cast<int>(height)},
      .duration_ms = static_cast<int>((Big16(body, 20) * 1000 + per_second / 2) / per_second),
      .disposal = static_cast<Disposal>(Byte(body, 24)),  // numbered alike
      .blend = Byte(body, 25) == 1};
}

}  // namespace

absl::StatusOr<std::vector<ApngFrame>> ReadApngFrames(const PngChunks& file) {
  std::vector<ApngFrame> frames;
  if (file.animation.empty()) return frames;
  for (std::string_view rest = file.all; !rest.empty() && frames.size() <= kMaxFrames;) {
    const auto [type, body] = TakeChunk(rest);
    if (type == "fcTL") {
      ASSIGN_OR_RETURN(frames.emplace_back(), ReadControl(body, file.header));
      frames.back().chunks = rest.substr(0, 0);
    } else if (!frames.empty()) {
      const char* start = frames.back().chunks.data();
      frames.back().chunks = {start, static_cast<size_t>(rest.data() - start)};
    }
  }
  if (frames.size() <= kMaxFrames && frames.size() < Big32(file.animation, 0) &&
      Big32(file.animation, 0) > 1) {
    return Damaged(kFormat, "it has fewer frames than it declares");
  }
  return frames;
}

std::string AsStill(const PngChunks& file, const ApngFrame& frame) {
  std::string still = absl::StrCat(
      kPngSignature,
      Chunk("IHDR", Big(4, {frame.rect.width, frame.rect.height}).append(Slice(file.header, 8))));
  if (!file.palette.empty()) still += Chunk("PLTE", file.palette);
  if (!file.transparency.empty()) still += Chunk("tRNS", file.transparency);
  for (std::string_view rest = frame.chunks; !rest.empty();) {
    const auto [type, body] = TakeChunk(rest);
    if (type == "IDAT" || type == "fdAT")
      still += Chunk("IDAT", Slice(body, type == "IDAT" ? 0 : 4));
  }
  return still + Chunk("IEND", "");
}

void ApngWriter::Add(std::string_view still, Rect rect, bool blend) {
  const bool first = frames_ == 0;
  const int64_t duration_ms = animation_.durations_ms[frames_++];
  // A fraction of two 16-bit numbers.
  const int64_t delay = duration_ms <= 0xFFFF
                            ? duration_ms << 16 | 1000
                            : std::min<int64_t>(duration_ms / 1000, 0xFFFF) << 16 | 1;
  std::string control =
      Chunk("fcTL", Big(4, {sequence_++, rect.width, rect.height, rect.x, rect.y, delay}) +
                        Big(1, {0, blend}));
  if (first) {
    file_.Append(kPngSignature);
    control.insert(0, Chunk("acTL", Big(4, {animation_.frames(), animation_.plays})));
  }
  for (std::string_view rest = still.substr(kPngSignature.size()); !rest.empty();) {
    const auto [type, body] = TakeChunk(rest);
    if (type == "IDAT") file_.Append(std::exchange(control, ""));
    if (first && type != "IEND") file_.Append(Chunk(type, body));
    if (!first && type == "IDAT") file_.Append(Chunk("fdAT", Big(4, {sequence_++}).append(body)));
  }
}

absl::Cord ApngWriter::Finish() && {
  file_.Append(Chunk("IEND", ""));
  return std::move(file_);
}

}  // namespace gridfill::codec
