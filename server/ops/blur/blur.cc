// The Gaussian and the box blur.
#include <algorithm>
#include <cmath>
#include <utility>

#include "server/ops/blur/on_cpu.h"
#include "server/ops/blur/tuning.h"
#include "server/ops/registry.h"
#include "server/ops/surroundings.h"

namespace gridfill {
namespace {

// OpenCV is up to twice as quick as SumWindows. But it takes zero taps too, and blurs the whole
// margin around its tile. So it gets only windows up to this size, and parts that outweigh their
// margin.
constexpr int kMaxOpenCvWindow = 65;
constexpr int kMinOpenCvTileSide = 512;
constexpr double kNsPerTap = 0.16;  // of one byte, for SumWindows
constexpr int kTapsToStart = 16;

class BlurFilter : public ImageFilter {
 public:
  BlurFilter(Window window, bool follows_region, const OpContext& context)
      : window_(std::move(window)),
        input_(context.input),
        follows_region_(follows_region),
        by_alpha_(context.weighs_by_alpha()),
        masked_(context.masked),
        weighted_(by_alpha_ || context.masked) {
    window_.filter.opaque_border = context.weighted_alpha;
    if (!context.on_gpu()) return;
    choice_ = ChooseBlurVariant(*context.variants, Problem({.input = input_.ViewAt(nullptr)}, {}));
  }

  Extent halo_pixels() const override {
    // A window that wraps reads the far side of the image.
    if (window_.filter.border == Border::kWrap) return input_.size();
    return {window_.filter.x.radius(), window_.filter.y.radius()};
  }
  bool follows_region() const override { return follows_region_; }

  Needs NeedsFor(std::span<const Rect> parts) const override {
    Needs needs = {.host_bytes = 16 * (std::ssize(window_.filter.x.weights) +
                                       std::ssize(window_.filter.y.weights))};
    if (choice_.variant == nullptr) {
      for (const Rect& part : parts) needs.cost_ns += part.height * CpuRowNs(part);
      return needs;
    }
    const BlurProblem problem = Problem({.input = input_.ViewAt(nullptr)}, parts);
    const int64_t scratch_bytes = BlurScratchBytes(*choice_.variant, problem);
    // A blur of several launches has margins around its taps, and up to 11 work items for each
    // part.
    return needs += {.scratch_bytes = scratch_bytes,
                     .host_bytes = scratch_bytes > 0 ? 6144 + 2048 * std::ssize(parts) : 0,
                     .cost_ns = BlurCostNs(*choice_.variant, problem)};
  }

  Bands CpuWork(const OpImages& images, std::span<const Rect> parts) const override {
    Bands bands;
    for (const Rect& part : parts) {
      if (SuitsOpenCv(part)) {
        AddTileBands(bands, part, 1.0 * CpuRowNs(part) / part.width, kMinOpenCvTileSide,
                     [this, images](Rect tile) {
                       OpenCvGaussian(images.input, window_, tile, images.output);
                     });
        continue;
      }
      // A box's band starts with a whole window's sum, which must not outweigh the rest.
      const int min_rows = window_.gaussian ? 1 : window_.filter.y.radius() / 8 + 1;
      const auto sum = [this, images](Rect band) {
        SumWindows(images.input, window_, by_alpha_,
                   images.others.empty() ? nullptr : images.others.data(), band, images.output);
      };
      AddRowBands(bands, part, CpuRowNs(part), sum, min_rows);
    }
    return bands;
  }

  Rounds GpuWork(const OpImages& images, std::span<const Rect> parts) const override {
    Rounds rounds = BlurRounds(*choice_.variant, Problem(images, parts), images.scratch);
    for (Round& round : rounds) {
      for (WorkItem& item : round) item.pinned = choice_.pinned;
    }
    return rounds;
  }

 private:
  BlurProblem Problem(const OpImages& images, std::span<const Rect> parts) const {
    return {window_.filter, images.input, images.output.data,          images.second(),
            masked_,        by_alpha_,    {parts.begin(), parts.end()}};
  }

