// A claim on something scarce, given back when it is destroyed or reset.
#pragma once

#include <utility>

#include "absl/functional/any_invocable.h"

namespace gridfill {

class Lease {
 public:
  Lease() = default;
  explicit Lease(absl::AnyInvocable<void() &&> give_back) : give_back_(std::move(give_back)) {}
  Lease(Lease&& other) noexcept : give_back_(std::exchange(other.give_back_, nullptr)) {}
  Lease& operator=(Lease&& other) noexcept {
    Reset();
    give_back_ = std::exchange(other.give_back_, nullptr);
    return *this;
  }
  ~Lease() { Reset(); }

  void Reset() {
    if (give_back_) std::exchange(give_back_, nullptr)();
  }

 private:
  absl::AnyInvocable<void() &&> give_back_;
};

}  // namespace gridfill
