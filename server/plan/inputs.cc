#include "server/plan/inputs.h"

#include "server/base/bytes.h"
#include "server/ops/context.h"

namespace gridfill {
namespace {

// The proto lists the same formats in the same order, from 1.
static_assert(static_cast<int>(PixelFormat::kBgra) == v1::PIXEL_FORMAT_BGRA - 1);

absl::Status ReadRaw(const v1::RawImage& raw, int64_t max_pixels, Input& input) {
  RETURN_IF_ERROR(CheckRange(raw.width(), 1, kMaxImageSide, ".raw.width"));
  RETURN_IF_ERROR(CheckRange(raw.height(), 1, kMaxImageSide, ".raw.height"));
  RETURN_IF_ERROR(CheckEnum(raw.pixel_format(), ".raw.pixel_format"));
  RETURN_IF_ERROR(CheckEnum(raw.sample_type(), ".raw.sample_type"));
  if (raw.pixel_format() == v1::PIXEL_FORMAT_UNSPECIFIED)
    return Invalid(".raw.pixel_format is required");
  const ImageLayout layout = {static_cast<int>(raw.width()), static_cast<int>(raw.height()),
                              static_cast<PixelFormat>(raw.pixel_format() - 1),
                              raw.sample_type() == v1::SAMPLE_TYPE_U16 ? 2 : 1};
  if (layout.pixels() > max_pixels) {
    return Invalid(".raw's width and height make ", layout.pixels(), " pixels, past the limit of ",
                   max_pixels, " (--max_megapixels)");
  }
  const int64_t stride_bytes =
      raw.row_stride_bytes() == 0 ? layout.row_bytes() : raw.row_stride_bytes();
  if (stride_bytes < layout.row_bytes()) {
    return Invalid(".raw.row_stride_bytes is ", stride_bytes, ", less than a row's ",
                   layout.row_bytes());
  }
  const auto size_bytes = static_cast<int64_t>(raw.data().size());
  const int64_t padded_bytes = stride_bytes * layout.height;
  if (size_bytes > padded_bytes || size_bytes < padded_bytes - stride_bytes + layout.row_bytes()) {
    return Invalid(".raw.data has ", size_bytes, " bytes, but ", layout.height, " rows of ",
                   stride_bytes, " bytes make ", padded_bytes);
  }
  input.layout = layout;
  input.pixels = {raw.data(), stride_bytes};
  return absl::OkStatus();
}

// An error's message goes on from the name of the image's field.
absl::Status Read(int64_t max_pixels, Input& input) {
  const v1::Image& image = *input.message;
  if (image.has_raw()) return ReadRaw(image.raw(), max_pixels, input);
  if (!image.has_encoded()) return Invalid(" needs either encoded or raw");
  if (image.encoded().empty()) return Invalid(".encoded is empty, so it has no known format");
  input.file = image.encoded();
  return absl::OkStatus();
}

absl::Status CheckLength(const Chain& chain) {
  const v1::ProcessRequest& request = chain.request;
  if (request.outputs_size() > kMaxOutputs) {
    return Invalid("outputs has ", request.outputs_size(), " entries, past the limit of ",
                   kMaxOutputs);
  }
  for (int i = 0; i < request.outputs_size(); ++i) {
    const int steps = request.steps_size() + request.outputs(i).steps_size();
    if (steps > kMaxSteps)
      return Invalid("outputs[", i, "] is reached by ", steps, " steps, past the limit of ",
                     kMaxSteps);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<Input>> ListInputs(const Chain& chain, int64_t max_pixels) {
  RETURN_IF_ERROR(CheckLength(chain));
  const v1::ProcessRequest& request = chain.request;
  std::vector<Input> inputs;
  RETURN_IF_ERROR(Prefixed("image", Read(max_pixels, inputs.emplace_back(&request.image()))));
  for (int output = -1; output < request.outputs_size(); ++output) {
    const auto& steps = output < 0 ? request.steps() : request.outputs(output).steps();
    for (int i = 0; i < steps.size(); ++i) {
      const auto add = [&](const v1::Image& image, Input::Role role, std::string_view name) {
        const std::string field = absl::StrCat(chain.StepPath(output, i), name);
        return Prefixed(field, Read(max_pixels, inputs.emplace_back(&image, role, field + ": ")));
      };
      if (steps[i].has_mask()) RETURN_IF_ERROR(add(steps[i].mask(), Input::kMask, "mask"));
      if (steps[i].has_overlay())
        RETURN_IF_ERROR(add(steps[i].overlay().image(), Input::kOverlay, "overlay.image"));
    }
  }
  return inputs;
}

bool ProbeQuickly(std::span<Input> inputs, int64_t max_pixels, const ProbeOptions& options) {
  return std::ranges::all_of(inputs, [&](Input& input) {
    if (!input.is_file() || input.header) return true;
    input.header = ProbeStart(input.file, max_pixels, options);
    if (input.header) input.layout = input.header->layout;
    return input.header.has_value();
  });
}

absl::Status ProbeAll(std::span<Input> inputs, int64_t max_pixels, const ProbeOptions& options) {
  ProbeQuickly(inputs, max_pixels, options);
  for (Input& input : inputs) {
    if (!input.is_file() || input.header) continue;
    absl::StatusOr<FileInfo> header = Probe(input.file.Flatten(), max_pixels, options);
    RETURN_IF_ERROR(Prefixed(input.error_prefix, header.status()));
    input.layout = header->layout;
    input.later_frames.resize(header->animation.frames() - 1);
    input.header = *std::move(header);
  }
  return absl::OkStatus();
}

absl::Status DecodeOnHost(Input& input, const std::optional<std::vector<Rect>>& parts,
                          ShouldStop should_stop) {
  const std::string_view file = input.file.Flatten();
  const FileInfo& header = input.header.value();
  const int64_t frame_bytes = input.layout.size_bytes();
  HostBuffer pixels(frame_bytes * input.frames());
  RETURN_IF_ERROR(parts ? DecodeParts(file, header, *parts, pixels.data(), should_stop)
                        : Decode(file, header, pixels.data(), should_stop));
  const absl::Cord frames = std::move(pixels).ToCord();
  for (int i = 0; i < input.frames(); ++i) {
    HostRows& rows = i == 0 ? input.pixels : input.later_frames[i - 1];
    rows = {frames.Subcord(i * frame_bytes, frame_bytes), input.layout.row_bytes()};
  }
  return absl::OkStatus();
}

}  // namespace gridfill
