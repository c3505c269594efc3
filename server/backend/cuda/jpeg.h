// JPEG stages on the GPU, and the workers that run them.
#pragma once

#include <memory>
#include <string_view>

#include "kernels/jpeg/scan.h"
#include "server/backend/blur_work.h"
#include "server/backend/cuda/nvjpeg_handles.h"
#include "server/batching/dispatcher.h"

namespace gridfill {

// What one batch of decodes may cost.
inline constexpr int64_t kDecodeBatchCostNs =
    3'600'000;  // 21 files at 1080p: three for each of an H100's engines

// These behave as DeviceJpeg says.
std::unique_ptr<Task> MakeDecodeTask(Dispatcher& dispatcher, std::string_view file,
                                     const JpegScan& scan, Picture& picture);
std::unique_ptr<Task> MakeEncodeTask(Dispatcher& dispatcher, const Picture& picture, int quality,
                                     absl::Cord& file);
bool NvjpegCanEncode(const ImageLayout& layout);

// Decodes whole batches, on the hardware engines.
absl::StatusOr<std::unique_ptr<Worker>> MakeDecodeWorker(const Gpu& gpu);
// Encodes one picture at a time, as nvJPEG has no call for more.
absl::StatusOr<std::unique_ptr<Worker>> MakeEncodeWorker(const Gpu& gpu, NvjpegLibrary library);

}  // namespace gridfill
