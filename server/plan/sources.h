// The images that a request brings: its picture, and the masks of its steps.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/turn/orientation.h"
#include "server/base/bytes.h"
#include "server/codec/codec.h"
#include "server/plan/chain.h"

namespace gridfill {

struct Source {
  bool is_file() const { return !file.empty(); }
  Orientation orientation() const { return {header ? header->orientation : 1}; }

  const v1::Image* message;
  // What to put before an error in its file, such as "steps[2].mask: ". Empty for the picture.
  std::string error_prefix;
  absl::Cord file;
  std::optional<FileInfo> header;  // once a file has been probed
  ImageLayout layout;              // as stored; a file's is known from then on
  HostRows pixels;                 // a file's are empty until the host decodes it
  bool opaque = false;             // every pixel has been seen to be opaque
};

// The picture comes first. Checks the chain's own limits and its raw images, and reads no file.
// `chain` outlives the result.
absl::StatusOr<std::vector<Source>> ListSources(const Chain& chain, int64_t max_pixels);

}  // namespace gridfill
