#include <vector>

#include "kernels/jpeg/work.h"
#include "tests/gpu/gpu_test.h"
#include "tests/support/scans.h"

namespace gridfill {
namespace {

using ScanCheckKernel = GpuTest;

TEST_F(ScanCheckKernel, TellsWholeScansFromCutOnesInOneLaunch) {
  constexpr int kFiles = 60;
  Program program;
  ASSERT_OK_AND_ASSIGN(uint8_t* verdicts, program.Allocate(*gpu, kFiles));
  Poison({verdicts, kFiles, kFiles, 1});
  std::vector<WorkItem> items;
  std::string expected;
  while (expected.size() < kFiles) {
    const bool whole = Between(0, 1) == 1;
    const ScanCase one = whole ? WholeScan(random) : CutScan(WholeScan(random), random);
    const std::optional<ScanCheck> check = ScanCheck::Prepare(one.file, one.scan);
    if (!check) continue;
    const int64_t size_bytes = std::ssize(check->input());
    ASSERT_OK_AND_ASSIGN(uint8_t* input, program.Allocate(*gpu, size_bytes));
    CopyIn(check->input().data(), {input, size_bytes, size_bytes, 1});
    items.push_back(check->Work(input, verdicts + expected.size()));
    expected += whole ? '\1' : '\0';
  }
  program.AddKernels(kMain, std::move(items));
  EXPECT_EQ(RunPrograms(*runner, {&program, 1}).value().launches.size(), 1);
  EXPECT_EQ(CopyOut({verdicts, kFiles, kFiles, 1}), expected);
}

}  // namespace
}  // namespace gridfill
