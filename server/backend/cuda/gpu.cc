#include "server/backend/cuda/gpu.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "kernels/crop/crop.h"

namespace gridfill {
namespace {

constexpr int64_t kFirstPoolBytes = 2048 * kMiB;
constexpr int64_t kResultArenaBytes = 256 * kMiB;

absl::Status FindDevice(int device) {
  int driver = 0;
  RETURN_IF_CUDA_ERROR(cudaDriverGetVersion(&driver));
  if (driver == 0) {
    return absl::FailedPreconditionError(
        "no CUDA device: there is no NVIDIA driver (a container needs --gpus)");
  }
  if (driver < CUDART_VERSION / 1000 * 1000) {
    return absl::FailedPreconditionError(
        absl::StrCat("the NVIDIA driver is older than 525: it supports CUDA ", driver / 1000, ".",
                     driver % 1000 / 10, ", and ", CUDART_VERSION / 1000, ".0 is needed"));
  }
  int count = 0;
  if (const cudaError_t error = cudaGetDeviceCount(&count); error != cudaSuccess) {
    return absl::FailedPreconditionError(
        absl::StrCat("no CUDA device: ", cudaGetErrorString(error)));
  }
  if (device >= count) {
    return absl::FailedPreconditionError(
        absl::StrCat("no CUDA device ", device, ": this machine has ", count));
  }
  return absl::OkStatus();
}

}  // namespace

struct Gpu::ResultArena {
  explicit ResultArena(PinnedBuffer pinned) : memory(std::move(pinned)) {}

  const PinnedBuffer memory;
  Arena parts{memory.get(), kResultArenaBytes};
};

void ReturnToPool::operator()(uint8_t* data) const {
  gpu->used_bytes_ -= size_bytes;
  if (from_arena) return gpu->arena_->GiveBack(data, size_bytes);
  LogIfNotReleased(cudaSetDevice(gpu->device_));
  LogIfNotReleased(gpu->pool_ ? cudaFreeAsync(data, gpu->pool_stream_.get()) : cudaFree(data));
}

absl::StatusOr<std::unique_ptr<Gpu>> Gpu::Open(int device, bool basic) {
  // Streams that share one of the default eight hardware queues wait for each other's work.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", /*overwrite=*/0);
  RETURN_IF_ERROR(FindDevice(device));
  std::unique_ptr<Gpu> gpu(new Gpu(device));
  RETURN_IF_ERROR(gpu->Initialize(basic));
  return gpu;
}

absl::Status Gpu::Initialize(bool basic) {
  RETURN_IF_ERROR(MakeCurrent());
  // Waiting threads spin, for latency, but give way to any thread with work to do.
  RETURN_IF_CUDA_ERROR(cudaSetDeviceFlags(cudaDeviceScheduleYield));
  RETURN_IF_CUDA_ERROR(cudaGetDeviceProperties(&properties_, device_));
  if (const auto facts = Inspect(CropVariants().front()); !facts.ok()) {
    const int architecture = 10 * properties_.major + properties_.minor;
    return absl::FailedPreconditionError(
        absl::StrCat("this build's kernels do not load on the ", properties_.name,
                     ", which needs "
                     "CMAKE_CUDA_ARCHITECTURES to include ",
                     architecture, " (", facts.status().message(), ")"));
  }
  int driver = 0;
  RETURN_IF_CUDA_ERROR(cudaDriverGetVersion(&driver));
  batches_copies_ = !basic && driver >= 12'080;  // driver 570 brought cudaMemcpyBatchAsync
  size_t free_bytes, total_bytes;
  RETURN_IF_CUDA_ERROR(cudaMemGetInfo(&free_bytes, &total_bytes));
  free_bytes_at_start_ = static_cast<int64_t>(free_bytes);

  ASSIGN_OR_RETURN(pool_stream_, MakeStream());
  return !basic && properties_.memoryPoolsSupported ? CreatePool() : absl::OkStatus();
}

absl::Status Gpu::CreatePool() {
  cudaMemPoolProps pool_properties = {};
  pool_properties.allocType = cudaMemAllocationTypePinned;
  pool_properties.location = {cudaMemLocationTypeDevice, device_};
  cudaMemPool_t pool;
  RETURN_IF_CUDA_ERROR(cudaMemPoolCreate(&pool, &pool_properties));
  pool_.reset(pool);
  uint64_t keep_bytes = UINT64_MAX;
  RETURN_IF_CUDA_ERROR(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_bytes));
  return Allocate(std::min(kFirstPoolBytes, free_bytes_at_start_ / 4)).status();
}

absl::Status Gpu::ReserveArenas() {
  // A small share of the card, as a buffer that does not fit in the arena cannot use any of it.
  const int64_t size_bytes = std::min(kFirstPoolBytes, free_bytes_at_start_ / 16);
  ASSIGN_OR_RETURN(arena_memory_, Allocate(size_bytes));
  used_bytes_ -= size_bytes;
  arena_ = std::make_unique<Arena>(arena_memory_.get(), size_bytes);
  ASSIGN_OR_RETURN(PinnedBuffer pinned, MakePinnedBuffer(kResultArenaBytes));
  results_ = std::make_shared<ResultArena>(std::move(pinned));
  return absl::OkStatus();
}

