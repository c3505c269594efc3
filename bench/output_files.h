// Writes a benchmark's reports.
#pragma once

#include <filesystem>
#include <fstream>
#include <string_view>
#include <system_error>

#include "server/base/status.h"

namespace gridfill {

// Makes the file's folder too.
inline absl::Status WriteReport(const std::filesystem::path& path, std::string_view text) {
  std::error_code ignored;  // the write says it better
  std::filesystem::create_directories(path.parent_path(), ignored);
  if ((std::ofstream(path) << text).flush()) return absl::OkStatus();
  return absl::ErrnoToStatus(errno, "cannot write " + path.string());
}

}  // namespace gridfill
