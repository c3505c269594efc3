#include "server/codec/icc.h"

#include <cstddef>

#include "server/codec/byte_order.h"
#include "server/codec/lcms.h"

namespace gridfill::codec {
namespace {

constexpr size_t kHeaderBytes = 132;  // With the count of tags.
constexpr size_t kColorSpaceOffset = 16;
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

struct RgbConverter::Transform {
  ColorTransform handle;
};

RgbConverter::RgbConverter(std::string_view cmyk_profile)
    : transform_(new Transform{TransformBetween(Open(cmyk_profile, "CMYK"), TYPE_CMYK_16,
                                                Profile(cmsCreate_sRGBProfile()), TYPE_RGB_16)}) {}

RgbConverter::RgbConverter() : transform_(new Transform) {
  const Profile lab(Allocated(cmsCreateLab4Profile(nullptr)));
  const Profile srgb(Allocated(cmsCreate_sRGBProfile()));
  // A table of samples would be far off near the edge of sRGB, which cuts through its cells.
  transform_->handle.reset(
      Allocated(cmsCreateTransform(lab.get(), TYPE_Lab_16, srgb.get(), TYPE_RGB_16,
                                   INTENT_RELATIVE_COLORIMETRIC, cmsFLAGS_NOOPTIMIZE)));
}

RgbConverter::~RgbConverter() = default;

void RgbConverter::Convert(const uint16_t* samples, uint16_t* rgb, int pixels) const {
  if (transform_->handle != nullptr) {
    cmsDoTransform(transform_->handle.get(), samples, rgb, pixels);
    return;
  }
  const uint16_t* cmyk = samples;
  constexpr uint32_t kFull = 65535;
  for (int x = 0; x < pixels; ++x, cmyk += 4, rgb += 3) {
    for (int c = 0; c < 3; ++c) {
      rgb[c] = ((kFull - cmyk[c]) * (kFull - cmyk[3]) + kFull / 2) / kFull;
    }
  }
}

}  // namespace gridfill::codec
