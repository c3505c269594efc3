// The primary picture of a HEIC, through libheif, which applies its grid, crop and rotation.

#include <libheif/heif.h>

#include <algorithm>
#include <cstring>
#include <string>

#include "server/base/bytes.h"
#include "server/base/status.h"
#include "server/codec/byte_order.h"
#include "server/codec/formats.h"
#include "server/codec/handle.h"
#include "server/codec/icc.h"
#include "server/codec/made_profiles.h"

namespace gridfill::codec {
namespace {

constexpr FileFormat kFormat = FileFormat::kHeic;

absl::Status Check(const heif_error& error) {
  if (error.code == heif_error_Ok) return absl::OkStatus();
  if (error.subcode == heif_suberror_End_of_data) return CutShort(kFormat);
  if (error.subcode == heif_suberror_Security_limit_exceeded) {
    return Invalid("the HEIC is past a limit: ", error.message);
  }
  return Damaged(kFormat, error.message);
}

class Picture {
 public:
  absl::Status Open(std::string_view file) {
    heif_context_set_max_decoding_threads(context_.get(), 0);
    RETURN_IF_ERROR(Check(heif_context_read_from_memory_without_copy(context_.get(), file.data(),
                                                                     file.size(), nullptr)));
    heif_image_handle* handle = nullptr;
    RETURN_IF_ERROR(Check(heif_context_get_primary_image_handle(context_.get(), &handle)));
    handle_.reset(handle);
    return absl::OkStatus();
  }

  heif_context* context() const { return context_.get(); }
  heif_image_handle* get() const { return handle_.get(); }

  ImageLayout layout() const {
    return {.width = heif_image_handle_get_width(get()),
            .height = heif_image_handle_get_height(get()),
            .format = FormatOf(true, heif_image_handle_has_alpha_channel(get())),
            .sample_bytes = heif_image_handle_get_luma_bits_per_pixel(get()) > 8 ? 2 : 1};
  }

  // Before its crop.
  Rect coded() const {
    return {0, 0, heif_image_handle_get_ispe_width(get()),
            heif_image_handle_get_ispe_height(get())};
  }

  // The first block of metadata of this type.
  std::string Block(const char* type) const {
    heif_item_id id = 0;
    if (heif_image_handle_get_list_of_metadata_block_IDs(get(), type, &id, 1) < 1) return {};
    std::string block(heif_image_handle_get_metadata_size(get(), id), '\0');
    return Check(heif_image_handle_get_metadata(get(), id, block.data())).ok() ? block : "";
  }

