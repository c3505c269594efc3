// Follows an image's boxes through a chain, to where they show in its result.
#pragma once

#include <vector>

#include "client/cli/boxes/boxes.h"
#include "gridfill/v1/gridfill.pb.h"

namespace gridfill {

using Outline = std::vector<boxes::Point>;

// The corners of each shape before it grew, in fractions of the request's first output. The
// request's first step is the one that hides them.
std::vector<Outline> OutlinesIn(const v1::ProcessRequest& request, const v1::Source& source,
                                const boxes::ImageBoxes& own);

}  // namespace gridfill
