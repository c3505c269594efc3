#include "server/plan/plan.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "server/ops/crop/crop.h"
#include "server/ops/regions/hull.h"
#include "server/ops/registry.h"
#include "server/ops/resize/fit.h"
#include "server/ops/step.h"
#include "server/ops/turn/turn.h"
#include "server/plan/costs.h"
#include "server/plan/encode_options.h"
#include "server/plan/outputs.h"
#include "server/plan/overlays.h"

namespace gridfill {
namespace {

using BufferId = Graph::BufferId;
using Steps = google::protobuf::RepeatedPtrField<v1::Step>;

constexpr int kPartGranulePixels = 2 * kPartAlignmentPixels;

// The image at some point of the chain.
struct Image {
  BufferId buffer;
  Footprint footprint;
  bool opaque = false;
  bool shared = false;  // later outputs read it too, so it must not be changed in place
  // The step that moved its pixels, if it was the only one and was a resize. Regions and masks that
  // refer to the source can follow such a step.
  const v1::Resize* only_resize = nullptr;
  bool moved = false;    // by a crop, a resize or a turn, even one that changed nothing
  bool upright = false;  // the picture's EXIF orientation has been applied
  int shapes_filtered = 0;
  bool redacted = false;  // by a step with regions or a mask, which weighed colours by alpha
};

// An area average gives the same bytes before a turn as after it. So a preview of a photo that is
// stored sideways shrinks first, which leaves few pixels to turn. If `first` is such a step,
// returns its counterpart for the stored picture.
std::optional<v1::Step> ShrinkBeforeTurning(const v1::Step& first, const Input& picture) {
  const Orientation orientation = picture.orientation();
  if (orientation.exif == 1 || first.resize().filter() != v1::RESIZE_FILTER_AREA ||
      first.resize().fit() == v1::FIT_CONTAIN) {
    return std::nullopt;
  }
  const absl::StatusOr<Fitted> fitted =
      FitTo(first.resize(), orientation.Upright(picture.layout.size()));
  // A crop to the centre may be off by half a pixel, and so depends on the turn.
  const auto only_shrinks = [](const FittedAxis& axis) {
    return axis.kept == axis.to && axis.to <= axis.from;
  };
  if (!fitted.ok() || !only_shrinks(fitted->x) || !only_shrinks(fitted->y)) return std::nullopt;
  const Extent stored = orientation.Inverse().Upright(fitted->size());
  v1::Step step = first;
  step.mutable_resize()->clear_focus();
  step.mutable_resize()->set_fit(v1::FIT_EXACT);
  step.mutable_resize()->set_max_width(stored.width);
  step.mutable_resize()->set_max_height(stored.height);
  return step;
}

class Planner {
 public:
  Planner(const Chain& chain, std::span<const Input> inputs, const PlanOptions& options,
          std::optional<std::vector<Rect>> parts)
      : chain_(chain),
        request_(chain.request),
        inputs_(inputs),
        picture_(inputs[0]),
        options_(options),
        plan_{.parts = std::move(parts), .host_ends = options.host_ends} {
    if (options.gpu_tuning != nullptr)
      variants_.emplace(*options.gpu_tuning, request_.launch().variant());
    plan_.outputs.reserve(request_.outputs_size());
  }

  absl::StatusOr<Plan> Run() && {
    Image image = {AddStoredPicture(), Footprint(picture_), picture_.opaque};
    image.opaque |= plan_.decoding.decoder != nullptr && plan_.decoding.decoder->checks_opaque();
    RETURN_IF_ERROR(AddSteps(request_.steps(), -1, image));
    for (int i = 0; i < request_.outputs_size(); ++i) {
      Image branch = image;
      branch.shared = request_.outputs_size() > 1;
      RETURN_IF_ERROR(AddSteps(request_.outputs(i).steps(), i, branch));
      TurnUpright(branch);
      if (IsFile(request_.outputs(i).output(), picture_.header))
        RETURN_IF_ERROR(ClearHiddenColors(branch));
      RETURN_IF_ERROR(
          Prefixed(chain_.OutputPath(i), AddOutput(request_.outputs(i).output(), branch.buffer,
                                                   branch.footprint, picture_, variants(), plan_)));
      plan_.outputs.back().shapes_filtered = branch.shapes_filtered;
    }
    // The steps had to be planned to find out which pixels they need.
    if (auto parts = plan_.parts ? std::nullopt : PartsNeeded()) {
      plan_ = {};
      return Planner(chain_, inputs_, options_, std::move(parts)).Run();
    }
    // A variant that was pinned for a codec has nothing to serve once that end is on the host.
    if (variants_ && variants_->has_unused_pin() && options_.host_ends == HostEnds()) {
      return Invalid("launch.variant ", request_.launch().variant(),
                     " cannot serve any step of this request");
    }
    graph().Schedule(/*results_apart=*/!variants_, picture_.later_frames);
    plan_.cost_ns = graph().cost_ns() + DecodingCostNs(plan_, inputs_) + FinishingCostNs(plan_);
    RETURN_IF_ERROR(CheckCost(plan_.cost_ns, options_.max_total_ns));
    plan_.memory_bytes = PeakMemoryBytes(plan_, inputs_, variants_.has_value());
    return std::move(plan_);
  }

