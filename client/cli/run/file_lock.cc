#include "client/cli/run/file_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "client/cli/files.h"

namespace gridfill {

FileLock::~FileLock() { Release(); }

absl::Status FileLock::Acquire(const std::filesystem::path& path) {
  std::error_code ignored;
  while (std::filesystem::is_regular_file(path, ignored) && CheckWritable(path).ok()) {
    Release();
    descriptor_ = open(path.c_str(), O_RDWR);  // NFS locks only a file that is open for writing
    struct stat held;
    if (descriptor_ < 0 || flock(descriptor_, LOCK_EX) != 0 || fstat(descriptor_, &held) != 0) {
      return absl::ErrnoToStatus(errno, "cannot lock " + path.string());
    }
    // The last holder may have put a new file in its place.
    if (Identity(path) == FileIdentity(held.st_dev, held.st_ino)) break;
  }
  return absl::OkStatus();
}

void FileLock::Release() {
  if (descriptor_ >= 0) close(std::exchange(descriptor_, -1));
}

void AllowManyLocks() {
  rlimit limit;
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace gridfill
