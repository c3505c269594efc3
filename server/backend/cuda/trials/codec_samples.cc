#include "server/backend/cuda/trials/codec_samples.h"

#include <random>
#include <utility>

#include "server/backend/cuda/graph_program.h"
#include "server/codec/byte_order.h"

namespace gridfill {
namespace {

constexpr size_t kTimedSamples = 16;

// Ramps with as much grain as makes the file about a photo's size.
absl::StatusOr<CodecSamples::Case> Draw(const CodecSample& sample, bool as_file) {
  const ImageLayout& layout = sample.layout;
  std::minstd_rand random(1);
  HostBuffer buffer(layout.size_bytes());
  uint8_t* pixels = buffer.data();
  for (int64_t i = 0; i < layout.pixels(); ++i) {
    const int64_t ramp = i % layout.width / 3 + i / layout.width + random() % 12;
    for (int c = 0; c < layout.pixel_bytes(); ++c)
      pixels[i * layout.pixel_bytes() + c] = ramp + 70 * c;
  }
  CodecSamples::Case drawn = {sample, {std::move(buffer).ToCord(), layout.row_bytes()}};
  if (!as_file) return drawn;
  ASSIGN_OR_RETURN(drawn.file, Encode(layout, pixels, sample.options, Never));
  return drawn;
}

absl::StatusOr<std::unique_ptr<CodecSamples>> MakeTrial(const Gpu& gpu, BatchRunner& runner,
                                                        const GpuCodec& codec, bool decodes) {
  std::vector<CodecSamples::Case> cases;
  for (const CodecSample& sample : codec.samples) {
    ASSIGN_OR_RETURN(cases.emplace_back(), Draw(sample, decodes));
  }
  const size_t checked = cases.size() - 1;
  cases.resize(checked + kTimedSamples, cases.back());
  return CodecSamples::Create(gpu, runner, cases, checked);
}

}  // namespace

absl::StatusOr<std::unique_ptr<CodecSamples>> CodecSamples::Create(const Gpu& gpu,
                                                                   BatchRunner& runner,
                                                                   std::span<const Case> cases,
                                                                   size_t checked) {
  std::unique_ptr<CodecSamples> work(new CodecSamples(gpu, runner, checked));
  for (const Case& given : cases) {
    Sample& sample = work->samples_.emplace_back(given);
    if (!sample.file.empty()) {
      ASSIGN_OR_RETURN(const FileInfo header, Probe(sample.file.Flatten(), INT64_MAX));
      sample.decoding = GpuCodecOf(header.format).plan_decoding(sample.file, header);
      if (sample.decoding.decoder == nullptr) return Invalid("the GPU does not decode a sample");
    }
    MakeGraph(sample, VariantChooser({}));
    // No two buffers share memory, so the input lasts from run to run.
    const Graph& graph = sample.graph;
    for (const Graph::Buffer& buffer : graph.buffers()) {
      ASSIGN_OR_RETURN(sample.addresses.emplace_back(),
                       work->memory_.Allocate(gpu, buffer.size_bytes));
    }
    for (const Graph::Feed& feed : graph.feeds()) {
      work->memory_.AddUpload(feed.Get(),
                              RowsOf(graph.buffers()[feed.buffer], sample.addresses[feed.buffer]));
    }
  }
  RETURN_IF_ERROR(RunPrograms(runner, {&work->memory_, 1}).status());
  return work;
}

void CodecSamples::MakeGraph(Sample& sample, VariantChooser variants) {
  const auto& [layout, options] = sample.saved_as;
  Graph& graph = sample.graph = {};
  if (sample.file.empty()) {
    sample.encoding =
        GpuCodecOf(options.format)
            .plan_encoding({graph, graph.AddFeed(layout, sample.pixels), options, variants});
    graph.AddResult(sample.encoding.result);
  } else {
    const Rect whole[] = {{0, 0, layout.width, layout.height}};
    graph.AddResult(sample.decoding.decoder->AddTo(graph, whole, variants));
  }
  graph.Schedule(/*results_apart=*/false);
}

DeviceRows CodecSamples::output(size_t index) const {
  const Sample& sample = samples_[index];
  const Graph::BufferId result = sample.graph.results()[0];
  return RowsOf(sample.graph.buffers()[result], sample.addresses[result]);
}

absl::StatusOr<Program> CodecSamples::PlanOne(size_t index, std::string_view variant,
                                              const TuningTable& tuning) {
  Sample& sample = samples_[index];
  MakeGraph(sample, VariantChooser(tuning, variant));
  Program program;
  program.AddRounds(RoundsOf(sample.graph, sample.addresses));
  return program;
}

absl::StatusOr<absl::Cord> CodecSamples::Expected(size_t index) {
  Sample& sample = samples_[index];
  const auto& [layout, options] = sample.saved_as;
  if (sample.file.empty()) {
    return GpuCodecOf(options.format)
        .reference(layout, codec::Unsigned(sample.pixels.bytes.Flatten()), options, Never);
  }
  ASSIGN_OR_RETURN(const FileInfo header, Probe(sample.file.Flatten(), INT64_MAX));
  HostBuffer pixels(layout.size_bytes());
  RETURN_IF_ERROR(Decode(sample.file.Flatten(), header, pixels.data(), Never));
  return std::move(pixels).ToCord();
}

absl::StatusOr<absl::Cord> CodecSamples::Finish(size_t index, absl::Cord output) {
  const Sample& sample = samples_[index];
  if (const std::string_view failure = sample.graph.Failure(); !failure.empty())
    return absl::InternalError(absl::StrCat("a sample ended as ", failure));
  if (!sample.file.empty()) return output;
  output = output.Subcord(0, sample.graph.buffers()[sample.encoding.result].report);
  return sample.encoding.finish({&output, 1}, sample.saved_as.options, Never);
}

absl::StatusOr<std::vector<Workload>> CodecWorkloads(const Gpu& gpu, BatchRunner& runner) {
  std::vector<Workload> workloads;
  for (const FileFormat format : kFormats) {
    const GpuCodec& codec = GpuCodecOf(format);
    for (const TuningClass* of : codec.tuning) {
      ASSIGN_OR_RETURN(std::vector<std::string> candidates, Launchable(gpu, of->candidates));
      const bool decodes = of->candidates[0]->phase == Variant::kDecode;
      workloads.push_back(
          {of->operation, of->name, std::move(candidates),
           [&gpu, &runner, &codec, decodes] { return MakeTrial(gpu, runner, codec, decodes); }});
    }
  }
  return workloads;
}

}  // namespace gridfill
