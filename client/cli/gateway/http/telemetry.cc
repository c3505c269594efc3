#include "client/cli/gateway/http/telemetry.h"

#include <unistd.h>

#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "client/cli/json.h"
#include "prometheus/counter.h"
#include "prometheus/gauge.h"
#include "prometheus/histogram.h"
#include "prometheus/registry.h"
#include "prometheus/text_serializer.h"

namespace gridfill {

struct GatewayTelemetry::State {
  template <template <typename> typename Builder, typename Kind>
  prometheus::Family<Kind>& Family(Builder<Kind> builder, const char* name, const char* help) {
    return builder.Name(absl::StrCat("gridfill_http_", name)).Help(help).Register(registry);
  }

  void Log(const std::string& line) ABSL_LOCKS_EXCLUDED(mutex) {
    constexpr size_t kMostUnwrittenBytes = 4 << 20;
    absl::MutexLock lock(mutex);
    unwritten_bytes > kMostUnwrittenBytes ? dropped_lines.Increment() : Queue(line);
  }

  void Queue(const std::string& line) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex) {
    queued += line;
    unwritten_bytes += line.size();
  }

  [[noreturn]] void WriteLog() ABSL_LOCKS_EXCLUDED(mutex) {
    for (std::string lines;;) {
      {
        const auto any = +[](std::string* text) { return !text->empty(); };
        absl::MutexLock lock(mutex);
        unwritten_bytes -= lines.size();
        mutex.Await(absl::Condition(any, &queued));
        lines = std::exchange(queued, "");
      }
      for (std::string_view rest = lines; !rest.empty();) {
        const ssize_t written_bytes = write(STDOUT_FILENO, rest.data(), rest.size());
        rest.remove_prefix(written_bytes < 0 ? rest.size() : written_bytes);
      }
    }
  }

  prometheus::Registry registry;
  prometheus::Family<prometheus::Counter>& requests =
      Family(prometheus::BuildCounter(), "requests_total", "Requests; 499 is a caller that left");
  prometheus::Family<prometheus::Histogram>& seconds = Family(
      prometheus::BuildHistogram(), "request_seconds", "From a request's start to its reply's end");
  prometheus::Counter& dropped_lines = Family(prometheus::BuildCounter(), "dropped_log_lines_total",
                                              "Lines that nobody read in time")
                                           .Add({});
  prometheus::Gauge& connections =
      Family(prometheus::BuildGauge(), "open_connections", "Idle or not").Add({});
  prometheus::Gauge& open_requests =
      Family(prometheus::BuildGauge(), "open_requests", "Being read or answered").Add({});
  prometheus::Gauge& held_bytes =
      Family(prometheus::BuildGauge(), "held_bytes", "Of --max-memory-mib").Add({});
  bool logs_requests = false;
  absl::Mutex mutex;
  std::string queued ABSL_GUARDED_BY(mutex);
  size_t unwritten_bytes ABSL_GUARDED_BY(mutex) = 0;
};

GatewayTelemetry::GatewayTelemetry(bool logs_requests) : state_(std::make_shared<State>()) {
  state_->logs_requests = logs_requests;
  if (logs_requests) std::thread([state = state_] { state->WriteLog(); }).detach();
}

void GatewayTelemetry::Record(const HttpRequest& request, const HttpReply& reply,
                              std::string_view route, absl::Duration took) {
  constexpr size_t kMostTextBytes = 1024;
  const std::string label(route);
  state_->requests.Add({{"route", label}, {"status", absl::StrCat(reply.status)}}).Increment();
  state_->seconds
      .Add({{"route", label}},
           std::vector{0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0})
      .Observe(absl::ToDoubleSeconds(took));
  if (!state_->logs_requests) return;
  // With its signature, a target in the log would let any reader of that fetch the picture.
  const size_t shown_bytes = std::min(request.target.find("signature="), kMostTextBytes);
  Json line = {{"time", absl::FormatTime("%FT%H:%M:%E3SZ", absl::Now(), absl::UTCTimeZone())},
               {"caller", request.caller},
               {"method", request.method.substr(0, kMostTextBytes)},
               {"target", request.target.substr(0, shown_bytes)},
               {"status", reply.status},
               {"bytes", reply.body.size()},
               {"ms", static_cast<double>(absl::ToInt64Microseconds(took)) / 1000},
               {"request_id", request.id}};
  if (const std::string trace = request.Header("traceparent"); !trace.empty())
    line["traceparent"] = trace.substr(0, kMostTextBytes);
  if (!reply.cause.empty()) line["error"] = reply.cause.substr(0, kMostTextBytes);
  state_->Log(JsonLine(line));
}

void GatewayTelemetry::Flush() {
  absl::MutexLock lock(state_->mutex);
  const auto none = +[](size_t* bytes) { return *bytes == 0; };
  state_->mutex.AwaitWithTimeout(absl::Condition(none, &state_->unwritten_bytes),
                                 absl::Milliseconds(200));
}

std::string GatewayTelemetry::Page(int open_connections, int open_requests, int64_t held_bytes) {
  state_->connections.Set(open_connections);
  state_->open_requests.Set(open_requests);
  state_->held_bytes.Set(static_cast<double>(held_bytes));
  return prometheus::TextSerializer().Serialize(state_->registry.Collect());
}

}  // namespace gridfill
