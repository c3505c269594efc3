// GIF's registration, and its decoder. giflib reads the blocks.

#include <gif_lib.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "server/base/bytes.h"
#include "server/base/status.h"
#include "server/codec/byte_order.h"
#include "server/codec/formats.h"
#include "server/codec/frames.h"
#include "server/codec/handle.h"
#include "server/codec/icc.h"
#include "server/formats/gif/encode.h"
#include "server/formats/gif/lzw.h"
#include "server/formats/gif/writer.h"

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
    if (gif_ == nullptr) return Failure(error);
    size_ = {gif_->SWidth, gif_->SHeight};
    return absl::OkStatus();
  }

  // False at the end. After true, call SkipPixels or DrawPixels. As in browsers, the trailer may be
  // missing, and bytes between blocks are ignored.
  absl::StatusOr<bool> NextFrame() {
    control_ = {.TransparentColor = NO_TRANSPARENT_COLOR};
    while (true) {
      const size_t stray_bytes = std::min(unread_.find_first_of(",!;"), unread_.size());
      unread_.remove_prefix(stray_bytes);
      strayed_ |= stray_bytes > 0;
      if (unread_.empty()) return false;
      GifRecordType type = UNDEFINED_RECORD_TYPE;
      RETURN_IF_ERROR(Check(DGifGetRecordType(gif_.get(), &type)));
      if (type == TERMINATE_RECORD_TYPE) return false;
      if (type == IMAGE_DESC_RECORD_TYPE) break;
      RETURN_IF_ERROR(ReadExtension());
    }
    RETURN_IF_ERROR(Check(DGifGetImageHeader(gif_.get())));
    // Browsers enlarge the canvas for the first frame, and clip the others.
    if (std::exchange(first_, false)) {
      size_ = {std::max(size_.width, stored_rect().right()),
               std::max(size_.height, stored_rect().bottom())};
    }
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
    canvas.StartFrame(rect(), disposal());
    if (rect().area() == 0) return SkipPixels();
    ASSIGN_OR_RETURN(const std::string indices, ReadIndices(should_stop));
    const Canvas::Palette colors = palette();
    const size_t width = stored_rect().width;
    std::string_view rest = indices;
    for (const auto [first_row, step] : passes) {
      // An end code before the last row leaves the rest as it was.
      for (int y = first_row; y < stored_rect().height && rest.size() >= width; y += step) {
        if (should_stop()) return Stopped();
        if (y < rect().height) canvas.DrawIndices(y, Unsigned(rest), colors);
        rest.remove_prefix(width);
      }
    }
    return absl::OkStatus();
  }

  // The first frame may enlarge it.
  Extent size() const { return size_; }
  // Whether there were bytes that belong to no block, so that what follows may be junk too.
  bool strayed() const { return strayed_; }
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
  Rect stored_rect() const {
    const GifImageDesc& image = gif_->Image;
    return {image.Left, image.Top, image.Width, image.Height};
  }
  Rect rect() const {
    const Rect clipped = Widened(stored_rect(), {}, size_);
    return clipped.width > 0 && clipped.height > 0 ? clipped : Rect();
  }
  int duration_ms() const { return 10 * control_.DelayTime; }
  bool transparent() const { return control_.TransparentColor != NO_TRANSPARENT_COLOR; }
  Disposal disposal() const {
    if (control_.DisposalMode == DISPOSE_BACKGROUND) return Disposal::kClear;
    // Some writers give 4 for it.
    const bool restores = control_.DisposalMode == DISPOSE_PREVIOUS || control_.DisposalMode == 4;
    return restores ? Disposal::kRestore : Disposal::kKeep;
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

  absl::StatusOr<std::string> ReadIndices(ShouldStop should_stop) {
    int index_bits = 0;
    GifByteType* block = nullptr;  // its length, and then its bytes
    RETURN_IF_ERROR(Check(DGifGetCode(gif_.get(), &index_bits, &block)));
    std::string stream;
    while (block != nullptr) {
      stream += View(block + 1, block[0]);
      RETURN_IF_ERROR(Check(DGifGetCodeNext(gif_.get(), &block)));
    }
    return DecodeLzw(std::move(stream), index_bits, stored_rect().area(), should_stop);
  }

  Canvas::Palette palette() const {
    const ColorMapObject* map = gif_->Image.ColorMap ? gif_->Image.ColorMap : gif_->SColorMap;
    Canvas::Palette colors = {};
    for (int i = 0; i < std::ssize(colors); ++i) {
      if (map != nullptr && i < map->ColorCount) std::memcpy(&colors[i], &map->Colors[i], 3);
      colors[i][3] = i == control_.TransparentColor ? 0 : 255;
    }
    return colors;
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
  bool strayed_ = false;
  bool first_ = true;
  Extent size_;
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
  const auto check_size = [&](Extent size) {
    return CheckSize(kFormat, std::max(size.width, 1), std::max(size.height, 1), max_pixels);
  };
  RETURN_IF_ERROR(check_size(reader.size()));
  std::vector<int> durations_ms;
  bool transparent = false;
  Disposal disposal = Disposal::kKeep;
  int64_t clipped_pixels = 0;
  int64_t most_frame_pixels = 0;
  while (durations_ms.size() <= kMaxFrames) {
    const absl::StatusOr<bool> found = reader.NextFrame();
    const absl::Status status = found.value_or(false) ? reader.SkipPixels() : found.status();
    if (!status.ok() && reader.strayed() && !durations_ms.empty()) break;
    RETURN_IF_ERROR(status);
    if (!*found) break;
    const Extent size = reader.size();
    RETURN_IF_ERROR(CheckSize(kFormat, size.width, size.height, max_pixels));
    RETURN_IF_ERROR(check_size({reader.stored_rect().width, reader.stored_rect().height}));
    most_frame_pixels = std::max(most_frame_pixels, reader.stored_rect().area());
    clipped_pixels += reader.stored_rect().area() - reader.rect().area();
    if (clipped_pixels > max_pixels)
      return Damaged(kFormat, "its frames lie far outside its canvas");
    // The bare canvas shows through the first frame, or where a frame has been removed.
    const bool has_holes =
        reader.transparent() || reader.rect().area() != int64_t{size.width} * size.height;
    if (durations_ms.empty() || disposal == Disposal::kClear ||
        (durations_ms.size() == 1 && disposal == Disposal::kRestore)) {
      transparent |= has_holes || reader.disposal() == Disposal::kRestore;
    }
    disposal = reader.disposal();
    durations_ms.push_back(reader.duration_ms());
  }
  if (durations_ms.empty()) return CutShort(kFormat);

  const Extent size = reader.size();
  const ImageLayout layout = {size.width, size.height, FormatOf(true, transparent)};
  return FileInfo{
      .format = kFormat,
      .layout = layout,
      .icc_profile = std::string(ProfileFor(layout, reader.profile())),
      .animation = {std::move(durations_ms), reader.plays()},
      .palette_file =
          PaletteFile{static_cast<double>(file.size()) / static_cast<double>(layout.pixels())},
      // A profile and a frame's data each grow in a string. A frame may need its canvas saved.
      .decode_scratch_bytes =
          kMiB + 3 * std::ssize(file) + most_frame_pixels + layout.size_bytes()};
}

absl::Status DecodeGif(std::string_view file, const FileInfo& info, uint8_t* pixels,
                       ShouldStop should_stop) {
  Reader reader(file);
  RETURN_IF_ERROR(reader.Open());
  Canvas canvas(info.layout, pixels, reader.background());
  for (int i = 0; i < info.animation.frames(); ++i) {
    ASSIGN_OR_RETURN(const bool found, reader.NextFrame());
    if (!found || reader.size() != info.layout.size()) return LayoutMismatch(kFormat);
    RETURN_IF_ERROR(reader.DrawPixels(canvas, should_stop));
  }
  return absl::OkStatus();
}

// It holds about ten frames, and a pixel's code takes up to 12 bits.
Needs EncodingNeeds(const ImageLayout& layout, const EncodeOptions& options) {
  const int frames = options.animation.frames();
  return {.host_bytes = 12 * kMiB + layout.pixels() * (44 + 2 * frames),
          .cost_ns = (layout.pixels() * 300 + 200'000) * frames};
}

// Viewers ignore a GIF's profile.
constexpr Encoder kEncoder = {.max_side = kMaxImageSide,
                              .needs = EncodingNeeds,
                              .encode = EncodeGif,
                              .holds_profile = false,
                              .count_frames = CountGifFrames};

}  // namespace

const Codec kGifCodec = {.name = "GIF",
                         .recognizes = IsGif,
                         .probe = ProbeGif,
                         .decode = DecodeGif,
                         .decode_ns_per_pixel = 15,
                         .encoder = &kEncoder};

}  // namespace gridfill::codec
