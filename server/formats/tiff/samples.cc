#include "server/formats/tiff/samples.h"

#include <algorithm>
#include <cstring>

#include "server/base/status.h"
#include "server/codec/formats.h"
#include "server/codec/rows.h"

namespace gridfill::codec {
namespace {

constexpr int kMaxSamplesPerPixel = 16;
constexpr uint32_t kFull = 65535;

absl::StatusOr<TiffSamples::Color> ReadColor(TiffFile& file, const TiffSamples& samples) {
  uint16_t photometric = samples.per_pixel >= 3 ? PHOTOMETRIC_RGB
                         : samples.bits == 1    ? PHOTOMETRIC_MINISWHITE
                                                : PHOTOMETRIC_MINISBLACK;
  TIFFGetField(file.get(), TIFFTAG_PHOTOMETRIC, &photometric);
  switch (photometric) {
    case PHOTOMETRIC_MINISBLACK:
      return TiffSamples::kGray;
    case PHOTOMETRIC_MINISWHITE:
      return TiffSamples::kInvertedGray;
    case PHOTOMETRIC_PALETTE:
      return TiffSamples::kPalette;
    case PHOTOMETRIC_RGB:
      return TiffSamples::kRgb;
    case PHOTOMETRIC_SEPARATED:
      if (file.Field<uint16_t>(TIFFTAG_INKSET) == INKSET_CMYK) return TiffSamples::kCmyk;
      break;
    case PHOTOMETRIC_YCBCR:
      if (samples.per_pixel == 1) return TiffSamples::kGray;
      if (file.Field<uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG && samples.planes == 1) {
        RETURN_IF_ERROR(
            file.Check(TIFFSetField(file.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB)));
        return TiffSamples::kRgb;
      }
      if (char reason[1024]; TIFFRGBAImageOK(file.get(), reason)) return TiffSamples::kByLibtiff;
      break;
    case PHOTOMETRIC_CIELAB:
      if (samples.bits == 8 || samples.bits == 16) return TiffSamples::kLab;
      break;
    default:
      break;
  }
  return Invalid("a TIFF of photometric interpretation ", photometric, " is not supported");
}

std::vector<std::array<uint16_t, 3>> ReadPalette(const TiffFile& file, int bits) {
  std::vector<std::array<uint16_t, 3>> palette(size_t{1} << bits);
  const uint16_t* maps[3] = {};
  if (!TIFFGetField(file.get(), TIFFTAG_COLORMAP, &maps[0], &maps[1], &maps[2])) return palette;
  // Old writers store 8-bit entries, and others store them times 256 where 257 is right.
  uint32_t used_bits = 0;
  for (const uint16_t* map : maps) {
    for (size_t i = 0; i < palette.size(); ++i) used_bits |= map[i];
  }
  for (int c = 0; c < 3; ++c) {
    for (size_t i = 0; i < palette.size(); ++i) {
      const uint32_t entry = maps[c][i];
      palette[i][c] = used_bits < 256        ? entry * 257
                      : used_bits % 256 == 0 ? entry + entry / 256
                                             : entry;
    }
  }
  return palette;
}

// libtiff puts 16-bit samples in the host's order. Other depths are packed, high bit first.
uint32_t SampleAt(const uint8_t* row, int64_t index, int bits) {
  if (bits == 8) return row[index];
  if (bits == 16) return row[2 * index] | row[2 * index + 1] << 8;
  const int64_t end_bit = (index + 1) * bits;
  uint32_t window = 0;
  for (int64_t at = index * bits / 8; at * 8 < end_bit; ++at) window = window << 8 | row[at];
  return window >> (-end_bit & 7) & ((1U << bits) - 1);
}

}  // namespace

absl::StatusOr<TiffSamples> ReadTiffSamples(TiffFile& file) {
  TiffSamples samples = {.bits = file.Field<uint16_t>(TIFFTAG_BITSPERSAMPLE),
                         .per_pixel = file.Field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL)};
  const auto type = file.Field<uint16_t>(TIFFTAG_SAMPLEFORMAT);
  if (type != SAMPLEFORMAT_UINT && type != SAMPLEFORMAT_VOID) {
    return Invalid("a TIFF of signed or floating-point samples is not supported");
  }
  if (samples.bits < 1 || samples.bits > 16) {
    return Invalid(samples.bits, "-bit TIFF is not supported");
  }
  if (samples.per_pixel > kMaxSamplesPerPixel) {
    return Invalid("the TIFF has more channels than the limit of ", kMaxSamplesPerPixel);
  }
  if (file.Field<uint32_t>(TIFFTAG_IMAGEDEPTH) > 1) {
    return Invalid("a TIFF volume, like a multi-page TIFF, is not supported");
  }
  if (const auto scheme = file.Field<uint16_t>(TIFFTAG_COMPRESSION);
      !TIFFIsCODECConfigured(scheme)) {
    return Invalid("a TIFF of compression ", scheme, " is not supported");
  }
  if (file.Field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE) {
    samples.planes = samples.per_pixel;
  }
  ASSIGN_OR_RETURN(samples.color, ReadColor(file, samples));
  if (samples.per_pixel < samples.color_samples()) {
    return Damaged(FileFormat::kTiff, "it has too few channels for its colours");
  }

