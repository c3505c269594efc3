#include "server/formats/png/palette.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "server/codec/byte_order.h"

namespace gridfill::codec {

std::optional<Palette> Palette::Of(const PngChunks& file, const ImageLayout& layout) {
  const auto depth_bits = static_cast<int>(Byte(file.header, 8));
  const auto color_type = static_cast<int>(Byte(file.header, 9));
  const bool listed = color_type == PNG_COLOR_TYPE_PALETTE;
  if (!listed && depth_bits >= 8) return std::nullopt;
  Palette palette;
  palette.color_type_ = color_type;
  palette.depth_bits_ = depth_bits;
  // The decoder ignores a tRNS chunk that is not valid, and the layout then has no alpha.
  const std::string_view alphas = layout.has_alpha() ? file.transparency : "";
  const size_t most = size_t{1} << depth_bits;
  for (size_t i = 0; i < (listed ? std::min(file.palette.size() / 3, most) : most); ++i) {
    Rgba& entry = palette.entries_.emplace_back();
    for (size_t c = 0; c < 3; ++c) {
      entry[c] = listed ? Byte(file.palette, 3 * i + c) : i * 255 / (most - 1);
    }
    if (listed) {
      entry[3] = i < alphas.size() ? Byte(alphas, i) : 255;
    } else {
      entry[3] = !alphas.empty() && Big16(alphas, 0) % most == i ? 0 : 255;
    }
  }
  return palette;
}

std::optional<Palette> Palette::Holding(const ImageLayout& layout, const uint8_t* pixels,
                                        int64_t count) {
  if (layout.sample_bytes != 1 || layout.channels() < 3 || layout.blue_first()) return std::nullopt;
  Palette palette;
  palette.color_type_ = PNG_COLOR_TYPE_PALETTE;
  palette.depth_bits_ = 8;
  palette.entries_.emplace_back();
  absl::flat_hash_set<uint32_t> seen = {0};
  for (; count > 0; --count, pixels += layout.channels()) {
    const Rgba color = {pixels[0], pixels[1], pixels[2],
                        layout.has_alpha() ? pixels[3] : uint8_t{255}};
    if (seen.insert(std::bit_cast<uint32_t>(color)).second) palette.entries_.push_back(color);
    if (seen.size() > PNG_MAX_PALETTE_LENGTH) return std::nullopt;
  }
  return palette;
}

void Palette::SetChunks(png_structp png, png_infop info) const {
  png_color colors[PNG_MAX_PALETTE_LENGTH] = {};
  png_byte alphas[PNG_MAX_PALETTE_LENGTH] = {};
  int count = 0;
  int last_translucent = -1;
  for (const auto& [red, green, blue, alpha] : entries_) {
    if (alpha < 255) last_translucent = count;
    colors[count] = {red, green, blue};
    alphas[count++] = alpha;
  }
  if (color_type_ == PNG_COLOR_TYPE_PALETTE) {
    png_set_PLTE(png, info, colors, count);
    if (last_translucent >= 0) png_set_tRNS(png, info, alphas, last_translucent + 1, nullptr);
  } else if (last_translucent >= 0) {
    png_color_16 key = {.gray = static_cast<png_uint_16>(last_translucent)};
    png_set_tRNS(png, info, nullptr, 1, &key);
  }
}

void Palette::FindIndices(const uint8_t* row, int channels, std::span<uint8_t> indices) {
  const int step = channels >= 3 ? 1 : 0;
  for (uint8_t& index : indices) {
    const Rgba color = {row[0], row[step], row[step + step],
                        channels % 2 == 0 ? row[channels - 1] : uint8_t{255}};
    Match& match = recent_[std::bit_cast<uint32_t>(color) * 0x9E3779B1 >> (32 - kRecentBits)];
    if (match.index < 0 || match.color != color) match = {color, Nearest(color)};
    index = match.index;
    row += channels;
  }
}

int Palette::Nearest(Rgba color) const {
  // Alpha outweighs the three colours together, so that an opaque fill never turns transparent.
  const auto distance = [&](const Rgba& entry) {
    const auto squared = [&](int c) { return (entry[c] - color[c]) * (entry[c] - color[c]); };
    const bool would_show = color[3] == 0 && entry[3] > 0;
    return std::pair(would_show, squared(0) + squared(1) + squared(2) + 4 * squared(3));
  };
  return static_cast<int>(std::ranges::min_element(entries_, {}, distance) - entries_.begin());
}

}  // namespace gridfill::codec
