#include "server/codec/made_profiles.h"

#include <avif/avif.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "server/codec/hdr.h"
#include "server/codec/lcms.h"

namespace gridfill::codec {
namespace {

constexpr Chromaticities kSrgb = {0.64, 0.33, 0.30, 0.60, 0.15, 0.06, 0.3127, 0.3290};

std::string Saved(const Profile& profile) {
  constexpr size_t kCreationTimeOffset = 24;
  constexpr std::string_view kStartOf2000("\x07\xD0\0\1\0\1\0\0\0\0\0\0", 12);
  cmsUInt32Number size_bytes = 0;
  if (profile == nullptr || !cmsSaveProfileToMem(profile.get(), nullptr, &size_bytes)) return {};
  std::string result(size_bytes, '\0');
  if (!cmsSaveProfileToMem(profile.get(), result.data(), &size_bytes)) return {};
  // lcms2 stamps the present time, but equal requests must get equal bytes.
  return result.replace(kCreationTimeOffset, kStartOf2000.size(), kStartOf2000);
}

std::string WithCurve(const ImageLayout& layout, const ToneCurve& curve, const Chromaticities& xy) {
  if (layout.channels() < 3) return Saved(Profile(cmsCreateGrayProfile(cmsD50_xyY(), curve.get())));
  if (xy[7] <= 0 || std::ranges::max(xy) > 1) return {};
  return Saved(RgbProfile({xy[6], xy[7], 1},
                          {{xy[0], xy[1], 1}, {xy[2], xy[3], 1}, {xy[4], xy[5], 1}}, curve.get()));
}

}  // namespace

std::string ProfileOf(const ImageLayout& layout, std::optional<double> exponent,
                      const std::optional<Chromaticities>& chromaticities) {
  const Chromaticities& xy = chromaticities.value_or(kSrgb);
  const bool gray = layout.channels() < 3;
  const auto close = [](float a, float b) { return std::abs(a - b) < 0.002; };
  // Writers mark sRGB with an exponent of 2.2, and viewers take it so.
  if ((gray || std::ranges::equal(xy, kSrgb, close)) &&
      std::abs(exponent.value_or(2.2) - 2.2) < 0.01)
    return {};
  if (exponent && (*exponent < 0.1 || *exponent > 10)) return {};
  return WithCurve(layout, exponent ? PowerCurve(*exponent) : SrgbCurve(), xy);
}

Chromaticities ChromaticitiesOf(Cicp cicp) {
  Chromaticities xy;
  avifColorPrimariesGetValues(cicp.primaries, xy.data());
  return xy;
}

std::string ToneMappingProfile(const ImageLayout& layout, Cicp hdr) {
  constexpr int kSegments = 1023;
  std::vector<uint16_t> ends(kSegments + 1);
  for (int i = 0; i <= kSegments; ++i)
    ends[i] = std::lround(65535 * ToneMappedLight(hdr, static_cast<double>(i) / kSegments));
  return WithCurve(
      layout, ToneCurve(Allocated(cmsBuildTabulatedToneCurve16(nullptr, ends.size(), ends.data()))),
      ChromaticitiesOf(hdr));
}

void SetColorSpace(Cicp cicp, FileInfo& info) {
  std::optional<double> exponent;  // viewers show the curves of video as sRGB's
  switch (cicp.transfer) {
    case AVIF_TRANSFER_CHARACTERISTICS_PQ:
    case AVIF_TRANSFER_CHARACTERISTICS_HLG:
      info.hdr = cicp;
      info.icc_profile.clear();
      return;
    case AVIF_TRANSFER_CHARACTERISTICS_BT470M:
      exponent = 2.2;
      break;
    case AVIF_TRANSFER_CHARACTERISTICS_BT470BG:
      exponent = 2.8;
      break;
    case AVIF_TRANSFER_CHARACTERISTICS_LINEAR:
      exponent = 1;
      break;
    case AVIF_TRANSFER_CHARACTERISTICS_SMPTE428:
      exponent = 2.6;
      break;
    default:
      break;
  }
  info.icc_profile = ProfileOf(info.layout, exponent, ChromaticitiesOf(cicp));
}

const std::string& AdobeRgbProfile() {
  static const auto* const profile = new std::string(
      ProfileOf({.format = PixelFormat::kRgb}, 563.0 / 256,
                Chromaticities{0.64, 0.33, 0.21, 0.71, 0.15, 0.06, 0.3127, 0.3290}));
  return *profile;
}

std::string RgbProfileFromGray(std::string_view gray_profile) {
  if (gray_profile.empty()) return {};
  const Profile gray(cmsOpenProfileFromMem(gray_profile.data(), gray_profile.size()));
  // With a Lab connection space the curve gives lightness, which an RGB profile cannot express.
  if (gray == nullptr || cmsGetColorSpace(gray.get()) != cmsSigGrayData ||
      cmsGetPCS(gray.get()) != cmsSigXYZData)
    return {};
  auto* curve = static_cast<cmsToneCurve*>(cmsReadTag(gray.get(), cmsSigGrayTRCTag));
  return curve == nullptr ? "" : Saved(RgbProfile(kD65, kSrgbPrimaries, curve));
}

}  // namespace gridfill::codec
