#include "server/backend/cuda/batch_runner.h"

#include <algorithm>
#include <cstring>

#include "kernels/grid/layout.h"
#include "server/base/bytes.h"
#include "server/base/exceptions.h"

namespace gridfill {
namespace {

constexpr int64_t kTableBytes = 4 * kMiB;
constexpr int64_t kLaunchCostNs = 5000;

int64_t StagingBytes(const DeviceRows& rows) { return RoundUp<int64_t>(rows.span_bytes(), 256); }

}  // namespace

// Independent copies, issued in one call.
class BatchRunner::Copies {
 public:
  void Add(void* to, const void* from, int64_t size_bytes) {
    if (size_bytes == 0) return;
    to_.push_back(to);
    from_.push_back(from);
    sizes_bytes_.push_back(size_bytes);
  }

  absl::Status Enqueue(cudaStream_t stream) {
    if (to_.empty()) return absl::OkStatus();
    cudaMemcpyAttributes attributes = {};
    attributes.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
    attributes.flags = cudaMemcpyFlagPreferOverlapWithCompute;
    size_t first = 0;
    RETURN_IF_CUDA_ERROR(cudaMemcpyBatchAsync(to_.data(), from_.data(), sizes_bytes_.data(),
                                              to_.size(), &attributes, &first, 1, stream));
    return absl::OkStatus();
  }

