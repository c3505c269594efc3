#include "server/pipeline/blur_job.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "server/base/bytes.h"
#include "server/pipeline/pixel_scans.h"

namespace gridfill {
namespace {

absl::Status AboutMask(const absl::Status& status) {
  return {status.code(), absl::StrCat("mask: ", status.message())};
}

absl::Status ReadHeader(ImageSource& source, const Limits& limits,
                        std::optional<FileInfo>& header) {
  if (source.raw) return absl::OkStatus();
  ASSIGN_OR_RETURN(header, Probe(source.bytes.Flatten(), limits.image_pixels));
  return absl::OkStatus();
}

}  // namespace

Stage BlurJob::NextStage() {
  static constexpr Stage (BlurJob::* kChain[])() = {
      &BlurJob::ReadHeaders,   &BlurJob::SeekAdmission, &BlurJob::DecodeOnDevice,
      &BlurJob::PrepareOnHost, &BlurJob::Compute,       &BlurJob::Encode,
      &BlurJob::Conclude};
  while (next_link_ < std::size(kChain)) {
    Stage stage = (this->*kChain[next_link_])();
    if (stage.ok()) ++next_link_;
    if (!stage.ok() || *stage != nullptr) return stage;
  }
  return nullptr;
}

Stage BlurJob::ReadHeaders() {
  if (spec_.image.raw && (!spec_.mask || spec_.mask->raw)) {
    RETURN_IF_ERROR(Plan());
    return nullptr;
  }
  return pipeline().quick.MakeTask([this] { return Plan(); });
}

absl::Status BlurJob::Plan() {
  const Limits& limits = pipeline().limits;
  RETURN_IF_ERROR(ReadHeader(spec_.image, limits, headers_.image));
  if (spec_.mask) RETURN_IF_ERROR(AboutMask(ReadHeader(*spec_.mask, limits, headers_.mask)));
  ASSIGN_OR_RETURN(plan_, MakeBlurPlan(spec_, headers_, limits));
  result_.orientation_applied = plan_.work.image.orientation.exif;
  return absl::OkStatus();
}

Stage BlurJob::SeekAdmission() {
  RETURN_IF_ERROR(Admit(plan_.memory_bytes));
  return nullptr;
}

Stage BlurJob::DecodeOnDevice() {
  DeviceJpeg* jpeg = pipeline().backend->jpeg();
  if (jpeg == nullptr || !jpeg->has_decoder() || !headers_.image || !headers_.image->plain_jpeg) {
    return nullptr;
  }
  return jpeg->Decode(spec_.image.bytes.Flatten().substr(0, headers_.image->jpeg_picture_bytes),
                      *headers_.image->plain_jpeg, plan_.work.image);
}

Stage BlurJob::PrepareOnHost() {
  const BlurWork& work = plan_.work;
  const bool decoded = work.image.on_device != nullptr;
  if (headers_.image) metrics().decoder = decoded ? "nvjpeg-hardware" : "host";
  const bool reads_pixels = (headers_.image && !decoded) || work.weigh_by_alpha || work.mask;
  if (!reads_pixels && !plan_.regions) return nullptr;
  // A small picture can be cut from a large coded one, which shows in what decoding it holds.
  int64_t pixels = work.image.layout.pixels();
  for (const auto* header : {&headers_.image, &headers_.mask}) {
    if (*header) pixels = std::max(pixels, (*header)->decode_scratch_bytes / 16);
  }
  return pipeline().CodecFor(pixels).MakeTask([this] { return Prepare(); });
}

absl::Status BlurJob::Prepare() {
  BlurWork& work = plan_.work;
  if (work.mask) {
    if (headers_.mask)
      RETURN_IF_ERROR(AboutMask(DecodeOnHost(*spec_.mask, *headers_.mask, *work.mask)));
    if (LargestValueIsOne(*work.mask)) {
      return Invalid(
          "mask's largest value is 1, which would change almost nothing: scale it to 0..255");
    }
  }
  if (headers_.image && !work.image.on_device) {
    RETURN_IF_ERROR(DecodeOnHost(spec_.image, *headers_.image, work.image));
  }
  // Weighing by a constant changes no byte, and the plain kernels are much faster.
  if (work.weigh_by_alpha && IsOpaque(work.image)) work.weigh_by_alpha = false;
  if (plan_.regions) {
    const auto* window = std::get_if<Window>(&work.effect);
    work.coverage =
        Cover(*plan_.regions, work.size, window == nullptr ? 0 : window->filter.x.radius());
  }
  return absl::OkStatus();
}

absl::Status BlurJob::DecodeOnHost(ImageSource& source, const FileInfo& header, Picture& picture) {
  const Clock::time_point start = Clock::now();
  HostBuffer pixels(header.layout.size_bytes());
  RETURN_IF_ERROR(
      Decode(source.bytes.Flatten(), header, pixels.data(), [this] { return cancelled(); }));
  picture.rows = std::move(pixels).ToCord();
  picture.stride_bytes = header.layout.row_bytes();
  metrics().decode_us += MicrosSince(start);
  return absl::OkStatus();
}

Stage BlurJob::Compute() {
  spec_ = {};
  BlurWork& work = plan_.work;
  const DeviceJpeg* jpeg = pipeline().backend->jpeg();
  work.keep_on_device = jpeg != nullptr && plan_.encode &&
                        plan_.encode->format == FileFormat::kJpeg &&
                        jpeg->CanEncode(WithSize(work.image.layout, work.size));
  return pipeline().backend->Blur(work);
}

Stage BlurJob::Encode() {
  BlurWork& work = plan_.work;
  work.mask.reset();
  result_.layout = work.image.layout;
  if (!plan_.encode) {
    result_.bytes = work.image.rows;
    return nullptr;
  }
  result_.format = plan_.encode->format;
  metrics().encoder = work.keep_on_device ? "nvjpeg" : "host";
  if (work.keep_on_device) {
    return pipeline().backend->jpeg()->Encode(work.image, plan_.encode->quality, result_.bytes);
  }
  return pipeline().CodecFor(result_.layout.pixels()).MakeTask([this] { return EncodeOnHost(); });
}

absl::Status BlurJob::EncodeOnHost() {
  const Clock::time_point start = Clock::now();
  const auto* pixels = reinterpret_cast<const uint8_t*>(plan_.work.image.rows.Flatten().data());
  ASSIGN_OR_RETURN(result_.bytes, gridfill::Encode(result_.layout, pixels, *plan_.encode,
                                                   [this] { return cancelled(); }));
  metrics().encode_us = MicrosSince(start);
  return absl::OkStatus();
}

Stage BlurJob::Conclude() {
  if (plan_.work.keep_on_device)
    result_.bytes = WithIccProfile(result_.bytes, plan_.encode->icc_profile);
  plan_ = {};
  headers_ = {};
  ChargeOnly(result_.bytes);
  RETURN_IF_ERROR(CheckResultSize(static_cast<int64_t>(result_.bytes.size()), pipeline().limits));
  return nullptr;
}

}  // namespace gridfill
