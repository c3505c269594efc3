#include "server/plan/ends.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "kernels/jpeg/decode/index.h"
#include "kernels/jpeg/encode/quantize.h"
#include "kernels/srgb/srgb.h"
#include "server/codec/jpeg/defaults.h"
#include "server/ops/jpeg/decode.h"
#include "server/ops/png/encode.h"
#include "server/ops/regions/hull.h"
#include "server/ops/srgb/srgb.h"
#include "server/ops/turn/turn.h"
#include "server/ops/webp/to_yuv.h"
#include "server/plan/outputs.h"

namespace gridfill {
namespace {

using BufferId = Graph::BufferId;

constexpr int kPartGranulePixels = 2 * kPartAlignmentPixels;
constexpr int64_t kOrientationTagNs = 5000;
constexpr int64_t kKeepingNs = 200'000;

bool FitsTheGpu(const JpegFrame& frame) {
  return int64_t{frame.unit_count()} * frame.unit_blocks() <= kMaxJpegBlocks;
}

}  // namespace

BufferId Ends::TurnUpright(BufferId image) {
  std::optional<std::vector<Rect>> upright = plan_.parts;
  const Orientation orientation = picture_.orientation();
  if (upright && !upright->empty()) {
    for (Rect& part : *upright) part = orientation.ToUpright(part, picture_.layout.size());
    upright = Hull(*upright, orientation.Upright(picture_.layout.size()), kPartGranulePixels);
  }
  return AddTurn(image, orientation, std::move(upright));
}

// Null if the host decodes the picture, or it came as pixels.
std::unique_ptr<GpuJpeg> Ends::JpegForTheGpu() {
  if (!gpu_codec_ || !picture_.header) return nullptr;
  if (picture_.progressive) return GpuJpeg::Progressive(*picture_.progressive);
  plan_.jpeg_fallback = picture_.header->unusual_jpeg;
  const std::optional<JpegScan>& scan = picture_.header->plain_jpeg;
  if (!scan) return nullptr;
  const int64_t size_bytes = static_cast<int64_t>(picture_.file.size()) - scan->begin;
  if (size_bytes > 0 && size_bytes <= kMaxScanBytes && FitsTheGpu(scan->frame)) {
    return GpuJpeg::Baseline(*scan, picture_.file.Subcord(scan->begin, size_bytes));
  }
  plan_.jpeg_fallback = "size";
  return nullptr;
}

BufferId Ends::AddStoredPicture() {
  Graph& graph = plan_.graph;
  plan_.gpu_jpeg = JpegForTheGpu();
  if (plan_.gpu_jpeg == nullptr) return graph.AddSource(picture_.layout, picture_.pixels);
  const GpuJpeg& file = *plan_.gpu_jpeg;
  index_ = graph.AddGpuOnly(file.IndexStage(),
                            graph.AddSource(AsRow(file.upload().stride_bytes), file.upload()));
  return graph.AddGpuOnly(file.PixelsStage(StoredParts(), *variants_), index_);
}

BufferId Ends::AddTurn(BufferId image, Orientation orientation,
                       std::optional<std::vector<Rect>> parts) {
  const std::shared_ptr<Op> turn = TurnBy(
      orientation, {.input = plan_.graph.layout(image), .variants = variants_}, std::move(parts));
  return turn == nullptr ? image : plan_.graph.Add(turn, image);
}

std::vector<Rect> Ends::StoredParts() const {
  return plan_.parts.value_or(
      std::vector<Rect>{{0, 0, picture_.layout.width, picture_.layout.height}});
}

bool Ends::AddSrgb(BufferId& image, PlannedOutput& output) {
  if (!picture_.header || picture_.header->icc_profile.empty()) return false;
  const std::string& profile = picture_.header->icc_profile;
  if (output.encoding) output.encoding->icc_profile = {};
  const std::optional<codec::MatrixProfile> matrix =
      codec::ReadMatrixProfile(profile, InputCurveSegments(output.layout.sample_bytes));
  if (matrix && matrix->is_srgb) return false;
  if (matrix) {
    image = plan_.graph.Add(MatrixToSrgb(*matrix, {.input = output.layout, .variants = variants_}),
                            image);
  } else {
    output.host_profile = profile;
  }
  // The source's palette holds the colours from before.
  if (output.encoding && output.encoding->format == FileFormat::kPng)
    output.encoding->preserve = false;
  return true;
}

absl::Status Ends::AddOutput(const v1::Output& output, BufferId image, Footprint footprint) {
  Graph& graph = plan_.graph;
  PlannedOutput& planned = plan_.outputs.emplace_back(graph.layout(image));
  ASSIGN_OR_RETURN(planned.encoding, ChooseEncoding(output, picture_.header));
  ASSIGN_OR_RETURN(KeptFields kept, ChooseKeptFields(output));
  planned.frames = picture_.frames();
  // Viewers ignore a GIF's profile.
  const bool srgb =
      output.srgb() || (planned.encoding && planned.encoding->format == FileFormat::kGif);
  if (srgb && AddSrgb(image, planned)) footprint.AddWholeImage();
  const bool carries = planned.encoding && planned.encoding->preserve &&
                       planned.encoding->format == FileFormat::kJpeg && !footprint.moved();
  const std::optional<std::vector<Rect>> read = carries ? footprint.PixelsRead() : std::nullopt;
  reads_everything_ |= !read;
  if (read) pixels_read_.insert(pixels_read_.end(), read->begin(), read->end());

  if (carries) {
    image = AddTurn(image, picture_.orientation().Inverse(), plan_.parts);
    PrepareTouchedUnits(footprint, planned);
  }
  planned.stored_layout = graph.layout(image);
  if (planned.encoding) {
    EncodeOptions& encoding = *planned.encoding;
    RETURN_IF_ERROR(Prefixed("output: ", CheckEncodable(planned.layout, encoding.format)));
    kept.panorama &= !footprint.moved();
    PrepareMetadata(kept, carries ? picture_.orientation().exif : 1, encoding);
    const bool turned = !carries && picture_.orientation().exif >= 5;
    if (encoding.density && turned != footprint.swapped_axes())
      std::swap(encoding.density->x, encoding.density->y);
    if (gpu_codec_ && planned.host_profile.empty()) image = AddEncoder(image, carries, planned);
  }
  planned.result = graph.AddResult(image);
  return absl::OkStatus();
}

// Adds as much of the encoder as runs on the GPU.
BufferId Ends::AddEncoder(BufferId image, bool carries, PlannedOutput& output) {
  Graph& graph = plan_.graph;
  const EncodeOptions& encoding = output.encoding.value();
  if (DeflatesOnGpu(output.stored_layout, encoding)) {
    output.form = ResultForm::kPngData;
    return graph.AddGpuOnly(DeflateToPng(output.stored_layout), image);
  }
  if (ConvertsOnGpu(output.stored_layout, encoding)) {
    output.form = ResultForm::kWebpPlanes;
    return graph.AddGpuOnly(ToWebpPlanes(output.stored_layout), image);
  }
  if (encoding.format != FileFormat::kJpeg) return image;
  const std::optional<JpegStyle> style = GpuStyle(output.stored_layout, encoding);
  if (!style) return image;
  std::optional<CarriedUnits> carried;
  if (carries) carried = {plan_.gpu_jpeg.get(), output.touched_units, StoredParts()};
  image = graph.AddGpuOnly(
      TransformToJpeg(output.stored_layout, *style, std::move(carried), *variants_), image,
      carries ? index_ : Graph::kNone);
  output.gpu_style = *style;
  // A progressive source is preserved as such, and only the host writes those scans.
  const bool progressive = encoding.preserve && plan_.gpu_jpeg->progressive();
  output.form = progressive ? ResultForm::kJpegCoefficients : ResultForm::kJpegScan;
  return progressive ? image : graph.AddGpuOnly(CodeJpeg(*style), image);
}

void Ends::PrepareTouchedUnits(const Footprint& footprint, PlannedOutput& output) {
  const Extent unit = source_unit().pixels;
  const int64_t units =
      Coarsened({0, 0, picture_.layout.width, picture_.layout.height}, unit).area();
  output.touched_units = std::make_shared<std::vector<uint8_t>>();
  AddBand(plan_.preparation, footprint.MarkingCostNs() + units / 16,
          [footprint, unit, units, blocks = source_unit().blocks, &output] {
            output.touched_units->resize(units);
            footprint.MarkTouched(unit, *output.touched_units);
            output.kept_blocks = blocks * std::ranges::count(*output.touched_units, 0);
          });
}

void Ends::PrepareMetadata(KeptFields fields, int orientation, EncodeOptions& encoding) {
  if (!picture_.header || (!fields.any() && orientation == 1)) return;
  AddBand(plan_.preparation, fields.any() ? kKeepingNs : kOrientationTagNs,
          [file = picture_.file, format = picture_.header->format, fields, orientation,
           &encoding]() mutable {
            const Metadata source =
                fields.any() ? ReadMetadata(file.Flatten(), format) : Metadata();
            encoding.metadata = Keep(source, fields, orientation);
            file.Clear();
          });
}

// Nothing if the host encodes it.
std::optional<JpegStyle> Ends::GpuStyle(const ImageLayout& layout, const EncodeOptions& encoding) {
  JpegStyle style = {
      {layout.size()}, &codec::DefaultQuantization(encoding.quality), encoding.small};
  if (layout.channels() >= 3) style.frame = {layout.size(), encoding.jpeg_sampling, 3};
  if (encoding.preserve) {
    // The host knows how to save the like of the files that it decodes.
    if (index_ == Graph::kNone) return std::nullopt;
    style.frame.sampling = plan_.gpu_jpeg->frame().sampling;
    style.quantization = &plan_.gpu_jpeg->quantization();
  }
  const auto too_coarse = [](const auto& table) { return std::ranges::max(table) > kMaxDivisor; };
  const bool coarse = std::ranges::any_of(*style.quantization, too_coarse);
  if (!coarse && FitsTheGpu(style.frame)) return style;
  plan_.jpeg_fallback = coarse ? "tables" : "size";
  return std::nullopt;
}

std::optional<std::vector<Rect>> Ends::PartsNeeded() const {
  if (reads_everything_) return std::nullopt;
  if (pixels_read_.empty()) return pixels_read_;
  // A touched unit is encoded anew, so all of its pixels are needed.
  const Extent unit = source_unit().pixels;
  const int granule = std::lcm(std::lcm(unit.width, unit.height), kPartGranulePixels);
  return Hull(pixels_read_, picture_.layout.size(), granule);
}

}  // namespace gridfill
