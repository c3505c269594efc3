// The image kernels, against a device copy and against NPP.
#include <nppi_filtering_functions.h>

#include <algorithm>
#include <random>
#include <set>
#include <vector>

#include "bench/kernel_rows.h"
#include "server/backend/cuda/trials/op_samples.h"
#include "server/ops/blur/window.h"
#include "server/ops/step.h"

namespace gridfill {
namespace {

std::string Gaussian(int size) { return absl::StrCat("gaussian { size: ", size, " }"); }

std::string RandomConvolve(int side) {
  std::mt19937 random(5);
  std::string step = absl::StrCat("convolve { divisor: 64 width: ", side, " height: ", side);
  for (int i = 0; i < side * side; ++i) {
    absl::StrAppend(&step, " weights: ", std::uniform_int_distribution(-99, 99)(random));
  }
  return step + " }";
}

std::vector<OpSample> RaggedSamples() {
  constexpr int kSizes[] = {3, 7, 15, 31};
  std::mt19937 random(2024);
  std::uniform_int_distribution side(32, 512);
  std::vector<OpSample> samples;
  samples.reserve(1024);
  for (int i = 0; i < 1024; ++i) {
    const ImageLayout layout = {side(random), side(random), PixelFormat::kRgb};
    samples.push_back(Sample(layout, Gaussian(kSizes[random() % 4])));
  }
  return samples;
}

NppStreamContext NppContext(const GpuTimer& timer) {
  const cudaDeviceProp& card = timer.gpu().properties();
  NppStreamContext context = {};
  context.hStream = timer.runner().stream();
  context.nMultiProcessorCount = card.multiProcessorCount;
  context.nMaxThreadsPerMultiProcessor = card.maxThreadsPerMultiProcessor;
  context.nMaxThreadsPerBlock = card.maxThreadsPerBlock;
  context.nSharedMemPerBlock = card.sharedMemPerBlock;
  context.nCudaDevAttrComputeCapabilityMajor = card.major;
  context.nCudaDevAttrComputeCapabilityMinor = card.minor;
  context.nStreamFlags = cudaStreamNonBlocking;
  return context;
}

template <typename Weight>
absl::StatusOr<DeviceBuffer> UploadWeights(GpuTimer& timer, const Taps& taps, double scale) {
  std::vector<Weight> weights;
  weights.reserve(taps.weights.size());
  for (const uint32_t weight : taps.weights) weights.push_back(static_cast<Weight>(weight * scale));
  return timer.OnDevice(weights);
}

// The fastest of NPP's routes. It gets our taps, less their zeros at the ends, and its only border.
absl::StatusOr<double> NppUs(GpuTimer& timer, const StepSamples& images, const Taps& taps) {
  ASSIGN_OR_RETURN(const DeviceBuffer real_taps, UploadWeights<Npp32f>(timer, taps, 1.0 / 256));
  ASSIGN_OR_RETURN(const DeviceBuffer whole_taps, UploadWeights<Npp32s>(timer, taps, 1));
  ASSIGN_OR_RETURN(const DeviceBuffer between, timer.gpu().Allocate(kFullHd.size_bytes()));
  const auto* real = reinterpret_cast<const Npp32f*>(real_taps.get());
  const auto* whole = reinterpret_cast<const Npp32s*>(whole_taps.get());
  const NppStreamContext context = NppContext(timer);
  const NppiSize size = {kFullHd.width, kFullHd.height};
  const int pitch = images.images(0).input.pitch_bytes;
  const int count = 2 * taps.radius() + 1;
  const auto two_passes = [&](auto rows, auto columns, const Npp8u* in, Npp8u* out,
                              auto... filter) {
    const NppStatus first = rows(in, pitch, size, NppiPoint{}, between.get(), pitch, size,
                                 filter..., NPP_BORDER_REPLICATE, context);
    return std::min(first, columns(between.get(), pitch, size, NppiPoint{}, out, pitch, size,
                                   filter..., NPP_BORDER_REPLICATE, context));
  };
  const std::function<NppStatus(const Npp8u*, Npp8u*)> routes[] = {
      [&](const Npp8u* in, Npp8u* out) {
        return two_passes(nppiFilterRowBorder32f_8u_C3R_Ctx, nppiFilterColumnBorder32f_8u_C3R_Ctx,
                          in, out, real, count, count / 2);
      },
      [&](const Npp8u* in, Npp8u* out) {
        return two_passes(nppiFilterRowBorder_8u_C3R_Ctx, nppiFilterColumnBorder_8u_C3R_Ctx, in,
                          out, whole, count, count / 2, 256);
      },
      [&](const Npp8u* in, Npp8u* out) {
        return nppiFilterGaussAdvancedBorder_8u_C3R_Ctx(in, pitch, size, {}, out, pitch, size,
                                                        count, real, NPP_BORDER_REPLICATE, context);
      }};
  double best_us = 1e300;
  // GaussAdvanced's work grows with the window's area, which would take minutes for the widest.
  for (const auto& route : std::span(routes).first(count > 129 ? 2 : 3)) {
    ASSIGN_OR_RETURN(const double time_us, timer.PeerUs([&] {
      for (size_t i = 0; i < images.size(); ++i) {
        const NppStatus status = route(images.images(i).input.data, images.output(i).data);
        if (status < 0)
          return absl::InternalError(absl::StrCat("NPP failed with ", static_cast<int>(status)));
      }
      return absl::OkStatus();
    }));
    best_us = std::min(best_us, time_us);
  }
  return best_us;
}

struct Case {
  std::string name;
  std::vector<std::string> peers;  // the endings of its rows' names
  std::vector<OpSample> samples;
};

absl::Status RunCase(GpuTimer& timer, const Case& of, Results& results) {
  const bool wanted = std::ranges::any_of(
      of.peers, [&](const auto& peer) { return results.Wants(of.name + peer); });
  if (!wanted && !results.Wants("tuned_vs_best")) return absl::OkStatus();
  const size_t checked = of.samples[0].overlay                           ? 0
                         : of.samples[0].layout.size() == kFullHd.size() ? 1
                                                                         : 32;
  ASSIGN_OR_RETURN(const auto images,
                   StepSamples::Create(timer.gpu(), timer.runner(), of.samples, checked));
  if (results.Wants("tuned_vs_best")) {
    std::set<const Variant*> all;
    for (const TuningClass* tuning : AllTuningClasses())
      all.insert(tuning->candidates.begin(), tuning->candidates.end());
    ASSIGN_OR_RETURN(const auto names,
                     Launchable(timer.gpu(), std::vector(all.begin(), all.end())));
    RETURN_IF_ERROR(timer.CompareWithAll(*images, names, of.name));
  }
  ASSIGN_OR_RETURN(const GpuTimer::Ours ours, timer.OursUs(*images));
  for (const std::string& peer : of.peers) {
    if (!results.Wants(of.name + peer)) continue;
    double peer_us;
    if (peer == "_vs_copy") {
      int64_t size_bytes = 0;
      for (const OpSample& sample : of.samples) size_bytes += sample.layout.size_bytes();
      ASSIGN_OR_RETURN(peer_us, timer.CopyUs(size_bytes));
    } else if (peer == "_vs_npp") {
      const v1::Gaussian& gaussian = of.samples[0].step.gaussian();
      const GaussianAxis axis = {static_cast<int>(gaussian.size()), gaussian.sigma()};
      ASSIGN_OR_RETURN(peer_us, NppUs(timer, *images, GaussianWindow(axis, axis, 1, {}).filter.x));
    } else {
      ASSIGN_OR_RETURN(const GpuTimer::Ours singly,
                       timer.OursUs(*images, GpuTimer::Timed::kLaunchesSingly));
      peer_us = singly.time_us;
    }
    results.AddTimes(of.name + peer, ours.time_us, peer_us, ours.variants);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status RunStepRows(GpuTimer& timer, Results& results) {
  const auto full_hd = [](size_t count, std::string_view step) {
    return std::vector(count, Sample(kFullHd, step));
  };
  const auto overlaid = [](Extent size) {
    OpSample sample = Sample(kFullHd, "overlay {}");
    sample.overlay = {size.width, size.height, PixelFormat::kRgba};
    return std::vector(64, sample);
  };
  const Case cases[] = {
      {"gauss3", {"_vs_copy"}, full_hd(64, Gaussian(3))},
      {"gauss7", {"_vs_copy", "_vs_npp"}, full_hd(64, Gaussian(7))},
      {"gauss31", {"_vs_copy", "_vs_npp"}, full_hd(64, Gaussian(31))},
      {"gauss121", {"_vs_copy"}, full_hd(64, Gaussian(121))},
      {"gauss1501", {"_vs_npp"}, full_hd(8, "gaussian { sigma: 250 }")},
      {"box31", {"_vs_copy"}, full_hd(64, "box { size: 31 }")},
      {"rgba31",
       {"_vs_copy"},
       std::vector(64, Sample({1920, 1080, PixelFormat::kRgba}, Gaussian(31)))},
      {"mask91",
       {"_vs_copy"},
       std::vector(64, Sample(kFullHd, "gaussian { sigma: 15 }", /*masked=*/true))},
      {"deep31",
       {"_vs_copy"},
       std::vector(32, Sample({1920, 1080, PixelFormat::kRgb, 2}, Gaussian(31)))},
      {"box301", {"_vs_copy"}, full_hd(64, "box { size: 301 }")},
      {"area", {"_vs_copy"}, full_hd(64, "resize { max_width: 640 filter: RESIZE_FILTER_AREA }")},
      {"lanczos", {"_vs_copy"}, full_hd(64, "resize { max_width: 640 }")},
      {"pad",
       {"_vs_copy"},
       full_hd(64, "resize { max_width: 1922 max_height: 1200 fit: FIT_CONTAIN }")},
      {"overlay", {"_vs_copy"}, overlaid({480, 270})},
      {"overlay_whole", {"_vs_copy"}, overlaid(kFullHd.size())},
      {"median3", {"_vs_copy"}, full_hd(64, "median { size: 3 }")},
      {"median5", {"_vs_copy"}, full_hd(64, "median { size: 5 }")},
      {"median15", {"_vs_copy"}, full_hd(64, "median { size: 15 }")},
      {"bilateral9",
       {"_vs_copy"},
       full_hd(64, "bilateral { size: 9 sigma_color: 50 sigma_space: 3 }")},
      {"sharpen", {"_vs_copy"}, full_hd(64, "sharpen { sigma: 1 }")},
      {"convolve5", {"_vs_copy"}, full_hd(64, RandomConvolve(5))},
      {"ragged", {"_vs_copy", "_batched_vs_single"}, RaggedSamples()},
  };
  for (const Case& of : cases) RETURN_IF_ERROR(RunCase(timer, of, results));
  return absl::OkStatus();
}

}  // namespace gridfill