 private:
  Graph& graph() { return plan_.graph; }
  VariantChooser* variants() { return variants_ ? &*variants_ : nullptr; }
  OpContext ContextFor(BufferId input) { return {graph().layout(input), variants()}; }

  // Returns the picture before its EXIF orientation is applied.
  BufferId AddStoredPicture() {
    Decoding& decoding = plan_.decoding = {.refusal = plan_.host_ends[0]};
    if (variants_ && picture_.header && decoding.refusal.empty()) {
      const auto plan_decoding = GpuCodecOf(picture_.header->format).plan_decoding;
      if (plan_decoding != nullptr) decoding = plan_decoding(picture_.file, *picture_.header);
      if (picture_.chosen_decoder != nullptr) decoding = {picture_.chosen_decoder};
    }
    if (decoding.decoder == nullptr) return graph().AddFeed(picture_.layout, picture_.pixels);
    return decoding.decoder->AddTo(graph(), plan_.StoredParts(picture_), *variants());
  }

  // The parts of the stored picture that the outputs need as pixels, or nothing for all of it.
  std::optional<std::vector<Rect>> PartsNeeded() const {
    std::vector<Rect> read;
    for (const PlannedOutput& output : plan_.outputs) {
      if (!output.pixels_read) return std::nullopt;
      read.insert(read.end(), output.pixels_read->begin(), output.pixels_read->end());
    }
    if (read.empty()) return read;
    // A touched unit is encoded anew, so all of its pixels are needed.
    const Extent unit = picture_.header.value().unit.value().pixels;
    return Hull(read, picture_.layout.size(),
                std::lcm(std::lcm(unit.width, unit.height), kPartGranulePixels));
  }

  // A null `op` changes nothing. `path` starts the message of an error in its preparation.
  BufferId AddOp(const std::shared_ptr<Op>& op, Graph::Inputs inputs,
                 const std::string& path = "") {
    if (op == nullptr) return inputs[0];
    for (Band& band : op->Preparation()) {
      plan_.preparation.push_back({band.cost_ns, [path, run = std::move(band.run)]() mutable {
                                     return Prefixed(path, run());
                                   }});
    }
    return graph().Add(op, std::move(inputs));
  }

  absl::Status AddSteps(const Steps& steps, int output, Image& image) {
    for (int i = 0; i < steps.size(); ++i) {
      const std::string path = chain_.StepPath(output, i);
      const std::optional<v1::Step> shrink =
          image.upright ? std::nullopt : ShrinkBeforeTurning(steps[i], picture_);
      if (!shrink) TurnUpright(image);
      const bool moved_before = image.moved;
      RETURN_IF_ERROR(Prefixed(path, AddStep(shrink ? *shrink : steps[i], path, image)));
      if (!moved_before && steps[i].has_resize()) image.only_resize = &steps[i].resize();
      TurnUpright(image);
      RETURN_IF_ERROR(CheckTotals());
    }
    return absl::OkStatus();
  }

  void TurnUpright(Image& image) {
    if (std::exchange(image.upright, true)) return;
    const auto [turned, is_new] = upright_buffers_.try_emplace(image.buffer);
    if (is_new) {
      const Orientation orientation = picture_.orientation();
      const Extent size = picture_.layout.size();
      std::optional<std::vector<Rect>> parts = plan_.parts;
      if (parts && !parts->empty()) {
        for (Rect& part : *parts) part = orientation.ToUpright(part, size);
        parts = Hull(*parts, orientation.Upright(size), kPartGranulePixels);
      }
      turned->second = AddOp(TurnBy(orientation, ContextFor(image.buffer), parts), {image.buffer});
    }
    image.buffer = turned->second;
  }

