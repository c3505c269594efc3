#include "client/cli/run/journal.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <memory>
#include <tuple>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "client/cli/escape.h"
#include "client/cli/json.h"
#include "openssl/evp.h"
#include "server/base/status.h"

namespace gridfill {
namespace {

namespace fs = std::filesystem;

constexpr int kVersion = 1;

// A result's record lies beside the file itself, by whatever link it was reached.
struct Place {
  explicit Place(const fs::path& path) {
    std::error_code ignored;
    const fs::path file = fs::weakly_canonical("." / path, ignored);
    journal = file.parent_path() / kJournalName;
    name = Printable(file.filename().string());  // JSON cannot hold every name
  }

  fs::path journal;
  std::string name;
};

// A journal that root made must not keep the folder's owner from resuming.
void GiveToFoldersOwner(const fs::path& journal, int descriptor) {
  struct stat folder;
  if (stat(journal.parent_path().c_str(), &folder) != 0) return;
  std::ignore = fchown(descriptor, folder.st_uid, folder.st_gid);
  fchmod(descriptor, folder.st_mode & ((folder.st_mode & S_ISVTX) != 0 ? 0644 : 0666));
}

}  // namespace

std::string Digest(const absl::Cord& bytes) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> state(EVP_MD_CTX_new(),
                                                                      EVP_MD_CTX_free);
  EVP_DigestInit(state.get(), EVP_sha256());
  for (const std::string_view chunk : bytes.Chunks()) {
    EVP_DigestUpdate(state.get(), chunk.data(), chunk.size());
  }
  std::string digest(32, '\0');
  EVP_DigestFinal(state.get(), reinterpret_cast<unsigned char*>(digest.data()), nullptr);
  return absl::BytesToHexString(digest);
}

std::string SourceDigest(const fs::path& input) {
  struct stat info = {};
  stat(input.c_str(), &info);
  return Digest(absl::Cord(absl::StrCat(info.st_ino, " ", info.st_size, " ", info.st_mtim.tv_sec,
                                        ".", info.st_mtim.tv_nsec, " ", info.st_ctim.tv_sec, ".",
                                        info.st_ctim.tv_nsec)));
}

bool Journal::IsBeside(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(Place(path).journal, ignored);
}

absl::StatusOr<std::optional<JournalRecord>> Journal::Find(const fs::path& path,
                                                           const absl::Cord& content) {
  const Place place(path);
  const std::pair key(place.name, Digest(content));
  const absl::MutexLock lock(mutex_);
  Folder& folder = folders_[place.journal];
  RETURN_IF_ERROR(folder.ReadNewRecords(place.journal));
  const auto found = folder.records.find(key);
  return found == folder.records.end() ? std::nullopt : std::optional(found->second);
}

absl::Status Journal::Folder::ReadNewRecords(const fs::path& journal) {
  if (std::error_code ignored; !fs::is_regular_file(journal, ignored)) return absl::OkStatus();
  std::ifstream file(journal, std::ios::binary);
  if (!file) return absl::ErrnoToStatus(errno, "cannot read " + journal.string());
  file.seekg(read_bytes);
  // A line without its end may still be being written.
  for (std::string line; std::getline(file, line) && !file.eof(); read_bytes += line.size() + 1) {
    try {
      const Json record = Json::parse(line);
      if (record.at("version") != kVersion) {
        return absl::FailedPreconditionError(journal.string() +
                                             " was written by a newer gridfill; use that one");
      }
      JournalRecord known = {
          {record.at("options").get<std::string>(), record.at("source").get<std::string>()}};
      known.picture.set_width(record.value("width", 0U));
      known.picture.set_height(record.value("height", 0U));
      known.picture.set_orientation(record.value("orientation", 0U));
      records[{record.at("name").get<std::string>(), record.at("result").get<std::string>()}] =
          known;
    } catch (const Json::exception&) {
      continue;  // a full disk cut this record short, so its result was not written either
    }
  }
  return absl::OkStatus();
}

absl::Status Journal::Record(const fs::path& path, const absl::Cord& content,
                             const JournalRecord& record, bool durable) {
  const Place place(path);
  const auto failure = [&](int error) {
    return absl::ErrnoToStatus(error, "cannot write " + place.journal.string());
  };
  std::string line = JsonLine({{"version", kVersion},
                               {"name", place.name},
                               {"result", Digest(content)},
                               {"options", record.origin.options},
                               {"source", record.origin.source},
                               {"width", record.picture.width()},
                               {"height", record.picture.height()},
                               {"orientation", record.picture.orientation()}});
  constexpr int kFlags = O_RDWR | O_APPEND | O_NOFOLLOW | O_NONBLOCK;
  int descriptor = open(place.journal.c_str(), kFlags | O_CREAT | O_EXCL, 0600);
  if (descriptor >= 0) GiveToFoldersOwner(place.journal, descriptor);
  if (descriptor < 0 && errno == EEXIST) descriptor = open(place.journal.c_str(), kFlags);
  if (descriptor < 0) return failure(errno);
  const absl::Cleanup closer = [descriptor] { close(descriptor); };

  const off_t size_bytes = lseek(descriptor, 0, SEEK_END);
  if (size_bytes < 0) return failure(errno);
  if (char last;
      size_bytes > 0 && pread(descriptor, &last, 1, size_bytes - 1) == 1 && last != '\n') {
    line.insert(0, "\n");  // or a record that was cut short would spoil this one too
  }
  // One write, so that the records of several writers do not mix.
  const ssize_t written = write(descriptor, line.data(), line.size());
  if (written != std::ssize(line)) return failure(written < 0 ? errno : ENOSPC);
  return durable && fsync(descriptor) != 0 ? failure(errno) : absl::OkStatus();
}

}  // namespace gridfill
