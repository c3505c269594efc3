// `gridfill inspect`.
#include <iostream>
#include <utility>

#include "absl/strings/str_format.h"
#include "client/cli/commands.h"
#include "client/cli/escape.h"
#include "client/cli/files.h"
#include "client/cli/json.h"
#include "client/cli/report.h"
#include "server/base/status.h"

namespace gridfill {
namespace {

absl::Status Inspect(const Session& session, const std::string& path, bool first_frame) {
  ASSIGN_OR_RETURN(std::string bytes, ReadFile(path));
  v1::InspectRequest request;
  request.mutable_image()->set_encoded(absl::Cord(std::move(bytes)));
  request.set_first_frame(first_frame);
  const auto response = session.client.Inspect(request, session.call);
  if (!response.ok()) return About(path, Explain(response.status(), session.server));
  if (session.json) {
    Json record = {{"input", path}};
    record.update(ToJson(response->source()));
    std::cout << JsonLine(record);
  } else {
    std::cout << Printable(path) << ": " << Describe(response->source());
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status RunInspect(const Session& session, const InspectArguments& arguments) {
  size_t failed = 0;
  for (const std::string& path : arguments.files) {
    absl::Status status = Inspect(session, path, arguments.first_frame);
    if (status.ok()) continue;
    if (arguments.files.size() == 1 || IsAboutTheServer(status)) return status;
    Complain(status);
    ++failed;
  }
  if (failed == 0) return absl::OkStatus();
  return absl::UnknownError(
      absl::StrFormat("%d of %d images failed", failed, arguments.files.size()));
}

}  // namespace gridfill
