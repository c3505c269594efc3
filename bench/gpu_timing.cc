#include "bench/gpu_timing.h"

#include <algorithm>
#include <set>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "server/backend/cuda/trials/tune_gpu.h"

namespace gridfill {

absl::Status GpuTimer::Pause() {
  const auto sleep = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(1)); };
  return CudaStatus(cudaLaunchHostFunc(runner_.stream(), sleep, nullptr), "cudaLaunchHostFunc");
}

absl::StatusOr<double> GpuTimer::MedianUs(absl::FunctionRef<absl::StatusOr<double>(bool)> run) {
  RETURN_IF_ERROR(run(false).status());
  double best_us = 1e300;
  for (const bool pause : {false, true}) {
    std::vector<double> times_us;
    for (double spent_us = 0; times_us.size() < 3 || (times_us.size() < 15 && spent_us < 3e4);) {
      ASSIGN_OR_RETURN(times_us.emplace_back(), run(pause));
      spent_us += times_us.back();
    }
    std::ranges::sort(times_us);
    best_us = std::min(best_us, times_us[times_us.size() / 2]);
  }
  return best_us;
}

absl::StatusOr<double> GpuTimer::PeerUs(absl::FunctionRef<absl::Status()> enqueue) {
  ASSIGN_OR_RETURN(const Event start, MakeEvent());
  ASSIGN_OR_RETURN(const Event end, MakeEvent());
  return MedianUs([&](bool pause) -> absl::StatusOr<double> {
    if (pause) RETURN_IF_ERROR(Pause());
    RETURN_IF_CUDA_ERROR(cudaEventRecord(start.get(), runner_.stream()));
    RETURN_IF_ERROR(enqueue());
    RETURN_IF_CUDA_ERROR(cudaEventRecord(end.get(), runner_.stream()));
    RETURN_IF_CUDA_ERROR(cudaEventSynchronize(end.get()));
    return ElapsedUs(start, end);
  });
}

absl::StatusOr<double> GpuTimer::CopyUs(int64_t size_bytes) {
  ASSIGN_OR_RETURN(const DeviceBuffer from, gpu_.Allocate(size_bytes));
  ASSIGN_OR_RETURN(const DeviceBuffer to, gpu_.Allocate(size_bytes));
  return PeerUs([&] {
    return CudaStatus(cudaMemcpyAsync(to.get(), from.get(), size_bytes, cudaMemcpyDeviceToDevice,
                                      runner_.stream()),
                      "cudaMemcpyAsync");
  });
}

absl::StatusOr<GpuTimer::Ours> GpuTimer::Time(SampleWork& work, std::string_view variant,
                                              Timed timed) {
  if (tuning_.rows.empty()) {
    ASSIGN_OR_RETURN(tuning_, TuneGpu(gpu_));
  }
  std::set<std::string> variants;
  const auto run = [&](bool pause) -> absl::StatusOr<double> {
    ASSIGN_OR_RETURN(std::vector<Program> programs, work.Plan(variant, tuning_));
    // As rounds of one program, the samples cannot share launches.
    for (size_t i = 1; timed == Timed::kLaunchesSingly && i < programs.size(); ++i) {
      std::ranges::move(std::exchange(programs[i].rounds, {}),
                        std::back_inserter(programs[0].rounds));
    }
    if (pause) RETURN_IF_ERROR(Pause());
    ASSIGN_OR_RETURN(const BatchReport report, RunPrograms(runner_, programs));
    for (const BatchReport::Launch& launch : report.launches)
      variants.emplace(launch.record.variant);
    return (timed == Timed::kKernelsAlone ? 0 : report.upload_us) + report.kernels_us;
  };
  RETURN_IF_ERROR(work.PoisonOutputs());
  ASSIGN_OR_RETURN(const double time_us, MedianUs(run));
  RETURN_IF_ERROR(work.Check());
  return Ours{time_us, absl::StrJoin(variants, " + ")};
}

absl::StatusOr<GpuTimer::Ours> GpuTimer::OursUs(SampleWork& work, Timed timed) {
  return Time(work, "", timed);
}

absl::Status GpuTimer::CompareWithAll(SampleWork& work, const std::vector<std::string>& names,
                                      std::string_view row) {
  ASSIGN_OR_RETURN(Ours best, OursUs(work));
  const std::string chosen = best.variants;
  std::string best_name;
  for (const std::string& name : names) {
    const absl::StatusOr<Ours> other = Time(work, name, Timed::kLaunchPath);
    if (absl::IsInvalidArgument(other.status())) continue;  // it cannot serve this work
    RETURN_IF_ERROR(other.status());
    // The tuner's own choice differs from itself only by noise.
    if (other->time_us >= best.time_us || other->variants == chosen) continue;
    best = *other;
    best_name = name;
  }
  // The least of many noisy times is a lucky one, so the two are timed afresh, in turns.
  Ours tuned = best;
  for (int turn = 0; turn < 5 && !best_name.empty(); ++turn) {
    for (const auto& [name, least] : {std::pair(std::string(), &tuned), {best_name, &best}}) {
      ASSIGN_OR_RETURN(const Ours again, Time(work, name, Timed::kLaunchPath));
      if (turn == 0 || again.time_us < least->time_us) *least = again;
    }
  }
  if (tuned.time_us < best.time_us) best = tuned;
  if (worst_.tuned_us == 0 || best.time_us / tuned.time_us < worst_.best_us / worst_.tuned_us) {
    worst_ = {tuned.time_us, best.time_us,
              absl::StrCat(row, ": ", tuned.variants, " against ", best.variants)};
  }
  return absl::OkStatus();
}

void GpuTimer::AddTunedVsBest(Results& results) const {
  if (worst_.tuned_us > 0)
    results.AddTimes("tuned_vs_best", worst_.tuned_us, worst_.best_us, worst_.remark);
}

}  // namespace gridfill
