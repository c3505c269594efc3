// Turns an HTTP request's query and body into a request for the server.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/gateway/http.h"
#include "gridfill/v1/gridfill.pb.h"

namespace gridfill {

// The query has the words of `gridfill process`. A mask names a part, never a file, and the one
// part that no mask names is the image. Each use of a mask is a copy, so together they may take up
// to `max_mask_bytes`. The request has one output, which is a file.
absl::StatusOr<v1::ProcessRequest> ProcessRequestFor(const std::vector<NamedValue>& query,
                                                     std::vector<NamedValue> parts,
                                                     int64_t max_mask_bytes);

// The query may have only `first-frame`.
absl::StatusOr<v1::InspectRequest> InspectRequestFor(const std::vector<NamedValue>& query,
                                                     std::vector<NamedValue> parts);

}  // namespace gridfill
