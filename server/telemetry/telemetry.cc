#include "server/telemetry/telemetry.h"

#include <array>
#include <exception>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "prometheus/counter.h"
#include "prometheus/exposer.h"
#include "prometheus/gauge.h"
#include "prometheus/histogram.h"
#include "prometheus/registry.h"
#include "server/base/machine.h"

namespace gridfill {

using prometheus::Counter;
using prometheus::Family;
using prometheus::Gauge;
using prometheus::Histogram;

namespace {

// Prometheus takes an empty label for none.
prometheus::Labels Outcome(absl::StatusCode code, const std::string& token_name) {
  prometheus::Labels labels = {{"code", absl::StatusCodeToString(code)}};
  if (!token_name.empty()) labels.emplace("token", token_name);
  return labels;
}

}  // namespace

struct Telemetry::Families {
  Family<Counter>& Counters(const std::string& name, const std::string& help) const {
    return prometheus::BuildCounter().Name(name).Help(help).Register(*registry);
  }
  Gauge& Level(const char* name, const char* help, const prometheus::Labels& labels = {}) const {
    return prometheus::BuildGauge().Name(name).Help(help).Register(*registry).Add(labels);
  }
  Gauge& Waiting(const char* what) const {
    return Level("gridfill_waiting_requests",
                 "Requests that wait for their turn, by what they wait for.", {{"for", what}});
  }
  Family<Histogram>& Histograms(const char* name, const char* help) const {
    return prometheus::BuildHistogram().Name(name).Help(help).Register(*registry);
  }
  Histogram& StageSeconds(const char* stage) const {
    return stages.Add({{"stage", stage}},
                      std::vector{1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3, 5e-3, 0.01, 0.025, 0.05, 0.1,
                                  0.25, 0.5, 1., 2.5, 10., 60.});
  }

