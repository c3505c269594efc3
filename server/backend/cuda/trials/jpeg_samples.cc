#include "server/backend/cuda/trials/jpeg_samples.h"

#include <random>
#include <utility>

#include "server/backend/cuda/graph_program.h"
#include "server/backend/cuda/run_now.h"
#include "server/codec/jpeg/defaults.h"
#include "server/ops/jpeg/decode.h"
#include "server/ops/jpeg/encode.h"
#include "server/ops/jpeg/tuning.h"

namespace gridfill {
namespace {

constexpr int kQuality = 90;
constexpr size_t kCheckedFiles = 5;
constexpr size_t kTimedFiles = 16;

bool Never() { return false; }

// Ramps with as much grain as makes the file about a photo's size.
absl::StatusOr<absl::Cord> DrawnJpeg(const ImageLayout& layout, Extent sampling) {
  std::minstd_rand random(1);
  std::vector<uint8_t> pixels(layout.size_bytes());
  for (int64_t i = 0; i < layout.pixels(); ++i) {
    const int64_t ramp = i % layout.width / 3 + i / layout.width + random() % 12;
    for (int c = 0; c < layout.channels(); ++c) pixels[i * layout.channels() + c] = ramp + 70 * c;
  }
  return Encode(layout, pixels.data(),
                {.format = FileFormat::kJpeg, .quality = kQuality, .jpeg_sampling = sampling},
                Never);
}

absl::StatusOr<std::vector<absl::Cord>> TuningFiles() {
  constexpr PixelFormat kRgb = PixelFormat::kRgb;
  const std::pair<ImageLayout, Extent> kinds[kCheckedFiles + 1] = {
      {{531, 301, kRgb}, {2, 2}}, {{3, 41, kRgb}, {2, 1}}, {{70, 19, kRgb}, {1, 2}},
      {{97, 9, kRgb}, {1, 1}},    {{33, 50}, {1, 1}},      {kFullHd, {2, 2}}};
  std::vector<absl::Cord> files;
  for (const auto& [layout, sampling] : kinds) {
    ASSIGN_OR_RETURN(files.emplace_back(), DrawnJpeg(layout, sampling));
  }
  files.resize(kCheckedFiles + kTimedFiles, files.back());
  return files;
}

}  // namespace

absl::StatusOr<std::unique_ptr<JpegSamples>> JpegSamples::Create(const Gpu& gpu,
                                                                 BatchRunner& runner,
                                                                 Direction direction,
                                                                 std::span<const absl::Cord> files,
                                                                 size_t checked) {
  std::unique_ptr<JpegSamples> work(new JpegSamples(gpu, runner, checked));
  work->direction_ = direction;
  std::shared_ptr<const Case> of;
  for (size_t i = 0; i < files.size(); ++i) {
    if (i == 0 || files[i] != files[i - 1]) {
      ASSIGN_OR_RETURN(of, work->MakeCase(files[i]));
    }
    Sample& sample = work->samples_.emplace_back(of, work->MakeGraph(*of, "", {}));
    // No two buffers share memory, so the input lasts from run to run.
    for (const Graph::Buffer& buffer : sample.graph.buffers()) {
      ASSIGN_OR_RETURN(sample.addresses.emplace_back(),
                       work->memory_.Allocate(gpu, buffer.size_bytes));
    }
    const auto rows = [&](Graph::BufferId id) {
      return RowsOf(sample.graph.buffers()[id], sample.addresses[id]);
    };
    work->memory_.AddUpload(of->input, rows(sample.graph.sources()[0].buffer));
    sample.output = rows(sample.graph.results()[0].buffer);
    if (direction == kEncode) sample.output.row_bytes = static_cast<int64_t>(of->expected.size());
  }
  RETURN_IF_ERROR(RunPrograms(runner, {&work->memory_, 1}).status());
  return work;
}

absl::StatusOr<std::shared_ptr<const JpegSamples::Case>> JpegSamples::MakeCase(
    absl::Cord file) const {
  ASSIGN_OR_RETURN(const FileInfo info, Probe(file.Flatten(), INT64_MAX));
  if (!info.plain_jpeg) return Invalid("a sample is not a plain JPEG");
  const JpegScan& scan = *info.plain_jpeg;
  HostBuffer decoded(info.layout.size_bytes());
  const uint8_t* pixels = decoded.data();
  RETURN_IF_ERROR(Decode(file.Flatten(), info, decoded.data(), Never));
  const HostRows rows = {std::move(decoded).ToCord(), info.layout.row_bytes()};
  if (direction_ == kDecode) {
    file.RemovePrefix(scan.begin);
    return std::make_shared<Case>(info.layout, scan.frame, GpuJpeg::Baseline(scan, file),
                                  HostRows{file, static_cast<int64_t>(file.size())}, rows.bytes);
  }
  const EncodeOptions options = {
      .format = FileFormat::kJpeg, .quality = kQuality, .jpeg_sampling = scan.frame.sampling};
  ASSIGN_OR_RETURN(absl::Cord encoded, Encode(info.layout, pixels, options, Never));
  ASSIGN_OR_RETURN(const FileInfo result, Probe(encoded.Flatten(), INT64_MAX));
  encoded.RemovePrefix(result.plain_jpeg.value().begin);
  encoded.RemoveSuffix(2);  // the end marker
  return std::make_shared<Case>(info.layout, scan.frame, nullptr, rows, encoded);
}

Graph JpegSamples::MakeGraph(const Case& of, std::string_view variant,
                             const TuningTable& tuning) const {
  VariantChooser variants(tuning, variant);
  Graph graph;
  if (direction_ == kDecode) {
    const int64_t size_bytes = of.input.stride_bytes;
    const Rect whole[] = {{0, 0, of.layout.width, of.layout.height}};
    const Graph::BufferId index =
        graph.AddGpuOnly(of.file->IndexStage(), graph.AddSource(AsRow(size_bytes), of.input));
    graph.AddResult(graph.AddGpuOnly(of.file->PixelsStage(whole, variants), index));
  } else {
    const JpegStyle style = {of.frame, &codec::DefaultQuantization(kQuality), false};
    const Graph::BufferId coefficients =
        graph.AddGpuOnly(TransformToJpeg(of.layout, style, std::nullopt, variants),
                         graph.AddSource(of.layout, of.input));
    graph.AddResult(graph.AddGpuOnly(CodeJpeg(style), coefficients));
  }
  graph.Schedule(/*results_apart=*/false);
  return graph;
}

absl::StatusOr<Program> JpegSamples::PlanOne(size_t index, std::string_view variant,
                                             const TuningTable& tuning) {
  Sample& sample = samples_[index];
  sample.graph = MakeGraph(*sample.of, variant, tuning);
  Program program;
  program.AddRounds(RoundsOf(sample.graph, sample.addresses));
  return program;
}

absl::StatusOr<absl::Cord> JpegSamples::Expected(size_t sample) {
  return samples_[sample].of->expected;
}

absl::Status JpegSamples::Verify(std::string_view variant) {
  RETURN_IF_ERROR(SampleWork::Verify(variant));
  for (const Sample& sample : samples_) {
    if (const std::string_view failure = sample.graph.Failure(); !failure.empty()) {
      return absl::InternalError(absl::StrCat("a sample ended as ", failure));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Workload>> JpegWorkloads(const Gpu& gpu, BatchRunner& runner) {
  ASSIGN_OR_RETURN(const std::vector<absl::Cord> files, TuningFiles());
  std::vector<Workload> workloads;
  for (const TuningClass* of : JpegTuning()) {
    ASSIGN_OR_RETURN(std::vector<std::string> candidates, Launchable(gpu, of->candidates));
    const auto direction =
        of->candidates[0]->stage == Variant::kDecode ? JpegSamples::kDecode : JpegSamples::kEncode;
    workloads.push_back(
        {of->operation, of->name, std::move(candidates), [&gpu, &runner, direction, files] {
           return JpegSamples::Create(gpu, runner, direction, files, kCheckedFiles);
         }});
  }
  return workloads;
}

}  // namespace gridfill
