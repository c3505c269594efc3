// AVIF's registration, and its decoder, through libavif.

#include <avif/avif.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <new>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "server/base/bytes.h"
#include "server/base/status.h"
#include "server/codec/byte_order.h"
#include "server/codec/formats.h"
#include "server/codec/handle.h"
#include "server/codec/icc.h"
#include "server/codec/made_profiles.h"
#include "server/formats/avif/encode.h"

namespace gridfill::codec {
namespace {

constexpr FileFormat kFormat = FileFormat::kAvif;

using Decoder = Handle<avifDecoder, avifDecoderDestroy>;

absl::Status Check(avifResult result, const avifDecoder& decoder) {
  if (result == AVIF_RESULT_OK) return absl::OkStatus();
  if (result == AVIF_RESULT_OUT_OF_MEMORY) throw std::bad_alloc();
  if (result == AVIF_RESULT_TRUNCATED_DATA) return CutShort(kFormat);
  const std::string_view detail = absl::StripTrailingAsciiWhitespace(decoder.diag.error);
  if (absl::StrContains(detail, "too large")) {
    return Invalid("the AVIF is past the limit on pixels: ", detail);
  }
  return Damaged(kFormat, detail.empty() ? avifResultToString(result) : detail);
}

absl::StatusOr<Decoder> Parse(std::string_view file, bool with_metadata = false) {
  Decoder decoder(Allocated(avifDecoderCreate()));
  decoder->strictFlags = AVIF_STRICT_DISABLED;  // Older encoders break rules that viewers waive.
  decoder->ignoreExif = !with_metadata;         // Orientation is in irot and imir alone.
  decoder->ignoreXMP = !with_metadata;
  decoder->imageDimensionLimit = kMaxImageSide;
  RETURN_IF_ERROR(
      Check(avifDecoderSetIOMemory(decoder.get(), Unsigned(file), file.size()), *decoder));
  decoder->imageCountLimit = 100'000;  // first_frame needs only one, but all are listed
  RETURN_IF_ERROR(Check(avifDecoderParse(decoder.get()), *decoder));
  return decoder;
}

// The clean aperture, or the whole picture if it has none that is valid.
avifCropRect VisiblePart(const avifImage& image) {
  avifCropRect part;
  avifDiagnostics ignored = {};
  if ((image.transformFlags & AVIF_TRANSFORM_CLAP) != 0 &&
      avifCropRectFromCleanApertureBox(&part, &image.clap, image.width, image.height, &ignored)) {
    return part;
  }
  return {0, 0, image.width, image.height};
}

int Orientation(const avifImage& image) {
  // By quarter turns anticlockwise, and then: no mirror, top to bottom, left to right.
  constexpr int kExif[4][3] = {{1, 4, 2}, {8, 5, 7}, {3, 2, 4}, {6, 7, 5}};
  const int turns = (image.transformFlags & AVIF_TRANSFORM_IROT) != 0 ? image.irot.angle % 4 : 0;
  const int mirror =
      (image.transformFlags & AVIF_TRANSFORM_IMIR) != 0 ? 1 + image.imir.axis % 2 : 0;
  return kExif[turns][mirror];
}

ImageLayout LayoutOf(const avifDecoder& decoder) {
  const avifImage& image = *decoder.image;
  const avifCropRect part = VisiblePart(image);
  return {.width = static_cast<int>(part.width),
          .height = static_cast<int>(part.height),
          .format = FormatOf(image.yuvFormat != AVIF_PIXEL_FORMAT_YUV400, decoder.alphaPresent),
          .sample_bytes = image.depth > 8 ? 2 : 1};
}

int64_t ScratchBytes(const avifImage& image, const ImageLayout& layout) {
  const int64_t padded_pixels = int64_t{image.width + 128} * (image.height + 128);
  const bool quarter_chroma = image.yuvFormat == AVIF_PIXEL_FORMAT_YUV420;
  const int half_planes = 2 * layout.channels() - (quarter_chroma ? 3 : 0);
  const bool cropped = layout.pixels() != int64_t{image.width} * image.height;
  // The planes are held twice for film grain or a grid, and the AV1 decoder has notes on each
  // block.
  const int held_bytes_per_pixel =
      half_planes * layout.sample_bytes + 1 + (cropped ? layout.pixel_bytes() : 0);
  return 8 * kMiB + padded_pixels * held_bytes_per_pixel;
}

// Converts the whole picture, to the samples of `layout`.
absl::Status ToPackedRows(const avifDecoder& decoder, const ImageLayout& layout, uint8_t* pixels) {
  constexpr avifRGBFormat kByChannels[] = {AVIF_RGB_FORMAT_GRAY, AVIF_RGB_FORMAT_GRAYA,
                                           AVIF_RGB_FORMAT_RGB, AVIF_RGB_FORMAT_RGBA};
  avifRGBImage rgb;
  avifRGBImageSetDefaults(&rgb, decoder.image);
  rgb.format = kByChannels[layout.channels() - 1];
  rgb.depth = 8 * layout.sample_bytes;
  rgb.pixels = pixels;
  rgb.rowBytes = rgb.width * layout.pixel_bytes();
  return Check(avifImageYUVToRGB(decoder.image, &rgb), decoder);
}

bool IsAvif(std::string_view start) { return HasBrand(start, {"avif", "avis"}); }

absl::StatusOr<FileInfo> ProbeAvif(std::string_view file, int64_t max_pixels) {
  ASSIGN_OR_RETURN(const Decoder decoder, Parse(file));
  const avifImage& image = *decoder->image;
  RETURN_IF_ERROR(CheckSize(kFormat, image.width, image.height, max_pixels));
  avifExtent extent;
  RETURN_IF_ERROR(Check(avifDecoderNthImageMaxExtent(decoder.get(), 0, &extent), *decoder));
  if (extent.offset + extent.size > file.size()) return CutShort(kFormat);

  const ImageLayout layout = LayoutOf(*decoder);
  FileInfo info = {
      .format = kFormat,
      .layout = layout,
      .orientation = Orientation(image),
      .icc_profile = std::string(ProfileFor(layout, View(image.icc.data, image.icc.size))),
      .decode_scratch_bytes = std::ssize(file) + ScratchBytes(image, layout)};
  if (info.icc_profile.empty())
    SetColorSpace({image.colorPrimaries, image.transferCharacteristics}, info);
  if (decoder->imageCount == 1) return info;

  for (int i = 0; i < std::min(decoder->imageCount, kMaxFrames + 1); ++i) {
    avifImageTiming timing;
    RETURN_IF_ERROR(Check(avifDecoderNthImageTiming(decoder.get(), i, &timing), *decoder));
    info.animation.durations_ms.push_back(
        static_cast<int>(std::lround(std::min(timing.duration * 1000, 1e9))));
  }
  info.animation.plays =
      decoder->repetitionCount < 0 ? 0 : std::min(decoder->repetitionCount, INT32_MAX - 1) + 1;
  // The AV1 decoder keeps up to eight earlier frames, where a still is held twice.
  info.decode_scratch_bytes += 4 * ScratchBytes(image, layout);
  return info;
}

Metadata ReadAvifMetadata(std::string_view file) {
  const absl::StatusOr<Decoder> decoder = Parse(file, /*with_metadata=*/true);
  if (!decoder.ok()) return {};
  const avifImage& image = *(*decoder)->image;
  return {std::string(View(image.exif.data, image.exif.size)),
          std::string(View(image.xmp.data, image.xmp.size))};
}

absl::Status DecodeNextFrame(const Decoder& decoder, const FileInfo& info, uint8_t* pixels,
                             ShouldStop should_stop) {
  RETURN_IF_ERROR(Check(avifDecoderNextImage(decoder.get()), *decoder));
  const ImageLayout layout = LayoutOf(*decoder);
  if (layout != info.layout) return LayoutMismatch(kFormat);
  if (should_stop()) return Stopped();

  ImageLayout whole = layout;
  whole.width = static_cast<int>(decoder->image->width);
  whole.height = static_cast<int>(decoder->image->height);
  if (whole == layout) return ToPackedRows(*decoder, layout, pixels);
  // Cropping comes last, because it may split a chroma sample.
  const HostBuffer uncropped(whole.size_bytes());
  RETURN_IF_ERROR(ToPackedRows(*decoder, layout, uncropped.data()));
  const avifCropRect part = VisiblePart(*decoder->image);
  const uint8_t* corner =
      uncropped.data() + part.y * whole.row_bytes() + part.x * whole.pixel_bytes();
  for (int y = 0; y < layout.height; ++y) {
    std::memcpy(pixels + y * layout.row_bytes(), corner + y * whole.row_bytes(),
                layout.row_bytes());
  }
  return absl::OkStatus();
}

absl::Status DecodeAvif(std::string_view file, const FileInfo& info, uint8_t* pixels,
                        ShouldStop should_stop) {
  ASSIGN_OR_RETURN(const Decoder decoder, Parse(file));
  // The AV1 stream declares a size of its own. A grid's cell may be larger than a small picture.
  constexpr uint32_t kLargeCellPixels = 1024 * 1024;
  decoder->imageSizeLimit =
      std::max(decoder->image->width * decoder->image->height, kLargeCellPixels);
  for (int i = 0; i < info.animation.frames(); ++i) {
    RETURN_IF_ERROR(
        DecodeNextFrame(decoder, info, pixels + i * info.layout.size_bytes(), should_stop));
  }
  return absl::OkStatus();
}

Needs EncodingNeeds(const ImageLayout& layout, const EncodeOptions& options) {
  const int frames = options.animation.frames();
  const int64_t padded_pixels = int64_t{layout.width + 128} * (layout.height + 128);
  const int dense = options.chroma_sampling.height == 1 || layout.sample_bytes == 2 ? 2 : 1;
  return {.host_bytes = 16 * kMiB + 3 * frames * layout.size_bytes() +
                        padded_pixels * (frames == 1 ? 40 : 120) * (dense + layout.has_alpha()),
          .cost_ns = layout.pixels() * frames * (dense + layout.has_alpha()) *
                     (options.small ? 1500 : 300)};
}

// libaom cannot be interrupted, and noise takes several times its estimate. Cutting the picture
// into a grid would change the file, and a child process does not.
bool IsSlowToStop(const ImageLayout& layout, const EncodeOptions& options) {
  return EncodingNeeds(layout, options).cost_ns > 300'000'000;
}

// Viewers refuse a longer side.
constexpr Encoder kEncoder = {.max_side = 16384,
                              .needs = EncodingNeeds,
                              .encode = EncodeAvif,
                              .default_quality = 60,
                              .holds_16_bits = true,
                              .holds_hdr = true,
                              .is_slow_to_stop = IsSlowToStop};

}  // namespace

const Codec kAvifCodec = {.name = "AVIF",
                          .recognizes = IsAvif,
                          .probe = ProbeAvif,
                          .decode = DecodeAvif,
                          .decode_ns_per_pixel = 40,
                          .encoder = &kEncoder,
                          .read_metadata = ReadAvifMetadata};

}  // namespace gridfill::codec
