#include "server/backend/cuda/trials/sample_work.h"

#include <utility>

#include "kernels/idle/idle.h"
#include "server/base/bytes.h"

namespace gridfill {

absl::StatusOr<std::vector<std::string>> Launchable(const Gpu& gpu,
                                                    std::span<const Variant* const> variants) {
  std::vector<std::string> names;
  for (const Variant* variant : variants) {
    ASSIGN_OR_RETURN(const KernelFacts facts, gpu.Inspect(*variant));
    if (facts.blocks_per_sm > 0) names.push_back(variant->name);
  }
  return names;
}

absl::StatusOr<std::vector<Program>> SampleWork::Plan(std::string_view variant,
                                                      const TuningTable& tuning) {
  std::vector<Program> programs(size());
  for (size_t i = 0; i < size(); ++i) {
    ASSIGN_OR_RETURN(programs[i], PlanOne(i, variant, tuning));
  }
  return programs;
}

absl::StatusOr<double> SampleWork::TimeUs(std::string_view variant) {
  ASSIGN_OR_RETURN(std::vector<Program> programs, Plan(variant));
  const std::span timed = std::span(programs).subspan(checked_);
  // The first launch after an upload takes some microseconds more at random, which would decide a
  // short trial. So an idle launch goes first, and does not count.
  for (Program& program : timed) program.rounds.push_front({IdleWork()});
  ASSIGN_OR_RETURN(const BatchReport report, RunPrograms(runner_, timed));
  return report.kernels_us - report.launches.front().record.kernel_us;
}

absl::Status SampleWork::Verify(std::string_view variant) {
  RETURN_IF_ERROR(PoisonOutputs());
  ASSIGN_OR_RETURN(std::vector<Program> programs, Plan(variant));
  RETURN_IF_ERROR(RunPrograms(runner_, programs).status());
  return Check();
}

absl::Status SampleWork::PoisonOutputs() {
  for (size_t i = 0; i < checked_; ++i) {
    RETURN_IF_CUDA_ERROR(
        cudaMemsetAsync(output(i).data, 0xff, output(i).span_bytes(), runner_.stream()));
  }
  return absl::OkStatus();
}

absl::Status SampleWork::Check() {
  for (size_t i = 0; i < checked_; ++i) {
    if (i == expected_.size()) {
      ASSIGN_OR_RETURN(absl::Cord expected, Expected(i));
      expected_.push_back(std::move(expected));
    }
    ASSIGN_OR_RETURN(absl::Cord actual, DownloadNow(runner_, output(i)));
    ASSIGN_OR_RETURN(actual, Finish(i, std::move(actual)));
    if (actual != expected_[i]) return absl::InternalError(absl::StrCat("sample ", i, " is wrong"));
  }
  return absl::OkStatus();
}

absl::Status SampleWork::Fill(const absl::Cord& pattern, DeviceRows to) {
  const auto pattern_bytes = static_cast<int64_t>(pattern.size());
  if (pattern_ == nullptr) {
    ASSIGN_OR_RETURN(pattern_, CopyToDevice(runner_, std::string(pattern)));
  }
  for (int64_t at = 0; at < to.span_bytes(); at += pattern_bytes) {
    RETURN_IF_CUDA_ERROR(cudaMemcpyAsync(to.data + at, pattern_.get(),
                                         std::min(pattern_bytes, to.span_bytes() - at),
                                         cudaMemcpyDeviceToDevice, runner_.stream()));
  }
  return absl::OkStatus();
}

absl::Cord SampleWork::Filled(const absl::Cord& pattern, DeviceRows rows) {
  absl::Cord repeated;
  while (static_cast<int64_t>(repeated.size()) < rows.span_bytes()) repeated.Append(pattern);
  HostBuffer packed(rows.rows * rows.row_bytes);
  GatherRows(repeated, 0, rows.pitch_bytes, rows.row_bytes, rows.rows, packed.data(),
             rows.row_bytes);
  return std::move(packed).ToCord();
}

}  // namespace gridfill
