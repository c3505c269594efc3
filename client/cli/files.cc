#include "client/cli/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>
#include <system_error>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "client/cli/interrupt.h"
#include "server/base/status.h"

namespace gridfill {
namespace {

namespace fs = std::filesystem;

absl::Status Failure(const char* verb, const fs::path& path, int error = errno) {
  return absl::ErrnoToStatus(error, absl::StrCat("cannot ", verb, " ", path.string()));
}

std::optional<struct stat> Stat(const fs::path& path) {
  struct stat info;
  if (stat(path.c_str(), &info) != 0) return std::nullopt;
  return info;
}

bool IsStream(const fs::path& path) {
  const std::optional<struct stat> info = Stat(path);
  return info && (!S_ISREG(info->st_mode) || IsStandardOutput(path));
}

// The name to replace: a link's target, so that the link stays a link.
fs::path Replaced(const fs::path& path) {
  std::error_code error;
  const fs::path target = fs::canonical(path, error);
  return error ? "." / path : target;
}

// Closes the file. Returns 0, or an errno.
int WriteAll(std::FILE* file, const absl::Cord& bytes, bool durable) {
  if (file == nullptr) return errno;
  int error = 0;
  for (const std::string_view chunk : bytes.Chunks()) {
    if (std::fwrite(chunk.data(), 1, chunk.size(), file) != chunk.size()) error = errno;
  }
  if (durable && (std::fflush(file) != 0 || fsync(fileno(file)) != 0)) error = errno;
  return std::fclose(file) == 0 ? error : errno;
}

// Only root may give a file away, and some file systems have no owners, so each part may fail.
void CopyAccess(const fs::path& old_path, const struct stat& old, mode_t most, int descriptor) {
  std::ignore = fchown(descriptor, -1, old.st_gid);
  std::ignore = fchown(descriptor, old.st_uid, -1);
  constexpr char kAccessList[] = "system.posix_acl_access";
  char list[4096];
  if (const ssize_t size = getxattr(old_path.c_str(), kAccessList, list, sizeof list); size > 0) {
    fsetxattr(descriptor, kAccessList, list, size, 0);
  }
  fchmod(descriptor, old.st_mode & most);
}

}  // namespace

absl::StatusOr<std::string> ReadFile(const fs::path& path, size_t most_bytes) {
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"));
  if (file == nullptr) return Failure("read", path);
  std::string bytes;
  char buffer[1 << 16];
  while (const size_t count = std::fread(
             buffer, 1, std::min(sizeof buffer, most_bytes - bytes.size()), file.get())) {
    bytes.append(buffer, count);
  }
  if (std::ferror(file.get()) != 0) return Failure("read", path);
  return bytes;
}

std::optional<FileIdentity> Identity(const fs::path& path) {
  const std::optional<struct stat> info = Stat(path);
  if (!info) return std::nullopt;
  return FileIdentity(info->st_dev, info->st_ino);
}

bool IsSameFile(const fs::path& a, const fs::path& b) {
  const std::optional<FileIdentity> identity = Identity(a);
  return identity && identity == Identity(b);
}

bool IsStandardOutput(const fs::path& path) { return IsSameFile(path, "/dev/stdout"); }

mode_t PermissionsFrom(const fs::path& source) {
  const std::optional<struct stat> info = Stat(source);
  if (!info || !(S_ISREG(info->st_mode) || S_ISDIR(info->st_mode))) return 0777;
  return 0700 | (info->st_mode & 0077);
}

absl::Status MakeFolder(const fs::path& path, mode_t most_permissions) {
  const fs::path folder = "." / (path.has_filename() ? path : path.parent_path());
  std::error_code error;
  fs::create_directories(folder.parent_path(), error);
  if (error) return Failure("make the folder", path, error.value());
  if (mkdir(folder.c_str(), most_permissions) == 0) return absl::OkStatus();
  const absl::Status failure = Failure("make the folder", path);
  return fs::is_directory(folder, error) ? absl::OkStatus() : failure;
}

absl::Status CheckWritable(const fs::path& path) {
  if (IsStream(path)) return absl::OkStatus();
  // A rename would replace even a file that is write-protected.
  if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) return Failure("write", path);
  if (access(Replaced(path).parent_path().c_str(), W_OK) != 0) return Failure("write", path);
  return absl::OkStatus();
}

absl::Status WriteFileAtomically(const fs::path& path, const absl::Cord& bytes,
                                 const WriteOptions& options) {
  if (IsStream(path)) {
    const int error = WriteAll(std::fopen(path.c_str(), "ab"), bytes, /*durable=*/false);
    return error == 0 ? absl::OkStatus() : Failure("write", path, error);
  }
  RETURN_IF_ERROR(CheckWritable(path));
  const fs::path target = Replaced(path);
  const std::optional<struct stat> old = Stat(target);
  std::random_device random;
  const fs::path part =
      target.parent_path() / absl::StrCat(".gridfill-", random(), random(), ".part");
  const DelayInterrupts delay;
  const int descriptor =
      open(part.c_str(), O_WRONLY | O_CREAT | O_EXCL, old ? 0600 : 0666 & options.most_permissions);
  if (descriptor < 0) return Failure("write", path);
  if (old) CopyAccess(target, *old, options.most_permissions, descriptor);
  int error = WriteAll(fdopen(descriptor, "wb"), bytes, options.durable);
  if (error == 0 && options.old_bytes != nullptr) {
    if (const auto now = ReadFile(target); !now.ok() || *now != *options.old_bytes) {
      unlink(part.c_str());
      return About(path, absl::AbortedError("it changed during its call, so it was not replaced"));
    }
  }
  if (error == 0 && std::rename(part.c_str(), target.c_str()) != 0) error = errno;
  if (error == 0) return absl::OkStatus();
  unlink(part.c_str());
  return Failure("write", path, error);
}

absl::Status About(const fs::path& path, const absl::Status& status) {
  return {status.code(), absl::StrCat(path.string(), ": ", status.message())};
}

}  // namespace gridfill
