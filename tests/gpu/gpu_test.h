// The fixture of tests that need a card.
#pragma once

#include <cstdlib>
#include <memory>
#include <random>
#include <string_view>

#include "server/backend/cuda/graph_program.h"
#include "server/backend/cuda/run_now.h"
#include "tests/support/chains.h"
#include "tests/support/status_matchers.h"

namespace gridfill {

class GpuTest : public testing::Test {
 protected:
  void SetUp() override {
    auto opened = Gpu::Open(0);
    const char* required = std::getenv("GRIDFILL_REQUIRE_GPU");
    if (!opened.ok() && (required == nullptr || std::string_view(required) != "1")) {
      GTEST_SKIP() << opened.status().message();
    }
    ASSERT_OK_AND_ASSIGN(gpu, std::move(opened));
    ASSERT_OK_AND_ASSIGN(runner, BatchRunner::Create(*gpu));
  }

  int Between(int least, int most) { return std::uniform_int_distribution(least, most)(random); }
  bool CanLaunch(const Variant& variant) const {
    return gpu->Inspect(variant).value().blocks_per_sm > 0;
  }

  // Sets the padding too. 0xff makes floats NaN.
  void Poison(const DeviceRows& rows, int byte = 0xff) const {
    ASSERT_EQ(cudaMemsetAsync(rows.data, byte, rows.rows * rows.pitch_bytes, runner->stream()),
              cudaSuccess);
  }

  // Leaves the padding as it is.
  void CopyIn(const void* packed, const DeviceRows& to) const {
    ASSERT_EQ(cudaMemcpy2DAsync(to.data, to.pitch_bytes, packed, to.row_bytes, to.row_bytes,
                                to.rows, cudaMemcpyHostToDevice, runner->stream()),
              cudaSuccess);
    ASSERT_EQ(cudaStreamSynchronize(runner->stream()), cudaSuccess);
  }

  std::string CopyOut(const DeviceRows& from) const {
    return std::string(DownloadNow(*runner, from).value());
  }

  // Runs the plans in shared batches. Each buffer is an allocation of its own, so that
  // compute-sanitizer sees its ends, and starts full of junk.
  BatchReport RunOnPoisonedMemory(std::span<const std::unique_ptr<Planned>> plans) const {
    std::vector<Program> programs(plans.size());
    for (size_t i = 0; i < plans.size(); ++i) {
      std::vector<uint8_t*> addresses;
      for (const Graph::Buffer& buffer : plans[i]->plan.graph.buffers()) {
        addresses.push_back(programs[i].Allocate(*gpu, buffer.size_bytes).value());
        Poison({addresses.back(), buffer.size_bytes, buffer.size_bytes, 1}, 0xa5);
      }
      AddGraph(*gpu, addresses, plans[i]->work, programs[i]);
    }
    return RunPrograms(*runner, programs).value();
  }

  std::mt19937 random{7};
  std::unique_ptr<Gpu> gpu;
  std::unique_ptr<BatchRunner> runner;
};

}  // namespace gridfill
