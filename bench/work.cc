#include "bench/work.h"

#include <atomic>
#include <thread>

#include "server/base/clock.h"

namespace gridfill {

double FilesPerS(const FileWork& work, double seconds,
                 absl::FunctionRef<void(const std::string& file)> process) {
  std::atomic<double> per_s = 0;
  std::atomic<size_t> turn = 0;
  const auto process_next = [&] { process(work.files[turn++ % work.files.size()]); };
  std::vector<std::jthread> threads(std::thread::hardware_concurrency());
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      process_next();
      const Clock::time_point start = Clock::now();
      int count = 0;
      for (; MicrosSince(start) < seconds * 1e6; ++count) process_next();
      per_s += count * 1e6 / MicrosSince(start);
    });
  }
  threads.clear();
  return per_s;
}

}  // namespace gridfill
