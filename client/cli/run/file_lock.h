// Lets only one run at a time read a file and replace it.
#pragma once

#include <filesystem>

#include "absl/status/status.h"

namespace gridfill {

// An flock on the file itself, so it needs no lock file and ends with its process.
class FileLock {
 public:
  FileLock() = default;
  ~FileLock();
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;

  // Waits for other holders. A file that this user cannot replace is left unlocked.
  absl::Status Acquire(const std::filesystem::path& path);

 private:
  void Release();

  int descriptor_ = -1;
};

// Each lock keeps a file open, and the usual limit of 1,024 is less than --jobs allows.
void AllowManyLocks();

}  // namespace gridfill
