#include "bench/sweep/lab.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <random>

namespace gridfill {
namespace {

constexpr int64_t kElements = int64_t{kLabSide} * kLabSide;
constexpr int64_t kRowBytes = int64_t{4} * kLabSide;
constexpr int64_t kBufferBytes = 4 * kElements;

std::vector<uint32_t> BlurOnHost(const std::vector<uint32_t>& pixels) {
  const auto clamp = [](int at) { return std::clamp(at, 0, kLabSide - 1); };
  std::vector<uint32_t> blurred(kElements);
  for (int y = 0; y < kLabSide; ++y) {
    for (int x = 0; x < kLabSide; ++x) {
      uint32_t sums[4] = {};
      for (int i = 0; i < 9; ++i) {
        const uint32_t pixel = pixels[clamp(y + i / 3 - 1) * kLabSide + clamp(x + i % 3 - 1)];
        for (int c = 0; c < 4; ++c) sums[c] += pixel >> 8 * c & 255;
      }
      for (int c = 0; c < 4; ++c)
        blurred[y * kLabSide + x] |= RoundedQuotient(sums[c], 9u) << 8 * c;
    }
  }
  return blurred;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Lab>> Lab::Create(GpuTimer& timer) {
  std::unique_ptr<Lab> lab(new Lab(timer));
  RETURN_IF_ERROR(lab->MakeData());
  RETURN_IF_ERROR(lab->MakeTexture());
  return lab;
}

Lab::~Lab() {
  if (texture_ != 0) LogIfNotReleased(cudaDestroyTextureObject(texture_));
}

absl::Status Lab::MakeData() {
  std::mt19937 random(1);
  std::vector<uint32_t> pixels(kElements);
  std::ranges::generate(pixels, std::ref(random));
  blurred_ = BlurOnHost(pixels);
  std::vector<float> a(kElements), b(kElements);
  for (std::vector<float>* values : {&a, &b}) {
    std::ranges::generate(*values,
                          [&] { return std::uniform_real_distribution(1.f, 2.f)(random); });
  }
  product_.resize(kElements);
  std::ranges::transform(a, b, product_.begin(), std::multiplies());
  ASSIGN_OR_RETURN(pixels_, timer_.OnDevice(pixels));
  ASSIGN_OR_RETURN(a_, timer_.OnDevice(a));
  ASSIGN_OR_RETURN(b_, timer_.OnDevice(b));
  ASSIGN_OR_RETURN(output_, timer_.gpu().Allocate(kBufferBytes + kMaxSmIds));
  ASSIGN_OR_RETURN(output_copy_, MakePinnedBuffer(kBufferBytes + kMaxSmIds));
  return absl::OkStatus();
}

// In a CUDA array, whose layout favours neighbours in both directions.
absl::Status Lab::MakeTexture() {
  const cudaChannelFormatDesc format = {32, 0, 0, 0, cudaChannelFormatKindUnsigned};
  cudaResourceDesc resource = {.resType = cudaResourceTypeArray};
  RETURN_IF_CUDA_ERROR(cudaMallocArray(&resource.res.array.array, &format, kLabSide, kLabSide));
  array_.reset(resource.res.array.array);
  RETURN_IF_CUDA_ERROR(cudaMemcpy2DToArrayAsync(array_.get(), 0, 0, pixels_.get(), kRowBytes,
                                                kRowBytes, kLabSide, cudaMemcpyDeviceToDevice,
                                                timer_.runner().stream()));
  const cudaTextureDesc reading = {.addressMode = {cudaAddressModeClamp, cudaAddressModeClamp}};
  RETURN_IF_CUDA_ERROR(cudaCreateTextureObject(&texture_, &resource, &reading, nullptr));
  return absl::OkStatus();
}

absl::StatusOr<BlockNeeds> Lab::NeedsOf(const LabKernel& kernel, Extent block) {
  cudaFuncAttributes attributes;
  RETURN_IF_CUDA_ERROR(
      cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(kernel.function)));
  return BlockNeeds{block, attributes.numRegs, kernel.stages_tile ? LabTileBytes(block) : 0};
}

absl::Status Lab::Check(const LabLaunch& launch) const {
  const auto* expected = launch.kernel.result == LabKernel::Result::kBlur
                             ? reinterpret_cast<const uint8_t*>(blurred_.data())
                             : reinterpret_cast<const uint8_t*>(product_.data());
  for (int64_t at = 0; at < launch.part.height * kRowBytes; at += kRowBytes) {
    if (std::memcmp(output_copy_.get() + at, expected + at, size_t{4} * launch.part.width) == 0)
      continue;
    return absl::InternalError(absl::StrCat("a grid of ", ShapeName(launch.grid), " blocks of ",
                                            ShapeName(launch.block), " gave a wrong result"));
  }
  return absl::OkStatus();
}

absl::StatusOr<Finding> Lab::Measure(const LabLaunch& launch) {
  ASSIGN_OR_RETURN(const BlockNeeds needs, NeedsOf(launch.kernel, launch.block));
  LaunchFacts facts = {launch.grid, launch.block, needs.registers_per_thread,
                       WhyIllegal(sm_limits(), needs)};
  if (!facts.illegal.empty()) return Finding{.launch = facts};
  const Occupancy most = OccupancyOf(sm_limits(), needs);
  const int offered_blocks = CeilDiv(launch.grid.width * launch.grid.height, sm_count());
  facts.occupancy = most.warp_share * std::min(offered_blocks, most.blocks) / most.blocks;

  cudaStream_t stream = timer_.runner().stream();
  LabParams params = {reinterpret_cast<const uint32_t*>(pixels_.get()),
                      texture_,
                      reinterpret_cast<const float*>(a_.get()),
                      reinterpret_cast<const float*>(b_.get()),
                      output_.get(),
                      launch.part,
                      output_.get() + kBufferBytes};
  const auto enqueue = [&] {
    void* arguments[] = {&params};
    return CudaStatus(cudaLaunchKernel(reinterpret_cast<const void*>(launch.kernel.function),
                                       dim3(launch.grid.width, launch.grid.height),
                                       dim3(launch.block.width, launch.block.height), arguments,
                                       needs.shared_bytes, stream),
                      "cudaLaunchKernel");
  };
  // One launch alone shows its SMs, as the next may take others.
  RETURN_IF_CUDA_ERROR(cudaMemsetAsync(output_.get(), 0xff, kBufferBytes + kMaxSmIds, stream));
  RETURN_IF_ERROR(enqueue());
  RETURN_IF_CUDA_ERROR(cudaMemcpyAsync(output_copy_.get(), output_.get(), kBufferBytes + kMaxSmIds,
                                       cudaMemcpyDeviceToHost, stream));
  RETURN_IF_CUDA_ERROR(cudaStreamSynchronize(stream));
  RETURN_IF_ERROR(Check(launch));
  const uint8_t* sm_seen = output_copy_.get() + kBufferBytes;
  facts.sms_used = static_cast<int>(std::count(sm_seen, sm_seen + kMaxSmIds, 1));

  params.sm_seen = nullptr;  // with very many blocks, their stores to one line would be timed too
  ASSIGN_OR_RETURN(const double time_us, timer_.PeerUs(enqueue));
  return Finding{.launch = facts, .time_us = time_us};
}

}  // namespace gridfill