  const std::shared_ptr<prometheus::Registry> registry = std::make_shared<prometheus::Registry>();
  Family<Counter>& calls = Counters("gridfill_requests_total", "Finished ComputeService calls.");
  Family<Counter>& stream_items =
      Counters("gridfill_stream_items_total", "Answers sent on streams.");
  Family<Counter>& images =
      Counters("gridfill_images_decoded_total", "Files in successful requests, by decoder.");
  Counter& gpu_busy = Counters("gridfill_gpu_busy_seconds_total",
                               "Time that GPU workers spent on batches, added up over the workers.")
                          .Add({});
  Family<Histogram>& stages =
      Histograms("gridfill_stage_seconds", "Time that successful requests spent, by stage.");
  const std::array<Histogram*, StageClock::kCount> by_stage = [this] {
    std::array<Histogram*, StageClock::kCount> all;
    for (int i = 0; i < StageClock::kCount; ++i) all[i] = &StageSeconds(StageClock::kNames[i]);
    return all;
  }();
  Histogram& kernel = StageSeconds("kernel");
  Histogram& total = StageSeconds("total");
  Histogram& batch_size = Histograms("gridfill_batch_size", "Requests in each batch.")
                              .Add({}, std::vector{1., 2., 4., 8., 16., 32., 64., 128., 256.});
  Gauge& queued = Level("gridfill_queued_bytes", "Memory charged to admitted requests.");
  Gauge& budget = Level("gridfill_work_budget_bytes", "The most that can be charged.");
  Gauge& gpu_memory = Level("gridfill_gpu_memory_bytes", "GPU memory in the server's pool.");
  Gauge& open_calls = Level("gridfill_open_calls", "Calls that have started and not ended.");
  Gauge& open_requests =
      Level("gridfill_open_requests", "Requests that wait or are worked on, in streams too.");
  Gauge& waiting_to_be_read = Waiting("read");
  Gauge& waiting_for_admission = Waiting("admit");
  Gauge& resident = Level("process_resident_memory_bytes", "Host memory that the server holds.");
  std::unique_ptr<prometheus::Exposer> exposer;
};

Telemetry::Telemetry() : families_(std::make_unique<Families>()) {
  families_->Level("process_start_time_seconds", "When the server started, in Unix time.")
      .SetToCurrentTime();
}

Telemetry::~Telemetry() = default;

absl::Status Telemetry::Listen(const std::string& address) {
  try {
    families_->exposer = std::make_unique<prometheus::Exposer>(
        absl::StrReplaceAll(address, {{"localhost:", "127.0.0.1:"}}));
  } catch (const std::exception&) {
    return absl::FailedPreconditionError(
        absl::StrCat("cannot serve metrics on ", address,
                     ": the port is taken, or the address is not this machine's"));
  }
  families_->exposer->RegisterCollectable(families_->registry);
  return absl::OkStatus();
}

void Telemetry::SetBackend(const std::string& name, const std::string& device) {
  families_
      ->Level("gridfill_build_info", "Always 1. Its labels say what runs.",
              {{"version", GRIDFILL_VERSION}, {"backend", name}, {"device", device}})
      .Set(1);
}

void Telemetry::CountCall(std::string_view method, absl::StatusCode code,
                          const std::string& token_name) {
  prometheus::Labels labels = Outcome(code, token_name);
  labels.emplace("method", method);
  families_->calls.Add(labels).Increment();
}

void Telemetry::CountStreamItem(absl::StatusCode code, const std::string& token_name) {
  families_->stream_items.Add(Outcome(code, token_name)).Increment();
}

void Telemetry::ObserveJob(const JobMetrics& metrics) {
  Families& f = *families_;
  for (int stage = 0; stage < StageClock::kCount; ++stage) {
    if (stage == StageClock::kDecode && metrics.decoder.empty()) continue;
    if (stage == StageClock::kEncode && metrics.encoder.empty()) continue;
    f.by_stage[stage]->Observe(metrics.clock.time_us(stage) / 1e6);
  }
  f.total.Observe(metrics.clock.total_us() / 1e6);
  if (!metrics.decoder.empty()) f.images.Add({{"decoder", metrics.decoder}}).Increment();
  for (const auto& [format, reason] : metrics.fallbacks) {
    // The registry returns the family that it has of this name, if any.
    f.Counters(absl::StrCat("gridfill_", absl::AsciiStrToLower(format), "_fallbacks_total"),
               absl::StrCat("Successful requests whose ", format,
                            " work the GPU left to the host, by reason."))
        .Add({{"reason", std::string(reason)}})
        .Increment();
  }
  double kernel_us = 0;
  for (const LaunchRecord& launch : metrics.launches) kernel_us += launch.kernel_us;
  if (kernel_us > 0) f.kernel.Observe(kernel_us / 1e6);
}

void Telemetry::ObserveBatch(int size) { families_->batch_size.Observe(size); }

void Telemetry::AddGpuBusyTime(double busy_us) { families_->gpu_busy.Increment(busy_us / 1e6); }

void Telemetry::SetLevels(const Levels& levels) {
  families_->queued.Set(static_cast<double>(levels.queued_bytes));
  families_->budget.Set(static_cast<double>(levels.work_budget_bytes));
  families_->gpu_memory.Set(static_cast<double>(levels.gpu_memory_bytes));
  families_->open_calls.Set(static_cast<double>(levels.open_calls));
  families_->open_requests.Set(static_cast<double>(levels.open_requests));
  families_->resident.Set(static_cast<double>(ResidentBytes()));
  families_->waiting_to_be_read.Set(static_cast<double>(levels.waiting_to_be_read));
  families_->waiting_for_admission.Set(static_cast<double>(levels.waiting_for_admission));
}

Telemetry::Totals Telemetry::totals() const {
  const auto sizes = families_->batch_size.Collect().histogram;
  return {static_cast<uint64_t>(sizes.sample_sum), sizes.sample_count};
}

}  // namespace gridfill
