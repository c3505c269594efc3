// Where exceptions from the allocator and from OpenCV become statuses.
#pragma once

#include <exception>
#include <new>

#include "absl/status/status.h"

namespace gridfill {

// `work` returns a Status or a StatusOr.
template <typename Work>
auto CatchExceptions(Work&& work) -> decltype(work()) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("the server is out of host memory");
  } catch (const std::exception& error) {
    return absl::InternalError(error.what());
  }
}

}  // namespace gridfill
