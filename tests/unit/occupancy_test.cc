#include "kernels/grid/occupancy.h"

#include <cuda_occupancy.h>

#include <random>

#include "gmock/gmock.h"

namespace gridfill {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr SmLimits kHopper = {2048, 32, 65536, 228 << 10, 1024};

TEST(Occupancy, ASmallSmIsFilledAsWorkedOutByHand) {
  struct Row {
    int threads;
    double thread_share;
    double warp_share;
  };
  for (const Row row :
       {Row{8, 0.083, 0.333}, {64, 0.667, 0.667}, {96, 1, 1}, {256, 1, 1}, {512, 0.667, 0.667}}) {
    const Occupancy fill = OccupancyOf({.threads = 768, .blocks = 8}, {{row.threads, 1}});
    EXPECT_NEAR(fill.thread_share, row.thread_share, 0.001) << row.threads;
    EXPECT_NEAR(fill.warp_share, row.warp_share, 0.001) << row.threads;
  }
}

TEST(Occupancy, NamesWhatLimitsIt) {
  EXPECT_THAT(OccupancyOf(kHopper, {{32, 1}, 16}).limited_by, ElementsAre("block slots"));
  EXPECT_THAT(OccupancyOf(kHopper, {{16, 16}, 32}).limited_by,
              ElementsAre("warp slots", "registers"));
  EXPECT_THAT(OccupancyOf(kHopper, {{16, 16}, 33}).limited_by, ElementsAre("registers"));
  EXPECT_THAT(OccupancyOf(kHopper, {{16, 16}, 16, 50'000}).limited_by,
              ElementsAre("shared memory"));
}

TEST(Occupancy, AnIllegalBlockHasItsReason) {
  EXPECT_THAT(WhyIllegal(kHopper, {{0, 4}}), HasSubstr("needs a thread"));
  EXPECT_THAT(WhyIllegal(kHopper, {{65536, 65536}}), HasSubstr("limit of 1024"));
  EXPECT_THAT(WhyIllegal({.threads = 768}, {{1024, 1}}), HasSubstr("limit of 768"));
  EXPECT_THAT(WhyIllegal(kHopper, {{32, 1}, 256}), HasSubstr("limit of 255"));
  EXPECT_THAT(WhyIllegal(kHopper, {{1024, 1}, 65}), HasSubstr("holds 896 threads"));
  EXPECT_THAT(WhyIllegal(kHopper, {{32, 1}, 16, 228 << 10}), HasSubstr("shared memory"));
}

// The toolkit's calculator needs no card, so this covers generations that no test has run on.
TEST(Occupancy, AgreesWithTheToolkitsCalculator) {
  std::mt19937 random(1);
  const auto up_to = [&](int most) { return 1 + static_cast<int>(random() % most); };
  for (const auto& [names, architecture, sm] : AllKnownCards()) {
    cudaOccDeviceProp card;
    card.computeMajor = architecture / 10;
    card.computeMinor = architecture % 10;
    card.maxThreadsPerBlock = 1024;
    card.maxThreadsPerMultiprocessor = sm.threads;
    card.regsPerBlock = card.regsPerMultiprocessor = sm.registers;
    card.warpSize = 32;
    card.numSms = 1;
    card.sharedMemPerBlock = 48 << 10;
    card.sharedMemPerMultiprocessor = sm.shared_bytes;
    card.reservedSharedMemPerBlock = sm.reserved_shared_bytes_per_block;
    card.sharedMemPerBlockOptin = sm.shared_bytes - sm.reserved_shared_bytes_per_block;
    for (int round = 0; round < 5000; ++round) {
      const BlockNeeds needs = {
          {up_to(up_to(1024)), 1}, up_to(up_to(255)), up_to(up_to(sm.shared_bytes + 9000))};
      cudaOccFuncAttributes kernel;
      kernel.maxThreadsPerBlock = 1024;
      kernel.numRegs = needs.registers_per_thread;
      kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
      kernel.maxDynamicSharedSizeBytes = card.sharedMemPerBlockOptin;
      const cudaOccDeviceState state;
      cudaOccResult expected;
      ASSERT_EQ(cudaOccMaxActiveBlocksPerMultiprocessor(&expected, &card, &kernel, &state,
                                                        needs.shape.width, needs.shared_bytes),
                CUDA_OCC_SUCCESS);
      ASSERT_EQ(WhyIllegal(sm, needs).empty() ? OccupancyOf(sm, needs).blocks : 0,
                expected.activeBlocksPerMultiprocessor)
          << "sm_" << architecture << ": " << needs.shape.width << " threads, "
          << needs.registers_per_thread << " registers, " << needs.shared_bytes << " bytes";
    }
  }
}

TEST(ThreadsOfWarp, LanesCountAlongRowsFirst) {
  EXPECT_THAT(ThreadsOfWarp({8, 32}, 1), ElementsAre(Rect{0, 4, 8, 4}));
  for (int width = 1; width < 80; ++width) {
    const Extent shape = {width, 11};
    int thread = 0;
    for (int warp = 0; warp * 32 < width * shape.height; ++warp) {
      ASSERT_EQ(thread, warp * 32);
      for (const Rect& part : ThreadsOfWarp(shape, warp)) {
        for (int i = 0; i < part.width * part.height; ++i) {
          ASSERT_EQ((part.y + i / part.width) * width + part.x + i % part.width, thread++);
        }
      }
    }
    EXPECT_EQ(thread, width * shape.height);
  }
}

}  // namespace
}  // namespace gridfill
