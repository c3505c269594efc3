#include "bench/nvjpeg_handles.h"

#include <string_view>

namespace gridfill {

absl::Status NvjpegStatus(nvjpegStatus_t status, const char* call) {
  if (status == NVJPEG_STATUS_SUCCESS) return absl::OkStatus();
  // A failure of the GPU itself says more than nvJPEG's code for it.
  RETURN_IF_ERROR(CudaStatus(cudaGetLastError(), call));
  if (status == NVJPEG_STATUS_ALLOCATOR_FAILURE) return CudaStatus(cudaErrorMemoryAllocation, call);
  const std::string_view text = call;
  return absl::InternalError(absl::StrCat("nvJPEG: error ", static_cast<int>(status), " in ",
                                          text.substr(0, text.find('('))));
}

absl::StatusOr<NvjpegLibrary> OpenNvjpeg(nvjpegBackend_t backend) {
  nvjpegHandle_t handle;
  // Without interpolation, colour edges differ from libjpeg's by up to 76 levels.
  RETURN_IF_NVJPEG_ERROR(nvjpegCreateEx(backend, nullptr, nullptr,
                                        NVJPEG_FLAGS_UPSAMPLING_WITH_INTERPOLATION, &handle));
  return NvjpegLibrary(handle, Releaser<nvjpegDestroy>());
}

}  // namespace gridfill
