// The blur kernels, against a device copy and against NPP.
#include <nppi_filtering_functions.h>

#include <algorithm>
#include <random>
#include <vector>

#include "bench/kernel_rows.h"
#include "server/backend/cuda/trials/blur_samples.h"

namespace gridfill {
namespace {

constexpr ImageLayout kFullHd = {1920, 1080, PixelFormat::kRgb};

Window Gaussian(GaussianAxis axis) { return GaussianWindow(axis, axis, 1, Border::kReflect101); }

std::vector<BlurSample> RaggedSamples() {
  constexpr int kSizes[] = {3, 7, 15, 31};
  std::mt19937 random(2024);
  std::uniform_int_distribution side(32, 512);
  std::vector<BlurSample> samples;
  samples.reserve(1024);
  for (int i = 0; i < 1024; ++i) {
    samples.push_back({{side(random), side(random), PixelFormat::kRgb},
                       Gaussian({.size = kSizes[random() % 4]})});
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
absl::StatusOr<double> NppUs(GpuTimer& timer, const BlurSamples& images, const Taps& taps) {
  ASSIGN_OR_RETURN(const DeviceBuffer real_taps, UploadWeights<Npp32f>(timer, taps, 1.0 / 256));
  ASSIGN_OR_RETURN(const DeviceBuffer whole_taps, UploadWeights<Npp32s>(timer, taps, 1));
  ASSIGN_OR_RETURN(const DeviceBuffer between, timer.gpu().Allocate(kFullHd.size_bytes()));
  const auto* real = reinterpret_cast<const Npp32f*>(real_taps.get());
  const auto* whole = reinterpret_cast<const Npp32s*>(whole_taps.get());
  const NppStreamContext context = NppContext(timer);
  const NppiSize size = {kFullHd.width, kFullHd.height};
  const int pitch = images.input(0).pitch_bytes;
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
        const NppStatus status = route(images.input(i).data, images.output(i).data);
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
  std::vector<BlurSample> samples;
};

absl::Status RunCase(GpuTimer& timer, const Case& of, Results& results) {
  const bool wanted = std::ranges::any_of(
      of.peers, [&](const auto& peer) { return results.Wants(of.name + peer); });
  if (!wanted && !results.Wants("tuned_vs_best")) return absl::OkStatus();
  const size_t checked = of.samples[0].layout == kFullHd ? 1 : 32;
  ASSIGN_OR_RETURN(const auto images,
                   BlurSamples::Create(timer.gpu(), timer.runner(), of.samples, checked));
  if (results.Wants("tuned_vs_best")) {
    ASSIGN_OR_RETURN(const auto names,
                     Candidates(timer.gpu(), BlurVariants(), [](const auto&) { return true; }));
    RETURN_IF_ERROR(timer.CompareWithAll(*images, names, of.name));
  }
  ASSIGN_OR_RETURN(const GpuTimer::Ours ours, timer.OursUs(*images));
  for (const std::string& peer : of.peers) {
    if (!results.Wants(of.name + peer)) continue;
    double peer_us;
    if (peer == "_vs_copy") {
      int64_t size_bytes = 0;
      for (const BlurSample& sample : of.samples) size_bytes += sample.layout.size_bytes();
      ASSIGN_OR_RETURN(peer_us, timer.CopyUs(size_bytes));
    } else if (peer == "_vs_npp") {
      ASSIGN_OR_RETURN(peer_us, NppUs(timer, *images, of.samples[0].window.filter.x));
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

absl::Status RunBlurRows(GpuTimer& timer, Results& results) {
  const auto full_hd = [](size_t count, const Window& window) {
    return std::vector(count, BlurSample{kFullHd, window});
  };
  const Case cases[] = {
      {"gauss3", {"_vs_copy"}, full_hd(64, Gaussian({.size = 3}))},
      {"gauss7", {"_vs_copy", "_vs_npp"}, full_hd(64, Gaussian({.size = 7}))},
      {"gauss31", {"_vs_copy", "_vs_npp"}, full_hd(64, Gaussian({.size = 31}))},
      {"gauss121", {"_vs_copy"}, full_hd(64, Gaussian({.size = 121}))},
      {"gauss1501", {"_vs_npp"}, full_hd(8, Gaussian({.sigma = 250}))},
      {"box31", {"_vs_copy"}, full_hd(64, BoxWindow(31, 31, Border::kReflect101))},
      {"ragged", {"_vs_copy", "_batched_vs_single"}, RaggedSamples()},
  };
  for (const Case& of : cases) RETURN_IF_ERROR(RunCase(timer, of, results));
  return absl::OkStatus();
}

}  // namespace gridfill
