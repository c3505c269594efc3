#include "server/backend/cuda/batch_runner.h"

#include <algorithm>
#include <cstring>
#include <iterator>

#include "kernels/grid/layout.h"
#include "server/base/bytes.h"
#include "server/base/exceptions.h"

namespace gridfill {

// Spinning saves a small, lone call the time of a wake-up. Several uploads suggest a busy server,
// whose other calls need the core. Large ones take so long that a wake-up hardly counts.
constexpr size_t kLeastUploadsToSleep = 4;
constexpr int64_t kLeastUploadBytesToSleep = kMiB;

// Independent copies, issued in one call if the driver can take that.
class BatchRunner::Copies {
 public:
  void Add(void* to, const void* from, int64_t size_bytes) {
    if (size_bytes == 0) return;
    to_.push_back(to);
    from_.push_back(const_cast<void*>(from));
    sizes_bytes_.push_back(size_bytes);
  }

  absl::Status Enqueue(const Gpu& gpu, cudaStream_t stream) {
    if (to_.empty() || !gpu.batches_copies()) {
      for (size_t i = 0; i < to_.size(); ++i) {
        RETURN_IF_CUDA_ERROR(
            cudaMemcpyAsync(to_[i], from_[i], sizes_bytes_[i], cudaMemcpyDefault, stream));
      }
      return absl::OkStatus();
    }
    cudaMemcpyAttributes attributes = {};
    attributes.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
    attributes.flags = cudaMemcpyFlagPreferOverlapWithCompute;
    size_t first = 0, failed = 0;
    RETURN_IF_CUDA_ERROR(cudaMemcpyBatchAsync(to_.data(), from_.data(), sizes_bytes_.data(),
                                              to_.size(), &attributes, &first, 1, &failed, stream));
    return absl::OkStatus();
  }