  // Returns the last one's output.
  BufferId AddOps(OpList ops, BufferId input, const std::string& path) {
    for (std::unique_ptr<Op>& op : ops) input = AddOp(std::move(op), {input}, path);
    return input;
  }

  absl::Status AddStep(const v1::Step& step, const std::string& path, Image& image) {
    ASSIGN_OR_RETURN(const Placement placement, PlacementOf(step, image));
    OpContext context = ContextFor(image.buffer);
    context.opaque = image.opaque;
    context.masked = step.has_mask();
    context.colors = picture_.colors();
    context.should_stop = options_.should_stop;
    BufferId second = image.buffer;
    if (step.has_overlay()) {
      ASSIGN_OR_RETURN(second, AddOverlay(InputOf(step.overlay().image())));
      context.overlay = graph().layout(second);
    }
    ASSIGN_OR_RETURN(StepOp made, MakeStepOp(step, context, placement));
    Note(step, made, image);
    if (made.op == nullptr) return absl::OkStatus();

    // No other image of a step has more pixels than its result.
    const ImageLayout output = made.op->output();
    if (output.pixels() * picture_.frames() > options_.max_pixels) {
      return Invalid(OperationName(step), " makes an image of ", ShapeName(output.size()),
                     picture_.frames() > 1 ? " for each frame" : "", ", past the limit of ",
                     options_.max_pixels, " pixels (--max_megapixels)");
    }
    Graph::Inputs inputs = {AddOps(std::move(made.first), image.buffer, path)};
    if (made.op->works_in_place() && image.shared && inputs[0] == image.buffer)
      inputs[0] = AddOp(CropTo({0, 0, output.width, output.height}, context), {image.buffer});
    if (made.second) inputs.push_back(AddOps(*std::move(made.second), second, path));
    if (step.has_mask()) {
      ASSIGN_OR_RETURN(inputs.emplace_back(), AddMask(step.mask(), placement, image));
    }
    image.buffer = AddOp(std::move(made.op), std::move(inputs), path);
    image.shared = false;
    return absl::OkStatus();
  }

  // Records what a step does to the image, but for its mask and its buffer.
  void Note(const v1::Step& step, const StepOp& made, Image& image) {
    const bool weighs = step.alpha() != v1::ALPHA_MODE_INDEPENDENT;
    if (made.motion != Op::kStays) {
      image.moved = true;
      image.only_resize = nullptr;
    }
    if (step.has_resize()) image.footprint.AddResize();
    image.redacted |= (step.has_regions() || step.has_mask()) && weighs;
    if (made.op == nullptr) return;
    if (made.motion != Op::kStays) {
      image.footprint.AddMove(made.motion == Op::kSwapsAxes);
    } else if (made.overlay_place) {
      image.footprint.AddOverlay(InputOf(step.overlay().image()), *made.overlay_place);
    } else if (made.regions != nullptr) {
      image.footprint.AddRegions(*made.regions, step.border() == v1::BORDER_WRAP);
      image.shapes_filtered += made.regions->shape_count();
    } else if (!step.has_mask()) {
      image.footprint.AddWholeImage();
    }
    plan_.gains_from_opaque |= picture_.layout.has_alpha() && weighs;
    // Filtered alone, alpha takes in the zeros of a constant border.
    image.opaque &= made.op->keeps_opaque() && weighs;
  }

  // A cut-out keeps its erased background under alpha 0, where nobody would look for a face. A blur
  // of one pixel, weighed by alpha, blackens just those pixels.
  absl::Status ClearHiddenColors(Image& image) {
    if (!image.redacted || image.opaque || !graph().layout(image.buffer).has_alpha())
      return absl::OkStatus();
    v1::Step step;
    step.mutable_box()->set_size(1);
    return AddStep(step, "", image);
  }

  const Input& InputOf(const v1::Image& message) const {
    return *std::ranges::find(inputs_, &message, &Input::message);
  }

