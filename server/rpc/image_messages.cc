#include <utility>

#include "server/ops/step.h"
#include "server/plan/encode_options.h"
#include "server/rpc/messages.h"

namespace gridfill {
namespace {

// Blur has the first four filters of a step.
void MoveFilter(v1::BlurRequest& blur, v1::Step& step) {
  if (blur.has_gaussian()) *step.mutable_gaussian() = blur.gaussian();
  if (blur.has_box()) *step.mutable_box() = blur.box();
  if (blur.has_pixelate()) *step.mutable_pixelate() = blur.pixelate();
  if (blur.has_fill()) *step.mutable_fill() = blur.fill();
  step.set_border(blur.border());
  step.set_alpha(blur.alpha());
  if (blur.has_regions() || blur.has_mask()) step.set_coordinates(blur.coordinates());
  // An empty found_on makes the regions refer to the picture before its resize.
  if (blur.has_regions()) blur.mutable_regions()->mutable_found_on();
  step.set_allocated_regions(blur.release_regions());
  step.set_allocated_mask(blur.release_mask());
}

absl::StatusOr<v1::ProcessRequest> AsChain(v1::BlurRequest& blur) {
  const bool resizes = blur.resize().max_width() != 0 || blur.resize().max_height() != 0;
  const bool filters = blur.filter_case() != v1::BlurRequest::FILTER_NOT_SET;
  if (!filters && (blur.has_regions() || blur.has_mask())) {
    return Invalid("regions and mask need a filter: gaussian, box, pixelate or fill");
  }
  if (!filters && !resizes)
    return Invalid(
        "the request needs a filter (gaussian, box, pixelate or fill), a resize or both");
  RETURN_IF_ERROR(CheckEnum(blur.border(), "border"));
  RETURN_IF_ERROR(CheckEnum(blur.coordinates(), "coordinates"));

  v1::ProcessRequest request;
  request.set_allocated_image(blur.release_image());
  request.set_first_frame(blur.first_frame());
  request.set_allocated_launch(blur.release_launch());
  request.add_outputs()->set_allocated_output(blur.release_output());
  if (resizes) {
    v1::Step& step = *request.add_steps();
    step.set_alpha(blur.alpha());
    v1::Resize& resize = *step.mutable_resize() = blur.resize();
    if (resize.filter() == v1::RESIZE_FILTER_UNSPECIFIED) resize.set_filter(v1::RESIZE_FILTER_AREA);
  }
  if (filters) MoveFilter(blur, *request.add_steps());
  return request;
}

absl::StatusOr<std::shared_ptr<ImageJob>> MakeImageJob(Chain chain, Pipeline& pipeline,
                                                       Arrival arrival) {
  RETURN_IF_ERROR(CheckListed(chain.request.launch(), pipeline));
  if (chain.request.outputs().empty()) chain.request.add_outputs();
  return std::make_shared<ImageJob>(pipeline, std::move(arrival), std::move(chain));
}

// `Message` is a Result, or a BlurResponse, which has the same fields.
template <typename Message>
void Fill(const ImageResult& result, Message& message) {
  const ImageLayout& layout = result.layout;
  message.set_width(layout.width);
  message.set_height(layout.height);
  message.set_frames(result.frames);
  message.set_kept_blocks(result.kept_blocks);
  message.set_format(result.format ? ToProto(*result.format) : v1::IMAGE_FORMAT_RAW);
  if (result.format) return message.mutable_image()->set_encoded(result.bytes);
  v1::RawImage& raw = *message.mutable_image()->mutable_raw();
  raw.set_width(layout.width);
  raw.set_height(layout.height);
  raw.set_pixel_format(static_cast<v1::PixelFormat>(1 + static_cast<int>(layout.format)));
  raw.set_sample_type(layout.sample_bytes == 1 ? v1::SAMPLE_TYPE_U8 : v1::SAMPLE_TYPE_U16);
  raw.set_data(result.bytes);
}

}  // namespace

absl::StatusOr<std::shared_ptr<ImageJob>> MakeJob(v1::ProcessRequest request, Pipeline& pipeline,
                                                  Arrival arrival) {
  return MakeImageJob({std::move(request)}, pipeline, std::move(arrival));
}

absl::StatusOr<std::shared_ptr<ImageJob>> MakeJob(v1::BlurRequest request, Pipeline& pipeline,
                                                  Arrival arrival) {
  ASSIGN_OR_RETURN(v1::ProcessRequest chain, AsChain(request));
  return MakeImageJob({std::move(chain), /*numbers_paths=*/false}, pipeline, std::move(arrival));
}

absl::StatusOr<std::shared_ptr<ImageJob>> MakeJob(v1::InspectRequest request, Pipeline& pipeline,
                                                  Arrival arrival) {
  Chain chain;
  chain.request.set_allocated_image(request.release_image());
  chain.request.set_first_frame(request.first_frame());
  return std::make_shared<ImageJob>(pipeline, std::move(arrival), std::move(chain));
}

void FillResult(const ImageJob& job, v1::InspectResponse& response) {
  *response.mutable_source() = job.source();
}

void FillResult(const ImageJob& job, v1::ProcessResponse& response) {
  for (const ImageResult& result : job.results()) {
    v1::Result& message = *response.add_results();
    Fill(result, message);
    message.set_regions(result.shapes_filtered);
  }
  *response.mutable_source() = job.source();
  response.set_orientation_applied(job.source().orientation());
}

void FillResult(const ImageJob& job, v1::BlurResponse& response) {
  Fill(job.results().front(), response);
  response.set_orientation_applied(job.source().orientation());
}

}  // namespace gridfill
