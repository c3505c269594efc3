#include "client/cli/arguments/arguments.h"
#include "client/cli/arguments/chain.h"
#include "client/cli/arguments/files.h"
#include "client/cli/options.h"
#include "client/cli/word_help.h"

namespace gridfill {
namespace {

void AddFilters(CLI::App& blur, v1::BlurRequest& request) {
  blur.option_defaults()->group("Filter");
  const std::vector<CLI::Option*> gaussian = {
      Add<double>(blur, "--sigma", "S", "Gaussian blur with this sigma in pixels, up to 300",
                  [&](double s) { request.mutable_gaussian()->set_sigma(s); }),
      Add<double>(blur, "--sigma-y", "S", "The vertical sigma, if it differs",
                  [&](double s) { request.mutable_gaussian()->set_sigma_y(s); }),
      Add<std::string>(
          blur, "--size", "W[xH]", "The Gaussian's odd window. By default sigma sets it",
          [&](const std::string& text) {
            const std::vector<int32_t> sides = Numbers("--size", text, 1, 2, 0, "W or WxH");
            request.mutable_gaussian()->set_size(sides.front());
            request.mutable_gaussian()->set_size_y(sides.back());
          })};
  const std::vector<CLI::Option*> others = {
      Add<std::string>(blur, "--box", "W[xH]", HelpFor("box"),
                       [&](const std::string& text) {
                         const std::vector<int32_t> sides =
                             Numbers("--box", text, 1, 2, 0, "W or WxH");
                         request.mutable_box()->set_size(sides.front());
                         request.mutable_box()->set_size_y(sides.back());
                       }),
      Add<uint32_t>(blur, "--pixelate", "CELL", "Make square cells of this many pixels a side",
                    [&](uint32_t cell) { request.mutable_pixelate()->set_cell(cell); }),
      Add<std::string>(blur, "--fill", "COLOUR", HelpFor("fill"), [&](const std::string& text) {
        SetField("--fill", request, "fill", text);
      })};
  for (CLI::Option* option : others) {
    for (const auto& group : {gaussian, others}) {
      for (CLI::Option* rival : group) {
        if (rival != option) option->excludes(rival);
      }
    }
  }
  Add<std::string>(blur, "--border", "NAME",
                   "What a blur sees beyond the image's edge: reflect-101 (the default), reflect, "
                   "replicate, wrap or constant",
                   [&](const std::string& name) { SetField("--border", request, "border", name); });
  blur.add_flag_callback(
      "--independent-alpha", [&] { request.set_alpha(v1::ALPHA_MODE_INDEPENDENT); },
      "Filter each channel alone, as OpenCV does. By default alpha weights the colours");
}

}  // namespace

void AddBlurOptions(CLI::App& blur, BlurArguments& arguments) {
  v1::BlurRequest& request = arguments.request;
  blur.add_option("paths", arguments.run.inputs,
                  "IN OUT, or files and folders followed by a folder for the results")
      ->required()
      ->expected(2, CLI::detail::expected_max_vector_size);
  blur.add_flag_callback(
      "--first-frame", [&] { request.set_first_frame(true); }, HelpFor("first-frame"));
  AddFilters(blur, request);

  blur.option_defaults()->group("Where to filter");
  Add<std::vector<std::string>>(
      blur, "--region", "X,Y,W,H", "Filter only this rectangle. Repeat it for more",
      [&](const std::vector<std::string>& texts) {
        for (const std::string& text : texts) {
          const std::vector<int32_t> n = Numbers("--region", text, 4, 4, 2, "X,Y,W,H");
          v1::Rect& rect = *request.mutable_regions()->add_rects();
          rect.set_x(n[0]);
          rect.set_y(n[1]);
          rect.set_width(n[2]);
          rect.set_height(n[3]);
        }
      })
      ->allow_extra_args(false);
  blur.add_option("--mask", arguments.mask, HelpFor("mask"))->check(CLI::ExistingFile);
  blur.add_flag_callback(
      "--stored-coordinates", [&] { request.set_coordinates(v1::COORDINATES_STORED); },
      "The regions or the mask ignore the file's EXIF orientation");

  blur.option_defaults()->group("Output");
  Add<uint32_t>(blur, "--max-width", "PIXELS", "Shrink to at most this width, before filtering",
                [&](uint32_t side) { request.mutable_resize()->set_max_width(side); });
  Add<uint32_t>(blur, "--max-height", "PIXELS", "Shrink to at most this height, before filtering",
                [&](uint32_t side) { request.mutable_resize()->set_max_height(side); });
  Add<uint32_t>(blur, "--quality", "", HelpFor("quality"), [&](uint32_t quality) {
    request.mutable_output()->set_quality(quality);
  })->check(CLI::Range(1, 100));
  blur.add_option("--format", arguments.run.targets.emplace_back().format, HelpFor("format"))
      ->transform(CLI::IsMember({"jpg", "jpeg", "png", "webp", "gif", "avif"}, CLI::ignore_case));
  blur.add_option("--save-request", arguments.save_request,
                  "Also write the requests to this file, for a load test with ghz -B");
  Add<std::string>(blur, "--variant", "NAME", HelpFor("variant"),
                   [&](const std::string& name) { request.mutable_launch()->set_variant(name); });
  AddRunOptions(blur, arguments.run);
  blur.callback([&] {
    TakeLastPathAsTarget(arguments.run);
    if (request.filter_case() != v1::BlurRequest::FILTER_NOT_SET) return;
    if (request.has_regions() || !arguments.mask.empty()) {
      throw CLI::RequiredError(
          "With --region or --mask, one of --sigma, --box, --pixelate and --fill");
    }
    if (request.resize().max_width() != 0 || request.resize().max_height() != 0) return;
    throw CLI::RequiredError(
        "One of --sigma, --box, --pixelate, --fill, --max-width and --max-height");
  });
  blur.footer(
      "Examples:\n"
      "  gridfill blur photo.jpg out.jpg --sigma 5\n"
      "  gridfill blur scan.png out.png --fill black --region 40,60,300,24\n"
      "  gridfill blur photos/ previews/ --sigma 2 --max-width 320");
}

}  // namespace gridfill
