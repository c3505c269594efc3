#include "bench/child_server.h"

#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <filesystem>
#include <thread>

#include "server/base/status.h"

namespace gridfill {
namespace {

// Binds or connects a socket, and returns the port that it ends up with, or 0.
int TryPort(int port, int (*use)(int, const sockaddr*, socklen_t)) {
  sockaddr_in address = {
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* any = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const int probe = socket(AF_INET, SOCK_STREAM, 0);
  const bool good = use(probe, any, size) == 0 && getsockname(probe, any, &size) == 0;
  close(probe);
  return good ? ntohs(address.sin_port) : 0;
}

}  // namespace

absl::StatusOr<std::unique_ptr<ChildServer>> ChildServer::Start(const std::string& program,
                                                                std::vector<std::string> flags) {
  std::unique_ptr<ChildServer> server(new ChildServer);
  const int port = TryPort(0, bind);
  server->address_ = absl::StrCat("127.0.0.1:", port);
  flags.insert(flags.begin(),
               std::filesystem::read_symlink("/proc/self/exe").replace_filename(program));
  flags.push_back("--listen=" + server->address_);
  std::vector<char*> arguments(flags.size() + 1);
  for (size_t i = 0; i < flags.size(); ++i) arguments[i] = flags[i].data();

  const pid_t process = fork();
  if (process == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    // The gateway's access log would bury the results.
    if (freopen("/dev/null", "w", stdout) != nullptr) execv(arguments[0], arguments.data());
    _exit(127);
  }
  if (process < 0) return absl::ErrnoToStatus(errno, "cannot start " + program);
  server->process_ = process;
  for (int tries = 0; tries < 1200; ++tries) {
    if (TryPort(port, connect) != 0) return server;
    if (waitpid(process, nullptr, WNOHANG) != 0) {
      server->process_ = 0;
      break;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return absl::UnavailableError(flags[0] + " did not start");
}

ChildServer::~ChildServer() {
  if (process_ == 0) return;
  kill(process_, SIGKILL);
  waitpid(process_, nullptr, 0);
}

}  // namespace gridfill
