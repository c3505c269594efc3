#include "server/formats/avif/encode.h"

#include <avif/avif.h>

#include <algorithm>
#include <new>

#include "server/base/status.h"
#include "server/codec/byte_order.h"
#include "server/codec/formats.h"
#include "server/codec/handle.h"

namespace gridfill::codec {
namespace {

absl::Status Check(avifResult result) {
  if (result == AVIF_RESULT_OK) return absl::OkStatus();
  if (result == AVIF_RESULT_OUT_OF_MEMORY) throw std::bad_alloc();
  return absl::InternalError(
      absl::StrCat("could not encode an AVIF: ", avifResultToString(result)));
}

avifPixelFormat Planes(const ImageLayout& layout, Extent sampling) {
  if (layout.channels() < 3) return AVIF_PIXEL_FORMAT_YUV400;
  if (sampling.width == 1) return AVIF_PIXEL_FORMAT_YUV444;
  return sampling.height == 1 ? AVIF_PIXEL_FORMAT_YUV422 : AVIF_PIXEL_FORMAT_YUV420;
}

absl::Status Describe(const EncodeOptions& options, avifImage& image) {
  const std::string_view profile = options.icc_profile;
  const Cicp cicp = AvifColors(options);
  image.colorPrimaries = cicp.primaries;
  image.transferCharacteristics = cicp.transfer;
  image.matrixCoefficients = AVIF_MATRIX_COEFFICIENTS_BT601;
  const auto& [exif, xmp] = options.metadata;
  RETURN_IF_ERROR(Check(avifImageSetProfileICC(&image, Unsigned(profile), profile.size())));
  if (!exif.empty())
    RETURN_IF_ERROR(Check(avifImageSetMetadataExif(&image, Unsigned(exif), exif.size())));
  return Check(avifImageSetMetadataXMP(&image, Unsigned(xmp), xmp.size()));
}

}  // namespace

Cicp AvifColors(const EncodeOptions& options) {
  constexpr Cicp kSrgb = {AVIF_COLOR_PRIMARIES_SRGB, AVIF_TRANSFER_CHARACTERISTICS_SRGB};
  constexpr Cicp kUnspecified = {AVIF_COLOR_PRIMARIES_UNSPECIFIED,
                                 AVIF_TRANSFER_CHARACTERISTICS_UNSPECIFIED};
  return options.hdr.value_or(options.icc_profile.empty() ? kSrgb : kUnspecified);
}

absl::StatusOr<absl::Cord> EncodeAvif(const ImageLayout& layout, const uint8_t* pixels,
                                      const EncodeOptions& options, ShouldStop should_stop) {
  // In the order of PixelFormat.
  constexpr avifRGBFormat kFormats[] = {AVIF_RGB_FORMAT_GRAY, AVIF_RGB_FORMAT_GRAYA,
                                        AVIF_RGB_FORMAT_RGB,  AVIF_RGB_FORMAT_RGBA,
                                        AVIF_RGB_FORMAT_BGR,  AVIF_RGB_FORMAT_BGRA};
  const Handle<avifImage, avifImageDestroy> image(
      Allocated(avifImageCreate(layout.width, layout.height, layout.sample_bytes == 1 ? 8 : 10,
                                Planes(layout, options.chroma_sampling))));
  RETURN_IF_ERROR(Describe(options, *image));
  avifRGBImage rgb;
  avifRGBImageSetDefaults(&rgb, image.get());
  rgb.format = kFormats[static_cast<int>(layout.format)];
  rgb.depth = 8 * layout.sample_bytes;
  rgb.rowBytes = layout.row_bytes();

  const Animation& animation = options.animation;
  const bool still = animation.frames() == 1;
  const Handle<avifEncoder, avifEncoderDestroy> encoder(Allocated(avifEncoderCreate()));
  encoder->quality = options.quality;
  encoder->qualityAlpha = AVIF_QUALITY_LOSSLESS;
  // Below speed 7 the encoder looks ahead, and so holds dozens of frames.
  encoder->speed = !options.small ? 8 : still ? 6 : 7;
  encoder->timescale = 1000;
  encoder->repetitionCount =
      animation.plays == 0 ? AVIF_REPETITION_COUNT_INFINITE : animation.plays - 1;
  // libavif would stamp the present time, but equal requests must get equal bytes.
  encoder->creationTime = encoder->modificationTime = 1;
  for (int i = 0; i < animation.frames(); ++i) {
    if (should_stop()) return Stopped();
    rgb.pixels = const_cast<uint8_t*>(pixels) + i * layout.size_bytes();
    RETURN_IF_ERROR(Check(avifImageRGBToYUV(image.get(), &rgb)));
    RETURN_IF_ERROR(Check(avifEncoderAddImage(
        encoder.get(), image.get(), still ? 1 : std::max(animation.durations_ms[i], 1),
        still ? AVIF_ADD_IMAGE_FLAG_SINGLE : AVIF_ADD_IMAGE_FLAG_NONE)));
  }
  avifRWData file = AVIF_DATA_EMPTY;
  const Handle<avifRWData, avifRWDataFree> owner(&file);
  RETURN_IF_ERROR(Check(avifEncoderFinish(encoder.get(), &file)));
  return absl::Cord(View(file.data, file.size));
}

}  // namespace gridfill::codec
