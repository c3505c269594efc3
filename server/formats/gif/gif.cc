// GIF's registration, and its decoder, through giflib.

#include <gif_lib.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

#include "server/base/bytes.h"
#include "server/base/status.h"
#include "server/codec/byte_order.h"
#include "server/codec/formats.h"
#include "server/codec/frames.h"
#include "server/codec/handle.h"
#include "server/codec/icc.h"
#include "server/formats/gif/encode.h"

namespace gridfill::codec {
namespace {

constexpr FileFormat kFormat = FileFormat::kGif;

// Goes from frame to frame. DGifSlurp would hold the pixels of them all.
class Reader {
 public:
  explicit Reader(std::string_view file) : unread_(file) {}

  absl::Status Open() {
    int error = 0;
    gif_.reset(DGifOpen(this, Read, &error));
    return gif_ == nullptr ? Failure(error) : absl::OkStatus();
  }

  // False at the trailer. After true, call SkipPixels or DrawPixels.
  absl::StatusOr<bool> NextFrame() {
    control_ = {.TransparentColor = NO_TRANSPARENT_COLOR};
    while (true) {
      GifRecordType type = UNDEFINED_RECORD_TYPE;
      RETURN_IF_ERROR(Check(DGifGetRecordType(gif_.get(), &type)));
      if (type == TERMINATE_RECORD_TYPE) return false;
      if (type == IMAGE_DESC_RECORD_TYPE) break;
      RETURN_IF_ERROR(ReadExtension());
    }
    RETURN_IF_ERROR(Check(DGifGetImageHeader(gif_.get())));
    if (rect().right() > gif_->SWidth || rect().bottom() > gif_->SHeight) {
      return Damaged(kFormat, "its frame lies outside its canvas");
    }
    if (rect().area() == 0) return Damaged(kFormat, "a frame has no pixels");
    return true;
  }

  absl::Status SkipPixels() {
    for (GifByteType* block = nullptr;;) {
      RETURN_IF_ERROR(Check(DGifGetCodeNext(gif_.get(), &block)));
      if (block == nullptr) return absl::OkStatus();
    }
  }

  absl::Status DrawPixels(Canvas& canvas, ShouldStop should_stop) {
    struct Pass {
      int first_row;
      int step;
    };
    const std::vector<Pass> passes = gif_->Image.Interlace
                                         ? std::vector<Pass>{{0, 8}, {4, 8}, {2, 4}, {1, 2}}
                                         : std::vector<Pass>{{0, 1}};
    const ColorMapObject* map = gif_->Image.ColorMap ? gif_->Image.ColorMap : gif_->SColorMap;
    if (map == nullptr) return Damaged(kFormat, "a frame has no palette");
    uint8_t colors[256][4] = {};
    for (int i = 0; i < 256; ++i) {
      if (i < map->ColorCount) std::memcpy(colors[i], &map->Colors[i], 3);
      colors[i][3] = i == control_.TransparentColor ? 0 : 255;
    }
    canvas.StartFrame(rect(), disposal());
    const int width = rect().width;
    std::vector<uint8_t> indices(width), row(4 * width);
    for (const auto [first_row, step] : passes) {
      for (int y = first_row; y < rect().height; y += step) {
        if (should_stop()) return Stopped();
        RETURN_IF_ERROR(Check(DGifGetLine(gif_.get(), indices.data(), width)));
        for (int x = 0; x < width; ++x) std::memcpy(&row[4 * x], colors[indices[x]], 4);
        canvas.DrawRow(y, row.data(), /*has_alpha=*/true, /*blend=*/true);
      }
    }
    return absl::OkStatus();
  }

  Extent size() const { return {gif_->SWidth, gif_->SHeight}; }
  // Viewers show it as transparent, whatever its colour.
  Canvas::Pixel background() const {
    const ColorMapObject* map = gif_->SColorMap;
    if (map == nullptr || gif_->SBackGroundColor >= map->ColorCount) return {};
    const auto [red, green, blue] = map->Colors[gif_->SBackGroundColor];
    return {red, green, blue};
  }
  const std::string& profile() const { return profile_; }
  int plays() const { return plays_; }

  // Of the present frame.
  Rect rect() const {
    const GifImageDesc& image = gif_->Image;
    return {image.Left, image.Top, image.Width, image.Height};
  }
  int duration_ms() const { return 10 * control_.DelayTime; }
  bool transparent() const { return control_.TransparentColor != NO_TRANSPARENT_COLOR; }
  Disposal disposal() const {
    if (control_.DisposalMode == DISPOSE_BACKGROUND) return Disposal::kClear;
    return control_.DisposalMode == DISPOSE_PREVIOUS ? Disposal::kRestore : Disposal::kKeep;
  }

 private:
  static int Read(GifFileType* gif, GifByteType* out, int size_bytes) {
    auto* reader = static_cast<Reader*>(gif->UserData);
    const size_t read_bytes = reader->unread_.copy(reinterpret_cast<char*>(out), size_bytes);
    reader->unread_.remove_prefix(read_bytes);
    reader->ran_out_ |= static_cast<int>(read_bytes) < size_bytes;
    return static_cast<int>(read_bytes);
  }
  static void Close(GifFileType* gif) { DGifCloseFile(gif, nullptr); }

