#include <vector>

#include "kernels/blur/params.h"
#include "kernels/blur/work.h"
#include "server/ops/blur/window.h"
#include "tests/gpu/gpu_test.h"
#include "tests/support/oracle.h"

namespace gridfill {
namespace {

struct DeviceImage {
  static std::unique_ptr<DeviceImage> Allocate(const Gpu& gpu, const ImageLayout& layout) {
    DeviceBuffer buffer = gpu.Allocate(layout.padded_bytes()).value();
    const ImageView view = layout.ViewAt(buffer.get());
    return std::make_unique<DeviceImage>(std::move(buffer), view);
  }

  DeviceBuffer buffer;
  ImageView view;
};

absl::Status AddFilter(const Gpu& gpu, const BlurVariant& variant, const BlurProblem& problem,
                       Program& program) {
  ASSIGN_OR_RETURN(uint8_t* scratch, program.Allocate(gpu, BlurScratchBytes(variant, problem)));
  program.AddRounds(BlurRounds(variant, problem, scratch));
  return absl::OkStatus();
}

struct Case {
  std::string description;
  cv::Mat expected;
  std::unique_ptr<DeviceImage> input;
  std::unique_ptr<DeviceImage> output;
  std::unique_ptr<DeviceImage> mask;
  BlurProblem problem;
};

class BlurKernels : public GpuTest {
 protected:
  // Sizes next to the tiles' edges are the likeliest to go wrong.
  int Side(int most) {
    const int kind = Between(0, 3);
    if (kind == 0) return Between(1, 5);
    return kind == 1 ? 32 * Between(1, most / 32) + Between(-1, 1) : Between(1, most);
  }

  int WindowSize(const BlurVariant& variant) {
    int most = variant.family == BlurFamily::kShared ? 16 : 150;
    if (variant.family == BlurFamily::kWide) most = 128;
    if (variant.family == BlurFamily::kRunning) most = std::min(variant.reach, 300);
    if (variant.reach > 0 && variant.family != BlurFamily::kRunning) most = 16 * variant.reach;
    return 2 * (Between(0, 4) == 0 ? most : Between(0, Between(0, most))) + 1;
  }

  Case MakeCase(const BlurVariant& variant, Extent size) {
    while (true) {
      if (Case made = MakeAnyCase(variant, size); CanServe(variant, made.problem)) return made;
    }
  }

  Case MakeAnyCase(const BlurVariant& variant, Extent size) {
    using enum BlurFamily;
    const bool weighted = variant.family == kWeighted || variant.family == kPlanes ||
                          (variant.family == kDigits && Between(0, 1) == 1);
    const bool either_depth =
        variant.family == kWeighted || variant.family == kTwoPass || variant.family == kDigits;
    const bool deep = variant.family == kPlanesDeep || (either_depth && Between(0, 1) == 1);
    const ImageLayout layout = {size.width, size.height, static_cast<PixelFormat>(Between(0, 3)),
                                deep ? 2 : 1};
    cv::Mat image(size.height, size.width, CV_MAKETYPE(deep ? CV_16U : CV_8U, layout.channels()));
    const int top = deep ? 65536 : 256;
    cv::RNG(random()).fill(image, cv::RNG::UNIFORM, Between(0, 5) == 0 ? top - 1 : 0, top);
    const cv::Size window(WindowSize(variant), WindowSize(variant));
    const auto border = static_cast<Border>(Between(0, 4));
    const bool box = variant.family == kRunning || Between(0, 2) == 0;
    const double sigma = std::array{0.0, 0.1, 1.7, 40.0}[Between(0, 3)];

    Case made = {
        .description = absl::StrCat(ShapeName(size), "x", layout.channels(), deep ? " 16-bit" : "",
                                    box ? " box " : " gaussian ", window.width, "x", window.height,
                                    " sigma ", sigma, " border ", static_cast<int>(border)),
        .expected = box ? BoxOracle(image, window, border)
                        : GaussianOracle(image, window, sigma, sigma, border),
        .input = DeviceImage::Allocate(*gpu, layout),
        .output = DeviceImage::Allocate(*gpu, layout)};
    Poison(RowsOf(made.input->view));
    CopyIn(image.data, RowsOf(made.input->view));
    Poison(RowsOf(made.output->view), 0xa5);
    made.problem = {.filter = (box ? BoxWindow(window.width, window.height, border)
                                   : GaussianWindow({window.width, sigma}, {window.height, sigma},
                                                    layout.sample_bytes, border))
                                  .filter,
                    .input = made.input->view,
                    .output = made.output->view.data,
                    .rects = {{0, 0, size.width, size.height}}};
    if (weighted) {  // a full mask must change nothing
      made.mask = DeviceImage::Allocate(*gpu, {size.width, size.height});
      Poison(RowsOf(made.mask->view), 255);
      made.problem.mask = made.mask->view;
      made.problem.masked = true;
    }
    return made;
  }

