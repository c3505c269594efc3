#include "server/pipeline/image_job.h"

#include <algorithm>
#include <utility>

#include "server/pipeline/pixel_scans.h"

namespace gridfill {
namespace {

// Work up to these sizes is done on the spot, as handing it to another thread would take longer.
constexpr int kMostInlineSteps = 12;  // counting each region as one
constexpr int64_t kMostInlineNs = 30'000;
// A file up to this size is probed by the threads that send replies.
constexpr size_t kMostQuickFileBytes = 256 << 10;

int64_t CountStepsAndRegions(const v1::ProcessRequest& request) {
  int64_t count = 0;
  const auto add = [&](const auto& steps) {
    for (const v1::Step& step : steps) {
      count += 1 + step.regions().rects_size();
      for (const v1::Polygon& polygon : step.regions().polygons())
        count += 1 + polygon.points_size() / 100;
    }
  };
  add(request.steps());
  for (const v1::Branch& output : request.outputs()) add(output.steps());
  return count;
}

}  // namespace

Stage ImageJob::NextStage() {
  while (next_ != nullptr) {
    Stage stage = (this->*next_)();
    if (!stage.ok() || *stage != nullptr) return stage;
  }
  return nullptr;
}

Stage ImageJob::ReadHeaders() {
  next_ = &ImageJob::SeekAdmission;
  ASSIGN_OR_RETURN(sources_, ListSources(chain_, pipeline().limits.image_pixels));
  size_t file_bytes = 0;
  for (const Source& source : sources_) file_bytes += source.file.size();
  const bool simple = CountStepsAndRegions(chain_.request) <= kMostInlineSteps;
  if (simple && ProbeQuickly(sources_, pipeline().limits.image_pixels, probe_options())) {
    RETURN_IF_ERROR(ProbeAndPlan());
    return nullptr;
  }
  HostPool& pool =
      simple && file_bytes <= kMostQuickFileBytes ? pipeline().quick : pipeline().headers;
  return pool.MakeTask([this] { return ProbeAndPlan(); });
}

ProbeOptions ImageJob::probe_options() {
  return {pipeline().limits.formats, chain_.request.first_frame()};
}

absl::Status ImageJob::ProbeAndPlan() {
  RETURN_IF_ERROR(ProbeAll(sources_, pipeline().limits.image_pixels, probe_options()));
  orientation_applied_ = sources_[0].orientation().exif;
  return Replan();
}

absl::Status ImageJob::Replan() {
  const Limits& limits = pipeline().limits;
  ASSIGN_OR_RETURN(plan_, MakePlan(chain_, sources_,
                                   {.gpu_tuning = pipeline().backend->info().gpu_tuning(),
                                    .max_pixels = limits.image_pixels,
                                    .max_cost_ns = limits.cost_ns,
                                    .max_memory_bytes = limits.work_bytes,
                                    .jpeg_fallback = jpeg_fallback_}));
  int64_t raw_bytes = 0;
  for (const PlannedOutput& output : plan_.outputs)
    raw_bytes += output.encoding ? 0 : output.layout.size_bytes();
  return CheckResultSize(raw_bytes, limits);
}

absl::Status ImageJob::ReplanAdmitted() {
  RETURN_IF_ERROR(Replan());
  return Recharge(plan_.memory_bytes);
}

Stage ImageJob::SeekAdmission() {
  next_ = &ImageJob::ChooseDecoder;
  return Admit(plan_.memory_bytes);
}

// A free core decodes a progressive JPEG sooner than the GPU does, but the GPU takes hundreds at a
// time. Both give the same pixels.
Stage ImageJob::ChooseDecoder() {
  next_ = &ImageJob::ReadPixels;
  if (plan_.jpeg_fallback != codec::kProgressive || !pipeline().backend->info().takes_long_work) {
    return nullptr;
  }
  std::atomic<int>& decodes = pipeline().progressive_decodes;
  host_core_ = Lease([&decodes] { --decodes; });
  const bool core_is_free = ++decodes <= pipeline().MostProgressiveDecodes(bulk());
  if (core_is_free || sources_[0].file.size() > codec::kMaxProgressiveBytes) return nullptr;
  host_core_.Reset();
  CountWorkAs(StageClock::kDecode);
  return pipeline().headers.MakeTask([this] {
    Source& picture = sources_[0];
    picture.progressive = codec::LayOutProgressive(picture.file.Flatten());
    return picture.progressive ? ReplanAdmitted() : absl::OkStatus();
  });
}

Stage ImageJob::ReadPixels() {
  next_ = &ImageJob::Prepare;
  CountWorkAs(StageClock::kDecode);
  int64_t pixels = 0;
  Bands bands;
  for (Source& source : sources_) {
    const bool is_picture = &source == &sources_[0];
    if (is_picture && (!source.is_file() || plan_.gpu_jpeg != nullptr)) continue;
    // A small picture can be cut from a large coded one, which shows in what decoding it holds.
    pixels += std::max(source.layout.pixels() * source.frames(),
                       source.header ? source.header->decode_scratch_bytes / 16 : 0);
    bands.push_back({source.layout.pixels(), [this, &source] {
                       return Prefixed(source.error_prefix, ReadPixelsOf(source));
                     }});
  }
  if (plan_.gains_from_opaque && !sources_[0].opaque) {
    pixels = std::max(pixels, sources_[0].layout.pixels());
    bands.push_back({0, [this] {
                       Source& picture = sources_[0];
                       const auto opaque = [&](const HostRows& rows) {
                         return IsOpaque(picture.layout, rows);
                       };
                       picture.opaque = opaque(picture.pixels) &&
                                        std::ranges::all_of(picture.later_frames, opaque);
                       return picture.opaque ? ReplanAdmitted() : absl::OkStatus();
                     }});
  }
  return bands.empty() ? nullptr : pipeline().CodecFor(pixels).MakeTask(std::move(bands));
}

absl::Status ImageJob::ReadPixelsOf(Source& source) {
  const bool is_picture = &source == &sources_[0];
  if (source.header && source.pixels.bytes.empty()) {
    RETURN_IF_ERROR(DecodeOnHost(source, is_picture ? plan_.parts : std::nullopt,
                                 [this] { return cancelled(); }));
  }
  if (!is_picture && LargestValueIsOne(source.layout, source.pixels)) {
    return Invalid("its largest value is 1, which would change almost nothing: scale it to 0..255");
  }
  return absl::OkStatus();
}

Stage ImageJob::Prepare() {
  next_ = &ImageJob::Compute;
  host_core_.Reset();
  CountWorkAs(StageClock::kCompute);
  const int64_t cost_ns = CostNs(plan_.preparation);
  if (cost_ns > kMostInlineNs) return pipeline().small_codec.MakeTask(std::move(plan_.preparation));
  RETURN_IF_ERROR(RunNow(std::move(plan_.preparation)));
  return nullptr;
}

Stage ImageJob::Compute() {
  next_ = &ImageJob::CheckGraph;
  work_ = {&plan_.graph};
  return pipeline().backend->Run(work_);
}

// If the GPU's JPEG codec could not do its part, the job starts again with the host's.
Stage ImageJob::CheckGraph() {
  next_ = &ImageJob::Encode;
  jpeg_fallback_ = plan_.graph.Failure();
  if (jpeg_fallback_.empty()) return nullptr;
  next_ = &ImageJob::ReadPixels;
  work_ = {};
  return pipeline().headers.MakeTask([this] { return ReplanAdmitted(); });
}

Stage ImageJob::Encode() {
  next_ = &ImageJob::Conclude;
  CountWorkAs(StageClock::kEncode);
  for (Source& source : sources_) {
    source.pixels = {};
    source.later_frames.clear();
  }
  if (sources_[0].is_file()) metrics().decoder = plan_.gpu_jpeg != nullptr ? "cuda" : "host";
  metrics().jpeg_fallback = plan_.jpeg_fallback;
  results_.reserve(plan_.outputs.size());
  int64_t pixels = 0;
  Bands bands;
  for (const PlannedOutput& output : plan_.outputs) {
    ImageResult& result =
        results_.emplace_back(output.layout, std::nullopt, output.ResultAmong(work_.results),
                              output.kept_blocks, output.frames);
    if (output.encoding) result.format = output.encoding->format;
    if (output.finishes_quickly()) {
      RETURN_IF_ERROR(Finish(output, result));
      continue;
    }
    // AV1 takes many times as long as the other encoders.
    pixels += output.layout.pixels() * output.frames * (result.format == FileFormat::kAvif ? 8 : 1);
    bands.push_back(
        {output.layout.pixels(), [this, &output, &result] { return Finish(output, result); }});
  }
  work_.results.clear();
  return bands.empty() ? nullptr : pipeline().CodecFor(pixels).MakeTask(std::move(bands));
}

absl::Status ImageJob::Finish(const PlannedOutput& output, ImageResult& result) {
  ASSIGN_OR_RETURN(result.bytes, FinishOutput(output, std::move(result.bytes), sources_[0].file,
                                              [this] { return cancelled(); }));
  if (output.encoding) metrics().encoder = output.coded_on_gpu() ? "cuda" : "host";
  return absl::OkStatus();
}

Stage ImageJob::Conclude() {
  next_ = nullptr;
  plan_ = {};
  sources_ = {};
  chain_ = {};
  int64_t size_bytes = 0;
  for (const ImageResult& result : results_)
    size_bytes += static_cast<int64_t>(result.bytes.size());
  ChargeForReply(size_bytes);
  RETURN_IF_ERROR(CheckResultSize(size_bytes, pipeline().limits, metrics().launches.size()));
  return nullptr;
}

}  // namespace gridfill
