#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "kernels/jpeg/work.h"
#include "server/backend/cuda/device_image.h"
#include "server/backend/cuda/jpeg.h"
#include "server/backend/cuda/run_now.h"

namespace gridfill {
namespace {

// On narrower pictures, libjpeg and the engines fill in colour differently.
constexpr int kMinSide = 16;
constexpr int64_t kStagingBytes = 2 * kTransferBandBytes;

struct DecodeTask : Task {
  DecodeTask(Dispatcher& dispatcher, std::string_view jpeg, ScanCheck prepared, Picture& out)
      : Task(dispatcher), file(jpeg), check(std::move(prepared)), picture(out) {}

  int64_t NextCostNs() const override {
    return 20'000 + std::max(picture.layout.pixels() / 14, std::ssize(file) / 8);
  }
  const unsigned char* bytes() const { return reinterpret_cast<const unsigned char*>(file.data()); }

  const std::string_view file;
  const ScanCheck check;
  Picture& picture;
};

class DecodeWorker : public Worker {
 public:
  DecodeWorker(const Gpu& gpu, NvjpegLibrary library) : gpu_(gpu), library_(std::move(library)) {}

  absl::Status Initialize() {
    ASSIGN_OR_RETURN(runner_, BatchRunner::Create(gpu_, kStagingBytes));
    RETURN_IF_ERROR(
        CreateInto(state_, [&](auto* out) { return nvjpegJpegStateCreate(library_.get(), out); }));
    return CreateInto(header_,
                      [&](auto* out) { return nvjpegJpegStreamCreate(library_.get(), out); });
  }

  void Run(uint64_t /*batch_id*/, std::span<Task* const> batch) override {
    const Clock::time_point start = Clock::now();
    const absl::StatusOr<absl::Cord> whole = CheckScans(batch);
    std::vector<DecodeTask*> by_colour[2];  // a batch has one output format
    for (size_t i = 0; i < batch.size(); ++i) {
      auto& task = static_cast<DecodeTask&>(*batch[i]);
      const absl::Status status = whole.ok() && (*whole)[i] == 1 ? Accept(task) : whole.status();
      if (task.picture.on_device) by_colour[task.picture.layout.channels() == 3].push_back(&task);
      if (!status.ok()) task.End(status);
    }
    for (const std::vector<DecodeTask*>& tasks : by_colour) {
      const absl::Status together = tasks.empty() ? absl::OkStatus() : Decode(tasks);
      if (together.ok()) continue;
      // One status covers the batch, so only decoding singly shows which file is at fault.
      for (DecodeTask* task : tasks) {
        const absl::Status alone = tasks.size() == 1 ? together : Decode({&task, 1});
        if (!alone.ok()) task->picture.on_device.reset();
        // The host's pixels differ by a level, so load must not be what sends a file there.
        if (absl::IsResourceExhausted(alone) || absl::IsUnavailable(alone)) task->End(alone);
      }
    }
    for (Task* task : batch) {
      task->job().metrics().decode_us += MicrosSince(start);
      if (!task->ended()) task->End(absl::OkStatus());
    }
  }

 private:
  // A byte for each task: 1 if its scan holds exactly its blocks.
  absl::StatusOr<absl::Cord> CheckScans(std::span<Task* const> batch) {
    RETURN_IF_ERROR(gpu_.MakeCurrent());
    const int64_t count = std::ssize(batch);
    int64_t used_bytes = PitchBytes(count);
    int64_t total_bytes = used_bytes;
    for (Task* task : batch)
      total_bytes += std::ssize(static_cast<DecodeTask*>(task)->check.input());
    Program program;
    ASSIGN_OR_RETURN(uint8_t* memory, program.Allocate(gpu_, total_bytes));
    std::vector<WorkItem> items;
    for (Task* task : batch) {
      const ScanCheck& check = static_cast<DecodeTask*>(task)->check;
      program.AddUpload(check.input(), memory + used_bytes);
      items.push_back(check.Work(memory + used_bytes, memory + items.size()));
      used_bytes += std::ssize(check.input());
    }
    program.AddKernels(kMain, std::move(items));
    absl::Cord whole;
    program.AddDownload(gpu_, {memory, count, count, 1},
                        [&whole](absl::Cord bytes) { whole = std::move(bytes); });
    RETURN_IF_ERROR(RunPrograms(*runner_, {&program, 1}).status());
    return whole;
  }

