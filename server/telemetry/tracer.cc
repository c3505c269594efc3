#include "server/telemetry/tracer.h"

#include <chrono>
#include <utility>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "opentelemetry/exporters/otlp/otlp_grpc_exporter_factory.h"
#include "opentelemetry/sdk/common/global_log_handler.h"
#include "opentelemetry/sdk/resource/resource_detector.h"
#include "opentelemetry/sdk/trace/batch_span_processor_factory.h"
#include "opentelemetry/sdk/trace/batch_span_processor_options.h"
#include "opentelemetry/sdk/trace/samplers/parent_factory.h"
#include "opentelemetry/sdk/trace/samplers/trace_id_ratio_factory.h"
#include "opentelemetry/sdk/trace/tracer_provider.h"
#include "opentelemetry/trace/propagation/http_trace_context.h"

namespace gridfill {
namespace {

namespace otel = opentelemetry;
namespace sdk = opentelemetry::sdk;
using Text = otel::nostd::string_view;

Text AsText(std::string_view text) { return {text.data(), text.size()}; }

otel::trace::SpanContext ParentOf(std::string_view traceparent) {
  struct Headers : otel::context::propagation::TextMapCarrier {
    Text Get(Text name) const noexcept override { return name == "traceparent" ? value : ""; }
    void Set(Text, Text) noexcept override {}
    Text value;
  } headers;
  headers.value = AsText(traceparent);
  otel::context::Context none;
  return otel::trace::GetSpan(otel::trace::propagation::HttpTraceContext().Extract(headers, none))
      ->GetContext();
}

// The SDK would otherwise print to standard output, for every batch that fails.
class SdkLog : public sdk::common::internal_log::LogHandler {
  void Handle(sdk::common::internal_log::LogLevel, const char*, int, const char* message,
              const sdk::common::AttributeMap&) noexcept override {
    LOG_EVERY_N_SEC(WARNING, 60) << "Tracing: " << message;
  }
};

// OTEL_SERVICE_NAME and OTEL_RESOURCE_ATTRIBUTES win over these.
sdk::resource::Resource Service() {
  sdk::resource::ResourceAttributes attributes =
      sdk::resource::OTELResourceDetector().Detect().GetAttributes();
  attributes.try_emplace("service.name", std::string("gridfill"));
  attributes.try_emplace("service.version", std::string(GRIDFILL_VERSION));
  return sdk::resource::Resource::Create(attributes);
}

std::unique_ptr<sdk::trace::SpanProcessor> ProcessorFor(const std::string& endpoint) {
  otel::exporter::otlp::OtlpGrpcExporterOptions exporter;
  exporter.endpoint = endpoint;
  exporter.use_ssl_credentials = endpoint.starts_with("https://");
  return sdk::trace::BatchSpanProcessorFactory::Create(
      otel::exporter::otlp::OtlpGrpcExporterFactory::Create(exporter), {});
}

}  // namespace

struct Tracer::Sdk {
  explicit Sdk(const TraceOptions& options)
      : provider(ProcessorFor(options.endpoint), Service(),
                 sdk::trace::ParentBasedSamplerFactory::Create(
                     sdk::trace::TraceIdRatioBasedSamplerFactory::Create(options.ratio))) {}

  sdk::trace::TracerProvider provider;
  const otel::nostd::shared_ptr<otel::trace::Tracer> tracer = provider.GetTracer("gridfill");
};

std::string TraceIdOf(std::string_view traceparent) {
  const otel::trace::SpanContext parent = ParentOf(traceparent);
  if (!parent.IsValid()) return "";
  char id[2 * otel::trace::TraceId::kSize];
  parent.trace_id().ToLowerBase16(id);
  return {id, sizeof id};
}

Tracer::Tracer(const TraceOptions& options) {
  if (options.endpoint.empty()) return;
  sdk::common::internal_log::GlobalLogHandler::SetLogHandler(
      otel::nostd::shared_ptr<sdk::common::internal_log::LogHandler>(new SdkLog));
  sdk_ = std::make_unique<Sdk>(options);
}

Tracer::~Tracer() = default;

void Tracer::Record(const Request& request) const {
  if (sdk_ == nullptr) return;
  const Clock::time_point end = Clock::now();
  const auto wall_end = std::chrono::system_clock::now();
  const auto starting = [&](Clock::time_point at, const otel::trace::SpanContext& parent) {
    otel::trace::StartSpanOptions options;
    options.start_system_time = wall_end - (end - at);
    options.start_steady_time = at;
    options.parent = parent;
    return options;
  };
  Clock::time_point at = end - request.took;
  otel::trace::StartSpanOptions options = starting(at, ParentOf(request.traceparent));
  options.kind = otel::trace::SpanKind::kServer;
  const auto span =
      sdk_->tracer->StartSpan(absl::StrCat("gridfill.v1.ComputeService/", request.method), options);
  if (!span->IsRecording()) return;
  span->SetAttribute("rpc.system", "grpc");
  span->SetAttribute("rpc.grpc.status_code", static_cast<int>(request.code));
  span->SetAttribute("gridfill.request_id", AsText(request.id));
  if (!request.token_name.empty()) span->SetAttribute("gridfill.token", AsText(request.token_name));
  if (request.code != absl::StatusCode::kOk)
    span->SetStatus(otel::trace::StatusCode::kError, absl::StatusCodeToString(request.code));
  // A request enters some stages more than once. Each gets one span, as long as all its times.
  for (int stage = 0; request.metrics != nullptr && stage < StageClock::kCount; ++stage) {
    const std::chrono::duration<double, std::micro> time(request.metrics->clock.time_us(stage));
    if (time.count() <= 0) continue;
    const auto part =
        sdk_->tracer->StartSpan(StageClock::kNames[stage], starting(at, span->GetContext()));
    part->End({at += std::chrono::floor<Clock::duration>(time)});
  }
  span->End({end});
}

}  // namespace gridfill
