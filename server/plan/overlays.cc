#include "server/plan/overlays.h"

#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "server/base/memo.h"
#include "server/codec/byte_order.h"
#include "server/ops/lay/lay.h"

namespace gridfill {
namespace {

constexpr int64_t kRememberedBytes = 64 * kMiB;
constexpr int64_t kLargestRememberedBytes = 20 * kMiB;

// The whole file, and the picture's colour space. A hash could give one caller another's picture.
using Key = std::tuple<std::string, std::string, int, int>;

absl::StatusOr<std::vector<uint8_t>> Shown(Input overlay, const Input& picture,
                                           ShouldStop should_stop) {
  if (overlay.is_file()) RETURN_IF_ERROR(DecodeOnHost(overlay, std::nullopt, should_stop));
  const ImageLayout from = overlay.layout, to = ShownLayout(overlay, picture);
  const auto& [bytes, stride_bytes] = overlay.pixels;
  std::vector<uint8_t> row(from.row_bytes()), shown(to.size_bytes());
  for (int y = 0; y < from.height; ++y) {
    GatherRows(bytes, y * stride_bytes, stride_bytes, from.row_bytes(), 1, row.data(), 0);
    ConvertPixels(from, row.data(), to, &shown[y * to.row_bytes()]);
  }
  RETURN_IF_ERROR(codec::ConvertColors(
      overlay.colors(), picture.colors(),
      {reinterpret_cast<WidePixel*>(shown.data()), shown.size() / sizeof(WidePixel)}, should_stop));
  return shown;
}

}  // namespace

ImageLayout ShownLayout(const Input& overlay, const Input& picture) {
  if (overlay.colors() == picture.colors()) return overlay.layout;
  return {overlay.layout.width, overlay.layout.height, PixelFormat::kRgba, 2};
}

Needs ShowingNeeds(const Input& overlay, const Input& picture) {
  const int64_t pixels = overlay.layout.pixels();
  return codec::ColorConversionNeeds(overlay.colors(), picture.colors(), pixels) +=
         {.host_bytes = ShownLayout(overlay, picture).size_bytes() + 3 * std::ssize(overlay.file) +
                        std::ssize(picture.colors().icc_profile),
          .cost_ns = 10 * pixels};
}

absl::Status ShowOverlay(Input& overlay, const Input& picture, ShouldStop should_stop) {
  using Remembered = Memo<Key, uint8_t>;
  static auto& remembered = *new Remembered(kRememberedBytes);
  const codec::ColorSpace colors = picture.colors();
  if (!overlay.is_file() && colors.is_srgb()) {
    overlay.shown = overlay.pixels;
    return absl::OkStatus();
  }
  const ImageLayout layout = ShownLayout(overlay, picture);
  const int64_t key_bytes = std::ssize(overlay.file) + std::ssize(colors.icc_profile);
  std::optional<Key> key;
  if (overlay.is_file() && key_bytes + layout.size_bytes() <= kLargestRememberedBytes) {
    const Cicp hdr = colors.hdr.value_or(Cicp());
    key.emplace(std::string(overlay.file), colors.icc_profile, hdr.primaries, hdr.transfer);
  }
  Remembered::Table pixels = key ? remembered.Find(*key) : nullptr;
  if (pixels == nullptr) {
    ASSIGN_OR_RETURN(std::vector<uint8_t> shown, Shown(overlay, picture, should_stop));
    pixels = std::make_shared<const std::vector<uint8_t>>(std::move(shown));
    if (key) remembered.Add(*key, pixels, key_bytes);
  }
  overlay.shown = {
      absl::MakeCordFromExternal(codec::View(pixels->data(), pixels->size()), [pixels] {}),
      layout.row_bytes()};
  return absl::OkStatus();
}

}  // namespace gridfill
