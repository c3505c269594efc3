#include <algorithm>
#include <memory>
#include <set>
#include <span>
#include <utility>

#include "client/cli/arguments/arguments.h"
#include "client/cli/arguments/chain.h"
#include "client/cli/options.h"
#include "client/cli/run/image_formats.h"
#include "client/cli/words/values.h"

namespace gridfill {
namespace {

// The Python client has the same defaults. docs/redaction.md gives the reasons.
constexpr int kCells = 4;
constexpr double kGrow = 0.3;

constexpr char kHowGroup[] = "How to hide the boxes";

struct Typed {
  v1::Step filter;               // from the options that only `redact` has
  std::vector<TypedWord> words;  // those that `process` has too
};

bool Is(const TypedWord& typed, std::initializer_list<std::string_view> names) {
  return typed.word != nullptr && std::ranges::count(names, typed.word->name) > 0;
}

bool BeginsStepOrOutput(const TypedWord& typed) {
  return typed.word == nullptr || typed.word->role == Word::kOperation;
}

// Moves --fill, --grow and --feather to the filter. They stay in the chain only as part of a
// further step that has shapes of its own, so that their place among other options never matters.
void TakeOwnWords(Typed& typed, RedactArguments& arguments) {
  std::vector<TypedWord> rest;
  std::set<std::string> taken;
  bool is_first = true;
  for (auto start = typed.words.begin(); start != typed.words.end();) {
    const std::span step(start, std::find_if(start + 1, typed.words.end(), BeginsStepOrOutput));
    const bool is_further_step =
        !(is_first && Is(step.front(), {"fill"})) &&
        std::ranges::any_of(step, [](const auto& word) {
          return Is(word, {"region", "relative-region", "polygon", "mask"});
        });
    for (const TypedWord& word : step) {
      if (is_further_step || !Is(word, {"fill", "grow", "feather"})) {
        rest.push_back(word);
        continue;
      }
      const std::string& name = word.word->name;
      if (!taken.insert(name).second) throw CLI::ValidationError("--" + name, "it is given twice");
      if (name != "fill") {
        SetField("--" + name, *typed.filter.mutable_regions(), name, word.value);
      } else if (typed.filter.operation_case() == v1::Step::OPERATION_NOT_SET) {
        SetField("--fill", typed.filter, name, word.value);
      } else {
        throw CLI::ExcludesError("--fill", "--cells and --relative-sigma");
      }
    }
    is_first &= !BeginsStepOrOutput(step.front());
    start += std::ssize(step);
  }
  arguments.grow_is_given = taken.contains("grow");
  typed.words = std::move(rest);
}

// Whether the output is the source's picture, with no settings of its own for the encoder.
bool CanPreserve(const v1::ProcessRequest& request, const v1::Branch& branch) {
  const auto moves_pixels = [](const v1::Step& step) {
    return step.has_crop() || step.has_resize() || step.has_turn();
  };
  const v1::Output& output = branch.output();
  return std::ranges::none_of(request.steps(), moves_pixels) &&
         std::ranges::none_of(branch.steps(), moves_pixels) && output.quality() == 0 &&
         output.subsampling() == v1::SUBSAMPLING_UNSPECIFIED &&
         output.effort() == v1::EFFORT_UNSPECIFIED;
}

void Finish(Typed typed, RedactArguments& arguments) {
  TakeOwnWords(typed, arguments);
  v1::Step& filter = typed.filter;
  if (filter.operation_case() == v1::Step::OPERATION_NOT_SET) {
    filter.mutable_pixelate()->set_cells(kCells);
  }
  if (!arguments.grow_is_given) filter.mutable_regions()->set_grow(kGrow);

  v1::ProcessRequest& request = arguments.request = BuildChain(typed.words, arguments.run);
  *request.add_steps() = filter;
  auto& steps = *request.mutable_steps();
  std::rotate(steps.pointer_begin(), steps.pointer_end() - 1, steps.pointer_end());
  // Converted files are named as the format was spelt.
  const bool spelt_jpeg = std::ranges::any_of(typed.words, [](const TypedWord& word) {
    return Is(word, {"format"}) && IsSameName(word.value, "jpeg");
  });
  for (int i = 0; i < request.outputs_size(); ++i) {
    Target& target = arguments.run.targets[i];
    if (spelt_jpeg && target.format == "jpg") target.format = "jpeg";
    target.preserve |= CanPreserve(request, request.outputs(i));
    request.mutable_outputs(i)->mutable_output()->set_preserve(target.preserve);
  }
}

void AddBoxOptions(CLI::App& redact, RedactArguments& arguments, v1::Step& filter) {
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
  Add<std::string>(redact, "--yolo", "TEXT",
                   "What a YOLO line of more than five numbers is: a box and then keypoints or a "
                   "track id, or a polygon",
                   [&](const std::string& name) {
                     arguments.choice.yolo =
                         name == "boxes" ? boxes::YoloShapes::kBoxes : boxes::YoloShapes::kPolygons;
                   })
      ->transform(CLI::IsMember({"boxes", "polygons"}, CLI::ignore_case));
  redact
      .add_option("--class", arguments.choice.classes,
                  "Hide only these classes, by name or number; repeat it, or use commas")
      ->type_name("CLASS")
      ->delimiter(',')
      ->allow_extra_args(false);
  Add<double>(redact, "--min-score", "0..1", "Hide only boxes that score at least this",
              [&](double score) { arguments.choice.min_score = score; });
  redact.add_flag_callback(
      "--stored-coordinates", [&] { filter.set_coordinates(v1::COORDINATES_STORED); },
      "The boxes ignore the file's EXIF orientation");
  redact.add_flag("--all-frames", arguments.all_frames,
                  "An animation's boxes cover what is to be hidden in every one of its frames");
  redact
      .add_option("--review", arguments.review,
                  "Write a page of the results' thumbnails, with their boxes outlined")
      ->type_name("FILE.html")
      ->check([](const std::string& path) {
        return Extension(path) == "html" || Extension(path) == "htm" ? "" : "it must end in .html";
      });
}

void AddFilterOptions(CLI::App& redact, RedactArguments& arguments, v1::Step& filter) {
  redact.option_defaults()->group(kHowGroup);
  CLI::Option* cells = Add<uint32_t>(
      redact, "--cells", "COUNT", "Pixelate, with this many cells along a box; 4 by default",
      [&](uint32_t count) { filter.mutable_pixelate()->set_cells(count); });
  Add<double>(redact, "--relative-sigma", "S",
              "Blur, with a sigma of S times a box's side, such as 0.2",
              [&](double s) { filter.mutable_gaussian()->set_relative_sigma(s); })
      ->excludes(cells);
  Add<std::string>(redact, "--shape", "NAME",
                   "Hide each box as a rectangle (the default) or an ellipse",
                   [&](const std::string& name) {
                     v1::Rect rect;
                     SetField("--shape", rect, "shape", name);
                     arguments.shape = rect.shape();
                   });
}

}  // namespace

void AddRedactOptions(CLI::App& redact, RedactArguments& arguments) {
  const auto typed = std::make_shared<Typed>();
  AddBoxOptions(redact, arguments, typed->filter);
  AddFilterOptions(redact, arguments, typed->filter);
  redact.option_defaults()->group("Options");
  AddChainOptions(redact, arguments.run, typed->words);
  for (const char* name : {"--fill", "--grow", "--feather"})
    redact.get_option(name)->group(kHowGroup);
  redact.get_option("--grow")->description(
      "Enlarge each box by this fraction of its size, from 0 to 4. The default is 0.3");
  redact.get_option("--all-frames")->excludes("--first-frame");
  redact.callback([typed, &arguments] { Finish(*typed, arguments); });
  redact.footer(
      "The steps run after the boxes are hidden, as in `gridfill process`. --fill, --grow\n"
      "and --feather are for the boxes, except in a further step with shapes of its own.\n\n"
      "Examples:\n"
      "  gridfill redact photos/ redacted/ --boxes faces.json --review review.html\n"
      "  gridfill redact photos/ redacted/ --boxes labels/ --class plate --fill black\n"
      "  gridfill redact photos/ --boxes faces.csv --to full/ --to thumbs/ --resize 200");
}

}  // namespace gridfill
