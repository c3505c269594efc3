#include "server/backend/cuda/trials/blur_samples.h"

#include <algorithm>
#include <random>
#include <string>
#include <utility>

#include "kernels/blur/params.h"
#include "server/backend/cpu/bands.h"
#include "server/backend/cuda/blur_program.h"
#include "server/backend/cuda/tuned_variants.h"

namespace gridfill {
namespace {

const absl::Cord& RandomBytes() {
  static const auto* const bytes = [] {
    std::mt19937 random(1);
    std::string text((int64_t{2} << 20) + 16, 0);  // rows of no usual width repeat
    std::ranges::generate(text, [&] { return static_cast<char>(random()); });
    return new absl::Cord(std::move(text));
  }();
  return *bytes;
}

// The first samples are awkward ones, one for each border, that are quick to check.
constexpr int kCheckedSamples = 5;

std::vector<BlurSample> SamplesOf(const BlurClass& of) {
  const bool weighted = of.family == BlurFamily::kWeighted;
  const PixelFormat format = weighted ? PixelFormat::kRgba : PixelFormat::kRgb;
  const int depth_bytes = of.family == BlurFamily::kTwoPass ? 2 : 1;
  const auto gaussian = [&](int size, Border border = Border::kReflect101) {
    return GaussianWindow({.size = size}, {.size = size}, depth_bytes, border);
  };
  const int size = of.sample_window;
  std::vector<BlurSample> samples = {
      {{301, 277, format}, gaussian(size)},
      {{1, 3, format}, gaussian(size, Border::kReflect)},
      {{87, 45, format}, gaussian(size, Border::kWrap)},
      {{173, 33, format}, BoxWindow(size, 3, Border::kReplicate)},
      {{65, 70, PixelFormat::kGrayAlpha}, gaussian(size, Border::kConstant)},
  };
  std::mt19937 random(2);
  std::uniform_int_distribution side(32, 512);
  for (int i = 0; i < of.sample_count; ++i) {
    if (of.max_image_bytes == kThumbnailBytes) {
      samples.push_back({{side(random), side(random), format}, gaussian(size >> i % 4)});
    } else {
      samples.push_back({{1920, 1080, format}, gaussian(size)});
    }
  }
  for (BlurSample& sample : samples) {
    sample.weigh_by_alpha = weighted;
    sample.layout.sample_bytes = depth_bytes;
  }
  // These families take either depth, and a box's taps suit both.
  if (weighted || depth_bytes == 2) samples[3].layout.sample_bytes = 3 - depth_bytes;
  return samples;
}

// Whether a variant serves the whole class, and is not built for a wider one.
bool Suits(const BlurVariant& variant, const BlurClass& of) {
  if (variant.family == BlurFamily::kShared) return of.max_radius <= kSharedMaxRadius;
  if (variant.family != of.family) return false;
  return of.family != BlurFamily::kTensor || (variant.reach == CeilDiv(of.max_radius, 16));
}

}  // namespace

absl::StatusOr<std::unique_ptr<BlurSamples>> BlurSamples::Create(const Gpu& gpu,
                                                                 BatchRunner& runner,
                                                                 std::vector<BlurSample> samples,
                                                                 size_t checked) {
  std::unique_ptr<BlurSamples> work(new BlurSamples(gpu, runner, checked));
  work->samples_ = std::move(samples);
  for (const BlurSample& sample : work->samples_) {
    ASSIGN_OR_RETURN(work->inputs_.emplace_back(), DeviceImage::Allocate(gpu, sample.layout));
    ASSIGN_OR_RETURN(work->outputs_.emplace_back(), DeviceImage::Allocate(gpu, sample.layout));
    RETURN_IF_ERROR(work->Fill(RandomBytes(), RowsOf(work->inputs_.back()->view)));
  }
  return work;
}

absl::StatusOr<Program> BlurSamples::PlanOne(size_t index, std::string_view name,
                                             const TuningTable& tuning) {
  const auto& [layout, window, weigh_by_alpha] = samples_[index];
  const BlurProblem problem = {.filter = window.filter,
                               .input = input(index),
                               .output = output(index).data,
                               .weigh_by_alpha = weigh_by_alpha,
                               .rects = {{0, 0, layout.width, layout.height}}};
  ASSIGN_OR_RETURN(const BlurVariant* variant,
                   name.empty() ? TunedVariant(tuning, problem.kind(), layout.size_bytes())
                                : FindVariant(BlurVariants(), name));
  if (!CanServe(*variant, problem.kind())) return Invalid(name, " cannot serve sample ", index);
  Program program;
  RETURN_IF_ERROR(AddFilter(gpu(), *variant, problem, program));
  return program;
}

absl::StatusOr<absl::Cord> BlurSamples::Expected(size_t index) {
  const auto& [layout, window, weigh_by_alpha] = samples_[index];
  BlurWork work = {.image = PackedPicture(layout, Filled(RandomBytes(), RowsOf(input(index)))),
                   .size = {layout.width, layout.height},
                   .effect = window,
                   .weigh_by_alpha = weigh_by_alpha};
  for (HostPool::Band& band : BlurBands(work)) RETURN_IF_ERROR(band.run());
  return work.image.rows;
}

absl::StatusOr<std::vector<Workload>> BlurWorkloads(const Gpu& gpu, BatchRunner& runner) {
  std::vector<Workload> workloads;
  for (const BlurClass& of : kBlurClasses) {
    ASSIGN_OR_RETURN(
        std::vector<std::string> candidates,
        Candidates(gpu, BlurVariants(), [&](const BlurVariant& v) { return Suits(v, of); }));
    workloads.push_back({"blur", of.name, std::move(candidates), [&gpu, &runner, &of] {
                           return BlurSamples::Create(gpu, runner, SamplesOf(of), kCheckedSamples);
                         }});
  }
  return workloads;
}

}  // namespace gridfill
