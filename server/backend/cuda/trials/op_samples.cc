#include "server/backend/cuda/trials/op_samples.h"

#include <algorithm>
#include <random>
#include <utility>

#include "server/backend/cpu/bands.h"
#include "server/ops/step.h"

namespace gridfill {
namespace {

const absl::Cord& RandomBytes() {
  static const auto* const bytes = [] {
    std::mt19937 random(1);
    std::string text((int64_t{2} << 20) + 16, 0);  // rows of no usual width repeat
    std::ranges::generate(text, [&] { return static_cast<char>(random()); });
    return new absl::Cord(std::move(text));
  }();
  return *bytes;
}

ImageLayout MaskLayout(const OpSample& sample) {
  return {sample.layout.width, sample.layout.height};
}

// `variants` is null for the CPU.
absl::StatusOr<std::shared_ptr<Op>> MakeOp(const OpSample& sample, VariantChooser* variants) {
  ASSIGN_OR_RETURN(StepOp made, MakeStepOp(sample.step,
                                           {.input = sample.layout,
                                            .variants = variants,
                                            .masked = sample.masked,
                                            .overlay = sample.overlay.value_or(ImageLayout())},
                                           {}));
  RETURN_IF_ERROR(RunNow(made.op->Preparation()));
  return std::move(made.op);
}

}  // namespace

absl::StatusOr<std::unique_ptr<StepSamples>> StepSamples::Create(const Gpu& gpu,
                                                                 BatchRunner& runner,
                                                                 std::vector<OpSample> samples,
                                                                 size_t checked) {
  std::unique_ptr<StepSamples> work(new StepSamples(gpu, runner, checked));
  work->samples_ = std::move(samples);
  for (const OpSample& sample : work->samples_) {
    ASSIGN_OR_RETURN(const std::shared_ptr<Op> op, MakeOp(sample, nullptr));
    OpImages& images = work->images_.emplace_back();
    ASSIGN_OR_RETURN(images.input, work->NewImage(sample.layout));
    ASSIGN_OR_RETURN(images.output,
                     op->works_in_place() ? images.input : work->NewImage(op->output()));
    RETURN_IF_ERROR(work->Fill(RandomBytes(), RowsOf(images.input)));
    if (!sample.masked && !sample.overlay) continue;
    ASSIGN_OR_RETURN(images.others.emplace_back(),
                     work->NewImage(sample.overlay.value_or(MaskLayout(sample))));
    RETURN_IF_ERROR(work->Fill(RandomBytes(), RowsOf(images.second())));
  }
  return work;
}

absl::StatusOr<ImageView> StepSamples::NewImage(const ImageLayout& layout) {
  ASSIGN_OR_RETURN(uint8_t* data, memory_.Allocate(gpu(), layout.padded_bytes()));
  return layout.ViewAt(data);
}

DeviceRows StepSamples::output(size_t sample) const { return RowsOf(images_[sample].output); }

absl::StatusOr<Program> StepSamples::PlanOne(size_t index, std::string_view variant,
                                             const TuningTable& tuning) {
  VariantChooser variants(tuning, variant);
  ASSIGN_OR_RETURN(const std::shared_ptr<Op> op, MakeOp(samples_[index], &variants));
  // A checked sample may be meant for a neighbouring kernel, but the last one is typical.
  if (variants.has_unused_pin() && index + 1 == size())
    return Invalid(variant, " cannot serve the samples");
  Program program;
  OpImages images = images_[index];
  ASSIGN_OR_RETURN(images.scratch, program.Allocate(gpu(), op->needs().scratch_bytes));
  program.AddRounds(op->GpuWork(images));
  return program;
}

absl::StatusOr<absl::Cord> StepSamples::Expected(size_t index) {
  const OpSample& sample = samples_[index];
  const auto filled = [](const ImageView& view) {
    return HostRows{Filled(RandomBytes(), RowsOf(view)), view.row_bytes()};
  };
  const HostRows input = filled(images_[index].input);
  const HostRows mask = sample.masked ? filled(images_[index].second()) : HostRows();
  ASSIGN_OR_RETURN(const std::shared_ptr<Op> op, MakeOp(sample, nullptr));
  Graph graph;
  Graph::Inputs inputs = {graph.AddFeed(sample.layout, input)};
  if (sample.masked) inputs.push_back(graph.AddFeed(MaskLayout(sample), mask));
  graph.AddResult(graph.Add(op, inputs));
  graph.Schedule(/*results_apart=*/true);
  GraphWork work = {&graph};
  RETURN_IF_ERROR(RunNow(GraphBands(work)));
  return work.results[0];
}

absl::StatusOr<std::vector<Workload>> StepWorkloads(const Gpu& gpu, BatchRunner& runner) {
  std::vector<Workload> workloads;
  for (const TuningClass* of : AllTuningClasses()) {
    ASSIGN_OR_RETURN(std::vector<std::string> candidates, Launchable(gpu, of->candidates));
    workloads.push_back({of->operation, of->name, std::move(candidates), [&gpu, &runner, of] {
                           auto [samples, timed] = of->samples();
                           const size_t checked = samples.size();
                           std::ranges::move(timed, std::back_inserter(samples));
                           return StepSamples::Create(gpu, runner, std::move(samples), checked);
                         }});
  }
  return workloads;
}

}  // namespace gridfill
