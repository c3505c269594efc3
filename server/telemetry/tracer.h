// Sends a span for each request, and one for each of its stages, to an OpenTelemetry collector.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "server/batching/metrics.h"

namespace gridfill {

struct TraceOptions {
  std::string endpoint;  // of OTLP over gRPC; empty for no spans
  double ratio = 1;      // of the requests that come without a traceparent
};

// The trace's id in hex, or nothing if the header is not valid.
std::string TraceIdOf(std::string_view traceparent);

// Thread-safe. It waits for the collector only when it is destroyed.
class Tracer {
 public:
  // One that has just ended.
  struct Request {
    std::string_view method;
    std::string_view traceparent;
    std::string_view id;
    std::string_view token_name;
    Clock::duration took;
    absl::StatusCode code = absl::StatusCode::kOk;
    const JobMetrics* metrics = nullptr;  // of one that ended well
  };

  explicit Tracer(const TraceOptions& options);
  ~Tracer();

  void Record(const Request& request) const;

 private:
  struct Sdk;
  std::unique_ptr<Sdk> sdk_;
};

}  // namespace gridfill
