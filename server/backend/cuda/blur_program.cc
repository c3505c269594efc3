#include "server/backend/cuda/blur_program.h"

#include <algorithm>
#include <memory>
#include <string_view>
#include <utility>

#include "kernels/edit/work.h"
#include "server/backend/cuda/device_image.h"
#include "server/backend/cuda/tuned_variants.h"

namespace gridfill {
namespace {

class BlurPlanner {
 public:
  BlurPlanner(const Gpu& gpu, const BlurVariant* variant, BlurWork& work)
      : gpu_(gpu), variant_(variant), work_(work) {}

  absl::StatusOr<Program> Plan() && {
    ASSIGN_OR_RETURN(ImageView image, AddInput(work_.image, work_.weigh_by_alpha));
    ComposeParams compose = {.image = image, .cell = 1};
    if (work_.mask) {
      ASSIGN_OR_RETURN(compose.mask, AddInput(*work_.mask, false));
    }
    if (work_.coverage) {
      ASSIGN_OR_RETURN(compose.coverage, AddCoverage());
    }
    // The inputs are independent, so their steps can go in order of phase and share a batch.
    std::ranges::stable_sort(program_.steps, {}, &Step::phase);

    if (!std::holds_alternative<std::monostate>(work_.effect)) {
      RETURN_IF_ERROR(AddEffect(compose));
      if (work_.composes()) {
        program_.AddKernels(kCompose, ComposeWork(compose, work_.EffectRects()));
      } else {
        image = compose.filtered;
      }
    }
    AddOutput(image);
    return std::move(program_);
  }

 private:
  absl::StatusOr<ImageView> NewImage(const ImageLayout& layout) {
    ASSIGN_OR_RETURN(const auto image, DeviceImage::Allocate(gpu_, layout));
    program_.buffers.push_back(std::move(image->buffer));
    return image->view;
  }

  // Brings a picture to the GPU, turns it upright and resizes it.
  absl::StatusOr<ImageView> AddInput(Picture& picture, bool weigh_by_alpha) {
    ImageView view;
    if (picture.on_device) {
      auto& decoded = static_cast<DeviceImage&>(*picture.on_device);
      program_.buffers.push_back(std::move(decoded.buffer));
      view = decoded.view;
    } else {
      ASSIGN_OR_RETURN(view, NewImage(picture.layout));
      program_.AddUpload(picture.rows, picture.stride_bytes, RowsOf(view));
    }

    const Extent upright = picture.orientation.Upright(picture.size());
    if (picture.orientation.exif != 1) {
      ASSIGN_OR_RETURN(const ImageView turned, NewImage(WithSize(picture.layout, upright)));
      program_.AddKernels(kArrange, OrientWork({view, turned, picture.orientation}));
      view = turned;
    }
    if (upright == work_.size) return view;

    ASSIGN_OR_RETURN(const ImageView resized, NewImage(WithSize(picture.layout, work_.size)));
    const Rect whole = {0, 0, resized.width, resized.height};
    program_.AddKernels(kResize,
                        AverageWork({view, resized, AreaAxis::Resize(view.width, resized.width),
                                     AreaAxis::Resize(view.height, resized.height), weigh_by_alpha},
                                    {&whole, 1}));
    return resized;
  }

  absl::StatusOr<const uint32_t*> AddCoverage() {
    const std::vector<uint32_t>& bits = work_.coverage->bits;
    const int64_t size_bytes = 4 * std::ssize(bits);
    ASSIGN_OR_RETURN(uint8_t* data, program_.Allocate(gpu_, size_bytes));
    program_.AddUpload(std::string_view(reinterpret_cast<const char*>(bits.data()), size_bytes),
                       data);
    return reinterpret_cast<const uint32_t*>(data);
  }

