// Remembers which files are results, so that a run can be resumed and filters no file twice.
//
// Each folder that gets results has a journal file, whose format docs/command.md gives. A result is
// recorded before it is written, and is known by its content. So a run may die at any moment: a
// record whose file never arrived matches nothing.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "absl/synchronization/mutex.h"
#include "gridfill/v1/gridfill.pb.h"

namespace gridfill {

inline constexpr std::string_view kJournalName = ".gridfill-journal";

// How a result was made, as two digests.
struct Origin {
  std::string options;
  std::string source;

  bool operator==(const Origin&) const = default;
};

struct JournalRecord {
  Origin origin;
  // The input's upright size and its orientation. They are 0 if the record lacks them.
  v1::Source picture;
};

// SHA-256, in hexadecimal.
std::string Digest(const absl::Cord& bytes);

// Changes whenever the file does. It is not a digest of the content: a journal may be published
// with its folder, and would let anyone test a guess at what was hidden.
std::string SourceDigest(const std::filesystem::path& input);

// Thread-safe. Several runs may share a folder, as each sees what the others have added.
class Journal {
 public:
  // Whether the folder of a result at `path` has a journal.
  static bool IsBeside(const std::filesystem::path& path);

  // Nothing, unless `content` was recorded as the result at `path`.
  absl::StatusOr<std::optional<JournalRecord>> Find(const std::filesystem::path& path,
                                                    const absl::Cord& content);

  // If `durable`, returns only when the record is on the disk.
  static absl::Status Record(const std::filesystem::path& path, const absl::Cord& content,
                             const JournalRecord& record, bool durable);

 private:
  struct Folder {
    absl::Status ReadNewRecords(const std::filesystem::path& journal);

    int64_t read_bytes = 0;
    std::map<std::pair<std::string, std::string>, JournalRecord> records;  // by name and content
  };

  absl::Mutex mutex_;
  std::map<std::filesystem::path, Folder> folders_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gridfill
