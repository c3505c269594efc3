#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <cerrno>
#include <filesystem>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "client/cli/gateway/urls/source.h"

namespace gridfill {
namespace {

namespace fs = std::filesystem;

class Folder : public Source {
 public:
  explicit Folder(fs::path root) : root_(std::move(root)) {}

  void Start(Fetch fetch) override {
    boost::asio::post(readers_, [this, fetch = std::move(fetch)]() mutable {
      absl::StatusOr<absl::Cord> file = Read(fetch);
      std::move(fetch.done)(std::move(file));
    });
  }

 private:
  // The root is resolved each time, as a deployment may move a link to it.
  bool Holds(const fs::path& real_path) const {
    std::error_code error;
    const fs::path root = fs::canonical(root_, error) / "";
    return !error && real_path.native().starts_with(root.native());
  }

  absl::StatusOr<absl::Cord> Read(const Fetch& fetch) const {
    std::error_code error;
    const fs::path path = fs::canonical(root_ / fetch.path, error);
    if (error || !Holds(path)) return absl::NotFoundError("");
    // Opening a pipe would otherwise wait for a writer.
    const int file = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    if (file < 0) return Failure(path);
    const absl::Cleanup close_file = [file] { close(file); };
    // A folder on the way may have become a link meanwhile, so the open file is asked where it is.
    struct stat facts;
    if (!Holds(fs::read_symlink(absl::StrCat("/proc/self/fd/", file), error)) ||
        fstat(file, &facts) != 0 || !S_ISREG(facts.st_mode)) {
      return absl::NotFoundError("");
    }
    if (facts.st_size > fetch.most_bytes) return absl::OutOfRangeError("");
    if (!fetch.request.memory.Add(facts.st_size)) return MemoryBound::Full();
    std::string bytes(facts.st_size, '\0');
    if (read(file, bytes.data(), bytes.size()) != facts.st_size) return Failure(path);
    return absl::Cord(std::move(bytes));
  }

  static absl::Status Failure(const fs::path& path) {
    return absl::UnavailableError(
        absl::ErrnoToStatus(errno, "cannot read all of " + path.native()).message());
  }

  const fs::path root_;
  boost::asio::thread_pool readers_{16};  // a disk may block, which a connection's thread must not
};

}  // namespace

absl::StatusOr<std::unique_ptr<Source>> OpenFolder(const std::string& folder) {
  std::error_code error;
  if (fs::is_directory(folder, error)) return std::make_unique<Folder>(fs::absolute(folder));
  return absl::InvalidArgumentError(folder +
                                    " is neither a folder nor a URL with http:// or https://");
}

}  // namespace gridfill
