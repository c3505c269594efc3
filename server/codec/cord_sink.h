// Collects an encoder's output.
#pragma once

#include <cstddef>
#include <new>
#include <utility>

#include "absl/strings/cord.h"
#include "server/codec/byte_order.h"

namespace gridfill::codec {

// Is written to from C callbacks, which an exception must not cross, so it holds bad_alloc back
// until the library has returned.
class CordSink {
 public:
  void Append(const void* data, size_t size_bytes) noexcept {
    if (out_of_memory_) return;
    try {
      cord_.Append(View(data, size_bytes));
    } catch (const std::bad_alloc&) {
      out_of_memory_ = true;
    }
  }

  absl::Cord Finish() && {
    if (out_of_memory_) throw std::bad_alloc();
    return std::move(cord_);
  }

 private:
  absl::Cord cord_;
  bool out_of_memory_ = false;
};

}  // namespace gridfill::codec
