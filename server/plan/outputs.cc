#include "server/plan/outputs.h"

#include <algorithm>
#include <utility>

#include "kernels/srgb/srgb.h"
#include "server/codec/formats.h"
#include "server/codec/icc.h"
#include "server/ops/srgb/srgb.h"
#include "server/ops/turn/turn.h"
#include "server/plan/encode_options.h"

namespace gridfill {
namespace {

constexpr int64_t kOrientationTagNs = 5000;
constexpr int64_t kKeepingNs = 200'000;
constexpr int64_t kProfileNsPerPixel = 20;

// The host converts the pixels from `profile` to sRGB unless that is empty, and encodes them unless
// `options` is unset.
Encoding EncodeOnHost(const Graph& graph, Graph::BufferId image, int frames,
                      const std::optional<EncodeOptions>& options, std::string_view profile) {
  const ImageLayout layout = graph.layout(image);
  Needs needs = options ? EncodeNeeds(layout, *options) : Needs();
  // Frames are joined, and colours are converted, in a copy.
  if (frames > 1 || !profile.empty()) needs.host_bytes += layout.size_bytes() * frames;
  if (!profile.empty()) {
    needs += {.host_bytes = codec::RgbConverter::ScratchBytes(std::ssize(profile)),
              .cost_ns = kKeepingNs + kProfileNsPerPixel * layout.pixels() * frames};
  }
  const auto finish = [layout, profile, raw = !options](
                          std::span<absl::Cord> results, const EncodeOptions& saved,
                          ShouldStop should_stop) -> absl::StatusOr<absl::Cord> {
    absl::Cord pixels;
    for (absl::Cord& frame : results) pixels.Append(std::move(frame));
    if (!profile.empty()) {
      const int64_t rows = layout.height * std::ssize(results), row_bytes = layout.row_bytes();
      HostBuffer copy(rows * row_bytes);
      GatherRows(pixels, 0, row_bytes, row_bytes, rows, copy.data(), row_bytes);
      RETURN_IF_ERROR(codec::ConvertToSrgb(profile, layout, rows, copy.data(), should_stop));
      pixels = std::move(copy).ToCord();
    }
    if (raw) return pixels;
    return Encode(layout, reinterpret_cast<const uint8_t*>(pixels.Flatten().data()), saved,
                  should_stop);
  };
  return {image, finish, needs};
}

void PrepareTouchedUnits(const Input& picture, const CodingUnit& unit, const Footprint& footprint,
                         PlannedOutput& output, Bands& preparation) {
  const int64_t units =
      Coarsened({0, 0, picture.layout.width, picture.layout.height}, unit.pixels).area();
  output.encoding.needs.host_bytes += 2 * units;
  AddBand(preparation, footprint.MarkingCostNs() + units / 16, [footprint, unit, units, &output] {
    output.touched_units.resize(units);
    footprint.MarkTouched(unit.pixels, output.touched_units);
    output.options.value().touched_units = output.touched_units;
    output.kept_blocks = unit.blocks * std::ranges::count(output.touched_units, 0);
  });
}

void PrepareMetadata(const Input& picture, KeptFields fields, int orientation,
                     EncodeOptions& options, Bands& preparation) {
  if (!picture.header || (!fields.any() && orientation == 1)) return;
  AddBand(preparation, fields.any() ? kKeepingNs : kOrientationTagNs,
          [file = picture.file, format = picture.header->format, fields, orientation,
           &options]() mutable {
            const Metadata source =
                fields.any() ? ReadMetadata(file.Flatten(), format) : Metadata();
            options.metadata = Keep(source, fields, orientation);
            file.Clear();
          });
}

}  // namespace

absl::Status AddOutput(const v1::Output& message, Graph::BufferId image, Footprint footprint,
                       const Input& picture, VariantChooser* variants, Plan& plan) {
  Graph& graph = plan.graph;
  PlannedOutput& output = plan.outputs.emplace_back(graph.layout(image));
  std::optional<EncodeOptions>& options = output.options;
  ASSIGN_OR_RETURN(options, ChooseEncoding(message, picture.header));
  ASSIGN_OR_RETURN(KeptFields kept, ChooseKeptFields(message));
  const OpContext context = {.input = output.layout, .variants = variants};

  // A profile of curves and a matrix is converted in the graph, and any other on the host.
  std::string_view host_profile;
  if (picture.header && !picture.header->icc_profile.empty() &&
      (message.srgb() || (options && !codec::CodecOf(options->format).encoder->holds_profile))) {
    const std::string& profile = picture.header->icc_profile;
    const std::optional<codec::MatrixProfile> matrix =
        codec::ReadMatrixProfile(profile, InputCurveSegments(output.layout.sample_bytes));
    const bool recolors = !matrix || !matrix->is_srgb;
    if (!matrix) host_profile = profile;
    if (matrix && recolors) image = graph.Add(MatrixToSrgb(*matrix, context), {image});
    if (recolors) footprint.AddWholeImage();
    if (options) options->icc_profile = {};
    if (options) options->recolored = recolors;
  }

  // A result that copies units of its source stays as the source is stored, with its orientation.
  const std::optional<CodingUnit> unit = options && options->preserve && !footprint.moved()
                                             ? picture.header.value().unit
                                             : std::nullopt;
  const Orientation orientation = picture.orientation();
  if (unit) output.pixels_read = footprint.PixelsRead();
  if (unit && orientation.exif != 1)
    image = graph.Add(TurnBy(orientation.Inverse(), context, plan.parts), {image});

  const int end = static_cast<int>(plan.outputs.size());
  std::string_view refusal = plan.host_ends[end];
  if (options) {
    RETURN_IF_ERROR(Prefixed("output: ", CheckEncodable(output.layout, options->format)));
    kept.panorama &= !footprint.moved();
    PrepareMetadata(picture, kept, unit ? orientation.exif : 1, *options, plan.preparation);
    if (options->density && (!unit && orientation.swaps_axes()) != footprint.swapped_axes())
      std::swap(options->density->x, options->density->y);

    const auto plan_encoding = GpuCodecOf(options->format).plan_encoding;
    if (variants == nullptr || plan_encoding == nullptr) {
      refusal = {};
    } else if (!host_profile.empty()) {
      refusal = "profile";
    } else if (refusal.empty()) {
      graph.SetOwner(end);
      output.encoding =
          plan_encoding({graph, image, *options, *variants, plan.decoding.decoder.get(),
                         unit ? std::optional(plan.StoredParts(picture)) : std::nullopt});
      graph.SetOwner(0);
      refusal = output.encoding.refusal;
    }
  }
  if (output.encoding.result == Graph::kNone) {
    output.encoding = EncodeOnHost(graph, image, picture.frames(), options, host_profile);
    output.encoding.refusal = refusal;
  }
  if (unit) PrepareTouchedUnits(picture, *unit, footprint, output, plan.preparation);
  graph.AddResult(output.encoding.result);
  return absl::OkStatus();
}

bool Plan::MoveFailedEnds() {
  bool moved = false;
  for (int end = 0; end <= std::ssize(outputs); ++end) {
    const std::string_view failure = graph.Failure(end);
    if (failure.empty()) continue;
    host_ends[end] = failure;
    moved = true;
    if (end == 0) break;  // the encoders were given junk, so their failures say nothing
  }
  return moved;
}

absl::StatusOr<absl::Cord> Plan::Finish(int output, std::span<absl::Cord> results,
                                        absl::Cord& source_file, ShouldStop should_stop) const {
  std::vector<absl::Cord> frames;
  for (size_t i = output; i < results.size(); i += outputs.size())
    frames.push_back(std::move(results[i]));
  const Encoding& encoding = outputs[output].encoding;
  EncodeOptions options = outputs[output].options.value_or(EncodeOptions());
  if (options.preserve && !encoding.coded_on_gpu) options.source_file = source_file.Flatten();
  return encoding.finish(frames, options, should_stop);
}

}  // namespace gridfill
