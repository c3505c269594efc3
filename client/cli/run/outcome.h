// What became of one image of a run.
#pragma once

#include "absl/status/status.h"
#include "gridfill/v1/gridfill.pb.h"

namespace gridfill {

struct Outcome {
  enum Kind { kNotReached, kWritten, kAlreadyDone, kFailed };

  Kind kind = kNotReached;
  absl::Status failure;
  bool stops_run = false;  // every later image would fail in the same way
  // Without its images. For kAlreadyDone, it has only what the journal knows of the source.
  v1::ProcessResponse response;

  bool has_results() const { return kind == kWritten || kind == kAlreadyDone; }
  bool was_stored_turned() const { return response.source().orientation() > 1; }
};

}  // namespace gridfill