  BatchReport RunAndCompare(const BlurVariant& variant, const std::vector<Case>& cases) {
    std::vector<Program> programs(cases.size());
    for (size_t i = 0; i < cases.size(); ++i)
      EXPECT_OK(AddFilter(*gpu, variant, cases[i].problem, programs[i]));
    BatchReport report = RunPrograms(*runner, programs).value();
    for (const Case& one : cases) {
      std::string bytes = CopyOut(RowsOf(one.output->view));
      const cv::Mat actual(one.expected.size(), one.expected.type(), bytes.data());
      for (const Rect& rect : one.problem.rects) {
        const cv::Rect part(rect.x, rect.y, rect.width, rect.height);
        EXPECT_EQ(cv::norm(actual(part), one.expected(part), cv::NORM_INF), 0)
            << variant.name << ": " << one.description;
      }
    }
    return report;
  }
};

TEST_F(BlurKernels, EveryVariantGivesOpenCvsBytesForARaggedBatchInOneGrid) {
  int tried = 0;
  for (const BlurVariant& variant : BlurVariants()) {
    if (!CanLaunch(variant)) continue;
    ++tried;
    std::vector<Case> cases(24);
    for (Case& one : cases) one = MakeCase(variant, {Side(290), Side(130)});
    const bool fused = variant.reach > 0 || variant.family == BlurFamily::kShared;
    const size_t launches = fused ? 1 : variant.family == BlurFamily::kDigits ? 3 : 2;
    EXPECT_EQ(RunAndCompare(variant, cases).launches.size(), launches) << variant.name;
  }
  EXPECT_GE(tried, 10);
}

TEST_F(BlurKernels, PartsOfAnImageEqualThoseOfTheWhole) {
  for (const BlurVariant& variant : BlurVariants()) {
    if (!CanLaunch(variant)) continue;
    std::vector<Case> cases(4);
    for (Case& one : cases) {
      one = MakeCase(variant, {405, 90});
      one.problem.rects = {{0, 0, 32, 7}, {176, 31, 48, 40}, {384, 80, 21, 10}};
    }
    RunAndCompare(variant, cases);
  }
}

// Tiles keep their full height only in a launch that fills the card.
TEST_F(BlurKernels, LargeLaunchesUseFullTilesAndEverySm) {
  const int sm_count = gpu->properties().multiProcessorCount;
  for (const BlurVariant& variant : BlurVariants()) {
    if (!CanLaunch(variant) || variant.family != BlurFamily::kTensor) continue;
    std::vector<Case> cases(1);
    cases[0] = MakeCase(variant, {333, 2100});
    std::vector<Program> programs(8 * sm_count);
    for (Program& program : programs)
      ASSERT_OK(AddFilter(*gpu, variant, cases[0].problem, program));
    ASSERT_OK_AND_ASSIGN(const BatchReport report, RunPrograms(*runner, programs));
    EXPECT_EQ(report.launches[0].record.sms_used, sm_count);
    EXPECT_EQ(report.launches[0].owner_blocks[0].second,
              CountTiles({cases[0].input->view.row_bytes(), 2100}, variant.tile));
    const cv::Mat& expected = cases[0].expected;
    EXPECT_TRUE(CopyOut(RowsOf(cases[0].output->view)) ==
                std::string_view(expected.ptr<char>(), expected.total() * expected.elemSize()))
        << variant.name << ": " << cases[0].description;
  }
}

}  // namespace
}  // namespace gridfill
