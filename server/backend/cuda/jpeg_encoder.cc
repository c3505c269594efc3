#include <utility>

#include "server/backend/cuda/device_image.h"
#include "server/backend/cuda/jpeg.h"
#include "server/base/bytes.h"

namespace gridfill {
namespace {

// An encoder's state keeps the memory of its largest picture. Past this, it is made anew instead.
constexpr int64_t kMaxKeptPixels = 16'000'000;

struct EncodeTask : Task {
  EncodeTask(Dispatcher& dispatcher, const Picture& in, int wanted_quality, absl::Cord& out)
      : Task(dispatcher), picture(in), quality(wanted_quality), file(out) {}

  const Picture& picture;
  const int quality;
  absl::Cord& file;
};

class EncodeWorker : public Worker {
 public:
  EncodeWorker(const Gpu& gpu, NvjpegLibrary library, Stream stream)
      : gpu_(gpu), library_(std::move(library)), stream_(std::move(stream)) {}

  void Run(uint64_t /*batch_id*/, std::span<Task* const> batch) override {
    for (Task* any : batch) {
      auto& task = static_cast<EncodeTask&>(*any);
      const Clock::time_point start = Clock::now();
      absl::Status status = Encode(task);
      if (!status.ok()) status.Update(Wait());  // the picture is freed next
      if (!status.ok() || task.picture.layout.pixels() > kMaxKeptPixels) state_.reset();
      task.job().metrics().encode_us = MicrosSince(start);
      task.End(std::move(status));
    }
  }

 private:
  absl::Status Wait() { return CudaStatus(cudaStreamSynchronize(stream_.get()), "encoding"); }

  absl::Status Prepare(int quality, bool colour) {
    nvjpegHandle_t library = library_.get();
    cudaStream_t stream = stream_.get();
    if (state_ == nullptr) {
      RETURN_IF_ERROR(CreateInto(
          state_, [&](auto* out) { return nvjpegEncoderStateCreate(library, out, stream); }));
    }
    if (prepared_for_ == std::pair(quality, colour)) return absl::OkStatus();
    prepared_for_ = {};
    if (params_ == nullptr) {
      RETURN_IF_ERROR(CreateInto(
          params_, [&](auto* out) { return nvjpegEncoderParamsCreate(library, out, stream); }));
    }
    RETURN_IF_NVJPEG_ERROR(nvjpegEncoderParamsSetQuality(params_.get(), quality, stream));
    RETURN_IF_NVJPEG_ERROR(nvjpegEncoderParamsSetSamplingFactors(
        params_.get(), colour ? NVJPEG_CSS_420 : NVJPEG_CSS_GRAY, stream));
    prepared_for_ = {quality, colour};
    return absl::OkStatus();
  }

  absl::Status Encode(EncodeTask& task) {
    nvjpegHandle_t library = library_.get();
    cudaStream_t stream = stream_.get();
    const ImageLayout& layout = task.picture.layout;
    const bool colour = layout.channels() == 3;
    RETURN_IF_ERROR(gpu_.MakeCurrent());
    RETURN_IF_ERROR(Prepare(task.quality, colour));

    const ImageView& view = DeviceImage::Of(task.picture).view;
    const nvjpegImage_t image = {{view.data}, {static_cast<size_t>(view.pitch_bytes)}};
    if (colour) {
      RETURN_IF_NVJPEG_ERROR(
          nvjpegEncodeImage(library, state_.get(), params_.get(), &image,
                            layout.blue_first() ? NVJPEG_INPUT_BGRI : NVJPEG_INPUT_RGBI, view.width,
                            view.height, stream));
    } else {
      RETURN_IF_NVJPEG_ERROR(nvjpegEncodeYUV(library, state_.get(), params_.get(), &image,
                                             NVJPEG_CSS_GRAY, view.width, view.height, stream));
    }
    RETURN_IF_ERROR(Wait());
    size_t size_bytes = 0;
    RETURN_IF_NVJPEG_ERROR(
        nvjpegEncodeRetrieveBitstream(library, state_.get(), nullptr, &size_bytes, stream));
    HostBuffer file = gpu_.AllocateResult(static_cast<int64_t>(size_bytes));
    const nvjpegStatus_t fetched =
        nvjpegEncodeRetrieveBitstream(library, state_.get(), file.data(), &size_bytes, stream);
    RETURN_IF_ERROR(Wait());  // even after a failure, or a late copy could reach another reply
    RETURN_IF_ERROR(NvjpegStatus(fetched, "nvjpegEncodeRetrieveBitstream"));
    task.file = std::move(file).ToCord().Subcord(0, size_bytes);
    return absl::OkStatus();
  }

  const Gpu& gpu_;
  const NvjpegLibrary library_;
  const Stream stream_;
  Owned<nvjpegEncoderState_t, nvjpegEncoderStateDestroy> state_;
  Owned<nvjpegEncoderParams_t, nvjpegEncoderParamsDestroy> params_;
  std::pair<int, bool> prepared_for_;  // quality and colour
};

}  // namespace

bool NvjpegCanEncode(const ImageLayout& layout) {
  return layout.sample_bytes == 1 && !layout.has_alpha();
}

std::unique_ptr<Task> MakeEncodeTask(Dispatcher& dispatcher, const Picture& picture, int quality,
                                     absl::Cord& file) {
  return std::make_unique<EncodeTask>(dispatcher, picture, quality, file);
}

absl::StatusOr<std::unique_ptr<Worker>> MakeEncodeWorker(const Gpu& gpu, NvjpegLibrary library) {
  ASSIGN_OR_RETURN(Stream stream, MakeStream());
  return std::make_unique<EncodeWorker>(gpu, std::move(library), std::move(stream));
}

}  // namespace gridfill
