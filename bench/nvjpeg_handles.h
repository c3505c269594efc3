// nvJPEG's errors as statuses, and its handles with one owner each.
#pragma once

#include <nvjpeg.h>

#include <memory>

#include "server/backend/cuda/gpu.h"

namespace gridfill {

absl::Status NvjpegStatus(nvjpegStatus_t status, const char* call);

#define RETURN_IF_NVJPEG_ERROR(call) RETURN_IF_ERROR(NvjpegStatus((call), #call))

// Workers may share one, each with states of its own.
using NvjpegLibrary = std::shared_ptr<nvjpegHandle>;

// Fails for the hardware back end on a card without the engines, or without libnvcuvid.
absl::StatusOr<NvjpegLibrary> OpenNvjpeg(nvjpegBackend_t backend);

// Calls one of nvJPEG's create functions, which `create` gives the place for the handle.
template <typename Owner, typename Create>
absl::Status CreateInto(Owner& owner, Create create) {
  typename Owner::pointer handle = nullptr;
  RETURN_IF_ERROR(NvjpegStatus(create(&handle), "creating a handle"));
  owner.reset(handle);
  return absl::OkStatus();
}

}  // namespace gridfill
