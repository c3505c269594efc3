#include "server/codec/icc.h"

#include <lcms2.h>

#include <cstddef>
#include <utility>

#include "server/codec/byte_order.h"
#include "server/codec/handle.h"

namespace gridfill::codec {
namespace {

using Profile = Handle<void, cmsCloseProfile>;

constexpr size_t kHeaderBytes = 132;  // With the count of tags.
constexpr size_t kColorSpaceOffset = 16;
constexpr size_t kCreationTimeOffset = 24;
constexpr size_t kCreationTimeBytes = 12;
constexpr size_t kSignatureOffset = 36;

std::string_view WholeProfile(std::string_view profile, std::string_view color_space) {
  const size_t declared_bytes = Big32(profile, 0);
  if (declared_bytes < kHeaderBytes || declared_bytes > profile.size() ||
      Slice(profile, kSignatureOffset, 4) != "acsp" ||
      Slice(profile, kColorSpaceOffset, 4) != color_space) {
    return {};
  }
  return profile.substr(0, declared_bytes);
}

Profile Open(std::string_view profile, std::string_view color_space) {
  profile = WholeProfile(profile, color_space);
  return Profile(profile.empty() ? nullptr : cmsOpenProfileFromMem(profile.data(), profile.size()));
}

}  // namespace

std::string_view ProfileFor(const ImageLayout& layout, std::string_view profile) {
  profile = WholeProfile(profile, layout.channels() >= 3 ? "RGB " : "GRAY");
  return std::ssize(profile) <= kMaxIccProfileBytes ? profile : std::string_view();
}

std::string RgbProfileFromGray(std::string_view gray_profile) {
  const Profile gray = Open(gray_profile, "GRAY");
  // With a Lab connection space the curve gives lightness, which an RGB profile cannot express.
  if (gray == nullptr || cmsGetPCS(gray.get()) != cmsSigXYZData) return {};
  auto* curve = static_cast<cmsToneCurve*>(cmsReadTag(gray.get(), cmsSigGrayTRCTag));
  if (curve == nullptr) return {};

  constexpr cmsCIExyY kD65 = {0.3127, 0.3290, 1};
  constexpr cmsCIExyYTRIPLE kSrgbPrimaries = {{0.64, 0.33, 1}, {0.30, 0.60, 1}, {0.15, 0.06, 1}};
  cmsToneCurve* const curves[] = {curve, curve, curve};
  const Profile rgb(cmsCreateRGBProfile(&kD65, &kSrgbPrimaries, curves));
  cmsUInt32Number size_bytes = 0;
  if (rgb == nullptr || !cmsSaveProfileToMem(rgb.get(), nullptr, &size_bytes)) return {};
  std::string result(size_bytes, '\0');
  if (!cmsSaveProfileToMem(rgb.get(), result.data(), &size_bytes)) return {};
  // lcms2 stamps the present time, but equal requests must get equal bytes.
  gray_profile.copy(&result[kCreationTimeOffset], kCreationTimeBytes, kCreationTimeOffset);
  return result;
}

struct CmykConverter::Transform {
  Handle<void, cmsDeleteTransform> handle;
};

CmykConverter::CmykConverter(std::string_view profile) {
  const Profile cmyk = Open(profile, "CMYK");
  if (cmyk == nullptr) return;
  const Profile srgb(Allocated(cmsCreate_sRGBProfile()));
  // Paper becomes white and the darkest ink black, as in an editor's default view.
  Handle<void, cmsDeleteTransform> handle(
      cmsCreateTransform(cmyk.get(), TYPE_CMYK_16, srgb.get(), TYPE_RGB_16,
                         INTENT_RELATIVE_COLORIMETRIC, cmsFLAGS_BLACKPOINTCOMPENSATION));
  if (handle != nullptr) transform_ = std::make_unique<Transform>(Transform{std::move(handle)});
}

CmykConverter::~CmykConverter() = default;

void CmykConverter::Convert(const uint16_t* cmyk, uint16_t* rgb, int pixels) const {
  if (transform_ != nullptr) {
    cmsDoTransform(transform_->handle.get(), cmyk, rgb, pixels);
    return;
  }
  constexpr uint32_t kFull = 65535;
  for (int x = 0; x < pixels; ++x, cmyk += 4, rgb += 3) {
    for (int c = 0; c < 3; ++c) {
      rgb[c] = ((kFull - cmyk[c]) * (kFull - cmyk[3]) + kFull / 2) / kFull;
    }
  }
}

}  // namespace gridfill::codec
