// Helpers for declaring any command's options.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "CLI/CLI.hpp"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

namespace gridfill {

// Such as "3,4" or "3x4". Any of `least` to `most` whole numbers, none below 0 from `signed_count`
// on.
inline std::vector<int32_t> Numbers(const char* option, const std::string& text, size_t least,
                                    size_t most, size_t signed_count, const char* form) {
  std::vector<int32_t> numbers;
  bool good = true;
  for (const std::string_view part : absl::StrSplit(text, absl::ByAnyChar(",x"))) {
    good &= absl::SimpleAtoi(part, &numbers.emplace_back()) &&
            (numbers.size() <= signed_count || numbers.back() >= 0);
  }
  if (good && numbers.size() >= least && numbers.size() <= most) return numbers;
  throw CLI::ValidationError(
      option, "expected " + std::string(form) + " in whole numbers, but got " + text);
}

// An option that hands its value to `set`.
template <typename Value, typename Set>
CLI::Option* Add(CLI::App& app, const char* name, const char* type, const char* help, Set set) {
  return app.add_option_function<Value>(name, std::move(set), help)->type_name(type);
}

}  // namespace gridfill
