// `gridfill info` and `gridfill health`.
#include <iostream>

#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/cli/report.h"

namespace gridfill {

absl::Status RunInfo(const Session& session) {
  const auto info = session.client.GetServerInfo(session.call);
  if (info.ok()) std::cout << (session.json ? JsonLine(ToJson(*info)) : Describe(*info));
  return Explain(info.status(), session.server);
}

absl::Status RunHealth(const Session& session) {
  const absl::Status status = session.client.CheckHealth(session.call);
  if (session.json) std::cout << JsonLine({{"serving", status.ok()}});
  if (!session.json && status.ok()) std::cout << "SERVING\n";
  return Explain(status, session.server);
}

}  // namespace gridfill
