#include "server/base/machine.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "kernels/grid/grid.h"

namespace gridfill {
namespace {

// The folders of this process's control group and of those above it.
std::vector<std::filesystem::path> ControlGroups() {
  std::vector<std::filesystem::path> folders = {"/sys/fs/cgroup"};
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::/")) continue;
    for (const auto& part : std::filesystem::path(line.substr(4))) {
      folders.push_back(folders.back() / part);
    }
  }
  return folders;
}

}  // namespace

int64_t HostMemoryBytes() {
  int64_t bytes = int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  for (const std::filesystem::path& group : ControlGroups()) {
    for (const char* file : {"memory.max", "memory/memory.limit_in_bytes"}) {
      int64_t limit_bytes = 0;
      if (std::ifstream(group / file) >> limit_bytes) bytes = std::min(bytes, limit_bytes);
    }
  }
  return bytes;
}

int64_t ResidentBytes() {
  int64_t mapped_pages = 0, resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

int UsableCores() {
  cpu_set_t allowed;
  int64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  for (const std::filesystem::path& group : ControlGroups()) {
    int64_t quota_us = 0, period_us = 0;
    if (std::ifstream(group / "cpu.max") >> quota_us >> period_us && period_us > 0) {
      cores = std::min(cores, CeilDiv(quota_us, period_us));
    }
  }
  return static_cast<int>(std::max<int64_t>(cores, 1));
}

}  // namespace gridfill