 private:
  const Handle<heif_context, heif_context_free> context_{Allocated(heif_context_alloc())};
  Handle<heif_image_handle, heif_image_handle_release> handle_;
};

// Scales samples of `bits` to their full range, and undoes any premultiplication.
template <typename Sample>
void CopyRow(const uint8_t* row, const ImageLayout& layout, int bits, bool premultiplied,
             uint8_t* out) {
  constexpr uint32_t kFull = (1 << 8 * sizeof(Sample)) - 1;
  const uint32_t most = (1U << bits) - 1;
  const int pixel_bytes = layout.pixel_bytes();
  for (int x = 0; x < layout.width; ++x) {
    Sample pixel[4] = {};
    std::memcpy(pixel, row + x * pixel_bytes, pixel_bytes);
    for (int c = 0; c < layout.channels(); ++c) {
      const uint32_t full = premultiplied && c < 3 ? std::max<uint32_t>(pixel[3], 1) : most;
      pixel[c] = std::min(kFull, (pixel[c] * kFull + full / 2) / full);
    }
    std::memcpy(out + x * pixel_bytes, pixel, pixel_bytes);
  }
}

bool IsHeic(std::string_view start) {
  return HasBrand(start, {"heic", "heix", "heim", "heis", "hevc", "hevx", "mif1", "msf1"});
}

absl::StatusOr<FileInfo> ProbeHeic(std::string_view file, int64_t max_pixels) {
  Picture picture;
  RETURN_IF_ERROR(picture.Open(file));
  const ImageLayout layout = picture.layout();
  const Rect coded = picture.coded();
  RETURN_IF_ERROR(CheckSize(kFormat, layout.width, layout.height, max_pixels));
  RETURN_IF_ERROR(CheckSize(kFormat, coded.width, coded.height, max_pixels));
  // libheif holds the planes, a turned copy of them, and two stages of their conversion to RGB.
  FileInfo info = {.format = kFormat,
                   .layout = layout,
                   .decode_scratch_bytes =
                       32 * kMiB + 2 * std::ssize(file) + 4 * coded.area() * layout.pixel_bytes()};
  std::string profile(heif_image_handle_get_raw_color_profile_size(picture.get()), '\0');
  if (!profile.empty() &&
      Check(heif_image_handle_get_raw_color_profile(picture.get(), profile.data())).ok()) {
    info.icc_profile = ProfileFor(layout, profile);
  }
  heif_color_profile_nclx* nclx = nullptr;
  if (info.icc_profile.empty() &&
      Check(heif_image_handle_get_nclx_color_profile(picture.get(), &nclx)).ok()) {
    const Handle<heif_color_profile_nclx, heif_nclx_color_profile_free> owner(nclx);
    SetColorSpace({nclx->color_primaries, nclx->transfer_characteristics}, info);
  }
  return info;
}

absl::Status DecodeHeic(std::string_view file, const FileInfo& info, uint8_t* pixels,
                        ShouldStop should_stop) {
  constexpr heif_chroma kChroma[2][2] = {
      {heif_chroma_interleaved_RGB, heif_chroma_interleaved_RGBA},
      {heif_chroma_interleaved_RRGGBB_LE, heif_chroma_interleaved_RRGGBBAA_LE}};
  Picture picture;
  RETURN_IF_ERROR(picture.Open(file));
  // The HEVC stream declares a size of its own. A grid's cell may be larger than a small picture.
  constexpr int64_t kLargeCellPixels = 1024 * 1024;
  heif_context_get_security_limits(picture.context())->max_image_size_pixels =
      picture.coded().area() * 5 / 4 + kLargeCellPixels;
  const ImageLayout& layout = info.layout;
  // Otherwise a cell that cannot be decoded is left blank.
  const Handle<heif_decoding_options, heif_decoding_options_free> options(
      Allocated(heif_decoding_options_alloc()));
  options->strict_decoding = 1;
  heif_image* decoded = nullptr;
  RETURN_IF_ERROR(Check(heif_decode_image(picture.get(), &decoded, heif_colorspace_RGB,
                                          kChroma[layout.sample_bytes - 1][layout.has_alpha()],
                                          options.get())));
  const Handle<heif_image, heif_image_release> image(decoded);
  if (should_stop()) return Stopped();
  constexpr heif_channel kPlane = heif_channel_interleaved;
  int stride_bytes = 0;
  const uint8_t* rows = heif_image_get_plane_readonly(decoded, kPlane, &stride_bytes);
  const int bits = heif_image_get_bits_per_pixel_range(decoded, kPlane);
  if (rows == nullptr || bits < 1 || bits > 8 * layout.sample_bytes ||
      stride_bytes < layout.row_bytes() || heif_image_get_width(decoded, kPlane) != layout.width ||
      heif_image_get_height(decoded, kPlane) != layout.height) {
    return LayoutMismatch(kFormat);
  }
  const bool premultiplied =
      layout.has_alpha() && heif_image_handle_is_premultiplied_alpha(picture.get());
  for (int64_t y = 0; y < layout.height; ++y, rows += stride_bytes, pixels += layout.row_bytes()) {
    if (layout.sample_bytes == 2) {
      CopyRow<uint16_t>(rows, layout, bits, premultiplied, pixels);
    } else if (premultiplied) {
      CopyRow<uint8_t>(rows, layout, bits, premultiplied, pixels);
    } else {
      std::memcpy(pixels, rows, layout.row_bytes());
    }
  }
  return absl::OkStatus();
}

Metadata ReadHeicMetadata(std::string_view file) {
  Picture picture;
  if (!picture.Open(file).ok()) return {};
  // EXIF follows a count of the bytes to skip.
  const std::string exif = picture.Block("Exif");
  return {std::string(Slice(exif, size_t{4} + Big32(exif, 0))), picture.Block("mime")};
}

}  // namespace

const Codec kHeicCodec = {.name = "HEIC",
                          .recognizes = IsHeic,
                          .probe = ProbeHeic,
                          .decode = DecodeHeic,
                          .decode_ns_per_pixel = 80,
                          .read_metadata = ReadHeicMetadata};

}  // namespace gridfill::codec
