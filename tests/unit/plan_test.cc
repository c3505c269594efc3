#include "server/plan/plan.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <malloc.h>

#include <algorithm>

#include "kernels/blur/work.h"
#include "server/backend/cpu/bands.h"
#include "server/ops/step.h"
#include "tests/support/chains.h"
#include "tests/support/status_matchers.h"

namespace gridfill {
namespace {

using testing::HasSubstr;

// With no timings, each class gives its first variant. Planning for the GPU needs no card.
const TuningTable kUntuned;
const PlanOptions kForGpu = {.gpu_tuning = &kUntuned};
constexpr ImageLayout kHuge = {10900, 10900, PixelFormat::kRgb};

std::string Repeated(std::string_view text, int count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

// The server would not start on a card otherwise.
TEST(TuningClasses, EachCandidateServesTheTimedSamples) {
  for (const TuningClass* of : AllTuningClasses()) {
    const OpSample sample = of->samples().timed.back();
    for (const Variant* variant : of->candidates) {
      VariantChooser variants(kUntuned, variant->name);
      ASSERT_OK(MakeStepOp(sample.step,
                           {.input = sample.layout,
                            .variants = &variants,
                            .masked = sample.masked,
                            .overlay = sample.overlay.value_or(ImageLayout())},
                           {})
                    .status());
      EXPECT_FALSE(variants.has_unused_pin()) << of->name << ": " << variant->name;
    }
  }
}

// Plays the graph through, noting which buffer each byte of the workspace holds.
TEST(Graph, NoBufferIsOverwrittenWhileItIsStillNeeded) {
  for (int seed = 0; seed < 300; ++seed) {
    ASSERT_OK_AND_ASSIGN(const auto planned, Planned::Make(RandomRequest(seed), kForGpu));
    const Graph& graph = planned->plan.graph;
    std::vector<int16_t> holder(graph.workspace_bytes(), Graph::kNone);
    const auto bytes_of = [&](Graph::BufferId id) {
      if (id == Graph::kNone) return std::span<int16_t>();
      EXPECT_LE(graph.buffers()[id].offset_bytes + graph.buffers()[id].size_bytes, holder.size());
      return std::span(holder).subspan(graph.buffers()[id].offset_bytes,
                                       graph.buffers()[id].size_bytes);
    };
    const auto is_whole = [&](Graph::BufferId id) {
      return std::ranges::count(bytes_of(id), id) == std::ssize(bytes_of(id));
    };

    for (const Graph::Feed& feed : graph.feeds())
      std::ranges::fill(bytes_of(feed.buffer), feed.buffer);
    for (auto first = graph.nodes().begin(); first != graph.nodes().end();) {
      // All nodes of a level may write before any of them reads.
      const std::span level(first, std::find_if(first, graph.nodes().end(), [&](const auto& node) {
                              return node.level != first->level;
                            }));
      for (const Graph::Node& node : level) {
        ASSERT_TRUE(is_whole(node.inputs[0])) << seed;
        for (const Graph::BufferId id : {node.output, node.scratch})
          std::ranges::fill(bytes_of(id), id);
      }
      for (const Graph::Node& node : level) {
        for (const Graph::BufferId id :
             {node.inputs[0], node.inputs.back(), node.table, node.output, node.scratch})
          ASSERT_TRUE(is_whole(id)) << seed;
      }
      first += std::ssize(level);
    }
    for (const Graph::BufferId result : graph.results()) ASSERT_TRUE(is_whole(result)) << seed;
  }
}

TEST(Plan, AChainOf32StepsHoldsAFewImages) {
  const std::string steps =
      Repeated(R"(steps { gaussian { sigma: 2 } } steps { turn { degrees: 180 } }
      steps { box { size: 5 } regions { rects { width: 900 height: 900 } } } steps { pixelate { cell: 9 } })",
               8);
  for (const PlanOptions& options : {PlanOptions(), kForGpu}) {
    ASSERT_OK_AND_ASSIGN(const auto planned,
                         Planned::WithoutPixels(kHuge, ParseRequest(steps), options));
    EXPECT_EQ(planned->plan.graph.nodes().size(), 32);
    EXPECT_LT(planned->plan.memory_bytes, 3.5 * kHuge.size_bytes());
  }
}

TEST(Plan, SmallBranchesRunSideBySideAndLargeOnesInTurn) {
  const v1::ProcessRequest request = ParseRequest(
      Repeated("outputs { steps { box { size: 3 } } steps { resize { max_width: 9 } } }", 16));
  ASSERT_OK_AND_ASSIGN(const auto small, Planned::WithoutPixels({500, 500}, request, kForGpu));
  EXPECT_EQ(small->plan.graph.nodes().back().level, 2);
  ASSERT_OK_AND_ASSIGN(const auto large, Planned::WithoutPixels(kHuge, request, kForGpu));
  EXPECT_LT(large->plan.memory_bytes, 2.5 * kHuge.size_bytes());
}

TEST(Plan, ASidewaysPhotoIsTurnedWholeAtMostOnce) {
  const auto count_whole_images = [](std::string_view outputs) {
    const Chain chain = {ParseRequest(outputs)};
    const Input photo = {.header = FileInfo{.orientation = 6}, .layout = kHuge};
    const absl::StatusOr<Plan> plan = MakePlan(chain, {&photo, 1}, {});
    return std::ranges::count_if(plan.value().graph.nodes(), [](const Graph::Node& node) {
      return node.op->output().pixels() == kHuge.pixels();
    });
  };
  const std::string by_area =
      "outputs { steps { resize { max_width: 320 filter: RESIZE_FILTER_AREA } } }";
  const std::string by_lanczos = "outputs { steps { resize { max_width: 320 } } }";
  EXPECT_EQ(count_whole_images(by_area + by_area), 0);
  EXPECT_EQ(count_whole_images(by_lanczos + by_area + by_lanczos), 1);
}

// For a file that is never decoded.
absl::StatusOr<std::unique_ptr<Planned>> PlanFor(const FileInfo& header, std::string_view text,
                                                 const PlanOptions& options) {
  auto planned = std::make_unique<Planned>(Chain{ParseRequest(text)});
  planned->inputs.push_back({.header = header, .layout = header.layout});
  planned->inputs[0].later_frames.resize(header.animation.frames() - 1);
  for (const v1::Step& step : planned->chain.request.steps()) {
    if (step.has_mask())
      planned->inputs.push_back(
          {.message = &step.mask(), .layout = {header.layout.width, header.layout.height}});
  }
  ASSIGN_OR_RETURN(planned->plan, MakePlan(planned->chain, planned->inputs, options));
  return planned;
}

TEST(Plan, AnAnimationUploadsAndResizesItsMaskOnce) {
  const FileInfo header = {.format = FileFormat::kGif,
                           .layout = {90, 60, PixelFormat::kRgb},
                           .animation = {std::vector(7, 40)}};
  ASSERT_OK_AND_ASSIGN(const auto planned,
                       PlanFor(header,
                               "steps { resize { max_width: 30 filter: RESIZE_FILTER_AREA } } "
                               "steps { fill {} mask {} } outputs {}",
                               kForGpu));
  EXPECT_EQ(planned->plan.graph.feeds().size(), 7 + 1);
  EXPECT_EQ(planned->plan.graph.nodes().size(), 7 * 2 + 1);
}

TEST(Plan, TheLimitOnTimeCountsTheHostsCodecs) {
  const FileInfo header = {.format = FileFormat::kBmp, .layout = {4000, 3000, PixelFormat::kRgb}};
  const PlanOptions options = {.max_total_ns = 1'000'000'000};
  EXPECT_OK(PlanFor(header, "outputs { output { format: IMAGE_FORMAT_JPEG } }", options).status());
  EXPECT_THAT(
      PlanFor(header, "outputs { output { format: IMAGE_FORMAT_AVIF effort: EFFORT_SMALL } }",
              options)
          .status()
          .message(),
      HasSubstr("--max_cost_s"));
}

TEST(Plan, AFailureMovesOnlyItsOwnEndToTheHost) {
  std::mt19937 random(1);
  v1::ProcessRequest request = ParseRequest("outputs { output { format: IMAGE_FORMAT_JPEG } }");
  *request.mutable_image() = RandomImage({400, 300, PixelFormat::kRgb}, random);
  request.mutable_image()->set_encoded(RunOnCpu(request)[0]);
  request.add_outputs()->mutable_output()->set_format(v1::IMAGE_FORMAT_PNG);
  for (int end = 0; end < 3; ++end) {
    PlanOptions options = kForGpu;
    options.host_ends[end] = "overflow";
    ASSERT_OK_AND_ASSIGN(const auto planned, Planned::Make(request, options));
    EXPECT_EQ(planned->plan.decoding.decoder != nullptr, end != 0);
    EXPECT_EQ(planned->plan.outputs[0].encoding.coded_on_gpu, end != 1);
    EXPECT_EQ(planned->plan.outputs[1].encoding.coded_on_gpu, end != 2);
  }
  // This graph never runs, so its decoder reports no whole scan, and its encoders no bytes.
  ASSERT_OK_AND_ASSIGN(const auto planned, Planned::Make(request, kForGpu));
  EXPECT_TRUE(planned->plan.MoveFailedEnds());
  EXPECT_EQ(planned->plan.host_ends, HostEnds{"unproved"});
}

int64_t AllocatedBytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<int64_t>(heap.uordblks + heap.hblkhd);
}

TEST(Plan, TheChargeIsWhatTheCpuBackEndAllocates) {
  std::mt19937 random(1);
  const v1::Image image = RandomImage({1500, 1000, PixelFormat::kRgb}, random);
  for (const char* text :
       {"", "steps { box { size: 3 } }",
        "steps { resize { max_width: 2000 enlarge: true } } steps { turn { degrees: 90 } }",
        "steps { fill {} regions { rects { width: 999 height: 999 shape: SHAPE_ELLIPSE } } }",
        R"(steps { pixelate { cell: 2 } }
           outputs { steps { crop { width: 900 height: 900 } } } outputs {})"}) {
    v1::ProcessRequest request = ParseRequest(text);
    *request.mutable_image() = image;
    const int64_t before_bytes = AllocatedBytes() - static_cast<int64_t>(image.raw().data().size());
    ASSERT_OK_AND_ASSIGN(const auto planned, Planned::Make(request, {}));
    int64_t peak_bytes = 0;
    for (Band& band : GraphBands(planned->work)) {
      ASSERT_OK(band.run());
      peak_bytes = std::max(peak_bytes, AllocatedBytes() - before_bytes);
    }
    EXPECT_NEAR(peak_bytes, planned->plan.memory_bytes, 0.02 * planned->plan.memory_bytes) << text;
  }
}

TEST(Plan, NoPieceOfWorkIsUnbounded) {
  for (const ImageLayout& layout : {kHuge, ImageLayout{65535, 1830, PixelFormat::kRgba, 2}}) {
    for (const char* step : {"resize { max_width: 1 max_height: 1 filter: RESIZE_FILTER_AREA }",
                             "resize { max_width: 1 max_height: 1 }", "pixelate { cell: 65535 }",
                             "pixelate { cell: 127 }", "turn { degrees: 90 }", "fill {}"}) {
      const v1::ProcessRequest request = ParseRequest(absl::StrCat("steps { ", step, " }"));
      for (const PlanOptions& options : {PlanOptions(), kForGpu}) {
        ASSERT_OK_AND_ASSIGN(const auto planned, Planned::WithoutPixels(layout, request, options));
        ASSERT_OK(RunNow(std::move(planned->plan.preparation)));
        const Graph& graph = planned->plan.graph;
        const Graph::Node& node = graph.nodes().front();
        uint8_t nowhere;
        const OpImages images = graph.ImagesOf(node, std::vector(graph.buffers().size(), &nowhere));
        if (options.gpu_tuning == nullptr) {
          for (const Band& band : node.cpu_op->CpuWork(images))
            ASSERT_LE(band.cost_ns, 2 * kHostBandNs) << step;
          continue;
        }
        for (const Round& round : node.op->GpuWork(images)) {
          for (const WorkItem& item : round) ASSERT_LE(item.cost_ns, 2 * kBandCostNs) << step;
        }
      }
    }
  }
}

// A warp filters 64 rows at once, however few the image has.
TEST(Plan, AThinStripIsChargedForWholeWarps) {
  for (const auto& [format, variant] :
       {std::pair{PixelFormat::kRgb, "tensor_wide_"}, {PixelFormat::kRgba, "digits_columns_"}}) {
    const auto cost_ns = [&](Extent size) {
      v1::ProcessRequest request = ParseRequest("steps { gaussian { sigma: 100 } }");
      for (const BlurVariant& one : BlurVariants()) {
        if (one.name.starts_with(variant)) request.mutable_launch()->set_variant(one.name);
      }
      return Planned::WithoutPixels({size.width, size.height, format}, request, kForGpu)
          .value()
          ->plan.graph.cost_ns();
    };
    EXPECT_GT(cost_ns({60'000, 1}), cost_ns({60'000, 64}) / 4) << variant;
    EXPECT_GT(cost_ns({1, 60'000}), cost_ns({64, 60'000}) / 4) << variant;
  }
}

TEST(Plan, RefusesWhatCostsTooMuchByTheLimitsName) {
  const auto plan = [](int steps) {
    return Planned::WithoutPixels(
               kHuge, ParseRequest(Repeated("steps { gaussian { sigma: 300 } }", steps)),
               {.max_graph_ns = 600'000'000'000})
        .status();
  };
  EXPECT_OK(plan(1));
  EXPECT_THAT(plan(32).message(), HasSubstr("limit of 600 s (--max_cost_s)"));
}

}  // namespace
}  // namespace gridfill
