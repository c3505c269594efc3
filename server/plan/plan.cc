#include "server/plan/plan.h"

#include <algorithm>
#include <map>
#include <utility>

#include "server/codec/icc.h"
#include "server/ops/crop/crop.h"
#include "server/ops/registry.h"
#include "server/ops/step.h"
#include "server/ops/turn/turn.h"
#include "server/plan/ends.h"

namespace gridfill {
namespace {

using BufferId = Graph::BufferId;
using Steps = google::protobuf::RepeatedPtrField<v1::Step>;

// The image at some point of the chain.
struct Image {
  BufferId buffer;
  Footprint footprint;
  bool opaque = false;
  bool shared = false;   // later outputs read it too, so it must not be changed in place
  bool moved = false;    // by a crop, a resize or a turn, even one that changed nothing
  bool upright = false;  // the picture's EXIF orientation has been applied
};

// Release 0.1.0 served every such request, so no limit on cost may refuse one. Its other limits
// bound it.
bool IsPlainBlur(const Chain& chain) {
  return chain.from_blur && std::ranges::none_of(chain.request.steps(), [](const v1::Step& step) {
           const v1::Regions& regions = step.regions();
           return step.gaussian().relative_sigma() != 0 || step.pixelate().cells() != 0 ||
                  regions.polygons_size() > 0 || regions.feather() != 0 ||
                  std::ranges::count(regions.rects(), v1::SHAPE_ELLIPSE, &v1::Rect::shape) > 0;
         });
}

// An area average gives the same bytes before a turn as after it. So a preview of a photo that is
// stored sideways shrinks first, which leaves few pixels to turn. If `first` is such a step,
// returns its counterpart for the stored picture.
std::optional<v1::Step> ShrinkBeforeTurning(const v1::Step& first, const Source& picture) {
  const Orientation orientation = picture.orientation();
  if (orientation.exif == 1 || first.resize().filter() != v1::RESIZE_FILTER_AREA)
    return std::nullopt;
  const absl::StatusOr<Fitted> fitted =
      FitTo(first.resize(), orientation.Upright(picture.layout.size()));
  // A crop to the centre may be off by half a pixel, and so depends on the turn.
  const auto only_shrinks = [](const FittedAxis& axis) {
    return axis.kept == axis.to && axis.to <= axis.from;
  };
  if (!fitted.ok() || !only_shrinks(fitted->x) || !only_shrinks(fitted->y)) return std::nullopt;
  const Extent stored = orientation.Inverse().Upright(fitted->size());
  v1::Step step = first;
  step.mutable_resize()->set_fit(v1::FIT_EXACT);
  step.mutable_resize()->set_max_width(stored.width);
  step.mutable_resize()->set_max_height(stored.height);
  return step;
}

// Nothing for the CPU back end.
std::optional<VariantChooser> ChooserFor(const PlanOptions& options,
                                         const v1::ProcessRequest& request) {
  if (options.gpu_tuning == nullptr) return std::nullopt;
  return VariantChooser(*options.gpu_tuning, request.launch().variant());
}

class Planner {
 public:
  Planner(const Chain& chain, std::span<const Source> sources, const PlanOptions& options,
          std::optional<std::vector<Rect>> parts)
      : chain_(chain),
        request_(chain.request),
        sources_(sources),
        picture_(sources[0]),
        options_(options),
        variants_(ChooserFor(options, request_)),
        plan_{.parts = std::move(parts), .jpeg_fallback = options.jpeg_fallback},
        ends_(picture_, variants_ ? &*variants_ : nullptr,
              variants_ && options.jpeg_fallback.empty(), plan_) {
    plan_.outputs.reserve(request_.outputs_size());
  }

  absl::StatusOr<Plan> Run() && {
    Image image = {ends_.AddStoredPicture(), Footprint(picture_), picture_.opaque};
    RETURN_IF_ERROR(AddSteps(request_.steps(), -1, image));
    for (int i = 0; i < request_.outputs_size(); ++i) {
      Image branch = image;
      branch.shared = request_.outputs_size() > 1;
      RETURN_IF_ERROR(AddSteps(request_.outputs(i).steps(), i, branch));
      TurnUpright(branch);
      RETURN_IF_ERROR(
          Prefixed(chain_.OutputPath(i),
                   ends_.AddOutput(request_.outputs(i).output(), branch.buffer, branch.footprint)));
    }
    // The steps had to be planned to find out which pixels they need.
    if (auto parts = plan_.parts ? std::nullopt : ends_.PartsNeeded()) {
      plan_ = {};
      return Planner(chain_, sources_, options_, std::move(parts)).Run();
    }
    // A variant that was pinned for the JPEG kernels has nothing to serve after a fallback.
    if (variants_ && variants_->has_unused_pin() && options_.jpeg_fallback.empty()) {
      return Invalid("launch.variant ", request_.launch().variant(),
                     " cannot serve any step of this request");
    }
    graph().Schedule(/*results_apart=*/!variants_);
    graph().Repeat(picture_.pixels, picture_.later_frames);
    plan_.memory_bytes = MemoryBytes();
    return std::move(plan_);
  }

