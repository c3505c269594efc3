// Works out all that a chain will do, from the request and its images' headers alone.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/formats/gpu_codec.h"
#include "server/plan/chain.h"
#include "server/plan/inputs.h"
#include "server/tuning/tuner.h"

namespace gridfill {

// For the decoder, and then for each output's encoder: one word for why it must run on the host, or
// nothing. An end's place here is the owner of its nodes in the graph.
using HostEnds = std::array<std::string_view, 1 + kMaxOutputs>;

struct PlanOptions {
  const TuningTable* gpu_tuning = nullptr;  // null for the CPU back end
  int64_t max_pixels = INT64_MAX;
  int64_t max_graph_ns = INT64_MAX;
  int64_t max_total_ns = INT64_MAX;  // with the host's codecs
  int64_t max_memory_bytes = INT64_MAX;
  HostEnds host_ends;
  std::function<bool()> should_stop = Never;  // for the preparation
};

struct PlannedOutput {
  ImageLayout layout;                    // as viewed
  std::optional<EncodeOptions> options;  // unset for raw pixels
  std::string made_profile;              // if the source's own does not describe the steps' result
  int frames = 1;
  Encoding encoding;
  // The stored picture's pixels that it needs, or nothing for all of them.
  std::optional<std::vector<Rect>> pixels_read;
  // For a result that copies its source's untouched units. The preparation fills these in.
  std::vector<uint8_t> touched_units;
  int64_t kept_blocks = 0;
  int shapes_filtered = 0;
};

struct Plan {
  // Once the graph has run: marks each end that failed for the host. Returns whether any did.
  bool MoveFailedEnds();
  // Turns the graph's `results` into what the caller gets for one output. It consumes its own.
  absl::StatusOr<absl::Cord> Finish(int output, std::span<absl::Cord> results,
                                    absl::Cord& source_file, ShouldStop should_stop) const;
  // `parts`, or else the whole picture.
  std::vector<Rect> StoredParts(const Input& picture) const {
    return parts.value_or(std::vector<Rect>{{0, 0, picture.layout.width, picture.layout.height}});
  }

  Graph graph;
  // To be run on the host once the files are decoded, and before the graph.
  Bands preparation;
  Decoding decoding;                   // of the picture
  std::vector<PlannedOutput> outputs;  // the preparation and the graph point into these
  // If set, only these parts of the stored picture are needed as pixels. The other pixels of the
  // graph's images are junk, which no result takes.
  std::optional<std::vector<Rect>> parts;
  HostEnds host_ends;  // the options', and any that MoveFailedEnds has added
  // The most that the request holds at once on the host, or on the GPU if that is more.
  int64_t memory_bytes = 0;
  int64_t cost_ns = 0;  // of the graph and the host's codecs
  // Whether a step would be quicker if the picture were known to be opaque.
  bool gains_from_opaque = false;
};

// The files among `inputs` have been probed. They and `chain` outlive the plan.
absl::StatusOr<Plan> MakePlan(const Chain& chain, std::span<const Input> inputs,
                              const PlanOptions& options);

}  // namespace gridfill
