// Finds the image that each name in a box file stands for.
#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/boxes/box_file.h"
#include "client/cli/boxes/boxes.h"

namespace gridfill::boxes {

// The boxes of each image, in order. Fails unless every name that has boxes fits exactly one image.
absl::StatusOr<std::vector<ImageBoxes>> Match(const BoxFile& file,
                                              std::span<const std::filesystem::path> images);

}  // namespace gridfill::boxes