 private:
  Graph& graph() { return plan_.graph; }

  OpContext ContextFor(BufferId input) {
    return {.input = graph().layout(input), .variants = variants_ ? &*variants_ : nullptr};
  }

  // A null `op` changes nothing. `path` starts the message of an error in its preparation.
  BufferId AddOp(const std::shared_ptr<Op>& op, BufferId input, BufferId extra = Graph::kNone,
                 const std::string& path = "") {
    if (op == nullptr) return input;
    for (Band& band : op->Preparation()) {
      plan_.preparation.push_back({band.cost_ns, [path, run = std::move(band.run)]() mutable {
                                     return Prefixed(path, run());
                                   }});
    }
    return graph().Add(op, input, extra);
  }

  absl::Status AddSteps(const Steps& steps, int output, Image& image) {
    for (int i = 0; i < steps.size(); ++i) {
      const std::string path = chain_.StepPath(output, i);
      const std::optional<v1::Step> shrink =
          image.upright ? std::nullopt : ShrinkBeforeTurning(steps[i], picture_);
      if (!shrink) TurnUpright(image);
      RETURN_IF_ERROR(Prefixed(path, AddStep(shrink ? *shrink : steps[i], path, image)));
      TurnUpright(image);
      RETURN_IF_ERROR(CheckTotals());
    }
    return absl::OkStatus();
  }

  void TurnUpright(Image& image) {
    if (std::exchange(image.upright, true)) return;
    const auto [turned, is_new] = upright_buffers_.try_emplace(image.buffer);
    if (is_new) turned->second = ends_.TurnUpright(image.buffer);
    image.buffer = turned->second;
  }

  absl::Status AddStep(const v1::Step& step, const std::string& path, Image& image) {
    ASSIGN_OR_RETURN(const Placement placement, PlacementOf(step, image));
    OpContext context = ContextFor(image.buffer);
    context.opaque = image.opaque;
    context.masked = step.has_mask();
    ASSIGN_OR_RETURN(StepOp made, MakeStepOp(step, context, placement));
    image.moved |= MovesPixels(step);
    if (made.op == nullptr) return absl::OkStatus();

    const ImageLayout output = made.op->output();
    if (output.pixels() * picture_.frames() > options_.max_pixels) {
      return Invalid(OperationName(step), " makes an image of ", ShapeName(output.size()),
                     picture_.frames() > 1 ? " for each frame" : "", ", past the limit of ",
                     options_.max_pixels, " pixels (--max_megapixels)");
    }
    ASSIGN_OR_RETURN(const BufferId mask, step.has_mask()
                                              ? AddMask(step.mask(), placement, image.footprint)
                                              : Graph::kNone);
    if (MovesPixels(step)) {
      image.footprint.AddMove(/*swaps_axes=*/step.turn().degrees() % 180 != 0);
    } else if (made.regions != nullptr) {
      image.footprint.AddRegions(*made.regions, step.border() == v1::BORDER_WRAP);
    } else if (!step.has_mask()) {
      image.footprint.AddWholeImage();
    }
    if (made.op->works_in_place() && image.shared) {
      image.buffer = AddOp(CropTo({0, 0, output.width, output.height}, context), image.buffer);
    }
    plan_.gains_from_opaque |= output.has_alpha() && step.alpha() != v1::ALPHA_MODE_INDEPENDENT;
    // Filtered alone, alpha takes in the zeros of a constant border.
    image.opaque &= made.op->keeps_opaque() && step.alpha() != v1::ALPHA_MODE_INDEPENDENT;
    image.buffer = AddOp(std::move(made.op), image.buffer, mask, path);
    image.shared = false;
    return absl::OkStatus();
  }

  // In a Blur request, the step before the filter.
  const v1::Resize& blur_resize() const { return request_.steps(0).resize(); }

  absl::StatusOr<Placement> PlacementOf(const v1::Step& step, const Image& image) {
    Placement placement = {graph().layout(image.buffer).size()};
    if (image.moved && chain_.from_blur) {
      placement.given = picture_.orientation().Upright(picture_.layout.size());
      ASSIGN_OR_RETURN(placement.resize, FitTo(blur_resize(), placement.given));
    }
    if (step.coordinates() != v1::COORDINATES_STORED) return placement;
    if (image.moved && !chain_.from_blur)
      return Invalid("coordinates cannot be STORED after a crop, a resize or a turn");
    placement.given = picture_.layout.size();
    placement.to_upright = picture_.orientation();
    return placement;
  }

