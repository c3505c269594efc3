// The whole CUDA back end, against the CPU one. The end-to-end tests hold both against NumPy; these
// are small enough to run under compute-sanitizer.
#include <algorithm>
#include <array>
#include <deque>
#include <string>
#include <vector>

#include "server/backend/cpu/cpu_backend.h"
#include "server/backend/cuda/compute_worker.h"
#include "server/backend/cuda/cuda_backend.h"
#include "server/backend/cuda/trials/tune_gpu.h"
#include "tests/gpu/gpu_test.h"
#include "tests/support/run_stage.h"

namespace gridfill {
namespace {

class CudaBackendTest : public GpuTest {
 protected:
  void SetUp() override {
    GpuTest::SetUp();
    if (gpu == nullptr) return;
    TuningTable untimed;
    ASSERT_OK_AND_ASSIGN(const std::vector<Workload> workloads, GpuWorkloads(*gpu, *runner));
    for (const Workload& workload : workloads) {
      if (!workload.candidates.empty())
        untimed.rows.push_back({workload.operation, workload.name, workload.candidates[0]});
    }
    runner.reset();
    if (with_arenas()) {
      ASSERT_OK(gpu->ReserveArenas());
    }
    ASSERT_OK_AND_ASSIGN(cuda, MakeCudaBackend(std::move(gpu), untimed,
                                               {.batch_wait = std::chrono::milliseconds(5)}));
  }

  virtual bool with_arenas() const { return false; }

  std::unique_ptr<Planned> PlanForGpu(const v1::ProcessRequest& request) const {
    return Planned::Make(request, {.gpu_tuning = cuda->info().gpu_tuning()}).value();
  }

  // Small whole numbers, whose products are exact in any order.
  MatMulWork RandomProduct(int seed) {
    random.seed(seed);
    const auto operand = [&](int rows, int cols, ElementType type) {
      constexpr uint32_t kValues[][3] = {
          {0x3f800000, 0x40000000, 0x40400000}, {0x3c00, 0x4000, 0x4200}, {0x3f80, 0x4000, 0x4040}};
      std::string bytes;
      for (int i = 0; i < rows * cols; ++i) {
        bytes.append(reinterpret_cast<const char*>(&kValues[static_cast<int>(type)][Between(0, 2)]),
                     ElementBytes(type));
      }
      const bool transpose = Between(0, 1) == 1;
      return Operand{transpose ? cols : rows, transpose ? rows : cols, type, transpose,
                     absl::Cord(std::move(bytes))};
    };
    const int m = Between(1, 90), n = Between(1, 90), k = Between(1, 90);
    const bool elementwise = Between(0, 3) == 0;
    const auto type = static_cast<ElementType>(Between(0, 2));
    const auto other = Between(0, 3) == 0 ? static_cast<ElementType>(Between(0, 2)) : type;
    return {operand(m, elementwise ? n : k, type), operand(elementwise ? m : k, n, other),
            elementwise, Between(0, 1) == 1};
  }