  absl::StatusOr<Placement> PlacementOf(const v1::Step& step, const Image& image) {
    const Orientation orientation = picture_.orientation();
    const Extent source = orientation.Upright(picture_.layout.size());
    const bool stored = step.coordinates() == v1::COORDINATES_STORED;
    const v1::Size& found_on = step.regions().found_on();
    Placement placement = {graph().layout(image.buffer).size()};
    bool on_source =
        step.regions().has_found_on() && found_on.width() == 0 && found_on.height() == 0;
    if (step.has_mask() && image.only_resize != nullptr) {
      const Input& mask = InputOf(step.mask());
      on_source = stored || mask.orientation().Upright(mask.layout.size()) != placement.given;
    }
    if (image.moved && image.only_resize == nullptr && on_source)
      return Invalid("regions.found_on cannot mean the source after a crop, a turn or two resizes");
    const bool has_own_size = step.has_mask() || step.regions().has_found_on();
    if (image.moved && stored && (image.only_resize == nullptr || !has_own_size))
      return Invalid("coordinates cannot be STORED after a crop, a resize or a turn");
    if (image.moved && on_source) {
      if (image.only_resize->has_backdrop_sigma()) {
        return Invalid("regions or a mask of the source would miss its copy in the backdrop: ",
                       "filter first, and then resize");
      }
      placement.given = source;
      ASSIGN_OR_RETURN(placement.resize, FitTo(*image.only_resize, source));
    }
    if (!stored) return placement;
    placement.given = orientation.Inverse().Upright(placement.given);
    placement.to_upright = orientation;
    return placement;
  }

  absl::StatusOr<BufferId> AddMask(const v1::Image& message, const Placement& placement,
                                   Image& image) {
    const Input& mask = InputOf(message);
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
    image.footprint.AddMask(mask, orientation);
    const BufferId stored = graph().AddFeed(mask.layout, mask.pixels);
    const BufferId upright = AddOp(TurnBy(orientation, ContextFor(stored)), {stored});
    if (!placement.resize) return upright;
    v1::Resize resize = *image.only_resize;
    // A black canvas, which is not filtered.
    if (resize.fit() == v1::FIT_CONTAIN) resize.mutable_background()->Clear();
    ASSIGN_OR_RETURN(const std::unique_ptr<Composite> made,
                     MakeResize(resize, ContextFor(upright)));
    return AddOp(std::move(made->op), {AddOps(std::move(made->first), upright, "")});
  }

  // Returns it upright.
  absl::StatusOr<BufferId> AddOverlay(const Input& overlay) {
    if (overlay.frames() > 1)
      return Invalid("overlay.image must be a still picture, not an animated one");
    const BufferId stored = graph().AddFeed(ShownLayout(overlay, picture_), overlay.shown);
    return AddOp(TurnBy(overlay.orientation(), ContextFor(stored)), {stored});
  }

  static absl::Status CheckCost(int64_t cost_ns, int64_t limit_ns) {
    if (cost_ns <= limit_ns) return absl::OkStatus();
    return Invalid("the request would take longer to compute than the limit of ", limit_ns / 1e9,
                   " s (--max_cost_s)");
  }

  // After each step, so that planning itself stays quick and small.
  absl::Status CheckTotals() {
    RETURN_IF_ERROR(CheckCost(graph().cost_ns() * picture_.frames(), options_.max_graph_ns));
    if (graph().host_bytes() <= options_.max_memory_bytes) return absl::OkStatus();
    return Invalid("the request needs more memory than the server's work limit of ",
                   options_.max_memory_bytes / kMiB, " MiB (--max_work_mib)");
  }

  const Chain& chain_;
  const v1::ProcessRequest& request_;
  const std::span<const Input> inputs_;
  const Input& picture_;
  const PlanOptions& options_;
  std::optional<VariantChooser> variants_;
  Plan plan_;
  // Outputs that turn the same buffer share the result.
  std::map<BufferId, BufferId> upright_buffers_;
};

}  // namespace

absl::StatusOr<Plan> MakePlan(const Chain& chain, std::span<const Input> inputs,
                              const PlanOptions& options) {
  ASSIGN_OR_RETURN(Plan plan, Planner(chain, inputs, options, std::nullopt).Run());
  if (options.gpu_tuning == nullptr) return plan;
  // The host's codecs work a few rows at a time, so they may fit where the GPU's do not. The
  // decoder goes first, as that changes no byte of any result.
  PlanOptions smaller = options;
  for (const bool encoders : {false, true}) {
    if (plan.memory_bytes <= options.max_memory_bytes) break;
    if (plan.decoding.decoder != nullptr) smaller.host_ends[0] = "memory";
    if (encoders) std::ranges::fill(std::span(smaller.host_ends).subspan(1), "memory");
    ASSIGN_OR_RETURN(plan, Planner(chain, inputs, smaller, plan.parts).Run());
  }
  return plan;
}

}  // namespace gridfill
