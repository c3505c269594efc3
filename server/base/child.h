// Runs this same program again, for work that can be interrupted only by ending its process.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace gridfill {

// The child gets `argument`, and the pieces of `input` on its standard input. Returns its standard
// output. It is killed once `should_stop` is true, which gives CANCELLED. The error is
// FAILED_PRECONDITION if it cannot start.
absl::StatusOr<std::string> RunChild(const char* argument, std::span<const std::string_view> input,
                                     absl::FunctionRef<bool()> should_stop);

// For the child: all of its input. From here on, it ends if its parent does.
std::string_view ChildInput();

}  // namespace gridfill
