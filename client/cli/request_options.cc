#include "client/cli/request_options.h"

#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/cli/files.h"
#include "client/cli/options.h"
#include "client/cli/run/image_formats.h"
#include "client/cli/word_help.h"
#include "client/cli/words/chain.h"
#include "client/cli/words/values.h"

namespace gridfill {
namespace {

constexpr char kFillHelp[] =
    "Paint black, white, #RRGGBB or R,G,B. It is the only safe way to hide text";

// Sets a field in the way of `gridfill process`.
void SetField(const char* option, google::protobuf::Message& message, const char* field,
              const std::string& text) {
  const absl::Status status =
      SetFromText(message, *message.GetDescriptor()->FindFieldByName(field), text);
  if (!status.ok()) throw CLI::ValidationError(option, std::string(status.message()));
}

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
      Add<std::string>(blur, "--fill", "COLOUR", kFillHelp, [&](const std::string& text) {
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

// Takes `IN... OUT`, which ends up in `run.inputs`.
void AddPaths(CLI::App& command, RunArguments& run) {
  command
      .add_option("paths", run.inputs,
                  "IN OUT, or files and folders followed by a folder for the results")
      ->required()
      ->expected(2, CLI::detail::expected_max_vector_size);
}

// Call it once parsing is complete.
void TakeLastPathAsTarget(RunArguments& run) {
  if (run.inputs.size() < 2) throw CLI::RequiredError("An output, as a last path or with --to,");
  run.targets.front().path = run.inputs.back();
  run.inputs.pop_back();
}

void AddFormat(CLI::App& command, RunArguments& run) {
  command.add_option("--format", run.targets.emplace_back().format, HelpFor("format"))
      ->transform(CLI::IsMember({"jpg", "jpeg", "png", "webp", "gif", "avif"}, CLI::ignore_case));
}

void AddRunOptions(CLI::App& command, RunArguments& run) {
  command.option_defaults()->group("Files");
  command.add_flag("--overwrite-input", run.overwrite_input, "Let a result replace its own input");
  command.add_flag("--refilter", run.refilter,
                   "With --overwrite-input, also filter files that a run with other options made");
  command.add_option("--jobs", run.jobs, "The most files to send at once")
      ->check(CLI::Range(1, 4096).description(""))
      ->capture_default_str();
}

// The builder's errors start with the name of a word.
void ThrowIfWrong(const absl::Status& status) {
  if (!status.ok()) throw CLI::ValidationError(absl::StrCat("--", status.message()));
}

// Each option reaches the builder as it is parsed, so the steps keep the order typed.
void AddWords(CLI::App& command, Word::Role role, const std::shared_ptr<ChainBuilder>& chain) {
  for (const Word& word : ChainWords()) {
    if (word.role != role) continue;
    const auto add = [chain, &word](const std::string& value) {
      ThrowIfWrong(chain->Add(word.name, value));
    };
    const std::string name = "--" + word.name;
    const char* help = HelpFor(word.name);
    CLI::Option* option =
        word.form.empty() ? command.add_flag_callback(
                                name, [add] { add(""); }, help)
                          : Add<std::string>(command, name.c_str(), word.form.c_str(), help, add);
    option->trigger_on_parse();
  }
}

// Call it once parsing is complete.
void FinishProcessArguments(const ChainBuilder& chain, ProcessArguments& arguments) {
  absl::StatusOr<v1::ProcessRequest> request = chain.Build();
  ThrowIfWrong(request.status());
  arguments.request = *std::move(request);
  RunArguments& run = arguments.run;
  if (run.targets.empty()) {
    run.targets.emplace_back();
    TakeLastPathAsTarget(run);
  }
  for (int i = 0; i < arguments.request.outputs_size(); ++i) {
    const v1::Output& output = arguments.request.outputs(i).output();
    if (output.format() == v1::IMAGE_FORMAT_RAW) {
      throw CLI::ValidationError("--format", "raw pixels cannot be written to a file");
    }
    run.targets[i].format = ExtensionOf(output.format());
    run.targets[i].preserve = output.preserve();
  }
}

}  // namespace

void AddProcessOptions(CLI::App& process, ProcessArguments& arguments) {
  RunArguments& run = arguments.run;
  const auto chain = std::make_shared<ChainBuilder>(
      [&run](std::string_view path) { return ReadFile(run.other_inputs.emplace_back(path)); });
  process
      .add_option("paths", run.inputs,
                  "Input files and folders. Without --to, the last path is the output")
      ->required();
  AddWords(process, Word::kRequestSetting, chain);
  process.option_defaults()->group("Steps, which run in the order typed");
  AddWords(process, Word::kOperation, chain);
  process.option_defaults()->group("Options for the step typed before them");
  AddWords(process, Word::kStepSetting, chain);
  process.option_defaults()->group("Outputs");
  Add<std::string>(process, "--to", "PATH",
                   "Begins an output, which takes the steps and options after it. Those before "
                   "the first --to apply to all outputs",
                   [chain, &run](const std::string& path) {
                     chain->BeginOutput();
                     run.targets.push_back({path});
                   })
      ->trigger_on_parse();
  AddWords(process, Word::kOutputSetting, chain);
  AddRunOptions(process, run);
  process.callback([chain, &arguments] { FinishProcessArguments(*chain, arguments); });
  process.footer(
      "Give a step's numbers in the order shown, and leave out the later ones that you\n"
      "do not need. NAME=VALUE sets any one of them, as in --pixelate cells=8.\n\n"
      "Examples:\n"
      "  gridfill process scan.tif scan.png --crop 40,40,800x600 --turn 90\n"
      "  gridfill process in.jpg out.jpg --gaussian 8 --region 40,60,90x90,ellipse\n"
      "  gridfill process photos/ --to large/ --resize 1600 \\\n"
      "    --to thumbs/ --resize 200x200,cover --format webp");
}

void AddBlurOptions(CLI::App& blur, BlurArguments& arguments) {
  v1::BlurRequest& request = arguments.request;
  AddPaths(blur, arguments.run);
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
  AddFormat(blur, arguments.run);
  blur.add_option("--save-request", arguments.save_request,
                  "Also write the requests to this file, for a load test with ghz -B");
  Add<std::string>(blur, "--variant", "NAME", HelpFor("variant"),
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

void AddMatMulOptions(CLI::App& matmul, MatMulArguments& arguments) {
  v1::MatMulRequest& request = arguments.request;
  matmul.add_option("A.npy", arguments.a, "The left matrix. float64 and integers become float32")
      ->required();
  matmul.add_option("B.npy", arguments.b, "The right matrix")->required();
  matmul.add_option("C.npy", arguments.c, "Where to write the float32 result")->required();
  matmul.add_flag_callback(
      "--transpose-a", [&] { request.set_transpose_a(true); }, "Use A's transpose");
  matmul.add_flag_callback(
      "--transpose-b", [&] { request.set_transpose_b(true); }, "Use B's transpose");
  matmul.add_flag_callback(
      "--elementwise", [&] { request.set_mode(v1::MAT_MUL_MODE_ELEMENTWISE); },
      "Multiply element by element");
  matmul.add_flag_callback(
      "--tf32", [&] { request.set_precision(v1::PRECISION_TF32); },
      "Allow tensor cores, which are quicker but round the inputs to 11 bits");
  Add<std::string>(matmul, "--variant", "NAME", HelpFor("variant"),
                   [&](const std::string& name) { request.mutable_launch()->set_variant(name); });
}

}  // namespace gridfill
