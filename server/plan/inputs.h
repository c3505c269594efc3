// The images that a request brings: its picture, and the masks and overlays of its steps.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/turn/orientation.h"
#include "server/base/bytes.h"
#include "server/codec/codec.h"
#include "server/codec/color_space.h"
#include "server/formats/gpu_codec.h"
#include "server/plan/chain.h"

namespace gridfill {

struct Input {
  enum Role { kPicture, kMask, kOverlay };

  bool is_file() const { return !file.empty(); }
  Orientation orientation() const { return {header ? header->orientation : 1}; }
  int frames() const { return header ? header->animation.frames() : 1; }
  codec::ColorSpace colors() const {
    return header ? codec::ColorSpace{header->icc_profile, header->hdr} : codec::ColorSpace();
  }

  const v1::Image* message;
  Role role = kPicture;
  // What to put before an error in its file, such as "steps[2].mask: ". Empty for the picture.
  std::string error_prefix;
  absl::Cord file;
  std::optional<FileInfo> header;              // once a file has been probed
  std::shared_ptr<GpuDecoder> chosen_decoder;  // set once Decoding::optional has been taken up
  ImageLayout layout;                          // as stored; a file's is known from then on
  HostRows pixels;                             // a file's are empty until the host decodes it
  std::vector<HostRows> later_frames;          // likewise, for an animation
  HostRows shown;                              // an overlay's pixels, once ShowOverlay has run
  bool opaque = false;                         // every pixel has been seen to be opaque
};

// The picture comes first. Checks the chain's own limits and its raw images, and reads no file.
// `chain` outlives the result.
absl::StatusOr<std::vector<Input>> ListInputs(const Chain& chain, int64_t max_pixels);

// Reads the header of each file whose first bytes are enough for that, which is quick for a file of
// any size. Returns whether all files are now probed.
bool ProbeQuickly(std::span<Input> inputs, int64_t max_pixels, const ProbeOptions& options = {});

// Reads the headers of all files.
absl::Status ProbeAll(std::span<Input> inputs, int64_t max_pixels,
                      const ProbeOptions& options = {});

// Fills in the pixels of a probed file. With `parts`, the other pixels are junk.
absl::Status DecodeOnHost(Input& input, const std::optional<std::vector<Rect>>& parts,
                          ShouldStop should_stop);

}  // namespace gridfill
