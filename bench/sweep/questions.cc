#include "bench/sweep/questions.h"

#include <algorithm>
#include <set>
#include <utility>

#include "server/backend/cuda/trials/op_samples.h"

namespace gridfill {
namespace {

constexpr int kElements = kLabSide * kLabSide;
constexpr int kUsualThreads = 256;

// A block for each tile, so that no thread loops.
LabLaunch Tiled(const LabKernel& kernel, Extent block) {
  if (kernel.result == LabKernel::Result::kProduct)
    return {kernel, {CeilDiv(kElements, block.width), 1}, block};
  return {kernel, {CeilDiv(kLabSide, block.width), CeilDiv(kLabSide, block.height)}, block};
}

// So many blocks, one thread high, that loop. Past kLabSide, the count is a multiple of it.
LabLaunch Looping(const LabKernel& kernel, int blocks, int threads) {
  if (kernel.result == LabKernel::Result::kProduct) return {kernel, {blocks, 1}, {threads, 1}};
  return {kernel, {CeilDiv(blocks, kLabSide), std::min(blocks, kLabSide)}, {threads, 1}};
}

struct Named {
  const char* name;
  LabKernel kernel;
};

// Each public method answers one question, by adding findings.
class Inquiry {
 public:
  Inquiry(Lab& lab, std::span<const Extent> own_shapes) : lab_(lab), own_shapes_(own_shapes) {}

  absl::Status Blocks() {
    std::set<int> counts;
    for (int blocks = 1; blocks <= kElements / kUsualThreads; blocks *= 2) counts.insert(blocks);
    // Beside powers of two: a block for each SM, a full wave, and one block too many for that.
    const int resident = lab_.sm_count() * (lab_.sm_limits().threads / kUsualThreads);
    for (const int blocks : {3, lab_.sm_count(), resident, resident + 1})
      counts.insert(std::min(blocks, kLabSide));
    for (const auto& [name, kernel] : both_) {
      for (const int blocks : counts)
        RETURN_IF_ERROR(Add(name, blocks, Looping(kernel, blocks, kUsualThreads)));
    }
    return absl::OkStatus();
  }

  absl::Status Threads() {
    for (const auto& [name, kernel] : both_) {
      for (const int threads : {8,   16,  24,  32,  33,  48,  64,  96,   100,  128, 192,
                                200, 256, 384, 500, 512, 640, 768, 1000, 1024, 1025}) {
        RETURN_IF_ERROR(Add(name, threads, Tiled(kernel, {threads, 1})));
      }
    }
    return absl::OkStatus();
  }

  absl::Status Resident() {
    const SmLimits sm = lab_.sm_limits();
    for (const auto& [name, kernel] :
         {both_[0], both_[1], Named{"product, 128 bytes a thread", DeepProduct()}}) {
      for (const int threads : {32, 64, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048}) {
        const int blocks = CeilDiv(threads, 512);
        ASSIGN_OR_RETURN(const BlockNeeds needs, Lab::NeedsOf(kernel, {threads / blocks, 1}));
        if (OccupancyOf(sm, needs).blocks < blocks) break;  // an SM holds no more of this kernel
        RETURN_IF_ERROR(
            Add(name, threads, Looping(kernel, blocks * lab_.sm_count(), threads / blocks)));
      }
    }
    return absl::OkStatus();
  }

  // The grid is one full wave, so that filling the registers is paid for once.
  absl::Status Registers() {
    for (const int threads : {128, 1024}) {
      for (const LabKernel& kernel : LadenProducts()) {
        ASSIGN_OR_RETURN(const BlockNeeds needs, Lab::NeedsOf(kernel, {threads, 1}));
        const bool legal = WhyIllegal(lab_.sm_limits(), needs).empty();
        const int blocks =
            lab_.sm_count() * (legal ? OccupancyOf(lab_.sm_limits(), needs).blocks : 1);
        RETURN_IF_ERROR(Add(absl::StrCat("product, blocks of ", threads),
                            needs.registers_per_thread, Looping(kernel, blocks, threads)));
      }
    }
    return absl::OkStatus();
  }

  absl::Status Shape() {
    for (const auto& [name, kernel] : {Named{"x along rows", GlobalBoxBlur()},
                                       Named{"x down columns", GlobalBoxBlurDownColumns()}}) {
      RETURN_IF_ERROR(AddShapes(
          name, kernel, {{256, 1}, {64, 4}, {32, 8}, {16, 16}, {8, 32}, {1, 256}, {64, 32}}));
    }
    return absl::OkStatus();
  }

