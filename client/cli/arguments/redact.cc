#include "client/cli/arguments/arguments.h"
#include "client/cli/arguments/chain.h"
#include "client/cli/arguments/files.h"
#include "client/cli/options.h"
#include "client/cli/word_help.h"

namespace gridfill {
namespace {

constexpr char kFillHelp[] =
    "Paint black, white, #RRGGBB or R,G,B. It is the only safe way to hide text";

// Takes `IN... OUT`, which ends up in `run.inputs`.
void AddPaths(CLI::App& command, RunArguments& run) {
  command
      .add_option("paths", run.inputs,
                  "IN OUT, or files and folders followed by a folder for the results")
      ->required()
      ->expected(2, CLI::detail::expected_max_vector_size);
}

void AddFormat(CLI::App& command, RunArguments& run) {
  command.add_option("--format", run.targets.emplace_back().format, HelpFor("format"))
      ->transform(CLI::IsMember({"jpg", "jpeg", "png", "webp", "gif", "avif"}, CLI::ignore_case));
}

}  // namespace

void AddRedactOptions(CLI::App& redact, RedactArguments& arguments) {
  AddPaths(redact, arguments.run);
  redact.option_defaults()->group("Boxes");
  redact
      .add_option("--boxes", arguments.boxes,
                  "A COCO .json file, a folder of YOLO .txt files, or a CSV file with the columns "
                  "file, x, y, width and height")
      ->type_name("PATH")
      ->required();
  redact
      .add_option("--coco-images", arguments.choice.coco_images,
                  "For a COCO results list, the annotation file that lists the images")
      ->type_name("FILE");
  redact
      .add_option("--class", arguments.choice.classes,
                  "Hide only these classes, by name or number; repeat it, or use commas")
      ->type_name("CLASS")
      ->delimiter(',')
      ->allow_extra_args(false);
  Add<double>(redact, "--min-score", "0..1", "Hide only boxes that score at least this",
              [&](double score) { arguments.choice.min_score = score; });
  v1::Step& filter = arguments.filter;
  redact.add_flag_callback(
      "--stored-coordinates", [&] { filter.set_coordinates(v1::COORDINATES_STORED); },
      "The boxes ignore the file's EXIF orientation");

  redact.option_defaults()->group("How to hide them");
  CLI::Option* cells = Add<uint32_t>(
      redact, "--cells", "COUNT", "Pixelate, with this many cells along a box; 4 by default",
      [&](uint32_t count) { filter.mutable_pixelate()->set_cells(count); });
  CLI::Option* blur = Add<double>(
      redact, "--relative-sigma", "S", "Blur, with a sigma of S times a box's side, such as 0.2",
      [&](double s) { filter.mutable_gaussian()->set_relative_sigma(s); });
  Add<std::string>(redact, "--fill", "COLOUR", kFillHelp, [&](const std::string& text) {
    SetField("--fill", filter, "fill", text);
  })->excludes(cells, blur->excludes(cells));
  Add<std::string>(redact, "--shape", "NAME",
                   "Hide each box as a rectangle (the default) or an ellipse",
                   [&](const std::string& name) {
                     v1::Rect rect;
                     SetField("--shape", rect, "shape", name);
                     arguments.shape = rect.shape();
                   });
  Add<double>(redact, "--grow", "0..4",
              "Enlarge each box by this fraction of its size. The default is 0.3, or 0 for an "
              "image with polygons",
              [&](double grow) { arguments.grow = grow; });
  redact
      .add_option("--feather", arguments.feather,
                  "Fade out around each box, over this fraction of its size")
      ->type_name("0..1");

  redact.option_defaults()->group("Output");
  Add<std::string>(
      redact, "--keep", "LIST",
      "The metadata to copy: any of capture, location and panorama, with commas",
      [&](const std::string& list) { SetField("--keep", arguments.output, "keep", list); })
      ->trigger_on_parse();
  AddFormat(redact, arguments.run);
  AddRunOptions(redact, arguments.run);
  redact.callback([&] { TakeLastPathAsTarget(arguments.run); });
  redact.footer(
      "Examples:\n"
      "  gridfill redact photos/ redacted/ --boxes faces.json --keep capture\n"
      "  gridfill redact photos/ redacted/ --boxes labels/ --class plate --fill black");
}

}  // namespace gridfill
