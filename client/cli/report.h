// What the command prints for people to read.
#pragma once

#include <ostream>
#include <string>

#include "absl/status/status.h"
#include "gridfill/v1/gridfill.pb.h"

namespace gridfill {

std::string Describe(const v1::LaunchMetrics& metrics);
std::string Describe(const v1::GetServerInfoResponse& info);
std::string Describe(const v1::Source& source);

// Standard output, unless the result itself is written there.
std::ostream& ReportStream(const std::string& result_path);

// Whether any other call would fail in the same way.
bool IsAboutTheServer(const absl::Status& status);

// Says which server it was when one cannot be reached, or cannot serve the call.
absl::Status Explain(const absl::Status& status, const std::string& server);

// One line on stderr, with any control characters escaped.
void Complain(const absl::Status& status);

}  // namespace gridfill