  absl::Status Memory() {
    for (const auto& [name, kernel] :
         {Named{"global", GlobalBoxBlur()}, Named{"shared", SharedBoxBlur()},
          Named{"texture", TextureBoxBlur()}}) {
      RETURN_IF_ERROR(AddShapes(name, kernel, {{128, 2}, {32, 8}, {16, 16}}));
      LabLaunch looping = Tiled(kernel, {32, 8});
      looping.grid.height /= 16;
      RETURN_IF_ERROR(Add(name, 0, looping));
      findings_.back().label = "32x8, 16 tiles a block";
    }
    GpuTimer& timer = lab_.timer();
    const OpSample sample =
        Sample({kLabSide, kLabSide, PixelFormat::kRgba},
               "box { size: 3 } border: BORDER_REPLICATE alpha: ALPHA_MODE_INDEPENDENT");
    ASSIGN_OR_RETURN(const auto image,
                     StepSamples::Create(timer.gpu(), timer.runner(), {sample}, 1));
    ASSIGN_OR_RETURN(const GpuTimer::Ours server,
                     timer.OursUs(*image, GpuTimer::Timed::kKernelsAlone));
    ASSIGN_OR_RETURN(const double copy_us, timer.CopyUs(sample.layout.size_bytes()));
    findings_.push_back(
        {.series = "the server's", .label = server.variants, .time_us = server.time_us});
    findings_.push_back({.series = "a copy", .label = "cudaMemcpy", .time_us = copy_us});
    return absl::OkStatus();
  }

  // Each warp blurs half a row, so the work grows with the warps.
  absl::Status Growth() {
    for (const bool blocks_first : {true, false}) {
      for (int warps = 1; warps <= kLabSide; warps *= 2) {
        const int height = std::min(blocks_first ? CeilDiv(warps, lab_.sm_count()) : warps, 32);
        RETURN_IF_ERROR(Add(blocks_first ? "more blocks first" : "more warps a block first", warps,
                            {GlobalBoxBlur(),
                             {1, CeilDiv(warps, height)},
                             {kWarpLanes, height},
                             {kLabSide / 2, warps}}));
      }
    }
    return absl::OkStatus();
  }

  std::vector<Finding> TakeFindings() { return std::move(findings_); }

 private:
  absl::Status Add(std::string series, int x, const LabLaunch& launch) {
    ASSIGN_OR_RETURN(Finding finding, lab_.Measure(launch));
    finding.series = std::move(series);
    finding.label = absl::StrCat(x);
    finding.x = x;
    findings_.push_back(std::move(finding));
    return absl::OkStatus();
  }

  absl::Status AddShapes(const char* series, const LabKernel& kernel, std::vector<Extent> shapes) {
    for (const Extent shape : own_shapes_) {
      if (std::ranges::count(shapes, shape) == 0) shapes.push_back(shape);
    }
    for (const Extent shape : shapes) {
      RETURN_IF_ERROR(Add(series, 0, Tiled(kernel, shape)));
      findings_.back().label = ShapeName(shape);
    }
    return absl::OkStatus();
  }

  Lab& lab_;
  const std::span<const Extent> own_shapes_;
  const Named both_[2] = {{"blur", GlobalBoxBlur()}, {"product", PlainProduct()}};
  std::vector<Finding> findings_;
};

struct Question {
  const char* name;
  const char* text;
  const char* x_name;
  absl::Status (Inquiry::*answer)();
};

constexpr Question kQuestions[] = {
    {"blocks", "How many blocks are enough?", "Blocks of 256 threads, at equal work",
     &Inquiry::Blocks},
    {"threads", "How many threads a block?", "Threads a block, with one element a thread",
     &Inquiry::Threads},
    {"resident", "How many resident threads hide latency?", "Threads on each SM",
     &Inquiry::Resident},
    {"registers", "What do more registers cost?", "Registers a thread", &Inquiry::Registers},
    {"shape", "Does a block's shape matter?", "", &Inquiry::Shape},
    {"memory", "Global memory, shared memory or a texture?", "", &Inquiry::Memory},
    {"growth", "How should a small problem grow?", "Warps, each of which blurs 2,048 pixels",
     &Inquiry::Growth},
};

}  // namespace

std::vector<std::string> QuestionNames() {
  std::vector<std::string> names;
  for (const Question& question : kQuestions) names.emplace_back(question.name);
  return names;
}

absl::StatusOr<Experiment> Answer(const std::string& name, Lab& lab,
                                  std::span<const Extent> own_shapes) {
  const Question& question = *std::ranges::find(kQuestions, name, &Question::name);
  Inquiry inquiry(lab, own_shapes);
  RETURN_IF_ERROR((inquiry.*question.answer)());
  return Experiment{name, question.text, question.x_name, inquiry.TakeFindings()};
}

}  // namespace gridfill
