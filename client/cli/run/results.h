// The result files of one image: whether they are needed, and writing them.
#pragma once

#include <string>
#include <vector>

#include "client/cli/run/file_list.h"
#include "client/cli/run/journal.h"

namespace gridfill {

class Results {
 public:
  // Make this before reading the input, so that a change during the run is seen by the next one.
  // `options` is FileJob::Options. Without a journal, nothing is remembered or found done.
  Results(const ImageFile& file, const std::string& options, const RunArguments& arguments,
          Journal* journal);

  // True if an earlier run wrote them all. Fails if making them would filter a result again, or
  // would replace an original.
  absl::StatusOr<bool> AreDone(const absl::Cord& image) const;

  // Makes their subfolders, and checks that they can be written.
  absl::Status Prepare() const;

  absl::Status Write(const v1::ProcessResponse& response) const;

 private:
  absl::Status Write(int output, const absl::Cord& content) const;

  const ImageFile& file_;
  const RunArguments& arguments_;
  Journal* const journal_;
  std::vector<Origin> origins_;  // one for each output
};

}  // namespace gridfill
