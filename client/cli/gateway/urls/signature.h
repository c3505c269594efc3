// Signs the target of an image URL, so that a viewer cannot change its steps.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace gridfill {

inline constexpr std::string_view kImagesPrefix = "/images/";

// The file's one line.
absl::StatusOr<std::string> ReadKey(const std::string& path);

// `url` is "/images/PATH?STEPS", with or without a scheme and a host. What a browser would
// percent-encode on its way is encoded first, as the gateway checks the bytes that arrive.
absl::StatusOr<std::string> Sign(std::string_view url, std::string_view key);

struct SignedTarget {
  explicit SignedTarget(std::string_view target);
  // Takes the same time however much of the signature is right.
  bool IsSignedBy(std::string_view key) const;

  std::string_view text;  // all before the signature
  std::string_view signature;
};

}  // namespace gridfill
