// Splits a form upload (RFC 7578) into its fields.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/gateway/http/message.h"

namespace gridfill {

struct FormField {
  std::string name;
  absl::Cord bytes;  // they share the body's memory
};

// Any other body is one field with no name.
absl::StatusOr<std::vector<FormField>> FieldsOf(HttpRequest& request);

}  // namespace gridfill
