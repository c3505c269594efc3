#include "client/cli/files.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>
#include <system_error>

#include "absl/strings/str_cat.h"

namespace gridfill {
namespace {

namespace fs = std::filesystem;

absl::Status Failure(const char* verb, const fs::path& path, int error = errno) {
  return absl::ErrnoToStatus(error, absl::StrCat("cannot ", verb, " ", path.string()));
}

// Returns 0, or an errno.
int WriteAll(const fs::path& path, const char* mode, const absl::Cord& bytes) {
  std::FILE* file = std::fopen(path.c_str(), mode);
  if (file == nullptr) return errno;
  int error = 0;
  for (const std::string_view chunk : bytes.Chunks()) {
    if (std::fwrite(chunk.data(), 1, chunk.size(), file) != chunk.size()) error = errno;
  }
  return std::fclose(file) == 0 ? error : errno;
}

}  // namespace

absl::StatusOr<std::string> ReadFile(const fs::path& path) {
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"));
  if (file == nullptr) return Failure("read", path);
  std::string bytes;
  char buffer[1 << 16];
  while (const size_t count = std::fread(buffer, 1, sizeof buffer, file.get()))
    bytes.append(buffer, count);
  if (std::ferror(file.get()) != 0) return Failure("read", path);
  return bytes;
}

std::optional<FileIdentity> Identity(const fs::path& path) {
  struct stat info;
  if (stat(path.c_str(), &info) != 0) return std::nullopt;
  return FileIdentity(info.st_dev, info.st_ino);
}

bool IsSameFile(const fs::path& a, const fs::path& b) {
  const std::optional<FileIdentity> identity = Identity(a);
  return identity && identity == Identity(b);
}

bool IsStandardOutput(const fs::path& path) { return IsSameFile(path, "/dev/stdout"); }

absl::Status WriteFileAtomically(const fs::path& path, const absl::Cord& bytes) {
  std::error_code code;
  const fs::file_status before = fs::status(path, code);
  if (IsStandardOutput(path) || (fs::exists(before) && !fs::is_regular_file(before))) {
    const int error = WriteAll(path, "ab", bytes);
    return error == 0 ? absl::OkStatus() : Failure("write", path, error);
  }
  // A rename would replace even a file that is write-protected.
  if (fs::exists(before) && access(path.c_str(), W_OK) != 0) return Failure("write", path);
  const fs::path target = fs::exists(before) ? fs::canonical(path, code) : path;
  std::random_device random;
  const fs::path part =
      target.parent_path() / absl::StrCat(".gridfill-", random(), random(), ".part");
  int error = WriteAll(part, "wbx", bytes);
  if (error == 0 && fs::exists(before)) fs::permissions(part, before.permissions(), code);
  if (error == 0 && std::rename(part.c_str(), target.c_str()) != 0) error = errno;
  if (error == 0) return absl::OkStatus();
  fs::remove(part, code);
  return Failure("write", path, error);
}

absl::Status About(const fs::path& path, const absl::Status& status) {
  return {status.code(), absl::StrCat(path.string(), ": ", status.message())};
}

}  // namespace gridfill
