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
    {"box to 511", 255, INT64_MAX, BlurFamily::kRunning, 301, 8},
    {"wider box", INT32_MAX, INT64_MAX, BlurFamily::kRunning, 601, 2},
    {"wider window", INT32_MAX, INT64_MAX, BlurFamily::kWide, 1201, 8},
    {"alpha or mask, window to 33", 16, INT64_MAX, BlurFamily::kPlanes, 31, 4},
    {"alpha or mask, window to 65", 32, INT64_MAX, BlurFamily::kPlanes, 61, 1},
    {"alpha or mask, window to 97", 48, INT64_MAX, BlurFamily::kPlanes, 91, 1},
    {"alpha or mask, window to 129", 64, INT64_MAX, BlurFamily::kPlanes, 121, 1},
    {"16-bit, window to 33", 16, INT64_MAX, BlurFamily::kPlanesDeep, 31, 1},
    {"16-bit, window to 65", 32, INT64_MAX, BlurFamily::kPlanesDeep, 61, 1},
    {"16-bit, window to 97", 48, INT64_MAX, BlurFamily::kPlanesDeep, 91, 1},
    {"any other, on tensor cores", INT32_MAX, INT64_MAX, BlurFamily::kDigits, 131, 1},
    {"any other", INT32_MAX, INT64_MAX, BlurFamily::kTwoPass, 31, 1},
    {"any other that is weighted", INT32_MAX, INT64_MAX, BlurFamily::kWeighted, 31, 1},
};

// The running box keeps few threads busy on an image that is narrower than this.
constexpr int kLeastRunningWidth = 64;

OpSamples SamplesOf(const BlurClass& of) {
  using enum BlurFamily;
  const bool weighted = of.family == kPlanes || of.family == kDigits || of.family == kWeighted;
  const PixelFormat format = weighted ? PixelFormat::kRgba : PixelFormat::kRgb;
  const int depth_bytes = of.family == kTwoPass || of.family == kPlanesDeep ? 2 : 1;
  const bool takes_either_depth =
      of.family == kDigits || of.family == kTwoPass || of.family == kWeighted;
  const auto sample = [&](Extent size, PixelFormat own_format, const char* border) {
    const ImageLayout layout = {size.width, size.height, own_format, depth_bytes};
    return Sample(layout,
                  absl::StrCat(of.family == kRunning ? "box" : "gaussian",
                               " { size: ", of.sample_window, " } border: BORDER_", border,
                               weighted ? "" : " alpha: ALPHA_MODE_INDEPENDENT"),
                  /*masked=*/weighted && !layout.has_alpha());
  };
  OpSamples samples = {{
      sample({301, 277}, format, "REFLECT_101"),
      sample({1, 3}, format, "REFLECT"),
      sample({87, 45}, PixelFormat::kRgb, "WRAP"),
      sample({65, 70}, PixelFormat::kGrayAlpha, "CONSTANT"),
      Sample({173, 33, format, takes_either_depth ? 3 - depth_bytes : depth_bytes},
             absl::StrCat(of.family == kPlanesDeep ? "gaussian" : "box",
                          " { size: ", of.sample_window, " size_y: 3 } border: BORDER_REPLICATE")),
  }};
  samples.timed.assign(of.sample_count, sample({1920, 1080}, format, "REFLECT_101"));
  std::mt19937 random(2);
  std::uniform_int_distribution side(32, 512);
  for (int i = 0; of.max_image_bytes == kThumbnailBytes && i < of.sample_count; ++i) {
    samples.timed[i].layout = {side(random), side(random), format};
    samples.timed[i].step.mutable_gaussian()->set_size(of.sample_window >> i % 4);
  }
  return samples;
}

// Whether a variant serves the whole class, and is not built for a wider one.
bool Suits(const BlurVariant& variant, const BlurClass& of) {
  if (variant.family == BlurFamily::kShared)
    return of.family == BlurFamily::kTensor && of.max_radius <= kSharedMaxRadius;
  if (variant.family != of.family) return false;
  if (of.family == BlurFamily::kRunning) return (variant.reach > 255) == (of.max_radius > 255);
  return variant.reach == 0 || variant.reach == CeilDiv(of.max_radius, 16);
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

BlurChoice ChooseBlurVariant(VariantChooser& chooser, const BlurProblem& problem) {
  for (const BlurVariant& variant : BlurVariants()) {
    if (chooser.has_pin() && CanServe(variant, problem) && chooser.TakePinned(variant))
      return {&variant, true};
  }
  const ImageView& image = problem.input;
  const int radius = std::max(problem.filter.x.radius(), problem.filter.y.radius());
  for (size_t i = 0; i < std::size(kClasses); ++i) {
    const BlurClass& of = kClasses[i];
    if (radius > of.max_radius || int64_t{image.row_bytes()} * image.height > of.max_image_bytes ||
        (of.family == BlurFamily::kRunning && image.width < kLeastRunningWidth))
      continue;
    const auto* tuned = static_cast<const BlurVariant*>(chooser.Tuned(Tunings()[i]));
    if (tuned != nullptr && CanServe(*tuned, problem)) return {tuned, false};
  }
  // While the tuner is still at work. These two families run on every card.
  const BlurFamily family =
      problem.weigh_by_alpha || problem.masked ? BlurFamily::kWeighted : BlurFamily::kTwoPass;
  return {&*std::ranges::find(BlurVariants(), family, &BlurVariant::family), false};
}

TuningClasses BlurTuning() {
  TuningClasses classes;
  for (const TuningClass& of : Tunings()) classes.push_back(&of);
  return classes;
}

}  // namespace gridfill
