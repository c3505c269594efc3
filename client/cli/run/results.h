// The result files of one image: whether they are needed, and writing them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/cli/run/file_list.h"
#include "client/cli/run/journal.h"

namespace gridfill {

class Results {
 public:
  // Make this before reading the input, so that a change during the run is seen by the next one.
  // `options` is FileJob::Options. Only a run `into_folders` starts a journal, but any run keeps up
  // one that it finds.
  Results(const ImageFile& file, const std::string& options, const RunArguments& arguments,
          bool into_folders, Journal& journal);

  // If an earlier run wrote them all, what it recorded of the input. Fails if making them would
  // filter a result again, or would replace an original.
  absl::StatusOr<std::optional<v1::Source>> FindDone(const absl::Cord& image) const;

  // Makes their subfolders, and checks that they can be written.
  absl::Status Prepare() const;

  // Replaces the input only if it still holds `image`.
  absl::Status Write(const absl::Cord& image, const v1::ProcessResponse& response) const;

  // For an image that failed. Removes the results that earlier runs made with other options or from
  // another input, and adds that to the failure's message. It never removes an input.
  absl::Status RemoveStale(absl::Status failure) const;

 private:
  std::optional<JournalRecord> RecordOf(const OutputFile& output) const;
  absl::Status CheckIsNoOriginal(const OutputFile& output) const;
  absl::Status Write(int output, const absl::Cord& image,
                     const v1::ProcessResponse& response) const;

  const ImageFile& file_;
  const RunArguments& arguments_;
  const bool into_folders_;
  Journal& journal_;
  std::vector<Origin> origins_;  // one for each output
};

}  // namespace gridfill
