// The server's log, on stderr: Abseil's lines, or a JSON object for each.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "absl/base/log_severity.h"

namespace gridfill {

// Call it once, after gRPC has started.
void ConfigureLog(absl::LogSeverityAtLeast level, bool as_json);

// While it exists, this thread's JSON lines have these fields too, but for the empty ones.
class LogFields {
 public:
  using Field = std::pair<const char*, std::string_view>;

  explicit LogFields(std::vector<Field> fields);
  LogFields(const LogFields&) = delete;
  LogFields& operator=(const LogFields&) = delete;
  ~LogFields();
};

}  // namespace gridfill
