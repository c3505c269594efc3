// Owners for lcms2's objects, and the constants of sRGB.
#pragma once

#include <lcms2.h>

#include "server/codec/handle.h"

namespace gridfill::codec {

using Profile = Handle<void, cmsCloseProfile>;
using ToneCurve = Handle<cmsToneCurve, cmsFreeToneCurve>;
using ColorTransform = Handle<void, cmsDeleteTransform>;

inline constexpr cmsCIExyY kD65 = {0.3127, 0.3290, 1};
inline constexpr cmsCIExyYTRIPLE kSrgbPrimaries = {
    {0.64, 0.33, 1}, {0.30, 0.60, 1}, {0.15, 0.06, 1}};

// From samples to linear light.
inline ToneCurve SrgbCurve() {
  constexpr double kParameters[] = {2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
  return ToneCurve(Allocated(cmsBuildParametricToneCurve(nullptr, 4, kParameters)));
}

inline ToneCurve PowerCurve(double exponent) {
  return ToneCurve(Allocated(cmsBuildGamma(nullptr, exponent)));
}

// Null if the primaries span no colour space.
inline Profile RgbProfile(const cmsCIExyY& white, const cmsCIExyYTRIPLE& primaries,
                          cmsToneCurve* curve) {
  cmsToneCurve* const curves[] = {curve, curve, curve};
  return Profile(cmsCreateRGBProfile(&white, &primaries, curves));
}

// Paper becomes white and the darkest ink black, as in an editor's default view. Null if `from`
// cannot be used.
inline ColorTransform TransformBetween(const Profile& from, cmsUInt32Number from_type,
                                       const Profile& to, cmsUInt32Number to_type) {
  if (from == nullptr) return nullptr;
  return ColorTransform(cmsCreateTransform(from.get(), from_type, Allocated(to.get()), to_type,
                                           INTENT_RELATIVE_COLORIMETRIC,
                                           cmsFLAGS_BLACKPOINTCOMPENSATION));
}

}  // namespace gridfill::codec
