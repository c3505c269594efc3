#include "bench/wrk.h"

#include <cmath>
#include <cstdio>
#include <fstream>
#include <memory>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "server/base/status.h"

namespace gridfill {
namespace {

using File = std::unique_ptr<FILE, decltype([](FILE* file) { fclose(file); })>;

// Lua, which gets the files as `bodies`. It prints the rate as a line of its own.
constexpr char kScript[] = R"(
local requests, turn = {}, 0
function init() for i, body in ipairs(bodies) do requests[i] = wrk.format("POST", nil, nil, body) end end
function request() turn = turn % #requests + 1; return requests[turn] end
function done(all) print("ok_per_s " .. (all.requests - all.errors.status) / all.duration * 1e6) end
)";

std::string ScriptFor(const UploadWork& work) {
  std::string script = "bodies = {";
  for (const std::string& file : work.files) {
    script += '"';
    for (const unsigned char byte : file) absl::StrAppend(&script, "\\", int{byte});
    script += "\",";
  }
  return script + "}" + kScript;
}

}  // namespace

absl::StatusOr<double> RunWrk(const ChildServer& server, const UploadWork& work, int callers,
                              double seconds) {
  ASSIGN_OR_RETURN(const auto gateway,
                   ChildServer::Start("gridfill", {"gateway", "--server=" + server.address()}));
  const File script(std::tmpfile());
  if (script == nullptr) return absl::ErrnoToStatus(errno, "cannot make a temporary file");
  const std::string path = absl::StrCat("/dev/fd/", fileno(script.get()));
  std::ofstream(path) << ScriptFor(work);
  const std::string command =
      absl::StrFormat("wrk -t%d -c%d -d%d -s %s 'http://%s/process?resize=%d&format=%s&quality=%d'",
                      std::min(callers, 2), callers, std::lround(std::ceil(seconds)), path,
                      gateway->address(), work.widths[0], work.extension.substr(1), work.quality);
  // NOLINTBEGIN(bugprone-command-processor): the line holds no text from outside
  const std::unique_ptr<FILE, decltype([](FILE* pipe) { pclose(pipe); })> output(
      popen(command.c_str(), "r"));
  // NOLINTEND(bugprone-command-processor)
  double ok_per_s = 0;
  for (char line[256]; output != nullptr && fgets(line, sizeof line, output.get()) != nullptr;) {
    if (std::string_view rest = line; absl::ConsumePrefix(&rest, "ok_per_s ") &&
                                      absl::SimpleAtod(rest, &ok_per_s) && ok_per_s > 0)
      return ok_per_s;
  }
  return absl::UnavailableError("wrk is not on the path, or got no OK reply");
}

}  // namespace gridfill