  // Gives the picture memory if the engines take its file.
  absl::Status Accept(DecodeTask& task) {
    int unsupported = 1;
    unsigned width = 0, height = 0;
    const ImageLayout& layout = task.picture.layout;
    if (nvjpegJpegStreamParseHeader(library_.get(), task.bytes(), task.file.size(),
                                    header_.get()) != 0 ||
        nvjpegDecodeBatchedSupported(library_.get(), header_.get(), &unsupported) != 0 ||
        unsupported != 0 ||
        nvjpegJpegStreamGetFrameDimensions(header_.get(), &width, &height) != 0 ||
        std::cmp_not_equal(width, layout.width) || std::cmp_not_equal(height, layout.height)) {
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(task.picture.on_device, DeviceImage::Allocate(gpu_, layout));
    return absl::OkStatus();
  }

  absl::Status Decode(std::span<DecodeTask* const> tasks) {
    const absl::Status enqueued = Enqueue(tasks);
    const absl::Status ended = CudaStatus(cudaStreamSynchronize(runner_->stream()), "decoding");
    if (!enqueued.ok()) prepared_for_ = {};
    return enqueued.ok() ? ended : enqueued;
  }

  absl::Status Enqueue(std::span<DecodeTask* const> tasks) {
    std::vector<const unsigned char*> files;
    std::vector<size_t> sizes_bytes;
    std::vector<nvjpegImage_t> outputs;
    for (const DecodeTask* task : tasks) {
      const ImageView& view = DeviceImage::Of(task->picture).view;
      files.push_back(task->bytes());
      sizes_bytes.push_back(task->file.size());
      outputs.push_back({{view.data}, {static_cast<size_t>(view.pitch_bytes)}});
    }
    const bool colour = tasks.front()->picture.layout.channels() == 3;
    const std::pair shape(static_cast<int>(tasks.size()),
                          colour ? NVJPEG_OUTPUT_RGBI : NVJPEG_OUTPUT_Y);
    if (std::exchange(prepared_for_, shape) != shape) {
      RETURN_IF_NVJPEG_ERROR(nvjpegDecodeBatchedInitialize(library_.get(), state_.get(),
                                                           shape.first, 1, shape.second));
    }
    RETURN_IF_NVJPEG_ERROR(nvjpegDecodeBatched(library_.get(), state_.get(), files.data(),
                                               sizes_bytes.data(), outputs.data(),
                                               runner_->stream()));
    return absl::OkStatus();
  }

  const Gpu& gpu_;
  const NvjpegLibrary library_;
  std::unique_ptr<BatchRunner> runner_;
  Owned<nvjpegJpegState_t, nvjpegJpegStateDestroy> state_;
  Owned<nvjpegJpegStream_t, nvjpegJpegStreamDestroy> header_;
  std::pair<int, nvjpegOutputFormat_t> prepared_for_;
};

}  // namespace

std::unique_ptr<Task> MakeDecodeTask(Dispatcher& dispatcher, std::string_view file,
                                     const JpegScan& scan, Picture& picture) {
  if (std::min(picture.layout.width, picture.layout.height) < kMinSide) return nullptr;
  std::optional<ScanCheck> check = ScanCheck::Prepare(file, scan);
  if (!check) return nullptr;
  return std::make_unique<DecodeTask>(dispatcher, file, *std::move(check), picture);
}

absl::StatusOr<std::unique_ptr<Worker>> MakeDecodeWorker(const Gpu& gpu) {
  ASSIGN_OR_RETURN(NvjpegLibrary hardware, OpenNvjpeg(NVJPEG_BACKEND_HARDWARE));
  auto worker = std::make_unique<DecodeWorker>(gpu, std::move(hardware));
  RETURN_IF_ERROR(worker->Initialize());
  return worker;
}

}  // namespace gridfill
