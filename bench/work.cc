#include "bench/work.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <new>
#include <thread>

#include "absl/log/check.h"
#include "server/base/clock.h"

namespace gridfill {

PeerReport RunPeer(const std::vector<std::string>& files, double seconds,
                   absl::FunctionRef<size_t(const std::string& file)> process) {
  struct Totals {
    std::atomic<double> per_s;
    std::atomic<size_t> turn, result_bytes;
  };
  void* shared =
      mmap(nullptr, sizeof(Totals), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  PCHECK(shared != MAP_FAILED);
  Totals& totals = *new (shared) Totals();
  const auto process_next = [&] {
    const size_t turn = totals.turn++, size_bytes = process(files[turn % files.size()]);
    if (turn < files.size()) totals.result_bytes += size_bytes;
  };
  std::vector<pid_t> children(std::thread::hardware_concurrency());
  for (pid_t& child : children) {
    PCHECK((child = fork()) >= 0);
    if (child != 0) continue;
    process_next();
    const Clock::time_point start = Clock::now();
    int count = 0;
    for (; MicrosSince(start) < seconds * 1e6 || totals.turn < files.size(); ++count)
      process_next();
    totals.per_s += count * 1e6 / MicrosSince(start);
    _exit(0);
  }
  for (const pid_t child : children) {
    int status = 0;
    CHECK(waitpid(child, &status, 0) == child && status == 0) << "a peer's process failed";
  }
  const PeerReport report = {
      totals.per_s, static_cast<double>(totals.result_bytes) / static_cast<double>(files.size())};
  munmap(shared, sizeof(Totals));
  return report;
}

}  // namespace gridfill
