#include "server/codec/color_space.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "server/codec/formats.h"
#include "server/codec/hdr.h"
#include "server/codec/icc.h"
#include "server/codec/lcms.h"
#include "server/codec/made_profiles.h"

namespace gridfill::codec {
namespace {

constexpr ImageLayout kRgb = {.format = PixelFormat::kRgb};
// lcms2 cannot write PQ or HLG. So it writes this power curve, which is then replaced.
constexpr double kInterimExponent = 2.4;

// A profile that lcms2 cannot open counts as sRGB, as it does in viewers.
Profile OpenAsRgb(std::string_view profile) {
  const std::string rgb =
      ProfileFor(kRgb, profile).empty() ? RgbProfileFromGray(profile) : std::string(profile);
  Profile opened(cmsOpenProfileFromMem(rgb.data(), rgb.size()));
  return opened != nullptr ? std::move(opened) : Profile(Allocated(cmsCreate_sRGBProfile()));
}

void EncodeHdr(Cicp hdr, std::span<WidePixel> pixels) {
  for (WidePixel& pixel : pixels) {
    for (uint16_t* sample : {&pixel.red, &pixel.green, &pixel.blue}) {
      const double light = std::pow(*sample / 65535.0, kInterimExponent);
      *sample = static_cast<uint16_t>(std::lround(65535 * HdrSignal(hdr, light)));
    }
  }
}

}  // namespace

absl::Status ConvertColors(const ColorSpace& from, const ColorSpace& to,
                           std::span<WidePixel> pixels, ShouldStop should_stop) {
  constexpr size_t kPixelsPerPoll = 1 << 16;
  if (from == to) return absl::OkStatus();
  const Profile source =
      OpenAsRgb(from.hdr ? ToneMappingProfile(kRgb, *from.hdr) : from.icc_profile);
  const Profile target = OpenAsRgb(
      to.hdr ? ProfileOf(kRgb, kInterimExponent, ChromaticitiesOf(*to.hdr)) : to.icc_profile);
  // Its optimised form is a table, which is levels off near the edge of a gamut.
  const ColorTransform transform(cmsCreateTransform(source.get(), TYPE_RGBA_16, target.get(),
                                                    TYPE_RGBA_16, INTENT_RELATIVE_COLORIMETRIC,
                                                    cmsFLAGS_NOOPTIMIZE));
  for (size_t at = 0; transform != nullptr && at < pixels.size(); at += kPixelsPerPoll) {
    if (should_stop()) return Stopped();
    const std::span<WidePixel> some =
        pixels.subspan(at, std::min(kPixelsPerPoll, pixels.size() - at));
    cmsDoTransform(transform.get(), some.data(), some.data(), some.size());
    if (to.hdr) EncodeHdr(*to.hdr, some);
  }
  return absl::OkStatus();
}

Needs ColorConversionNeeds(const ColorSpace& from, const ColorSpace& to, int64_t pixels) {
  if (from == to) return {};
  return {.host_bytes =
              RgbConverter::ScratchBytes(std::ssize(from.icc_profile) + std::ssize(to.icc_profile)),
          .cost_ns = 500'000 + 400 * pixels};
}

}  // namespace gridfill::codec