  absl::StatusOr<BufferId> AddMask(const v1::Image& message, const Placement& placement,
                                   Footprint& footprint) {
    const Source& mask = *std::ranges::find(sources_, &message, &Source::message);
    if (mask.layout.format != PixelFormat::kGray || mask.layout.sample_bytes != 1) {
      return Invalid("mask must be 8-bit grey without alpha, but has ", mask.layout.channels(),
                     " channels of ", 8 * mask.layout.sample_bytes, " bits");
    }
    if (mask.frames() > 1) return Invalid("mask must be a still picture, not an animated one");
    // Under STORED the mask lies on the stored picture, whatever its own file says.
    const Extent size =
        placement.to_upright ? mask.layout.size() : mask.orientation().Upright(mask.layout.size());
    if (size != placement.given) {
      return Invalid("mask is ", ShapeName(size), ", but the ",
                     placement.to_upright ? "stored" : "upright", " image is ",
                     ShapeName(placement.given));
    }
    const Orientation orientation = placement.to_upright.value_or(mask.orientation());
    footprint.AddMask(mask, orientation);
    const BufferId stored = graph().AddSource(mask.layout, mask.pixels);
    const BufferId upright = AddOp(TurnBy(orientation, ContextFor(stored)), stored);
    if (!placement.resize) return upright;
    ASSIGN_OR_RETURN(std::unique_ptr<Op> resize, MakeResize(blur_resize(), ContextFor(upright)));
    return AddOp(std::move(resize), upright);
  }

  // After each step, so that planning itself stays quick and small.
  absl::Status CheckTotals() {
    if (graph().cost_ns() > options_.max_cost_ns / picture_.frames() &&
        (picture_.frames() > 1 || !IsPlainBlur(chain_))) {
      return Invalid("the request would take longer to compute than the limit of ",
                     options_.max_cost_ns / 1e9, " s (--max_cost_s)");
    }
    if (graph().host_bytes() <= options_.max_memory_bytes) return absl::OkStatus();
    return Invalid("the request needs more memory than the server's work limit of ",
                   options_.max_memory_bytes / kMiB, " MiB (--max_work_mib)");
  }

  // Decoding, computing and encoding each give their memory back. The payload counts throughout.
  int64_t MemoryBytes() {
    int64_t payload = 0, decoded = 0, decoding = 0, encoding = 0;
    for (const Source& source : sources_) {
      payload +=
          static_cast<int64_t>(source.is_file() ? source.file.size() : source.pixels.bytes.size());
      if (!source.header) continue;
      payload += std::ssize(source.header->icc_profile);
      if (&source == &picture_ && plan_.gpu_jpeg != nullptr) continue;
      decoded += source.layout.size_bytes() * source.frames();
      decoding = std::max(decoding, source.header->decode_scratch_bytes);
    }
    for (const PlannedOutput& output : plan_.outputs) {
      if (output.encoding && output.form != ResultForm::kJpegScan) {
        encoding += EncodeScratchBytes(output.stored_layout, *output.encoding);
      }
      // Frames are joined, and the host converts colours, in a copy.
      if (output.frames > 1 || !output.host_profile.empty())
        encoding += output.layout.size_bytes() * output.frames;
      if (!output.host_profile.empty())
        encoding += codec::RgbConverter::ScratchBytes(std::ssize(output.host_profile));
      if (output.touched_units) payload += 2 * output.layout.pixels() / kBlockSamples;
    }
    // Each later frame has its own copy of the nodes and of their work.
    constexpr int64_t kNodeBytes = 1024;
    payload +=
        (std::ssize(graph().nodes()) * kNodeBytes / picture_.frames() + graph().host_bytes()) *
        (picture_.frames() - 1);
    const int64_t workspace = graph().workspace_bytes();
    const int64_t results = graph().result_bytes();
    const int64_t computing = decoded + results + (variants_ ? 0 : workspace);
    return std::max(payload + graph().host_bytes() +
                        std::max({decoded + decoding, computing, results + encoding}),
                    workspace);
  }

  const Chain& chain_;
  const v1::ProcessRequest& request_;
  const std::span<const Source> sources_;
  const Source& picture_;
  const PlanOptions& options_;
  std::optional<VariantChooser> variants_;
  Plan plan_;
  Ends ends_;
  // Outputs that turn the same buffer share the result.
  std::map<BufferId, BufferId> upright_buffers_;
};

}  // namespace

absl::StatusOr<Plan> MakePlan(const Chain& chain, std::span<const Source> sources,
                              const PlanOptions& options) {
  ASSIGN_OR_RETURN(Plan plan, Planner(chain, sources, options, std::nullopt).Run());
  const bool gpu_codec = plan.gpu_jpeg != nullptr ||
                         std::ranges::any_of(plan.outputs, [](const PlannedOutput& output) {
                           return output.form != ResultForm::kPixels;
                         });
  if (!gpu_codec || plan.memory_bytes <= options.max_memory_bytes) return plan;
  // The host's codec works a few rows at a time, so it may fit where the GPU's does not.
  PlanOptions on_host = options;
  on_host.jpeg_fallback = "memory";
  return Planner(chain, sources, on_host, std::move(plan.parts)).Run();
}

}  // namespace gridfill
