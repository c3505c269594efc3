// Shorthands for making and passing on absl::Status.
#pragma once

#include <utility>

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

#define RETURN_IF_ERROR(expression)                           \
  do {                                                        \
    if (absl::Status failure = (expression); !failure.ok()) { \
      return failure;                                         \
    }                                                         \
  } while (false)

#define GRIDFILL_JOIN_INNER(a, b) a##b
#define GRIDFILL_JOIN(a, b) GRIDFILL_JOIN_INNER(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define ASSIGN_OR_RETURN(target, expression)            \
  auto GRIDFILL_JOIN(result_, __LINE__) = (expression); \
  if (!GRIDFILL_JOIN(result_, __LINE__).ok()) {         \
    return GRIDFILL_JOIN(result_, __LINE__).status();   \
  }                                                     \
  target = *std::move(GRIDFILL_JOIN(result_, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)

namespace gridfill {

// The caller's fault. The message names the field or format, and the limit.
template <typename... Parts>
absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

inline absl::Status CheckRange(int64_t value, int64_t least, int64_t most, std::string_view field) {
  if (value >= least && value <= most) return absl::OkStatus();
  return Invalid(field, " is ", value, ", but must be from ", least, " to the limit of ", most);
}

// Says where in the request a failure lies, such as "steps[1].". An OK status stays as it is.
inline absl::Status Prefixed(std::string_view prefix, const absl::Status& status) {
  return status.ok() ? status : absl::Status(status.code(), absl::StrCat(prefix, status.message()));
}

}  // namespace gridfill