  std::unique_ptr<Backend> cuda;
  const std::unique_ptr<Backend> cpu = MakeCpuBackend({.threads = 2});
};

// The server has arenas, but compute-sanitizer sees more without.
class CudaBackendMemory : public CudaBackendTest, public testing::WithParamInterface<bool> {
  bool with_arenas() const override { return GetParam(); }
};
INSTANTIATE_TEST_SUITE_P(Arenas, CudaBackendMemory, testing::Bool());

TEST_P(CudaBackendMemory, MixedWorkInSharedBatchesEqualsTheCpusResults) {
  constexpr int kCount = 200;
  std::vector<std::unique_ptr<Planned>> chains;
  std::deque<MatMulWork> products;
  std::vector<std::shared_ptr<StageJob>> jobs;
  chains.reserve(kCount);
  for (int seed = 0; seed < kCount; ++seed) chains.push_back(PlanForGpu(RandomRequest(seed)));
  for (int seed = 0; seed < kCount; ++seed) {
    jobs.push_back(StageJob::Run(cuda->Run(chains[seed]->work)));
    jobs.push_back(StageJob::Run(cuda->MatMul(products.emplace_back(RandomProduct(seed)))));
  }
  for (const auto& job : jobs) EXPECT_OK(job->Wait());
  for (int seed = 0; seed < kCount; ++seed) {
    EXPECT_TRUE(chains[seed]->work.results == RunOnCpu(RandomRequest(seed))) << "chain " << seed;
    MatMulWork expected = RandomProduct(seed);
    ASSERT_OK(StageJob::Run(cpu->MatMul(expected))->Wait());
    EXPECT_TRUE(products[seed].result == expected.result) << "product " << seed;
  }
  EXPECT_TRUE(
      std::ranges::any_of(jobs, [](const auto& job) { return job->metrics().batch.size > 1; }));
}

TEST_P(CudaBackendMemory, FinishedWorkGivesEveryByteBack) {
  const int64_t reserved_bytes = cuda->ReservedDeviceBytes();
  const int64_t used_bytes = cuda->UsedDeviceBytes();
  for (int seed = 0; seed < 50; ++seed) {
    const std::unique_ptr<Planned> chain = PlanForGpu(RandomRequest(seed));
    MatMulWork product = RandomProduct(seed);
    ASSERT_OK(StageJob::Run(cuda->Run(chain->work))->Wait());
    ASSERT_OK(StageJob::Run(cuda->MatMul(product))->Wait());
    ASSERT_EQ(cuda->UsedDeviceBytes(), used_bytes) << seed;
  }
  EXPECT_EQ(cuda->ReservedDeviceBytes(), reserved_bytes);
}

using GraphPrograms = GpuTest;

TEST_F(GraphPrograms, TakeNoMoreOfTheCardThanTheyAreCharged) {
  const TuningTable untuned;
  for (int seed = 0; seed < 50; ++seed) {
    ASSERT_OK_AND_ASSIGN(const auto chain,
                         Planned::Make(RandomRequest(seed), {.gpu_tuning = &untuned}));
    const int64_t before_bytes = gpu->UsedBytes();
    ASSERT_OK_AND_ASSIGN(Program program, PlanGraph(*gpu, chain->work));
    ASSERT_OK(RunPrograms(*runner, {&program, 1}).status());
    EXPECT_EQ(gpu->UsedBytes() - before_bytes, chain->plan.graph.workspace_bytes());
    EXPECT_LE(gpu->UsedBytes() - before_bytes, chain->plan.memory_bytes);
  }
}

TEST_F(CudaBackendTest, CostlyWorkOnSmallImagesDoesNotMakeOneLongBatch) {
  v1::ProcessRequest request =
      ParseRequest("steps { box { size: 2401 } border: BORDER_REPLICATE }");
  request.mutable_launch()->set_variant("weighted_128x1");  // tensor cores would make it cheap
  *request.mutable_image() = RandomImage({64, 64, PixelFormat::kRgba}, random);
  std::vector<std::unique_ptr<Planned>> chains(160);
  std::vector<std::shared_ptr<StageJob>> jobs;
  for (auto& chain : chains) {
    chain = PlanForGpu(request);
    jobs.push_back(StageJob::Run(cuda->Run(chain->work)));
  }
  for (const auto& job : jobs) {
    EXPECT_OK(job->Wait());
    EXPECT_LT(job->metrics().batch.size,
              2 * kGpuBatchCostNs / 100'000);  // each is planned at over 100 us
  }
  for (const auto& chain : chains) EXPECT_TRUE(chain->work.results == chains[0]->work.results);
}

// A batch that took more would hold the rest idle, and then send them to the back of the queue.
TEST_F(CudaBackendTest, LargeLaunchesOfAnEncoderWaitInNoBatchThatCannotUploadThem) {
  const ImageLayout layout = {1920, 1080, PixelFormat::kRgb};
  v1::ProcessRequest request = ParseRequest("outputs { output { format: IMAGE_FORMAT_WEBP } }");
  *request.mutable_image() = RandomImage(layout, random);
  // Noise could overflow the encoder's buffer.
  request.mutable_image()->mutable_raw()->set_data(std::string(layout.size_bytes(), 'a'));
  std::vector<std::unique_ptr<Planned>> chains(40);
  for (auto& chain : chains) chain = PlanForGpu(request);
  const std::unique_ptr<Planned> alone = PlanForGpu(request);
  ASSERT_OK(StageJob::Run(cuda->Run(alone->work))->Wait());
  ASSERT_FALSE(alone->work.results.at(0).empty());

  std::vector<std::shared_ptr<StageJob>> jobs;
  jobs.reserve(chains.size());
  for (const auto& chain : chains) jobs.push_back(StageJob::Run(cuda->Run(chain->work)));
  for (const auto& job : jobs) {
    EXPECT_OK(job->Wait());
    EXPECT_LE(job->metrics().batch.size * layout.size_bytes(), BatchRunner::kStagingBytes);
    EXPECT_TRUE(std::ranges::any_of(job->metrics().launches, [](const LaunchRecord& launch) {
      return launch.variant.starts_with("vp8_modes");
    }));
  }
  for (const auto& chain : chains) EXPECT_TRUE(chain->work.results == alone->work.results);
}

using GpuFaults = CudaBackendTest;

TEST_F(GpuFaults, ARequestTooLargeForMemoryFailsAlone) {
  // Its 2^48 results could fit no card. Admission, which would refuse it, is not in the way here.
  const absl::Cord column(std::string(4 << 24, 0));
  MatMulWork huge = {{1 << 24, 1, ElementType::kF32, false, column},
                     {1, 1 << 24, ElementType::kF32, false, column}};
  MatMulWork small = RandomProduct(1), expected = RandomProduct(1);
  const auto huge_job = StageJob::Run(cuda->MatMul(huge));
  const auto small_job = StageJob::Run(cuda->MatMul(small));
  EXPECT_EQ(huge_job->Wait().code(), absl::StatusCode::kResourceExhausted);
  EXPECT_OK(small_job->Wait());
  ASSERT_OK(StageJob::Run(cpu->MatMul(expected))->Wait());
  EXPECT_TRUE(small.result == expected.result);
  EXPECT_OK(cuda->Health());
}

}  // namespace
}  // namespace gridfill
