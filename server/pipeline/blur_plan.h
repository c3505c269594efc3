// Works out all that a blur will do, from its request and its images' headers alone.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "server/pipeline/blur_spec.h"
#include "server/pipeline/limits.h"

namespace gridfill {

struct BlurHeaders {
  std::optional<FileInfo> image;  // unset for raw pixels
  std::optional<FileInfo> mask;
};

struct BlurPlan {
  // Pictures from files have no pixels yet. weigh_by_alpha supposes that the image is not opaque.
  BlurWork work;
  std::optional<std::vector<Rect>> regions;  // in the result's pixels
  std::optional<EncodeOptions> encode;       // unset for raw output; it points into the headers
  int64_t memory_bytes = 0;                  // the most that the job holds at once
};

absl::StatusOr<BlurPlan> MakeBlurPlan(const BlurSpec& spec, const BlurHeaders& headers,
                                      const Limits& limits);

// The largest size within `bound` that has the aspect ratio of `size`, and is no larger.
Extent FitWithin(Extent size, Extent bound);

}  // namespace gridfill
