#include "server/plan/outputs.h"

#include <algorithm>
#include <utility>

#include "kernels/srgb/srgb.h"
#include "server/codec/formats.h"
#include "server/codec/icc.h"
#include "server/codec/made_profiles.h"
#include "server/ops/lay/lay.h"
#include "server/ops/srgb/srgb.h"
#include "server/ops/turn/turn.h"
#include "server/plan/encode_options.h"

namespace gridfill {
namespace {

constexpr int64_t kOrientationTagNs = 5000;
constexpr int64_t kKeepingNs = 200'000;
constexpr int64_t kProfileNsPerPixel = 20;

// Rows of `from` with `profile` become rows of `to` in sRGB.
absl::StatusOr<absl::Cord> ConvertOnHost(const absl::Cord& pixels, const ImageLayout& from,
                                         std::string_view profile, const ImageLayout& to,
                                         ShouldStop should_stop) {
  const int64_t row_bytes = from.row_bytes(), rows = std::ssize(pixels) / row_bytes;
  HostBuffer srgb(rows * row_bytes);
  GatherRows(pixels, 0, row_bytes, row_bytes, rows, srgb.data(), row_bytes);
  RETURN_IF_ERROR(codec::ConvertToSrgb(profile, from, rows, srgb.data(), should_stop));
  if (from == to) return std::move(srgb).ToCord();
  HostBuffer converted(rows * to.row_bytes());
  for (int64_t y = 0; y < rows; ++y)
    ConvertPixels(from, srgb.data() + y * row_bytes, to, converted.data() + y * to.row_bytes());
  return std::move(converted).ToCord();
}

// Unless `profile` is empty, the host converts the pixels from it to sRGB and to the output's
// layout. Unless the output is raw, it encodes them.
Encoding EncodeOnHost(const Graph& graph, Graph::BufferId image, int frames,
                      const PlannedOutput& output, std::string_view profile) {
  const ImageLayout from = graph.layout(image);
  const ImageLayout to = output.layout.WithSize(from.size());
  Needs needs = output.options ? EncodeNeeds(to, *output.options) : Needs();
  // Frames are joined, and colours are converted, in a copy.
  if (frames > 1 || !profile.empty()) needs.host_bytes += from.size_bytes() * frames;
  if (!profile.empty()) {
    needs += {.host_bytes = codec::RgbConverter::ScratchBytes(std::ssize(profile)) +
                            (from == to ? 0 : to.size_bytes() * frames),
              .cost_ns = kKeepingNs + kProfileNsPerPixel * from.pixels() * frames};
  }
  const auto finish = [from, to, profile, raw = !output.options](
                          std::span<absl::Cord> results, const EncodeOptions& saved,
                          ShouldStop should_stop) -> absl::StatusOr<absl::Cord> {
    absl::Cord pixels;
    for (absl::Cord& frame : results) pixels.Append(std::move(frame));
    if (!profile.empty()) {
      ASSIGN_OR_RETURN(pixels, ConvertOnHost(pixels, from, profile, to, should_stop));
    }
    if (raw) return pixels;
    return Encode(to, reinterpret_cast<const uint8_t*>(pixels.Flatten().data()), saved,
                  should_stop);
  };
  return {image, finish, needs};
}

// Settles which colours the file declares. Returns the profile from which the steps' result, which
// has `layout`, must be converted to sRGB. It is empty if there is no need.
std::string_view SettleColors(const v1::Output& message, const ImageLayout& layout,
                              const Input& picture, bool resized, PlannedOutput& output) {
  const auto is_gray = [](const ImageLayout& of) { return of.channels() < 3; };
  auto [profile, hdr] = picture.colors();
  if (!profile.empty() && is_gray(picture.layout) && !is_gray(layout))
    profile = output.made_profile = codec::RgbProfileFromGray(profile);
  bool converts = message.srgb();
  if (output.options) {
    const codec::Encoder& encoder = *codec::CodecOf(output.options->format).encoder;
    converts |= hdr ? !encoder.holds_hdr
                    : !encoder.holds_profile || is_gray(layout) != is_gray(output.layout) ||
                          (resized && std::ssize(profile) > layout.pixels());
    output.options->icc_profile = converts ? "" : profile;
    if (converts) output.options->hdr.reset();
  }
  if (!converts) return {};
  return hdr ? output.made_profile = codec::ToneMappingProfile(layout, *hdr) : profile;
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
  PlannedOutput& output = plan.outputs.emplace_back();
  std::optional<EncodeOptions>& options = output.options;
  OpContext context = {.input = graph.layout(image), .variants = variants};
  ASSIGN_OR_RETURN(options, ChooseEncoding(message, picture.header));
  ASSIGN_OR_RETURN(output.layout, ChooseLayout(message, context.input, options));
  ASSIGN_OR_RETURN(KeptFields kept, ChooseKeptFields(message));

  // A profile of curves and a matrix is converted in the graph, and any other on the host.
  std::string_view host_profile =
      SettleColors(message, context.input, picture, footprint.resized(), output);
  if (!host_profile.empty()) {
    const std::optional<codec::MatrixProfile> matrix =
        codec::ReadMatrixProfile(host_profile, InputCurveSegments(context.input.sample_bytes));
    const bool recolors = !matrix || !matrix->is_srgb;
    if (matrix) host_profile = {};
    if (matrix && recolors) image = graph.Add(MatrixToSrgb(*matrix, context), {image});
    if (recolors) footprint.AddWholeImage();
    if (options) options->recolored = recolors;
  }
  if (host_profile.empty() && output.layout != context.input) {
    image = graph.Add(ConvertTo(output.layout, context), {image});
    context.input = output.layout;
  }
  // The source's settings are for its own channels and depth.
  if (options) options->preserve &= output.layout.WithSize(picture.layout.size()) == picture.layout;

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
    const auto count_frames = codec::CodecOf(options->format).encoder->count_frames;
    output.frames = count_frames != nullptr ? count_frames(options->animation) : picture.frames();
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
    output.encoding = EncodeOnHost(graph, image, picture.frames(), output, host_profile);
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
