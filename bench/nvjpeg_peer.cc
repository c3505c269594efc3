#include "bench/nvjpeg_peer.h"

#include <future>
#include <vector>

#include "bench/nvjpeg_handles.h"
#include "server/base/clock.h"
#include "server/codec/codec.h"

namespace gridfill {

namespace {

absl::StatusOr<double> CallsPerS(double seconds, absl::FunctionRef<absl::Status()> call) {
  for (int warm_up = 0; warm_up < 3; ++warm_up) RETURN_IF_ERROR(call());
  const Clock::time_point start = Clock::now();
  int count = 0;
  for (; MicrosSince(start) < seconds * 1e6; ++count) RETURN_IF_ERROR(call());
  return count * 1e6 / MicrosSince(start);
}

// `image` is in GPU memory.
absl::StatusOr<double> EncodesPerS(const Gpu& gpu, nvjpegHandle_t library,
                                   const nvjpegImage_t& image, Extent size, double seconds) {
  RETURN_IF_ERROR(gpu.MakeCurrent());
  ASSIGN_OR_RETURN(const Stream owned_stream, MakeStream());
  cudaStream_t stream = owned_stream.get();
  Owned<nvjpegEncoderState_t, nvjpegEncoderStateDestroy> state;
  Owned<nvjpegEncoderParams_t, nvjpegEncoderParamsDestroy> params;
  RETURN_IF_ERROR(
      CreateInto(state, [&](auto* out) { return nvjpegEncoderStateCreate(library, out, stream); }));
  RETURN_IF_ERROR(CreateInto(
      params, [&](auto* out) { return nvjpegEncoderParamsCreate(library, out, stream); }));
  RETURN_IF_NVJPEG_ERROR(nvjpegEncoderParamsSetQuality(params.get(), 90, stream));
  RETURN_IF_NVJPEG_ERROR(
      nvjpegEncoderParamsSetSamplingFactors(params.get(), NVJPEG_CSS_420, stream));
  return CallsPerS(seconds, [&] {
    RETURN_IF_NVJPEG_ERROR(nvjpegEncodeImage(library, state.get(), params.get(), &image,
                                             NVJPEG_INPUT_RGBI, size.width, size.height, stream));
    return CudaStatus(cudaStreamSynchronize(stream), "encoding");
  });
}

}  // namespace

absl::StatusOr<double> NvjpegEncodesPerS(const std::string& file, double seconds) {
  ASSIGN_OR_RETURN(const FileInfo info, Probe(file, INT64_MAX));
  const ImageLayout& layout = info.layout;
  const HostBuffer decoded(layout.size_bytes());
  RETURN_IF_ERROR(Decode(file, info, decoded.data(), Never));
  ASSIGN_OR_RETURN(const auto gpu, Gpu::Open(0));
  ASSIGN_OR_RETURN(const DeviceBuffer pixels, gpu->Allocate(layout.size_bytes()));
  RETURN_IF_CUDA_ERROR(
      cudaMemcpy(pixels.get(), decoded.data(), layout.size_bytes(), cudaMemcpyHostToDevice));
  const nvjpegImage_t image = {{pixels.get()}, {static_cast<size_t>(layout.row_bytes())}};
  ASSIGN_OR_RETURN(const NvjpegLibrary library, OpenNvjpeg(NVJPEG_BACKEND_DEFAULT));
  std::future<absl::StatusOr<double>> threads[4];
  for (auto& thread : threads) {
    thread = std::async(std::launch::async, [&] {
      return EncodesPerS(*gpu, library.get(), image, layout.size(), seconds);
    });
  }
  double per_s = 0;
  for (auto& thread : threads) {
    ASSIGN_OR_RETURN(const double own_per_s, thread.get());
    per_s += own_per_s;
  }
  return per_s;
}

absl::StatusOr<double> NvjpegDecodesPerS(const std::string& file, double seconds) {
  ASSIGN_OR_RETURN(const FileInfo info, Probe(file, INT64_MAX));
  const ImageLayout& layout = info.layout;
  ASSIGN_OR_RETURN(const auto gpu, Gpu::Open(0));
  ASSIGN_OR_RETURN(const Stream stream, MakeStream());
  ASSIGN_OR_RETURN(const DeviceBuffer pixels, gpu->Allocate(kNvjpegBatch * layout.size_bytes()));
  ASSIGN_OR_RETURN(const NvjpegLibrary library, OpenNvjpeg(NVJPEG_BACKEND_HARDWARE));
  Owned<nvjpegJpegState_t, nvjpegJpegStateDestroy> state;
  RETURN_IF_ERROR(
      CreateInto(state, [&](auto* out) { return nvjpegJpegStateCreate(library.get(), out); }));
  RETURN_IF_NVJPEG_ERROR(nvjpegDecodeBatchedInitialize(library.get(), state.get(), kNvjpegBatch, 1,
                                                       NVJPEG_OUTPUT_RGBI));

  const std::vector files(kNvjpegBatch, reinterpret_cast<const unsigned char*>(file.data()));
  const std::vector sizes_bytes(kNvjpegBatch, file.size());
  std::vector<nvjpegImage_t> outputs(kNvjpegBatch);
  for (int i = 0; i < kNvjpegBatch; ++i) {
    outputs[i] = {{pixels.get() + i * layout.size_bytes()},
                  {static_cast<size_t>(layout.row_bytes())}};
  }
  const auto decode = [&] {
    RETURN_IF_NVJPEG_ERROR(nvjpegDecodeBatched(library.get(), state.get(), files.data(),
                                               sizes_bytes.data(), outputs.data(), stream.get()));
    return CudaStatus(cudaStreamSynchronize(stream.get()), "decoding");
  };
  ASSIGN_OR_RETURN(const double batches_per_s, CallsPerS(seconds, decode));
  return kNvjpegBatch * batches_per_s;
}

}  // namespace gridfill