SmLimits Gpu::sm_limits() const {
  return {
      .threads = properties_.maxThreadsPerMultiProcessor,
      .blocks = properties_.maxBlocksPerMultiProcessor,
      .registers = properties_.regsPerMultiprocessor,
      .shared_bytes = static_cast<int>(properties_.sharedMemPerMultiprocessor),
      .reserved_shared_bytes_per_block = static_cast<int>(properties_.reservedSharedMemPerBlock),
      .shared_unit_bytes = properties_.major < 8 ? 256 : 128,
      .threads_per_block = properties_.maxThreadsPerBlock};
}

absl::Status Gpu::MakeCurrent() const {
  return CudaStatus(cudaSetDevice(device_), "cudaSetDevice");
}

absl::Status Gpu::Health() const {
  RETURN_IF_ERROR(MakeCurrent());
  const cudaError_t error = cudaStreamQuery(pool_stream_.get());
  return CudaStatus(error == cudaErrorNotReady ? cudaSuccess : error, "earlier work");
}

absl::StatusOr<KernelFacts> Gpu::Inspect(const Variant& variant) const {
  absl::MutexLock lock(mutex_);
  if (const auto found = facts_.find(&variant); found != facts_.end()) return found->second;

  const void* kernel = reinterpret_cast<const void*>(variant.kernel);
  cudaFuncAttributes attributes;
  RETURN_IF_CUDA_ERROR(cudaFuncGetAttributes(&attributes, kernel));
  const int threads = variant.block.width * variant.block.height;
  KernelFacts facts = {attributes.numRegs,
                       static_cast<int>(attributes.sharedSizeBytes) + variant.dynamic_shared_bytes};
  // The code that was compiled decides, not the card: a kernel built for too old a one is empty.
  if (attributes.ptxVersion >= variant.min_architecture &&
      threads <= attributes.maxThreadsPerBlock &&
      facts.shared_bytes_per_block <= static_cast<int>(properties_.sharedMemPerBlockOptin)) {
    RETURN_IF_CUDA_ERROR(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                              variant.dynamic_shared_bytes));
    // An SM divides its memory anew only when it is idle. With the most as shared memory, any other
    // kernel can start beside this one.
    if (variant.may_run_long) {
      RETURN_IF_CUDA_ERROR(cudaFuncSetAttribute(
          kernel, cudaFuncAttributePreferredSharedMemoryCarveout, cudaSharedmemCarveoutMaxShared));
    }
    RETURN_IF_CUDA_ERROR(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
        &facts.blocks_per_sm, kernel, threads, variant.dynamic_shared_bytes));
    facts.occupancy = static_cast<double>(facts.blocks_per_sm * RoundUp(threads, 32)) /
                      properties_.maxThreadsPerMultiProcessor;
  }
  return facts_[&variant] = facts;
}

absl::StatusOr<DeviceBuffer> Gpu::Allocate(int64_t size_bytes) const {
  if (size_bytes == 0) return DeviceBuffer();
  if (uint8_t* part = arena_ ? arena_->Take(size_bytes) : nullptr) {
    used_bytes_ += size_bytes;
    return DeviceBuffer(part, {this, size_bytes, /*from_arena=*/true});
  }
  void* data = nullptr;
  if (pool_ == nullptr) {
    RETURN_IF_CUDA_ERROR(cudaMalloc(&data, size_bytes));
  } else {
    RETURN_IF_CUDA_ERROR(
        cudaMallocFromPoolAsync(&data, size_bytes, pool_.get(), pool_stream_.get()));
  }
  used_bytes_ += size_bytes;
  DeviceBuffer buffer(static_cast<uint8_t*>(data), {this, size_bytes});
  RETURN_IF_CUDA_ERROR(cudaStreamSynchronize(pool_stream_.get()));
  return buffer;
}

HostBuffer Gpu::AllocateResult(int64_t size_bytes) const {
  uint8_t* part = results_ && size_bytes > 0 ? results_->parts.Take(size_bytes) : nullptr;
  if (part == nullptr) return HostBuffer(size_bytes);
  const auto give_back = [results = results_, size_bytes](uint8_t* data) {
    results->parts.GiveBack(data, size_bytes);
  };
  return HostBuffer::Pinned({part, give_back}, size_bytes);
}

int64_t Gpu::PoolBytes() const {
  if (pool_ == nullptr) return used_bytes_ + arena_memory_.get_deleter().size_bytes;
  uint64_t bytes = 0;
  const cudaError_t error =
      cudaMemPoolGetAttribute(pool_.get(), cudaMemPoolAttrReservedMemCurrent, &bytes);
  return error == cudaSuccess ? static_cast<int64_t>(bytes) : 0;
}

}  // namespace gridfill