  absl::Status Failure(int error) const {
    const char* reason = GifErrorString(error);
    return ran_out_ ? CutShort(kFormat) : Damaged(kFormat, reason ? reason : "it is not valid");
  }
  absl::Status Check(int result) const {
    return result == GIF_OK ? absl::OkStatus() : Failure(gif_->Error);
  }

  absl::Status ReadExtension() {
    int code = 0;
    GifByteType* block = nullptr;  // its length, and then its bytes
    RETURN_IF_ERROR(Check(DGifGetExtension(gif_.get(), &code, &block)));
    if (block == nullptr) return absl::OkStatus();
    if (code == GRAPHICS_EXT_FUNC_CODE) DGifExtensionToGCB(block[0], block + 1, &control_);
    const std::string name(code == APPLICATION_EXT_FUNC_CODE ? View(block + 1, block[0]) : "");
    while (true) {
      RETURN_IF_ERROR(Check(DGifGetExtensionNext(gif_.get(), &block)));
      if (block == nullptr) return absl::OkStatus();
      const std::string_view body = View(block + 1, block[0]);
      if (name == kGifProfileName && std::ssize(profile_) < kMaxIccProfileBytes) profile_ += body;
      if (name == kGifLoopName && body[0] == 1) {
        const auto repeats = static_cast<int>(Little16(body, 1));
        plays_ = repeats == 0 ? 0 : repeats + 1;
      }
    }
  }

  std::string_view unread_;
  bool ran_out_ = false;
  Handle<GifFileType, Close> gif_;
  GraphicsControlBlock control_ = {};
  std::string profile_;
  int plays_ = 1;
};

bool IsGif(std::string_view start) {
  return start.starts_with("GIF87a") || start.starts_with("GIF89a");
}

absl::StatusOr<FileInfo> ProbeGif(std::string_view file, int64_t max_pixels) {
  Reader reader(file);
  RETURN_IF_ERROR(reader.Open());
  const Extent size = reader.size();
  RETURN_IF_ERROR(CheckSize(kFormat, size.width, size.height, max_pixels));
  std::vector<int> durations_ms;
  bool transparent = false;
  Disposal disposal = Disposal::kKeep;
  // Without its trailer, a file may be an animation that was cut between two frames.
  while (durations_ms.size() <= kMaxFrames) {
    ASSIGN_OR_RETURN(const bool found, reader.NextFrame());
    if (!found) break;
    // The bare canvas shows through the first frame, or where a frame has been removed.
    const bool has_holes =
        reader.transparent() || reader.rect().area() != int64_t{size.width} * size.height;
    if (durations_ms.empty() || disposal == Disposal::kClear ||
        (durations_ms.size() == 1 && disposal == Disposal::kRestore)) {
      transparent |= has_holes || reader.disposal() == Disposal::kRestore;
    }
    disposal = reader.disposal();
    durations_ms.push_back(reader.duration_ms());
    RETURN_IF_ERROR(reader.SkipPixels());
  }
  if (durations_ms.empty()) return Damaged(kFormat, "it has no frame");

  const ImageLayout layout = {size.width, size.height, FormatOf(true, transparent)};
  return FileInfo{
      .format = kFormat,
      .layout = layout,
      .icc_profile = std::string(ProfileFor(layout, reader.profile())),
      .animation = {std::move(durations_ms), reader.plays()},
      .decode_scratch_bytes = kMiB + 2 * std::ssize(reader.profile()) + layout.size_bytes()};
}

absl::Status DecodeGif(std::string_view file, const FileInfo& info, uint8_t* pixels,
                       ShouldStop should_stop) {
  Reader reader(file);
  RETURN_IF_ERROR(reader.Open());
  if (reader.size() != info.layout.size()) return LayoutMismatch(kFormat);
  Canvas canvas(info.layout, pixels, reader.background());
  for (int i = 0; i < info.animation.frames(); ++i) {
    ASSIGN_OR_RETURN(const bool found, reader.NextFrame());
    if (!found) return LayoutMismatch(kFormat);
    RETURN_IF_ERROR(reader.DrawPixels(canvas, should_stop));
  }
  return absl::OkStatus();
}

// One frame's colours are sorted, and a pixel's code takes up to 12 bits.
Needs EncodingNeeds(const ImageLayout& layout, const EncodeOptions& options) {
  // The table of colours, while it grows, takes up to 40 bytes for each one.
  const int frames = options.animation.frames();
  return {.host_bytes =
              layout.pixels() * (5 + 2 * frames) + 40 * std::min<int64_t>(layout.pixels(), 1 << 24),
          .cost_ns = layout.pixels() * frames * 100};
}

// Viewers ignore a GIF's profile.
constexpr Encoder kEncoder = {
    .max_side = kMaxImageSide, .needs = EncodingNeeds, .encode = EncodeGif, .holds_profile = false};

}  // namespace

const Codec kGifCodec = {.name = "GIF",
                         .recognizes = IsGif,
                         .probe = ProbeGif,
                         .decode = DecodeGif,
                         .decode_ns_per_pixel = 15,
                         .encoder = &kEncoder};

}  // namespace gridfill::codec
