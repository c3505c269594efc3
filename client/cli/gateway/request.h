// Turns an HTTP request's query into a request for the server.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/gateway/http/message.h"
#include "gridfill/v1/gridfill.pb.h"

namespace gridfill {

struct Query {
  // The place in `request` for a mask or an overlay, and the name that the query gave it.
  struct Wanted {
    std::string name;
    v1::Image* image;
  };
  // Call it once, as it finds them by their names, which the caller then replaces with files.
  std::vector<Wanted> OtherImages();

  v1::ProcessRequest request;  // it has no picture, and one output, which is a file
  bool follows_accept = false;
};

// The query has the words of `gridfill process`, and `format=auto`, which `accept` decides.
absl::StatusOr<Query> ReadQuery(std::string_view query, std::string_view accept);

// The query may have only `first-frame`. The result has no picture.
absl::StatusOr<v1::InspectRequest> ReadInspectQuery(std::string_view query);

}  // namespace gridfill
