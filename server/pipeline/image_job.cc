#include "server/pipeline/image_job.h"

#include <algorithm>
#include <utility>

#include "server/ops/regions/shapes.h"
#include "server/pipeline/pixel_scans.h"
#include "server/plan/costs.h"
#include "server/plan/encode_options.h"
#include "server/plan/overlays.h"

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
      count += 1 + CountShapes(step.regions());
      for (const v1::Polygon& polygon : step.regions().polygons())
        count += polygon.points_size() / 100;
    }
  };
  add(request.steps());
  for (const v1::Branch& output : request.outputs()) add(output.steps());
  return count;
}

v1::Source Describe(const Input& picture) {
  const Extent size = picture.orientation().Upright(picture.layout.size());
  v1::Source source;
  source.set_format(picture.header ? ToProto(picture.header->format) : v1::IMAGE_FORMAT_RAW);
  source.set_width(size.width);
  source.set_height(size.height);
  source.set_orientation(picture.orientation().exif);
  source.set_frames(picture.frames());
  source.set_has_alpha(picture.layout.has_alpha());
  return source;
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
  ASSIGN_OR_RETURN(inputs_, ListInputs(chain_, pipeline().limits.image_pixels));
  size_t file_bytes = 0;
  for (const Input& input : inputs_) file_bytes += input.file.size();
  const bool simple = CountStepsAndRegions(chain_.request) <= kMostInlineSteps;
  if (simple && ProbeQuickly(inputs_, pipeline().limits.image_pixels, probe_options())) {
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
  RETURN_IF_ERROR(ProbeAll(inputs_, pipeline().limits.image_pixels, probe_options()));
  source_ = Describe(inputs_[0]);
  if (!chain_.request.outputs().empty()) return Replan();
  next_ = nullptr;
  return absl::OkStatus();
}

absl::Status ImageJob::Replan() {
  const Limits& limits = pipeline().limits;
  ASSIGN_OR_RETURN(plan_, MakePlan(chain_, inputs_,
                                   {.gpu_tuning = pipeline().backend->info().gpu_tuning(),
                                    .max_pixels = limits.image_pixels,
                                    .max_graph_ns = limits.cost_ns,
                                    .max_total_ns = limits.total_cost_ns,
                                    .max_memory_bytes = limits.work_bytes,
                                    .host_ends = plan_.host_ends,
                                    .should_stop = [this] { return cancelled(); }}));
  if (plan_.decoding.decoder == nullptr) inputs_[0].chosen_decoder = nullptr;
  int64_t raw_bytes = 0;
  for (const PlannedOutput& output : plan_.outputs)
    raw_bytes += output.options ? 0 : output.layout.size_bytes();
  return CheckResultSize(raw_bytes, limits);
}

absl::Status ImageJob::ReplanAdmitted() {
  RETURN_IF_ERROR(Replan());
  return Recharge(plan_.memory_bytes);
}

Stage ImageJob::SeekAdmission() {
  next_ = &ImageJob::ChooseDecoder;
  return Admit(plan_.memory_bytes, plan_.cost_ns);
}

// Either side can decode some files, to the same pixels. A call that is alone takes the quicker
// side. Other calls take the host's free cores first, and then the GPU.
Stage ImageJob::ChooseDecoder() {
  next_ = &ImageJob::ReadPixels;
  if (plan_.decoding.optional == nullptr || !pipeline().backend->info().takes_long_work)
    return nullptr;
  if (!plan_.decoding.optional_is_quicker || !pipeline().IsQuiet()) {
    std::atomic<int>& decodes = pipeline().optional_decodes;
    host_core_ = Lease([&decodes] { --decodes; });
    if (++decodes <= pipeline().MostOptionalDecodes(bulk())) return nullptr;
    host_core_.Reset();
  }
  CountWorkAs(StageClock::kDecode);
  return pipeline().headers.MakeTask([this] { return TryGpuDecoder(); });
}

// It needs more memory than the job was admitted with, so it is taken only if that is free.
absl::Status ImageJob::TryGpuDecoder() {
  Input& picture = inputs_[0];
  picture.chosen_decoder =
      plan_.decoding.optional(picture.file, *picture.header, plan_.gains_from_opaque);
  if (picture.chosen_decoder == nullptr) return absl::OkStatus();
  if (Replan().ok() && TryRecharge(plan_.memory_bytes)) return absl::OkStatus();
  plan_.host_ends[0] = "memory";
  return Replan();
}

Stage ImageJob::ReadPixels() {
  next_ = &ImageJob::Prepare;
  CountWorkAs(StageClock::kDecode);
  Bands bands;
  for (Input& input : inputs_) {
    if (input.role == Input::kPicture && (!input.is_file() || plan_.decoding.all_on_gpu()))
      continue;
    bands.push_back({input.layout.pixels(),
                     [this, &input] { return Prefixed(input.error_prefix, ReadPixelsOf(input)); }});
  }
  if (plan_.gains_from_opaque && !inputs_[0].opaque && plan_.decoding.decoder == nullptr) {
    bands.push_back({inputs_[0].layout.pixels(), [this] {
                       Input& picture = inputs_[0];
                       const auto opaque = [&](const HostRows& rows) {
                         return IsOpaque(picture.layout, rows);
                       };
                       picture.opaque = opaque(picture.pixels) &&
                                        std::ranges::all_of(picture.later_frames, opaque);
                       return picture.opaque ? ReplanAdmitted() : absl::OkStatus();
                     }});
  }
  HostPool& pool = pipeline().CodecFor(DecodingCostNs(plan_, inputs_) + CostNs(bands));
  return bands.empty() ? nullptr : pool.MakeTask(std::move(bands));
}

absl::Status ImageJob::ReadPixelsOf(Input& input) {
  const auto should_stop = [this] { return cancelled(); };
  if (input.role == Input::kOverlay) return ShowOverlay(input, inputs_[0], should_stop);
  const bool is_picture = input.role == Input::kPicture;
  if (is_picture && plan_.decoding.decoder != nullptr)
    return plan_.decoding.decoder->RunHostPart(should_stop);
  if (input.header && input.pixels.bytes.empty())
    RETURN_IF_ERROR(DecodeOnHost(input, is_picture ? plan_.parts : std::nullopt, should_stop));
  if (!is_picture && LargestValueIsOne(input.layout, input.pixels)) {
    return Invalid("its largest value is 1, which would change almost nothing: scale it to 0..255");
  }
  return absl::OkStatus();
}

Stage ImageJob::Prepare() {
  next_ = &ImageJob::Compute;
  host_core_.Reset();
  CountWorkAs(StageClock::kCompute);
  const int64_t cost_ns = CostNs(plan_.preparation);
  if (cost_ns > kMostInlineNs)
    return pipeline().CodecFor(cost_ns).MakeTask(std::move(plan_.preparation));
  RETURN_IF_ERROR(RunNow(std::move(plan_.preparation)));
  return nullptr;
}

Stage ImageJob::Compute() {
  next_ = &ImageJob::CheckGraph;
  work_ = {&plan_.graph};
  return pipeline().backend->Run(work_);
}

// If a codec could not do its part on the GPU, the graph runs again with that end on the host.
Stage ImageJob::CheckGraph() {
  next_ = &ImageJob::Encode;
  if (!plan_.MoveFailedEnds()) return nullptr;
  next_ = &ImageJob::ReadPixels;
  work_ = {};
  return pipeline().headers.MakeTask([this] { return ReplanAdmitted(); });
}

Stage ImageJob::Encode() {
  next_ = &ImageJob::Conclude;
  CountWorkAs(StageClock::kEncode);
  for (Input& input : inputs_) {
    input.pixels = input.shown = {};
    input.later_frames.clear();
  }
  CountCodecs();
  Bands bands;
  for (int i = 0; const PlannedOutput& output : plan_.outputs) {
    results_.push_back({.layout = output.layout,
                        .frames = output.frames,
                        .kept_blocks = output.kept_blocks,
                        .shapes_filtered = output.shapes_filtered});
    if (output.options) results_.back().format = output.options->format;
    bands.push_back({output.encoding.needs.cost_ns, [this, index = i++]() -> absl::Status {
                       ASSIGN_OR_RETURN(results_[index].bytes,
                                        plan_.Finish(index, work_.results, inputs_[0].file,
                                                     [this] { return cancelled(); }));
                       return absl::OkStatus();
                     }});
  }
  const int64_t cost_ns = CostNs(bands);
  if (cost_ns > kMostInlineNs) return pipeline().CodecFor(cost_ns).MakeTask(std::move(bands));
  RETURN_IF_ERROR(RunNow(std::move(bands)));
  return nullptr;
}

void ImageJob::CountCodecs() {
  const auto count = [this](FileFormat format, std::string_view refusal) {
    if (!refusal.empty()) metrics().fallbacks.emplace(Name(format), refusal);
  };
  if (const std::optional<FileInfo>& header = inputs_[0].header) {
    metrics().decoder = plan_.decoding.all_on_gpu() ? "cuda" : "host";
    count(header->format, plan_.decoding.refusal);
  }
  for (const PlannedOutput& output : plan_.outputs) {
    if (!output.options) continue;
    if (metrics().encoder != "host")
      metrics().encoder = output.encoding.coded_on_gpu ? "cuda" : "host";
    count(output.options->format, output.encoding.refusal);
  }
}

Stage ImageJob::Conclude() {
  next_ = nullptr;
  plan_ = {};
  inputs_ = {};
  chain_ = {};
  int64_t size_bytes = 0;
  for (const ImageResult& result : results_)
    size_bytes += static_cast<int64_t>(result.bytes.size());
  ChargeForReply(size_bytes);
  RETURN_IF_ERROR(CheckResultSize(size_bytes, pipeline().limits, metrics().launches.size()));
  return nullptr;
}

}  // namespace gridfill
