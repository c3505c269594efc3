#include "server/codec/srgb.h"

#include <cmath>

#include "server/codec/formats.h"
#include "server/codec/lcms.h"

namespace gridfill::codec {
namespace {

std::vector<float> Sampled(const cmsToneCurve* curve, int segments) {
  std::vector<float> ends(segments + 1);
  for (int i = 0; i <= segments; ++i) {
    const float value =
        cmsEvalToneCurveFloat(curve, static_cast<float>(i) / static_cast<float>(segments));
    ends[i] = std::fmin(std::fmax(value, 0.0F), 1.0F);  // which also turns NaN into 0
  }
  return ends;
}

// Colours outside sRGB go below 0 or above 1.
std::array<double, 3> InLinearSrgb(const cmsCIEXYZ& color) {
  static void* const transform = [] {
    const Profile xyz(Allocated(cmsCreateXYZProfile()));
    const Profile linear(
        Allocated(RgbProfile(kD65, kSrgbPrimaries, PowerCurve(1).get()).release()));
    return Allocated(cmsCreateTransform(xyz.get(), TYPE_XYZ_DBL, linear.get(), TYPE_RGB_DBL,
                                        INTENT_RELATIVE_COLORIMETRIC, cmsFLAGS_NOCACHE));
  }();
  std::array<double, 3> rgb = {};
  cmsDoTransform(transform, &color, rgb.data(), 1);
  return rgb;
}

}  // namespace

std::optional<MatrixProfile> ReadMatrixProfile(std::string_view profile, int segments) {
  constexpr cmsTagSignature kColorants[] = {cmsSigRedColorantTag, cmsSigGreenColorantTag,
                                            cmsSigBlueColorantTag};
  constexpr cmsTagSignature kCurves[] = {cmsSigRedTRCTag, cmsSigGreenTRCTag, cmsSigBlueTRCTag};
  constexpr double kTolerance = 0.001;
  const Profile opened(cmsOpenProfileFromMem(profile.data(), profile.size()));
  // Look-up tables take precedence over a matrix.
  if (opened == nullptr || cmsGetColorSpace(opened.get()) != cmsSigRgbData ||
      cmsIsTag(opened.get(), cmsSigAToB0Tag) || cmsIsTag(opened.get(), cmsSigAToB1Tag)) {
    return std::nullopt;
  }
  MatrixProfile result = {};
  for (int c = 0; c < 3; ++c) {
    const auto* colorant = static_cast<cmsCIEXYZ*>(cmsReadTag(opened.get(), kColorants[c]));
    const auto* curve = static_cast<cmsToneCurve*>(cmsReadTag(opened.get(), kCurves[c]));
    if (colorant == nullptr || curve == nullptr) return std::nullopt;
    result.to_linear[c] = Sampled(curve, segments);
    const std::array<double, 3> column = InLinearSrgb(*colorant);
    for (int row = 0; row < 3; ++row) {
      result.matrix[3 * row + c] = column[row];
      result.is_srgb &= std::abs(column[row] - (row == c ? 1 : 0)) < kTolerance;
    }
  }
  if (!result.is_srgb) return result;
  const std::vector<float> srgb = Sampled(SrgbCurve().get(), segments);
  for (const std::vector<float>& curve : result.to_linear) {
    for (int i = 0; i <= segments; ++i)
      result.is_srgb &= std::abs(curve[i] - srgb[i]) < kTolerance / 5;
  }
  return result;
}

std::vector<float> LinearToSrgb(int segments) {
  return Sampled(ToneCurve(Allocated(cmsReverseToneCurve(SrgbCurve().get()))).get(), segments);
}

absl::Status ConvertToSrgb(std::string_view profile, const ImageLayout& layout, int64_t rows,
                           uint8_t* pixels, ShouldStop should_stop) {
  const bool color = layout.channels() >= 3;
  const cmsUInt32Number type = COLORSPACE_SH(color ? PT_RGB : PT_GRAY) |
                               CHANNELS_SH(color ? 3 : 1) | EXTRA_SH(layout.has_alpha() ? 1 : 0) |
                               BYTES_SH(layout.sample_bytes);
  const ColorTransform transform =
      TransformBetween(Profile(cmsOpenProfileFromMem(profile.data(), profile.size())), type,
                       Profile(color ? cmsCreate_sRGBProfile()
                                     : cmsCreateGrayProfile(cmsD50_xyY(), SrgbCurve().get())),
                       type);
  if (transform == nullptr) return absl::OkStatus();
  for (int64_t y = 0; y < rows; ++y, pixels += layout.row_bytes()) {
    if (should_stop()) return Stopped();
    cmsDoTransform(transform.get(), pixels, pixels, layout.width);
  }
  return absl::OkStatus();
}

}  // namespace gridfill::codec
