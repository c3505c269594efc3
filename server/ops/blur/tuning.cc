#include "server/ops/blur/tuning.h"

#include <algorithm>
#include <random>

#include "absl/strings/str_cat.h"
#include "kernels/blur/params.h"

namespace gridfill {
namespace {

struct BlurClass {
  const char* name;
  int max_radius;
  int64_t max_image_bytes;
  BlurFamily family;  // kTensor stands for the shared-memory kernel too
  int sample_window;
  int sample_count;
};

constexpr int64_t kThumbnailBytes = int64_t{1} << 20;

// From the narrowest. Thumbnails are sampled at sides up to 512, and the rest at 1080p.
constexpr BlurClass kClasses[] = {
    {"window to 33, image to 1 MiB", 16, kThumbnailBytes, BlurFamily::kTensor, 31, 1024},
    {"window to 11", 5, INT64_MAX, BlurFamily::kTensor, 7, 64},
    {"window to 33", 16, INT64_MAX, BlurFamily::kTensor, 31, 64},
    {"window to 65", 32, INT64_MAX, BlurFamily::kTensor, 61, 64},
    {"window to 129", 64, INT64_MAX, BlurFamily::kTensor, 121, 64},
    {"wider window", INT32_MAX, INT64_MAX, BlurFamily::kWide, 1201, 8},
    {"16-bit, or any other", INT32_MAX, INT64_MAX, BlurFamily::kTwoPass, 31, 2},
    {"weighted by alpha or mask", INT32_MAX, INT64_MAX, BlurFamily::kWeighted, 31, 2},
};

OpSamples SamplesOf(const BlurClass& of) {
  const bool weighted = of.family == BlurFamily::kWeighted;
  const PixelFormat format = weighted ? PixelFormat::kRgba : PixelFormat::kRgb;
  const int depth_bytes = of.family == BlurFamily::kTwoPass ? 2 : 1;
  // These families take either depth.
  const int other_depth_bytes = weighted || depth_bytes == 2 ? 3 - depth_bytes : 1;
  const auto gaussian = [&](int size, const char* border = "REFLECT_101") {
    return absl::StrCat("gaussian { size: ", size, " } border: BORDER_", border,
                        weighted ? "" : " alpha: ALPHA_MODE_INDEPENDENT");
  };
  const int size = of.sample_window;
  OpSamples samples = {{
      Sample({301, 277, format, depth_bytes}, gaussian(size)),
      Sample({1, 3, format, depth_bytes}, gaussian(size, "REFLECT")),
      Sample({87, 45, format, depth_bytes}, gaussian(size, "WRAP")),
      Sample({173, 33, format, other_depth_bytes},
             absl::StrCat("box { size: ", size, " size_y: 3 } border: BORDER_REPLICATE")),
      Sample({65, 70, PixelFormat::kGrayAlpha, depth_bytes}, gaussian(size, "CONSTANT")),
  }};
  samples.timed.assign(of.sample_count, Sample({1920, 1080, format, depth_bytes}, gaussian(size)));
  std::mt19937 random(2);
  std::uniform_int_distribution side(32, 512);
  for (int i = 0; of.max_image_bytes == kThumbnailBytes && i < of.sample_count; ++i) {
    samples.timed[i].layout = {side(random), side(random), format};
    samples.timed[i].step.mutable_gaussian()->set_size(size >> i % 4);
  }
  return samples;
}

// Whether a variant serves the whole class, and is not built for a wider one.
bool Suits(const BlurVariant& variant, const BlurClass& of) {
  if (variant.family == BlurFamily::kShared) return of.max_radius <= kSharedMaxRadius;
  if (variant.family != of.family) return false;
  return of.family != BlurFamily::kTensor || (variant.reach == CeilDiv(of.max_radius, 16));
}

// One for each of kClasses.
const std::vector<TuningClass>& Tunings() {
  static const auto* const tunings = [] {
    auto* all = new std::vector<TuningClass>;
    for (const BlurClass& of : kClasses) {
      all->push_back(
          {.operation = "blur", .name = of.name, .samples = [&of] { return SamplesOf(of); }});
      for (const BlurVariant& variant : BlurVariants()) {
        if (Suits(variant, of)) all->back().candidates.push_back(&variant);
      }
    }
    return all;
  }();
  return *tunings;
}

}  // namespace

BlurChoice ChooseBlurVariant(VariantChooser& chooser, const BlurKind& kind, int64_t image_bytes) {
  for (const BlurVariant& variant : BlurVariants()) {
    if (chooser.has_pin() && CanServe(variant, kind) && chooser.TakePinned(variant))
      return {&variant, true};
  }
  for (size_t i = 0; i < std::size(kClasses); ++i) {
    if (std::max(kind.radius_x, kind.radius_y) > kClasses[i].max_radius ||
        image_bytes > kClasses[i].max_image_bytes)
      continue;
    const auto* tuned = static_cast<const BlurVariant*>(chooser.Tuned(Tunings()[i]));
    if (tuned != nullptr && CanServe(*tuned, kind)) return {tuned, false};
  }
  // While the tuner is still at work. These two families run on every card.
  const BlurFamily family = kind.weighted ? BlurFamily::kWeighted : BlurFamily::kTwoPass;
  return {&*std::ranges::find(BlurVariants(), family, &BlurVariant::family), false};
}

TuningClasses BlurTuning() {
  TuningClasses classes;
  for (const TuningClass& of : Tunings()) classes.push_back(&of);
  return classes;
}

}  // namespace gridfill
