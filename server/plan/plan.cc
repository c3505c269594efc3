#include "server/plan/plan.h"

#include <algorithm>
#include <utility>

#include "server/ops/crop/crop.h"
#include "server/ops/registry.h"
#include "server/ops/step.h"
#include "server/ops/turn/turn.h"
#include "server/plan/outputs.h"

namespace gridfill {
namespace {

using BufferId = Graph::BufferId;
using Steps = google::protobuf::RepeatedPtrField<v1::Step>;

// The image at some point of the chain.
struct Image {
  BufferId buffer;
  bool opaque = false;
  bool shared = false;  // later outputs read it too, so it must not be changed in place
  bool moved = false;   // a step has moved its pixels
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

class Planner {
 public:
  Planner(const Chain& chain, std::span<const Source> sources, const PlanOptions& options)
      : chain_(chain),
        request_(chain.request),
        sources_(sources),
        picture_(sources[0]),
        options_(options) {
    if (options.gpu_tuning != nullptr)
      variants_.emplace(*options.gpu_tuning, request_.launch().variant());
  }

  absl::StatusOr<Plan> Run() && {
    Image image = {AddUpright(picture_, picture_.orientation()), picture_.opaque};
    RETURN_IF_ERROR(AddSteps(request_.steps(), -1, image));
    for (int i = 0; i < request_.outputs_size(); ++i) {
      Image branch = image;
      branch.shared = request_.outputs_size() > 1;
      RETURN_IF_ERROR(AddSteps(request_.outputs(i).steps(), i, branch));
      RETURN_IF_ERROR(
          Prefixed(chain_.OutputPath(i), AddOutput(request_.outputs(i).output(), branch)));
    }
    if (variants_ && variants_->has_unused_pin()) {
      return Invalid("launch.variant ", request_.launch().variant(),
                     " cannot serve any step of this request");
    }
    graph().Schedule(/*results_apart=*/!variants_);
    plan_.memory_bytes = MemoryBytes();
    return std::move(plan_);
  }

 private:
  Graph& graph() { return plan_.graph; }

  OpContext ContextFor(BufferId input) {
    return {.input = graph().layout(input), .variants = variants_ ? &*variants_ : nullptr};
  }

  // A null `op` changes nothing. `path` starts the message of an error in its preparation.
  BufferId AddOp(std::shared_ptr<Op> op, BufferId input, BufferId extra = Graph::kNone,
                 const std::string& path = "") {
    if (op == nullptr) return input;
    for (Band& band : op->Preparation()) {
      plan_.preparation.push_back({band.cost_ns, [path, run = std::move(band.run)]() mutable {
                                     return Prefixed(path, run());
                                   }});
    }
    return graph().Add(op, input, extra);
  }

  BufferId AddUpright(const Source& source, Orientation orientation) {
    const BufferId stored = graph().AddSource(source.layout, source.pixels);
    return AddOp(TurnBy(orientation, ContextFor(stored)), stored);
  }

  absl::Status AddSteps(const Steps& steps, int output, Image& image) {
    for (int i = 0; i < steps.size(); ++i) {
      const std::string path = chain_.StepPath(output, i);
      RETURN_IF_ERROR(Prefixed(path, AddStep(steps[i], path, image)));
      RETURN_IF_ERROR(CheckTotals());
    }
    return absl::OkStatus();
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
    if (output.pixels() > options_.max_pixels) {
      return Invalid(OperationName(step), " makes an image of ", ShapeName(output.size()),
                     ", past the limit of ", options_.max_pixels, " pixels (--max_megapixels)");
    }
    ASSIGN_OR_RETURN(const BufferId mask,
                     step.has_mask() ? AddMask(step.mask(), placement) : Graph::kNone);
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

  absl::StatusOr<BufferId> AddMask(const v1::Image& message, const Placement& placement) {
    const Source& mask = *std::ranges::find(sources_, &message, &Source::message);
    if (mask.layout.format != PixelFormat::kGray || mask.layout.sample_bytes != 1) {
      return Invalid("mask must be 8-bit grey without alpha, but has ", mask.layout.channels(),
                     " channels of ", 8 * mask.layout.sample_bytes, " bits");
    }
    // Under STORED the mask lies on the stored picture, whatever its own file says.
    const Extent size =
        placement.to_upright ? mask.layout.size() : mask.orientation().Upright(mask.layout.size());
    if (size != placement.given) {
      return Invalid("mask is ", ShapeName(size), ", but the ",
                     placement.to_upright ? "stored" : "upright", " image is ",
                     ShapeName(placement.given));
    }
    const BufferId upright = AddUpright(mask, placement.to_upright.value_or(mask.orientation()));
    if (!placement.resize) return upright;
    ASSIGN_OR_RETURN(std::unique_ptr<Op> resize, MakeResize(blur_resize(), ContextFor(upright)));
    return AddOp(std::move(resize), upright);
  }

  absl::Status AddOutput(const v1::Output& output, const Image& image) {
    const ImageLayout layout = graph().layout(image.buffer);
    ASSIGN_OR_RETURN(const std::optional<EncodeOptions> encoding,
                     ChooseEncoding(output, picture_.header));
    if (encoding) RETURN_IF_ERROR(Prefixed("output: ", CheckEncodable(layout, encoding->format)));
    plan_.outputs.push_back({layout, encoding, graph().AddResult(image.buffer)});
    return absl::OkStatus();
  }

  // After each step, so that planning itself stays quick and small.
  absl::Status CheckTotals() {
    if (graph().cost_ns() > options_.max_cost_ns && !IsPlainBlur(chain_)) {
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
      decoded += source.layout.size_bytes();
      decoding = std::max(decoding, source.header->decode_scratch_bytes);
    }
    for (const PlannedOutput& output : plan_.outputs) {
      if (output.encoding) encoding += EncodeScratchBytes(output.layout, *output.encoding);
    }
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
};

}  // namespace

absl::StatusOr<Plan> MakePlan(const Chain& chain, std::span<const Source> sources,
                              const PlanOptions& options) {
  return Planner(chain, sources, options).Run();
}

}  // namespace gridfill