 private:
  std::vector<void*> to_;
  std::vector<const void*> from_;
  std::vector<size_t> sizes_bytes_;
};

absl::StatusOr<std::unique_ptr<BatchRunner>> BatchRunner::Create(const Gpu& gpu,
                                                                 int64_t staging_bytes) {
  std::unique_ptr<BatchRunner> runner(new BatchRunner(gpu, staging_bytes));
  ASSIGN_OR_RETURN(runner->stream_, MakeStream());
  ASSIGN_OR_RETURN(runner->staging_, MakePinnedBuffer(staging_bytes));
  ASSIGN_OR_RETURN(runner->host_tables_, MakePinnedBuffer(kTableBytes));
  ASSIGN_OR_RETURN(runner->device_tables_, gpu.Allocate(kTableBytes));
  return runner;
}

void BatchRunner::Take(int owner, std::deque<Step>& steps, int64_t budget_ns) {
  for (int phase = 0; !steps.empty() && budget_ns > 0; steps.pop_front()) {
    Step& step = steps.front();
    if (step.phase < std::exchange(phase, step.phase)) return;
    budget_ns -= step.cost_ns();
    if (!TryAdd(owner, step)) return;
  }
}

bool BatchRunner::TryAdd(int owner, Step& step) {
  const auto reserve = [](int64_t& used_bytes, int64_t more_bytes, int64_t capacity_bytes) {
    if (used_bytes + more_bytes > capacity_bytes) return false;
    used_bytes += more_bytes;
    return true;
  };
  if (const auto* upload = std::get_if<Upload>(&step.action)) {
    if (!reserve(batch_.upload_bytes, StagingBytes(upload->to), staging_bytes_)) return false;
    batch_.uploads.push_back(*upload);
  } else if (const auto* download = std::get_if<Download>(&step.action)) {
    if (!reserve(batch_.download_bytes, StagingBytes(download->from), staging_bytes_)) return false;
    batch_.downloads.push_back(*download);
  } else {
    auto& item = std::get<WorkItem>(step.action);
    if (!reserve(batch_.table_bytes, MaxTableBytes(item) + kMaxSmIds, kTableBytes)) return false;
    Group& group = batch_.groups[{step.phase, item.variant->name}];
    group.cost_ns += item.cost_ns;
    group.items.push_back(std::move(item));
    group.owners.push_back(owner);
  }
  return true;
}

// Work that takes less time than a launch of its own rides along with a larger kindred launch.
void BatchRunner::JoinSmallLaunches() {
  for (auto& [key, small] : batch_.groups) {
    if (small.cost_ns > kLaunchCostNs || std::ranges::any_of(small.items, &WorkItem::pinned))
      continue;
    const std::string& kin = small.items.front().variant->kin;
    for (auto& [other_key, large] : batch_.groups) {
      if (kin.empty() || other_key.first != key.first || large.cost_ns <= small.cost_ns ||
          large.items.empty() || large.items.front().variant->kin != kin) {
        continue;
      }
      for (WorkItem& item : small.items) {
        item.variant = large.items.front().variant;
        large.items.push_back(std::move(item));
      }
      large.owners.insert(large.owners.end(), small.owners.begin(), small.owners.end());
      small.items.clear();
      break;
    }
  }
  std::erase_if(batch_.groups, [](const auto& entry) { return entry.second.items.empty(); });
}

absl::StatusOr<BatchReport> BatchRunner::Run() {
  JoinSmallLaunches();
  const Batch batch = std::exchange(batch_, {});
  BatchReport report;
  const absl::Status enqueued = CatchExceptions([&] { return Enqueue(batch, report); });
  RETURN_IF_CUDA_ERROR(cudaStreamSynchronize(stream()));
  RETURN_IF_ERROR(enqueued);
  RETURN_IF_ERROR(Collect(batch, report));
  return report;
}

absl::StatusOr<std::vector<Grid>> BatchRunner::WriteTables(const Batch& batch, BatchReport& report,
                                                           Copies& copies) {
  int64_t used_bytes = kMaxSmIds * std::ssize(batch.groups);
  std::memset(host_tables_.get(), 0, used_bytes);
  std::vector<Grid> grids;
  for (const auto& [key, group] : batch.groups) {
    const Variant& variant = *group.items.front().variant;
    ASSIGN_OR_RETURN(const KernelFacts facts, gpu_.Inspect(variant));
    const int resident_blocks = facts.blocks_per_sm * gpu_.properties().multiProcessorCount;
    if (resident_blocks == 0) return absl::InternalError(variant.name + " cannot run on this card");
    const GridLayout layout(group.items, resident_blocks);
    grids.push_back(layout.WriteTable(host_tables_.get() + used_bytes,
                                      device_tables_.get() + used_bytes,
                                      device_tables_.get() + kMaxSmIds * grids.size()));
    used_bytes += layout.table_bytes();

    BatchReport::Launch& launch = report.launches.emplace_back(key.first);
    launch.record = {.variant = variant.name,
                     .grid_blocks = layout.blocks(),
                     .block_x = variant.block.width,
                     .block_y = variant.block.height,
                     .registers_per_thread = facts.registers_per_thread,
                     .shared_bytes_per_block = facts.shared_bytes_per_block,
                     .occupancy = facts.occupancy,
                     .waves = static_cast<double>(layout.blocks()) / resident_blocks};
    for (size_t i = 0; i < group.items.size(); ++i) {
      launch.owner_blocks.emplace_back(group.owners[i], layout.BlocksOf(group.items[i]));
    }
  }
  copies.Add(device_tables_.get(), host_tables_.get(), used_bytes);
  return grids;
}

absl::Status BatchRunner::Mark(size_t index) {
  if (index == marks_.size()) {
    ASSIGN_OR_RETURN(Event event, MakeEvent());
    marks_.push_back(std::move(event));
  }
  return CudaStatus(cudaEventRecord(marks_[index].get(), stream()), "cudaEventRecord");
}

absl::Status BatchRunner::Enqueue(const Batch& batch, BatchReport& report) {
  Copies up;
  uint8_t* staged = staging_.get();
  for (const auto& [source, offset_bytes, stride_bytes, to] : batch.uploads) {
    GatherRows(source, offset_bytes, stride_bytes, to.row_bytes, to.rows, staged, to.pitch_bytes);
    up.Add(to.data, staged, to.span_bytes());
    staged += StagingBytes(to);
  }
  ASSIGN_OR_RETURN(std::vector<Grid> grids, WriteTables(batch, report, up));

  size_t marks = 0;
  RETURN_IF_ERROR(Mark(marks++));
  RETURN_IF_ERROR(up.Enqueue(stream()));
  RETURN_IF_ERROR(Mark(marks++));
  for (size_t i = 0; const auto& [key, group] : batch.groups) {
    const Variant& variant = *group.items.front().variant;
    void* arguments[] = {&grids[i]};
    RETURN_IF_CUDA_ERROR(cudaLaunchKernel(reinterpret_cast<const void*>(variant.kernel),
                                          dim3(report.launches[i++].record.grid_blocks),
                                          dim3(variant.block.width, variant.block.height),
                                          arguments, variant.dynamic_shared_bytes, stream()));
    RETURN_IF_ERROR(Mark(marks++));
  }

  Copies down;
  down.Add(host_tables_.get(), device_tables_.get(), kMaxSmIds * std::ssize(grids));
  staged = staging_.get();
  for (const Download& download : batch.downloads) {
    down.Add(download.direct ? download.packed : staged, download.from.data,
             download.from.span_bytes());
    staged += StagingBytes(download.from);
  }
  RETURN_IF_ERROR(down.Enqueue(stream()));
  return Mark(marks);
}

absl::Status BatchRunner::Collect(const Batch& batch, BatchReport& report) const {
  const uint8_t* staged = staging_.get();
  for (const auto& [from, packed, direct] : batch.downloads) {
    for (int64_t row = 0; !direct && row < from.rows; ++row) {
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