 private:
  std::vector<void*> to_;
  std::vector<void*> from_;
  std::vector<size_t> sizes_bytes_;
};

struct BatchRunner::Tables {
  std::vector<Grid> grids;
  int64_t written_bytes = 0;  // by the kernels, at the start
  int64_t size_bytes = 0;
  // Where each report is wanted, and where its copy on the host will lie.
  std::vector<std::pair<uint64_t*, const uint64_t*>> reports;
};

void BatchReport::Append(BatchReport later) {
  upload_us += later.upload_us;
  kernels_us += later.kernels_us;
  download_us += later.download_us;
  std::ranges::move(later.launches, std::back_inserter(launches));
}

absl::StatusOr<std::unique_ptr<BatchRunner>> BatchRunner::Create(const Gpu& gpu, bool urgent) {
  std::unique_ptr<BatchRunner> runner(new BatchRunner(gpu));
  ASSIGN_OR_RETURN(runner->stream_, MakeStream(urgent));
  ASSIGN_OR_RETURN(runner->staging_, MakePinnedBuffer(kStagingBytes));
  ASSIGN_OR_RETURN(runner->host_tables_, MakePinnedBuffer(kTableBytes));
  ASSIGN_OR_RETURN(runner->device_tables_, gpu.Allocate(kTableBytes));
  ASSIGN_OR_RETURN(runner->wake_up_, MakeEvent(cudaEventBlockingSync | cudaEventDisableTiming));
  return runner;
}

absl::StatusOr<BatchReport> BatchRunner::Run(Batch batch) {
  BatchReport report;
  Tables tables;
  const absl::Status enqueued =
      CatchExceptions([&] { return Enqueue(batch, batch.TakeLaunches(), tables, report); });
  RETURN_IF_CUDA_ERROR(cudaStreamSynchronize(stream()));
  RETURN_IF_ERROR(enqueued);
  RETURN_IF_ERROR(Collect(batch, tables, report));
  return report;
}

absl::Status BatchRunner::WriteTables(std::span<const Launch> launches, Tables& tables,
                                      BatchReport& report) {
  const auto reports_bytes = [](const Launch& launch) -> int64_t {
    return std::ranges::any_of(launch.items, &WorkItem::report)
               ? RoundUp<int64_t>(sizeof(uint64_t) * launch.items.size(), 16)
               : 0;
  };
  int64_t reports_at = tables.written_bytes = kMaxSmIds * std::ssize(launches);
  for (const Launch& launch : launches) tables.written_bytes += reports_bytes(launch);
  std::memset(host_tables_.get(), 0, tables.written_bytes);
  tables.size_bytes = tables.written_bytes;

  for (const Launch& launch : launches) {
    const Variant& variant = *launch.variant;
    ASSIGN_OR_RETURN(const KernelFacts facts, gpu_.Inspect(variant));
    const int resident_blocks = facts.blocks_per_sm * gpu_.properties().multiProcessorCount;
    if (resident_blocks == 0) return absl::InternalError(variant.name + " cannot run on this card");
    const GridLayout layout(launch.items, resident_blocks);
    Grid grid = layout.WriteTable(host_tables_.get() + tables.size_bytes,
                                  device_tables_.get() + tables.size_bytes);
    tables.size_bytes += layout.table_bytes();
    grid.sm_seen = device_tables_.get() + kMaxSmIds * tables.grids.size();
    grid.reports = reinterpret_cast<decltype(grid.reports)>(device_tables_.get() + reports_at);
    tables.grids.push_back(grid);
    const auto* copy = reinterpret_cast<const uint64_t*>(host_tables_.get() + reports_at);
    for (const WorkItem* item : layout.items()) {
      if (item->report != nullptr) tables.reports.emplace_back(item->report, copy);
      ++copy;
    }
    reports_at += reports_bytes(launch);

    BatchReport::Launch& listed = report.launches.emplace_back(variant.phase);
    listed.record = {.variant = variant.name,
                     .grid_blocks = layout.blocks(),
                     .block_x = variant.block.width,
                     .block_y = variant.block.height,
                     .registers_per_thread = facts.registers_per_thread,
                     .shared_bytes_per_block = facts.shared_bytes_per_block,
                     .occupancy = facts.occupancy,
                     .waves = static_cast<double>(layout.blocks()) / resident_blocks};
    for (size_t i = 0; i < launch.items.size(); ++i)
      listed.owner_blocks.emplace_back(launch.owners[i], layout.BlocksOf(launch.items[i]));
  }
  return absl::OkStatus();
}

absl::Status BatchRunner::Mark(size_t index) {
  if (index == marks_.size()) {
    ASSIGN_OR_RETURN(Event event, MakeEvent());
    marks_.push_back(std::move(event));
  }
  return CudaStatus(cudaEventRecord(marks_[index].get(), stream()), "cudaEventRecord");
}

absl::Status BatchRunner::SleepUntilDone() {
  RETURN_IF_CUDA_ERROR(cudaEventRecord(wake_up_.get(), stream()));
  return CudaStatus(cudaEventSynchronize(wake_up_.get()), "cudaEventSynchronize");
}

absl::Status BatchRunner::Enqueue(const Batch& batch, std::span<const Launch> launches,
                                  Tables& tables, BatchReport& report) {
  Copies up;
  uint8_t* staged = staging_.get();
  for (const auto& [source, offset_bytes, stride_bytes, to] : batch.uploads()) {
    GatherRows(source, offset_bytes, stride_bytes, to.row_bytes, to.rows, staged, to.pitch_bytes);
    up.Add(to.data, staged, to.span_bytes());
    staged += StagingBytes(to);
  }
  RETURN_IF_ERROR(WriteTables(launches, tables, report));
  up.Add(device_tables_.get(), host_tables_.get(), tables.size_bytes);

  size_t marks = 0;
  RETURN_IF_ERROR(Mark(marks++));
  RETURN_IF_ERROR(up.Enqueue(gpu_, stream()));
  RETURN_IF_ERROR(Mark(marks++));
  for (size_t i = 0; i < launches.size(); ++i) {
    const Variant& variant = *launches[i].variant;
    void* arguments[] = {&tables.grids[i]};
    RETURN_IF_CUDA_ERROR(cudaLaunchKernel(reinterpret_cast<const void*>(variant.kernel),
                                          dim3(report.launches[i].record.grid_blocks),
                                          dim3(variant.block.width, variant.block.height),
                                          arguments, variant.dynamic_shared_bytes, stream()));
    RETURN_IF_ERROR(Mark(marks++));
    // Streams share the card's queues, so work queued behind a long launch could block others.
    if (std::ranges::any_of(launches[i].items, &WorkItem::runs_long))
      RETURN_IF_ERROR(SleepUntilDone());
  }

  Copies down;
  down.Add(host_tables_.get(), device_tables_.get(), tables.written_bytes);
  staged = staging_.get();
  for (const Download& download : batch.downloads()) {
    down.Add(download.direct ? download.packed : staged, download.from.data,
             download.from.span_bytes());
    if (!download.direct) staged += StagingBytes(download.from);
  }
  RETURN_IF_ERROR(down.Enqueue(gpu_, stream()));
  RETURN_IF_ERROR(Mark(marks));
  const bool sleeps = batch.uploads().size() >= kLeastUploadsToSleep ||
                      batch.upload_bytes() >= kLeastUploadBytesToSleep;
  return sleeps ? SleepUntilDone() : absl::OkStatus();
}

absl::Status BatchRunner::Collect(const Batch& batch, const Tables& tables,
                                  BatchReport& report) const {
  for (const auto& [wanted, copy] : tables.reports) *wanted |= *copy;
  const uint8_t* staged = staging_.get();
  for (const auto& [from, packed, direct] : batch.downloads()) {
    if (direct) continue;
    for (int64_t row = 0; row < from.rows; ++row) {
      std::memcpy(packed + row * from.row_bytes, staged + row * from.pitch_bytes, from.row_bytes);
    }
    staged += StagingBytes(from);
  }

  const size_t count = report.launches.size();
  ASSIGN_OR_RETURN(report.upload_us, ElapsedUs(marks_[0], marks_[1]));
  for (size_t i = 0; i < count; ++i) {
    LaunchRecord& record = report.launches[i].record;
    ASSIGN_OR_RETURN(record.kernel_us, ElapsedUs(marks_[i + 1], marks_[i + 2]));
    report.kernels_us += record.kernel_us;
    const uint8_t* sm_seen = host_tables_.get() + kMaxSmIds * i;
    record.sms_used = static_cast<int>(std::count(sm_seen, sm_seen + kMaxSmIds, 1));
  }
  ASSIGN_OR_RETURN(report.download_us, ElapsedUs(marks_[count + 1], marks_[count + 2]));
  return absl::OkStatus();
}

}  // namespace gridfill
