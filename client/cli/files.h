// Whole files. An error names the path.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/cord.h"

namespace gridfill {

// Reads no more than the first `most_bytes`.
absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path,
                                     size_t most_bytes = std::string::npos);

// The same for every name and link of one file. There is none for a file that does not exist.
using FileIdentity = std::pair<dev_t, ino_t>;
std::optional<FileIdentity> Identity(const std::filesystem::path& path);

bool IsSameFile(const std::filesystem::path& a, const std::filesystem::path& b);
bool IsStandardOutput(const std::filesystem::path& path);

// The most that a result made from `source` may allow: anything to its owner, and to others what
// the source allows them. A pipe sets no limit.
mode_t PermissionsFrom(const std::filesystem::path& source);

// Makes a folder and its missing parents. The folder itself gets at most these permissions.
absl::Status MakeFolder(const std::filesystem::path& path, mode_t most_permissions);

// Whether WriteFileAtomically may write there, for asking before the work is done.
absl::Status CheckWritable(const std::filesystem::path& path);

struct WriteOptions {
  mode_t most_permissions = 0777;
  // Waits for the disk before replacing the old file, so that a power cut cannot lose both.
  bool durable = false;
  // If set, fails unless the old file still holds these bytes at the last moment.
  const absl::Cord* old_bytes = nullptr;
};

// A reader sees the old file or the whole new one, never a part. The new file takes the old one's
// owner and permissions, as far as this user may give them. A pipe or a device is just written.
absl::Status WriteFileAtomically(const std::filesystem::path& path, const absl::Cord& bytes,
                                 const WriteOptions& options = {});

absl::Status About(const std::filesystem::path& path, const absl::Status& status);

}  // namespace gridfill
