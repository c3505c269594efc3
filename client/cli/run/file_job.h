// What a run does to each image: a chain of steps, which `redact` varies for each.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "client/cli/json.h"
#include "client/cli/run/file_list.h"
#include "client/cli/run/outcome.h"
#include "client/cli/session.h"

namespace gridfill {

// Its methods are called from many threads at once. `file` is always an element of the run's list.
class FileJob {
 public:
  // `request` has no image, and an output for each of the run's targets.
  FileJob(const Session& session, v1::ProcessRequest request)
      : session_(session), request_(std::move(request)) {}
  virtual ~FileJob() = default;

  // Has the server make one result for each of the file's outputs. Blocks.
  virtual absl::StatusOr<v1::ProcessResponse> Call(const ImageFile& file, const absl::Cord& image,
                                                   const CallOptions& call) const;

  // What the server says when `image` is sent with the options that all files share.
  virtual absl::Status TryOptions(const v1::Image& image) const;

  // Any bytes that change whenever the same image would get another result. Journals hold their
  // digest, so they must be the same in every release.
  virtual std::string Options(const ImageFile& file) const;

  // For --json: an array of the regions that are filtered in one of the file's outputs.
  virtual Json Boxes(const ImageFile& file, int output) const;

  // Lines to add to the summary. There is an outcome for each image of the list.
  virtual std::string Remark(const std::vector<Outcome>&) const { return ""; }

  // Whether it filters regions or masks. An earlier result may then show what is now to be hidden.
  bool HidesParts() const;

 protected:
  // The request with the formats of the file's outputs.
  v1::ProcessRequest RequestFor(const ImageFile& file) const;
  // TryOptions, for a request that a subclass has added to.
  absl::Status TryRequest(v1::ProcessRequest request, const v1::Image& image) const;

  const Session& session_;
  const v1::ProcessRequest request_;
};

}  // namespace gridfill
