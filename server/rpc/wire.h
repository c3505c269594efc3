// Parses requests with a bound on what parsing may take.
#pragma once

#include "absl/status/status.h"
#include "google/protobuf/message.h"
#include "grpcpp/support/byte_buffer.h"

namespace gridfill {

// Empties `wire`. Cord fields share its memory.
absl::Status ParseRequest(grpc::ByteBuffer& wire, google::protobuf::Message& request);

// Names the first field that this server does not know. Ignoring a newer caller's filter or shape
// would return its picture unredacted.
absl::Status RefuseUnknownFields(const google::protobuf::Message& request);

}  // namespace gridfill
