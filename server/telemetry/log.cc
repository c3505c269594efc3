#include "server/telemetry/log.h"

#include <cstdio>
#include <string>

#include "absl/log/globals.h"
#include "absl/log/log_sink.h"
#include "absl/log/log_sink_registry.h"
#include "absl/time/time.h"
#include "nlohmann/json.hpp"

namespace gridfill {
namespace {

thread_local std::vector<LogFields::Field> own_fields;

class JsonSink : public absl::LogSink {
 public:
  explicit JsonSink(absl::LogSeverityAtLeast level) : level_(level) {}

  void Send(const absl::LogEntry& entry) override {
    if (entry.log_severity() < level_) return;
    nlohmann::ordered_json line = {
        {"time", absl::FormatTime("%FT%H:%M:%E6SZ", entry.timestamp(), absl::UTCTimeZone())},
        {"severity", absl::LogSeverityName(entry.log_severity())},
        {"message", entry.text_message()}};
    for (const auto& [name, value] : own_fields) {
      if (!value.empty()) line[name] = value;
    }
    const std::string text =
        line.dump(-1, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace);
    std::fputs((text + "\n").c_str(), stderr);
  }

 private:
  const absl::LogSeverityAtLeast level_;
};

}  // namespace

void ConfigureLog(absl::LogSeverityAtLeast level, bool as_json) {
  // gRPC shares Abseil's log, and on its first start lets GRPC_VERBOSITY silence all of it.
  absl::SetMinLogLevel(absl::LogSeverityAtLeast::kInfo);
  absl::SetStderrThreshold(as_json ? absl::LogSeverityAtLeast::kInfinity : level);
  if (as_json) absl::AddLogSink(new JsonSink(level));
}

LogFields::LogFields(std::vector<Field> fields) { own_fields = std::move(fields); }

LogFields::~LogFields() { own_fields.clear(); }

}  // namespace gridfill