  // A channel declared as unspecified is an editor's saved selection, not transparency. One that is
  // not declared at all is alpha.
  uint16_t extras = 0;
  const uint16_t* kinds = nullptr;
  TIFFGetField(file.get(), TIFFTAG_EXTRASAMPLES, &extras, &kinds);
  const bool by_libtiff = samples.color == TiffSamples::kByLibtiff;
  const bool alpha = !by_libtiff && samples.per_pixel > samples.color_samples() &&
                     (extras == 0 || kinds[0] != EXTRASAMPLE_UNSPECIFIED);
  samples.premultiplied = alpha && extras > 0 && kinds[0] == EXTRASAMPLE_ASSOCALPHA;
  const bool gray =
      samples.color == TiffSamples::kGray || samples.color == TiffSamples::kInvertedGray;
  samples.layout = {.width = static_cast<int>(file.Field<uint32_t>(TIFFTAG_IMAGEWIDTH)),
                    .height = static_cast<int>(file.Field<uint32_t>(TIFFTAG_IMAGELENGTH)),
                    .format = FormatOf(!gray, alpha),
                    .sample_bytes = samples.bits > 8 && !by_libtiff ? 2 : 1};
  return samples;
}

TiffRowConverter::TiffRowConverter(const TiffFile& file, const TiffSamples& samples)
    : samples_(samples),
      stored_(samples.layout.width * samples.color_samples()),
      rgb_(samples.layout.width * 3),
      alpha_(samples.layout.width) {
  if (samples.color == TiffSamples::kPalette) palette_ = ReadPalette(file, samples.bits);
  if (samples.color == TiffSamples::kCmyk) to_rgb_.emplace(file.profile());
  if (samples.color == TiffSamples::kLab) to_rgb_.emplace();
}

// Scales to 16 bits, except for a palette's indices.
void TiffRowConverter::Unpack(std::span<const uint8_t* const> planes, int sample, int pixels,
                              uint16_t* out, int step) const {
  const bool planar = samples_.planes > 1;
  const uint8_t* row = planes[planar ? sample : 0];
  const int first = planar ? 0 : sample;
  const int stride = planar ? 1 : samples_.per_pixel;
  const int bits = samples_.bits;
  const bool indices = samples_.color == TiffSamples::kPalette && sample == 0;
  const uint32_t full = indices ? kFull : (1U << bits) - 1;
  const uint32_t factor = kFull % full == 0 ? kFull / full : 0;
  for (int x = 0; x < pixels; ++x) {
    const uint32_t value = SampleAt(row, first + int64_t{x} * stride, bits);
    out[x * step] = factor != 0 ? value * factor : (value * kFull + full / 2) / full;
  }
}

void TiffRowConverter::Convert(std::span<const uint8_t* const> planes, int pixels, uint8_t* out) {
  const ImageLayout& layout = samples_.layout;
  const int colors = samples_.color_samples();
  if ((samples_.color == TiffSamples::kGray || samples_.color == TiffSamples::kRgb) &&
      samples_.planes == 1 && samples_.per_pixel == layout.channels() &&
      samples_.bits == 8 * layout.sample_bytes && !samples_.premultiplied) {
    std::memcpy(out, planes[0], pixels * layout.pixel_bytes());
    return;
  }

  for (int c = 0; c < colors; ++c) Unpack(planes, c, pixels, &stored_[c], colors);
  const bool has_alpha = layout.has_alpha();
  if (has_alpha) Unpack(planes, colors, pixels, alpha_.data(), 1);
  if (samples_.premultiplied && samples_.color != TiffSamples::kPalette) {
    for (int i = 0; i < pixels * colors; ++i) {
      const uint32_t alpha = alpha_[i / colors];
      stored_[i] = alpha == 0 ? 0 : std::min(kFull, (stored_[i] * kFull + alpha / 2) / alpha);
    }
  }

  const uint16_t* color = stored_.data();
  if (samples_.color == TiffSamples::kInvertedGray) {
    for (int x = 0; x < pixels; ++x) stored_[x] = kFull - stored_[x];
  } else if (samples_.color == TiffSamples::kPalette) {
    for (int x = 0; x < pixels; ++x) std::ranges::copy(palette_[stored_[x]], &rgb_[3 * x]);
    color = rgb_.data();
  } else if (to_rgb_) {
    // TIFF's a and b are signed, in steps of 256. ICC's start at -128, in steps of 257.
    for (int i = 0; samples_.color == TiffSamples::kLab && i < 3 * pixels; ++i) {
      const uint32_t value = (samples_.bits == 8 ? stored_[i] & 0xFF00 : stored_[i]) ^ 0x8000;
      if (i % 3 != 0) stored_[i] = std::min(kFull, value + value / 256);
    }
    to_rgb_->Convert(stored_.data(), rgb_.data(), pixels);
    color = rgb_.data();
  }

  const int out_colors = layout.channels() - (has_alpha ? 1 : 0);
  const auto put = [&out, wide = layout.sample_bytes == 2](uint16_t value) {
    if (wide) *out++ = value & 0xFF;
    *out++ = wide ? value >> 8 : To8Bits(value);
  };
  for (int x = 0; x < pixels; ++x) {
    for (int c = 0; c < out_colors; ++c) put(*color++);
    if (has_alpha) put(alpha_[x]);
  }
}

}  // namespace gridfill::codec
