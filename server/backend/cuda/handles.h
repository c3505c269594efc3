// CUDA's errors as statuses, and its handles with one owner each.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <memory>
#include <type_traits>

#include "absl/status/statusor.h"
#include "server/base/status.h"

namespace gridfill {

// UNAVAILABLE for an error that only a restart clears, RESOURCE_EXHAUSTED for a lack of memory,
// and INTERNAL otherwise.
absl::Status CudaStatus(cudaError_t error, const char* call);

#define RETURN_IF_CUDA_ERROR(call) RETURN_IF_ERROR(CudaStatus((call), #call))

// For destructors, which can only log. `code` is 0 for success.
void LogIfNotReleased(int code);

template <auto kRelease>
struct Releaser {
  template <typename Pointer>
  void operator()(Pointer handle) const {
    LogIfNotReleased(kRelease(handle));
  }
};

template <typename Handle, auto kRelease>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser<kRelease>>;

using Stream = Owned<cudaStream_t, cudaStreamDestroy>;
using Event = Owned<cudaEvent_t, cudaEventDestroy>;
using PinnedBuffer = Owned<uint8_t*, cudaFreeHost>;

// An urgent stream's blocks take the next free places on the SMs, ahead of other streams'.
absl::StatusOr<Stream> MakeStream(bool urgent = false);
absl::StatusOr<Event> MakeEvent(unsigned flags = cudaEventDefault);
absl::StatusOr<PinnedBuffer> MakePinnedBuffer(int64_t size_bytes);

// Both events have happened.
absl::StatusOr<double> ElapsedUs(const Event& from, const Event& to);

}  // namespace gridfill