  bool SuitsOpenCv(const Rect& part) const {
    if (!window_.gaussian || weighted_) return false;
    const auto [x, y] = *window_.gaussian;
    return std::max(x.size, y.size) <= kMaxOpenCvWindow && part.width >= 4 * x.size + 32 &&
           part.height >= 4 * y.size;
  }

  int64_t CpuRowNs(const Rect& part) const {
    const Filter& filter = window_.filter;
    const auto taps = [&](const Taps& axis) {
      return window_.gaussian ? std::ssize(axis.weights) - std::ranges::count(axis.weights, 0) : 2;
    };
    // A row of few samples still pays for each tap's loop.
    const auto bytes = [&](int pixels) { return 32 + int64_t{pixels} * input_.pixel_bytes(); };
    const int64_t work = taps(filter.y) * bytes(filter.ColumnsUnder(part, input_.width).width) +
                         (taps(filter.x) + kTapsToStart) * bytes(part.width);
    return static_cast<int64_t>(work * kNsPerTap * (weighted_ ? 6 : SuitsOpenCv(part) ? 0.6 : 1));
  }

  Window window_;
  const ImageLayout input_;
  const bool follows_region_;
  const bool by_alpha_;
  const bool masked_;
  const bool weighted_;  // by alpha, a mask or both
  BlurChoice choice_ = {};
};

// Takes 0 for unset.
absl::Status CheckWindow(uint32_t size, std::string_view field) {
  if (size == 0 || (size % 2 == 1 && size <= kMaxWindow)) return absl::OkStatus();
  return Invalid(field, " is ", size, ", but must be odd, up to the limit of ", kMaxWindow);
}

absl::Status CheckSigma(double sigma, std::string_view field) {
  if (sigma >= 0 && sigma <= kMaxSigma) return absl::OkStatus();
  return Invalid(field, " is ", sigma, ", but must be above 0, up to the limit of ", kMaxSigma);
}

template <typename Number>
Number OrElse(Number value, Number partner) {
  return value == 0 ? partner : value;
}

}  // namespace

absl::StatusOr<std::unique_ptr<ImageFilter>> MakeGaussian(const v1::Gaussian& g,
                                                          const OpContext& context) {
  RETURN_IF_ERROR(CheckSigma(g.sigma(), "gaussian.sigma"));
  RETURN_IF_ERROR(CheckSigma(g.sigma_y(), "gaussian.sigma_y"));
  RETURN_IF_ERROR(CheckSigma(g.relative_sigma(), "gaussian.relative_sigma"));
  RETURN_IF_ERROR(CheckWindow(g.size(), "gaussian.size"));
  RETURN_IF_ERROR(CheckWindow(g.size_y(), "gaussian.size_y"));
  GaussianAxis x = {static_cast<int>(g.size()), g.sigma()};
  GaussianAxis y = {static_cast<int>(OrElse(g.size_y(), g.size())), OrElse(g.sigma_y(), g.sigma())};
  const bool relative = g.relative_sigma() > 0;
  if (relative) {
    if (y.size != 0 || y.sigma != 0)
      return Invalid("gaussian.relative_sigma cannot go with a sigma or a size");
    x.sigma = y.sigma = std::min(context.region.side * g.relative_sigma(), kMaxSigma);
  } else if (x.sigma == 0 && x.size == 0) {
    return Invalid("gaussian needs a sigma above 0, a size or both");
  }
  Window window = GaussianWindow(x, y, context.input.sample_bytes,
                                 context.border.value_or(Border::kReflect101));
  return std::make_unique<BlurFilter>(std::move(window), relative, context);
}

absl::StatusOr<std::unique_ptr<ImageFilter>> MakeBox(const v1::Box& box, const OpContext& context) {
  if (box.size() == 0) return Invalid("box.size is required");
  RETURN_IF_ERROR(CheckWindow(box.size(), "box.size"));
  RETURN_IF_ERROR(CheckWindow(box.size_y(), "box.size_y"));
  Window window = BoxWindow(box.size(), OrElse(box.size_y(), box.size()),
                            context.border.value_or(Border::kReflect101));
  return std::make_unique<BlurFilter>(std::move(window), false, context);
}

TuningClasses GaussianTuning() { return BlurTuning(); }
TuningClasses BoxTuning() { return BlurTuning(); }

}  // namespace gridfill
