// The gridfill command: its arguments.
#include <cstdlib>
#include <iostream>
#include <map>
#include <utility>

#include "CLI/CLI.hpp"
#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "client/cli/commands.h"
#include "client/cli/files.h"
#include "client/cli/report.h"

namespace gridfill {
namespace {

struct CommonArguments {
  ClientOptions client;
  double timeout_s = 0;
  std::string request_id;
  bool json = false;
};

// Sets `text` to the contents of the file that the option names.
CLI::Option* AddFileOption(CLI::App& app, const char* name, std::string& text, const char* help) {
  const auto load = [name, &text](const std::string& path) {
    const absl::StatusOr<std::string> file = ReadFile(path);
    if (!file.ok()) throw CLI::ValidationError(name, std::string(file.status().message()));
    text = absl::StripAsciiWhitespace(*file);
    if (text.empty()) throw CLI::ValidationError(name, path + " is empty");
  };
  return app.add_option_function<std::string>(name, load, help)->type_name("FILE");
}

CLI::App& AddCommand(CLI::App& app, const char* name, const char* help, CommonArguments& common) {
  CLI::App& command = *app.add_subcommand(name, help);
  command.add_flag("--json", common.json, "Print JSON, a line for each result");
  command.option_defaults()->group("Connection");
  command
      .add_option("--server", common.client.server, "HOST:PORT, or several IPv4 ones with commas")
      ->envname("GRIDFILL_SERVER")
      ->capture_default_str();
  command
      .add_option("--timeout", common.timeout_s,
                  "Seconds for each call; 120, or 5 for info and health")
      ->check(CLI::Range(0.001, 1e6).description(""));
  command.add_option("--request-id", common.request_id, "Names the call in the server's log");
  command.add_flag("--tls", common.client.tls, "Use TLS, trusting the system's roots");
  AddFileOption(command, "--tls-ca", common.client.tls_ca_pem, "Use TLS, trusting this CA");
  CLI::Option* cert = AddFileOption(command, "--tls-cert", common.client.tls_cert_pem,
                                    "A certificate for mutual TLS");
  cert->needs(AddFileOption(command, "--tls-key", common.client.tls_key_pem, "Its private key")
                  ->needs(cert));
  AddFileOption(command, "--token-file", common.client.token, "A bearer token")
      ->envname("GRIDFILL_TOKEN_FILE");
  command.option_defaults()->group("Options");
  return command;
}

// Such as "3,4" or "3x4". Any of `least` to `most` whole numbers, none below 0 from `signed_count`
// on.
std::vector<int32_t> Numbers(const char* option, const std::string& text, size_t least, size_t most,
                             size_t signed_count, const char* form) {
  std::vector<int32_t> numbers;
  bool good = true;
  for (const std::string_view part : absl::StrSplit(text, absl::ByAnyChar(",x"))) {
    good &= absl::SimpleAtoi(part, &numbers.emplace_back()) &&
            (numbers.size() <= signed_count || numbers.back() >= 0);
  }
  if (good && numbers.size() >= least && numbers.size() <= most) return numbers;
  throw CLI::ValidationError(
      option, "expected " + std::string(form) + " in whole numbers, but got " + text);
}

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

template <typename Value, typename Set>
CLI::Option* Add(CLI::App& app, const char* name, const char* type, const char* help, Set set) {
  return app.add_option_function<Value>(name, set, help)->type_name(type);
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

void AddBlurOptions(CLI::App& blur, BlurArguments& arguments) {
  v1::BlurRequest& request = arguments.request;
  blur.add_option("paths", arguments.paths,
                  "IN OUT, or any files and folders and then a folder for the results")
      ->required()
      ->expected(2, CLI::detail::expected_max_vector_size);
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
  blur.add_option("--format", arguments.format, "By default, the output's extension decides")
      ->transform(CLI::IsMember({"jpg", "jpeg", "png", "webp"}, CLI::ignore_case));
  blur.add_flag("--overwrite-input", arguments.overwrite_input,
                "Let a result replace its own input");
  blur.add_option("--save-request", arguments.save_request,
                  "Also write the requests to this file, for ghz -B");
  blur.add_option("--jobs", arguments.jobs, "Calls in flight")
      ->check(CLI::Range(1, 4096))
      ->capture_default_str();
  Add<std::string>(blur, "--variant", "NAME", "Pin a kernel variant that `gridfill info` lists",
                   [&](const std::string& name) { request.mutable_launch()->set_variant(name); });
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

absl::Status RunInfo(const Session& session) {
  const auto info = session.client.GetServerInfo(session.call);
  if (info.ok()) std::cout << (session.json ? AsJson(*info) : Describe(*info));
  return Explain(info.status(), session.server);
}

absl::Status RunHealth(const Session& session) {
  const absl::Status status = session.client.CheckHealth(session.call);
  if (session.json) std::cout << "{\"serving\":" << (status.ok() ? "true" : "false") << "}\n";
  if (!session.json && status.ok()) std::cout << "SERVING\n";
  return Explain(status, session.server);
}

int Main(int argc, char** argv) {
  CLI::App app("A client for gridfill-server.", "gridfill");
  app.set_version_flag("--version", GRIDFILL_VERSION);
  app.require_subcommand(1);
  CommonArguments common;
  BlurArguments blur_arguments;
  MatMulArguments matmul_arguments;
  CLI::App& blur = AddCommand(app, "blur", "Blur, redact or shrink images", common);
  AddBlurOptions(blur, blur_arguments);
  CLI::App& matmul = AddCommand(app, "matmul", "Multiply two NumPy matrices", common);
  AddMatMulOptions(matmul, matmul_arguments);
  const CLI::App& info =
      AddCommand(app, "info", "Show the server's device, limits and tuning", common);
  AddCommand(app, "health", "Exit with 0 if the server is SERVING", common);
  try {
    app.parse(argc, argv);
    const v1::BlurRequest& request = blur_arguments.request;
    if (blur && request.filter_case() == v1::BlurRequest::FILTER_NOT_SET && !request.has_resize()) {
      throw CLI::RequiredError(
          "One of --sigma, --box, --pixelate, --fill, --max-width and --max-height");
    }
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  if (common.timeout_s == 0 && !blur && !matmul) common.timeout_s = 5;
  const Session session = {Client(common.client),
                           common.client.server,
                           {absl::Seconds(common.timeout_s), common.request_id},
                           common.json};
  const absl::Status status = blur     ? RunBlur(session, std::move(blur_arguments))
                              : matmul ? RunMatMul(session, std::move(matmul_arguments))
                              : info   ? RunInfo(session)
                                       : RunHealth(session);
  if (!status.ok()) Complain(status);
  return status.ok() ? 0 : 1;
}

}  // namespace
}  // namespace gridfill

int main(int argc, char** argv) {
  absl::InitializeLog();
  // gRPC's own log lines would bury the one that names the cause.
  if (std::getenv("GRPC_VERBOSITY") == nullptr)
    absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
  return gridfill::Main(argc, argv);
}
