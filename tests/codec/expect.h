// What the decoding and the encoding tests both check with.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "tests/codec/writers.h"

namespace gridfill {

inline constexpr int64_t kMaxPixels = 120'000'000;

inline testing::AssertionResult Near(const Picture& got, const Picture& want, int levels) {
  if (got.layout != want.layout) {
    return testing::AssertionFailure()
           << "the layout is " << got.layout.width << "x" << got.layout.height << "x"
           << got.layout.channels() << " of " << got.layout.sample_bytes << " bytes";
  }
  for (size_t i = 0; i < got.samples.size(); ++i) {
    if (std::abs(got.samples[i] - want.samples[i]) > levels) {
      return testing::AssertionFailure()
             << "sample " << i << " is " << got.samples[i] << ", not " << want.samples[i];
    }
  }
  return testing::AssertionSuccess();
}

inline testing::AssertionResult Refuses(const absl::Status& status, std::string_view naming) {
  if (absl::IsInvalidArgument(status) && absl::StrContains(status.message(), naming)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << status << ", not a refusal that names " << naming;
}

}  // namespace gridfill
