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

absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path);

// The same for every name and link of one file. There is none for a file that does not exist.
using FileIdentity = std::pair<dev_t, ino_t>;
std::optional<FileIdentity> Identity(const std::filesystem::path& path);

bool IsSameFile(const std::filesystem::path& a, const std::filesystem::path& b);
bool IsStandardOutput(const std::filesystem::path& path);

// A reader sees the old file or the whole new one, never a part. A pipe or a device is just
// written.
absl::Status WriteFileAtomically(const std::filesystem::path& path, const absl::Cord& bytes);

absl::Status About(const std::filesystem::path& path, const absl::Status& status);

}  // namespace gridfill
