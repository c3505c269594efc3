#include "bench/decoder_peer.h"

#include <vector>

#include "bench/nvjpeg_handles.h"
#include "server/batching/metrics.h"

namespace gridfill {

absl::StatusOr<double> HardwareDecodesPerS(const std::string& file, const ImageLayout& layout,
                                           double seconds) {
  constexpr int kBatch = 128;
  ASSIGN_OR_RETURN(const auto gpu, Gpu::Open(0));
  ASSIGN_OR_RETURN(const Stream stream, MakeStream());
  ASSIGN_OR_RETURN(const DeviceBuffer pixels, gpu->Allocate(kBatch * layout.size_bytes()));
  ASSIGN_OR_RETURN(const NvjpegLibrary library, OpenNvjpeg(NVJPEG_BACKEND_HARDWARE));
  Owned<nvjpegJpegState_t, nvjpegJpegStateDestroy> state;
  RETURN_IF_ERROR(
      CreateInto(state, [&](auto* out) { return nvjpegJpegStateCreate(library.get(), out); }));
  RETURN_IF_NVJPEG_ERROR(
      nvjpegDecodeBatchedInitialize(library.get(), state.get(), kBatch, 1, NVJPEG_OUTPUT_RGBI));

  const std::vector files(kBatch, reinterpret_cast<const unsigned char*>(file.data()));
  const std::vector sizes_bytes(kBatch, file.size());
  std::vector<nvjpegImage_t> outputs(kBatch);
  for (int i = 0; i < kBatch; ++i) {
    outputs[i] = {{pixels.get() + i * layout.size_bytes()},
                  {static_cast<size_t>(layout.row_bytes())}};
  }
  const auto decode = [&] {
    RETURN_IF_NVJPEG_ERROR(nvjpegDecodeBatched(library.get(), state.get(), files.data(),
                                               sizes_bytes.data(), outputs.data(), stream.get()));
    return CudaStatus(cudaStreamSynchronize(stream.get()), "decoding");
  };
  for (int warm_up = 0; warm_up < 3; ++warm_up) RETURN_IF_ERROR(decode());
  const Clock::time_point start = Clock::now();
  int count = 0;
  for (; MicrosSince(start) < seconds * 1e6; count += kBatch) RETURN_IF_ERROR(decode());
  return count * 1e6 / MicrosSince(start);
}

}  // namespace gridfill
