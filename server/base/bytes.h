// Host memory on its way into and out of Cords.
#pragma once

#include <cstdint>
#include <memory>

#include "absl/strings/cord.h"

namespace gridfill {

inline constexpr int64_t kMiB = int64_t{1} << 20;

// Uninitialised bytes that become a Cord without a copy.
class HostBuffer {
 public:
  HostBuffer() = default;
  explicit HostBuffer(int64_t size_bytes)
      : data_(new uint8_t[size_bytes], std::default_delete<uint8_t[]>()), size_bytes_(size_bytes) {}
  // Memory that a GPU can write directly.
  static HostBuffer Pinned(std::shared_ptr<uint8_t> data, int64_t size_bytes);

  uint8_t* data() const { return data_.get(); }
  bool pinned() const { return pinned_; }
  absl::Cord ToCord() &&;

 private:
  std::shared_ptr<uint8_t> data_;
  int64_t size_bytes_ = 0;
  bool pinned_ = false;
};

// The rows of an image on the host, in whatever chunks they arrived.
struct HostRows {
  absl::Cord bytes;
  int64_t stride_bytes = 0;
};

// Copies `rows` rows of `row_bytes` out of a Cord without flattening it. They start at
// `offset_bytes` and lie `stride_bytes` apart there, and land `pitch_bytes` apart in `out`.
void GatherRows(const absl::Cord& source, int64_t offset_bytes, int64_t stride_bytes,
                int64_t row_bytes, int64_t rows, uint8_t* out, int64_t pitch_bytes);

}  // namespace gridfill
