#include "server/formats/webp/container.h"

#include <algorithm>
#include <string>

#include "server/codec/byte_order.h"
#include "server/codec/icc.h"
#include "server/codec/made_profiles.h"

namespace gridfill::codec {
namespace {

// Adds nothing if the body is empty.
template <typename Body>
void AddChunk(std::string_view name, const Body& body, absl::Cord& to) {
  if (body.empty()) return;
  to.Append(std::string(name) + Little(4, {static_cast<int64_t>(body.size())}));
  to.Append(body);
  to.Append(std::string(body.size() % 2, '\0'));
}

}  // namespace

absl::Cord JoinWebp(const ImageLayout& layout, std::span<const WebpFrame> frames,
                    const EncodeOptions& options) {
  constexpr int kMaxDurationMs = (1 << 24) - 1, kNoBlending = 2;
  // WebP has no grey pixels, and viewers ignore a grey profile on RGB ones.
  const std::string_view own_profile = ProfileFor(layout, options.icc_profile);
  const std::string profile =
      layout.channels() < 3 ? RgbProfileFromGray(own_profile) : std::string(own_profile);
  const auto& [exif, xmp] = options.metadata;
  const bool animated = frames.size() > 1;
  const bool translucent = std::ranges::any_of(frames, &WebpFrame::translucent);
  const int flags = (profile.empty() ? 0 : 0x20) | (exif.empty() ? 0 : 0x08) |
                    (xmp.empty() ? 0 : 0x04) | (animated ? 0x02 : 0);

  absl::Cord body("WEBP");
  if (flags != 0 || !frames[0].alpha.empty())
    AddChunk("VP8X",
             Little(4, {flags | (translucent ? 0x10 : 0)}) +
                 Little(3, {layout.width - 1, layout.height - 1}),
             body);
  AddChunk("ICCP", profile, body);
  if (animated)
    AddChunk("ANIM", Little(2, {0, 0, std::min(options.animation.plays, 0xFFFF)}), body);
  for (int i = 0; const auto& [rect, alpha, picture, _, blends] : frames) {
    absl::Cord chunks;
    AddChunk("ALPH", alpha, chunks);
    AddChunk(options.lossless ? "VP8L" : "VP8 ", picture, chunks);
    if (animated) {
      const int duration_ms = std::min(options.animation.durations_ms[i++], kMaxDurationMs);
      chunks.Prepend(
          Little(3, {rect.x / 2, rect.y / 2, rect.width - 1, rect.height - 1, duration_ms}) +
          Little(1, {blends ? 0 : kNoBlending}));
      AddChunk("ANMF", chunks, body);
    } else {
      body.Append(chunks);
    }
  }
  AddChunk("EXIF", exif, body);
  AddChunk("XMP ", xmp, body);
  absl::Cord file;
  AddChunk("RIFF", body, file);
  return file;
}

}  // namespace gridfill::codec
