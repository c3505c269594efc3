#include <vector>

#include "kernels/matmul/variants.h"
#include "server/formats/gpu_codec.h"
#include "server/ops/step.h"
#include "tests/gpu/gpu_test.h"

namespace gridfill {
namespace {

using OccupancyOnCard = GpuTest;

TEST_F(OccupancyOnCard, AgreesWithCudaForEveryVariantAndOtherBlockSizes) {
  std::vector<const Variant*> variants = {&ArrangeVariant(), &SumChunksVariant()};
  for (const TuningClasses& classes : {AllTuningClasses(), GpuCodecOf(FileFormat::kJpeg).tuning}) {
    for (const TuningClass* of : classes)
      std::ranges::copy(of->candidates, std::back_inserter(variants));
  }
  for (const Variant& variant : ProductVariants()) variants.push_back(&variant);
  const SmLimits sm = gpu->sm_limits();
  int compared = 0;
  for (const Variant* variant : variants) {
    ASSERT_OK_AND_ASSIGN(const KernelFacts facts, gpu->Inspect(*variant));
    if (facts.blocks_per_sm == 0) continue;
    const int own_threads = variant->block.width * variant->block.height;
    for (const int threads : {own_threads, 8, Between(1, own_threads), Between(1, own_threads)}) {
      int expected = 0;
      ASSERT_EQ(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
                    &expected, reinterpret_cast<const void*>(variant->kernel), threads,
                    variant->dynamic_shared_bytes),
                cudaSuccess);
      const BlockNeeds needs = {
          {threads, 1}, facts.registers_per_thread, facts.shared_bytes_per_block};
      ASSERT_EQ(WhyIllegal(sm, needs), "") << variant->name;
      EXPECT_EQ(OccupancyOf(sm, needs).blocks, expected)
          << variant->name << ", " << threads << " threads";
      ++compared;
    }
  }
  EXPECT_GE(compared, 100);
}

}  // namespace
}  // namespace gridfill
