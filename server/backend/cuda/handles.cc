#include "server/backend/cuda/handles.h"

#include <string_view>

#include "absl/log/log.h"

namespace gridfill {
namespace {

absl::StatusCode CodeFor(cudaError_t error) {
  switch (error) {
    case cudaErrorMemoryAllocation:
      return absl::StatusCode::kResourceExhausted;
    case cudaErrorAssert:
    case cudaErrorContained:
    case cudaErrorECCUncorrectable:
    case cudaErrorExternalDevice:
    case cudaErrorHardwareStackError:
    case cudaErrorIllegalAddress:
    case cudaErrorIllegalInstruction:
    case cudaErrorInvalidAddressSpace:
    case cudaErrorInvalidPc:
    case cudaErrorLaunchFailure:
    case cudaErrorLaunchTimeout:
    case cudaErrorMisalignedAddress:
    case cudaErrorMpsClientTerminated:
    case cudaErrorNvlinkUncorrectable:
    case cudaErrorTensorMemoryLeak:
    case cudaErrorUnknown:
      return absl::StatusCode::kUnavailable;
    default:
      return absl::StatusCode::kInternal;
  }
}

}  // namespace

absl::Status CudaStatus(cudaError_t error, const char* call) {
  if (error == cudaSuccess) return absl::OkStatus();
  (void)cudaGetLastError();  // or a library on this thread would take it for its own
  const std::string_view text = call;
  return {CodeFor(error),
          absl::StrCat("GPU: ", cudaGetErrorString(error), " in ", text.substr(0, text.find('(')))};
}

void LogIfNotReleased(int code) {
  LOG_IF_EVERY_N_SEC(WARNING, code != 0, 10)
      << "Releasing a GPU resource failed with code " << code;
}

absl::StatusOr<Stream> MakeStream(bool urgent) {
  cudaStream_t stream;
  RETURN_IF_CUDA_ERROR(
      cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, urgent ? -1 : 0));
  return Stream(stream);
}

absl::StatusOr<Event> MakeEvent(unsigned flags) {
  cudaEvent_t event;
  RETURN_IF_CUDA_ERROR(cudaEventCreateWithFlags(&event, flags));
  return Event(event);
}

absl::StatusOr<PinnedBuffer> MakePinnedBuffer(int64_t size_bytes) {
  void* data;
  RETURN_IF_CUDA_ERROR(cudaMallocHost(&data, size_bytes));
  return PinnedBuffer(static_cast<uint8_t*>(data));
}

absl::StatusOr<double> ElapsedUs(const Event& from, const Event& to) {
  float milliseconds;
  RETURN_IF_CUDA_ERROR(cudaEventElapsedTime(&milliseconds, from.get(), to.get()));
  return 1000.0 * milliseconds;
}

}  // namespace gridfill