  // Fills in what `compose` lays over the image.
  absl::Status AddEffect(ComposeParams& compose) {
    if (const auto* fill = std::get_if<Fill>(&work_.effect)) {
      std::ranges::copy(fill->samples, compose.colour);
      return absl::OkStatus();
    }
    if (const auto* pixelate = std::get_if<Pixelate>(&work_.effect)) {
      compose.cell = pixelate->cell;
      const auto x = AreaAxis::Cells(work_.size.width, compose.cell);
      const auto y = AreaAxis::Cells(work_.size.height, compose.cell);
      ASSIGN_OR_RETURN(compose.filtered,
                       NewImage(WithSize(work_.image.layout, {x.outputs(), y.outputs()})));
      program_.AddKernels(kMain,
                          AverageWork({compose.image, compose.filtered, x, y, work_.weigh_by_alpha},
                                      CellHull(work_.EffectRects(), work_.size, compose.cell)));
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(compose.filtered, NewImage(WithSize(work_.image.layout, work_.size)));
    return AddFilter(gpu_, *variant_,
                     {std::get<Window>(work_.effect).filter, compose.image, compose.filtered.data,
                      compose.mask, work_.weigh_by_alpha, work_.EffectRects()},
                     program_);
  }

  void AddOutput(const ImageView& view) {
    const ImageLayout layout = WithSize(work_.image.layout, work_.size);
    Picture& result = work_.image;
    if (!work_.keep_on_device) {
      program_.AddDownload(gpu_, RowsOf(view), [&result, layout](absl::Cord rows) {
        result = PackedPicture(layout, std::move(rows));
      });
      return;
    }
    auto kept = std::make_unique<DeviceImage>();
    kept->view = view;
    kept->buffer = std::move(*std::ranges::find(program_.buffers, view.data, &DeviceBuffer::get));
    program_.publish = [&result, layout, kept = std::move(kept)]() mutable {
      result = {.layout = layout, .on_device = std::move(kept)};
    };
  }

  const Gpu& gpu_;
  const BlurVariant* const variant_;
  BlurWork& work_;
  Program program_;
};

}  // namespace

absl::StatusOr<const BlurVariant*> ChooseVariant(const TuningTable& tuning, const BlurWork& work) {
  const auto* window = std::get_if<Window>(&work.effect);
  if (window == nullptr) {
    if (work.variant.empty()) return nullptr;
    return Invalid("launch.variant applies only to gaussian and box");
  }
  const ImageLayout layout = WithSize(work.image.layout, work.size);
  const BlurKind kind = KindOf(window->filter, layout.channels(), layout.sample_bytes,
                               work.weigh_by_alpha || work.mask.has_value());
  if (work.variant.empty()) return TunedVariant(tuning, kind, layout.size_bytes());
  ASSIGN_OR_RETURN(const BlurVariant* pinned, FindVariant(BlurVariants(), work.variant));
  if (CanServe(*pinned, kind)) return pinned;
  return Invalid("launch.variant ", pinned->name, " cannot serve a ",
                 kind.weighted ? "weighted " : "", 2 * kind.radius_x + 1, "x",
                 2 * kind.radius_y + 1, " window on ", 8 * kind.sample_bytes, "-bit samples");
}

int64_t GuessCostNs(const BlurWork& work) {
  const int64_t in_bytes = work.image.layout.size_bytes();
  const int64_t out_bytes = WithSize(work.image.layout, work.size).size_bytes();
  return GatherAndUploadCostNs(work.image.on_device ? 0 : in_bytes) + in_bytes / 500 +
         TransferCostNs(work.keep_on_device ? 0 : out_bytes);
}

absl::StatusOr<Program> PlanBlur(const Gpu& gpu, const BlurVariant* variant, BlurWork& work) {
  ASSIGN_OR_RETURN(Program program, BlurPlanner(gpu, variant, work).Plan());
  if (work.variant.empty()) program.AllowOtherVariants();
  return program;
}

absl::Status AddFilter(const Gpu& gpu, const BlurVariant& variant, const BlurProblem& problem,
                       Program& program) {
  ASSIGN_OR_RETURN(uint8_t* scratch, program.Allocate(gpu, BlurScratchBytes(variant, problem)));
  for (int index = 0; auto& round : BlurRounds(variant, problem, scratch)) {
    program.AddKernels(index++ % 2 == 0 ? kMain : kSecondPass, std::move(round));
  }
  return absl::OkStatus();
}

}  // namespace gridfill
