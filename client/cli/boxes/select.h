// Chooses the detections that are to be hidden.
#pragma once

#include "absl/status/statusor.h"
#include "client/cli/boxes/box_file.h"
#include "client/cli/boxes/boxes.h"

namespace gridfill::boxes {

// Drops the detections that the options rule out, and checks the shapes of the rest. A detection
// whose class or score is unknown stays, as hiding too much is the safer mistake.
absl::StatusOr<Dropped> Select(const Options& options, BoxFile& file);

}  // namespace gridfill::boxes
