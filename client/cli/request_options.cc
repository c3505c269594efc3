#include "client/cli/request_options.h"

#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "client/cli/options.h"

namespace gridfill {
namespace {

void SetFill(std::string text, v1::Fill& fill) {
  if (text == "black" || text == "white") text = text == "black" ? "0,0,0" : "255,255,255";
  if (uint32_t rgb;
      text.size() == 7 && text[0] == '#' && absl::SimpleHexAtoi(text.substr(1), &rgb)) {
    text = absl::StrCat(rgb >> 16, ",", rgb >> 8 & 255, ",", rgb & 255);
  }
  const std::vector<int32_t> parts =
      Numbers("--fill", text, 3, 3, 0, "black, white, #RRGGBB or R,G,B");
  fill.set_red(parts[0]);
  fill.set_green(parts[1]);
  fill.set_blue(parts[2]);
}

void AddFilters(CLI::App& blur, v1::BlurRequest& request) {
  blur.option_defaults()->group("Filter");
  const std::vector<CLI::Option*> gaussian = {
      Add<double>(blur, "--sigma", "S", "Gaussian blur, up to 300",
                  [&](double s) { request.mutable_gaussian()->set_sigma(s); }),
      Add<double>(blur, "--sigma-y", "S", "Its vertical sigma, if that differs",
                  [&](double s) { request.mutable_gaussian()->set_sigma_y(s); }),
      Add<std::string>(blur, "--size", "W[xH]", "Its odd window; by default, from sigma",
                       [&](const std::string& text) {
                         const std::vector<int32_t> sides =
                             Numbers("--size", text, 1, 2, 0, "W or WxH");
                         request.mutable_gaussian()->set_size(sides.front());
                         request.mutable_gaussian()->set_size_y(sides.back());
                       })};
  const std::vector<CLI::Option*> others = {
      Add<std::string>(blur, "--box", "W[xH]", "The mean of an odd window",
                       [&](const std::string& text) {
                         const std::vector<int32_t> sides =
                             Numbers("--box", text, 1, 2, 0, "W or WxH");
                         request.mutable_box()->set_size(sides.front());
                         request.mutable_box()->set_size_y(sides.back());
                       }),
      Add<uint32_t>(blur, "--pixelate", "CELL", "The mean of each square cell",
                    [&](uint32_t cell) { request.mutable_pixelate()->set_cell(cell); }),
      Add<std::string>(blur, "--fill", "COLOUR",
                       "black, white, #RRGGBB or R,G,B; the only safe way to hide text",
                       [&](const std::string& text) { SetFill(text, *request.mutable_fill()); })};
  for (CLI::Option* option : others) {
    for (const auto& group : {gaussian, others}) {
      for (CLI::Option* rival : group) {
        if (rival != option) option->excludes(rival);
      }
    }
  }
  static const std::map<std::string, v1::Border> borders = {{"reflect-101", v1::BORDER_REFLECT_101},
                                                            {"reflect", v1::BORDER_REFLECT},
                                                            {"replicate", v1::BORDER_REPLICATE},
                                                            {"wrap", v1::BORDER_WRAP},
                                                            {"constant", v1::BORDER_CONSTANT}};
  const auto same_name = [](std::string name) {
    std::erase_if(name, [](char c) { return c == '-' || c == '_'; });
    return absl::AsciiStrToLower(name);
  };
  Add<std::string>(blur, "--border", "", "What lies beyond the edges; reflect-101 by default",
                   [&](const std::string& name) { request.set_border(borders.at(name)); })
      ->transform(CLI::IsMember(borders, same_name));
  blur.add_flag_callback(
      "--independent-alpha", [&] { request.set_alpha(v1::ALPHA_MODE_INDEPENDENT); },
      "Filter each channel alone, as OpenCV does");
}

// Takes `IN... OUT`, which ends up in `run.inputs`.
void AddPaths(CLI::App& command, RunArguments& run) {
  command
      .add_option("paths", run.inputs,
                  "IN OUT, or any files and folders and then a folder for the results")
      ->required()
      ->expected(2, CLI::detail::expected_max_vector_size);
}

// Call it once parsing is complete.
void TakeLastPathAsTarget(RunArguments& run) {
  run.targets.front().path = run.inputs.back();
  run.inputs.pop_back();
}

void AddFormat(CLI::App& command, RunArguments& run) {
  command
      .add_option("--format", run.targets.emplace_back().format,
                  "By default, the output's extension decides")
      ->transform(CLI::IsMember({"jpg", "jpeg", "png", "webp"}, CLI::ignore_case));
}

void AddRunOptions(CLI::App& command, RunArguments& run) {
  command.option_defaults()->group("Files");
  command.add_flag("--overwrite-input", run.overwrite_input, "Let a result replace its own input");
  command.add_flag("--refilter", run.refilter,
                   "In place, also filter the results of a run with other options");
  command.add_option("--jobs", run.jobs, "The most calls in flight")
      ->check(CLI::Range(1, 4096))
      ->capture_default_str();
}

}  // namespace

void AddBlurOptions(CLI::App& blur, BlurArguments& arguments) {
  v1::BlurRequest& request = arguments.request;
  AddPaths(blur, arguments.run);
  AddFilters(blur, request);

  blur.option_defaults()->group("Where");
  Add<std::vector<std::string>>(
      blur, "--region", "X,Y,W,H", "Filter only this rectangle; repeat it for more",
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
  blur.add_option("--mask", arguments.mask, "A grey image: white is filtered, black is kept")
      ->check(CLI::ExistingFile);
  blur.add_flag_callback(
      "--stored-coordinates", [&] { request.set_coordinates(v1::COORDINATES_STORED); },
      "Regions and mask ignore the file's orientation");

  blur.option_defaults()->group("Output");
  Add<uint32_t>(blur, "--max-width", "PIXELS", "Shrink to fit, before filtering",
                [&](uint32_t side) { request.mutable_resize()->set_max_width(side); });
  Add<uint32_t>(blur, "--max-height", "PIXELS", "The same for the height",
                [&](uint32_t side) { request.mutable_resize()->set_max_height(side); });
  Add<uint32_t>(blur, "--quality", "", "For JPEG and WebP; 90 by default", [&](uint32_t quality) {
    request.mutable_output()->set_quality(quality);
  })->check(CLI::Range(1, 100));
  AddFormat(blur, arguments.run);
  blur.add_option("--save-request", arguments.save_request,
                  "Also write the requests to this file, for ghz -B");
  Add<std::string>(blur, "--variant", "NAME", "Pin a kernel variant that `gridfill info` lists",
                   [&](const std::string& name) { request.mutable_launch()->set_variant(name); });
  AddRunOptions(blur, arguments.run);
  blur.callback([&] {
    TakeLastPathAsTarget(arguments.run);
    if (request.filter_case() != v1::BlurRequest::FILTER_NOT_SET || request.has_resize()) return;
    throw CLI::RequiredError(
        "One of --sigma, --box, --pixelate, --fill, --max-width and --max-height");
  });
  blur.footer(
      "Examples:\n"
      "  gridfill blur photo.jpg out.jpg --sigma 5\n"
      "  gridfill blur scan.png out.png --fill black --region 40,60,300,24\n"
      "  gridfill blur photos/ previews/ --sigma 2 --max-width 320");
}

void AddMatMulOptions(CLI::App& matmul, MatMulArguments& arguments) {
  v1::MatMulRequest& request = arguments.request;
  matmul.add_option("A.npy", arguments.a, "float32 or float16; float64 and integers are converted")
      ->required();
  matmul.add_option("B.npy", arguments.b, "The same")->required();
  matmul.add_option("C.npy", arguments.c, "The float32 result")->required();
  matmul.add_flag_callback(
      "--transpose-a", [&] { request.set_transpose_a(true); }, "Use A's transpose");
  matmul.add_flag_callback(
      "--transpose-b", [&] { request.set_transpose_b(true); }, "Use B's transpose");
  matmul.add_flag_callback(
      "--elementwise", [&] { request.set_mode(v1::MAT_MUL_MODE_ELEMENTWISE); },
      "Multiply element by element");
  matmul.add_flag_callback(
      "--tf32", [&] { request.set_precision(v1::PRECISION_TF32); },
      "Allow tensor cores, which round the inputs to 11 bits");
  Add<std::string>(matmul, "--variant", "NAME", "Pin a kernel variant that `gridfill info` lists",
                   [&](const std::string& name) { request.mutable_launch()->set_variant(name); });
}

}  // namespace gridfill
