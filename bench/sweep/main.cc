// gridfill-sweep: the launch experiments, on this machine's card.
#include <filesystem>
#include <iostream>

#include "CLI/CLI.hpp"
#include "absl/log/initialize.h"
#include "bench/output_files.h"
#include "bench/sweep/questions.h"

namespace gridfill {
namespace {

struct Options {
  std::vector<std::string> questions = QuestionNames();
  std::vector<Extent> shapes;
  std::string json;
  std::string svg_folder;
  int device = 0;
};

absl::Status Run(const Options& options) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Gpu> gpu, Gpu::Open(options.device));
  ASSIGN_OR_RETURN(const std::unique_ptr<BatchRunner> runner, BatchRunner::Create(*gpu));
  GpuTimer timer(*gpu, *runner);
  ASSIGN_OR_RETURN(const std::unique_ptr<Lab> lab, Lab::Create(timer));
  const std::string card = absl::StrCat(gpu->properties().name, ", ", lab->sm_count(), " SMs of ",
                                        lab->sm_limits().threads, " threads");
  std::cout << card
            << "\nThe work is a 3x3 box blur of four-byte pixels, or an element-wise product, "
            << "of side " << kLabSide << ".\n";
  std::vector<Experiment> experiments;
  for (const std::string& name : options.questions) {
    ASSIGN_OR_RETURN(experiments.emplace_back(), Answer(name, *lab, options.shapes));
    std::cout << AsTable(experiments.back()) << std::flush;
    if (options.svg_folder.empty()) continue;
    RETURN_IF_ERROR(WriteReport(std::filesystem::path(options.svg_folder) / (name + ".svg"),
                                AsSvg(AsChart(card, experiments.back()))));
  }
  return options.json.empty() ? absl::OkStatus()
                              : WriteReport(options.json, AsJson(card, experiments));
}

int Main(int argc, char** argv) {
  CLI::App app("Times launches of many shapes on this machine's GPU.", "gridfill-sweep");
  Options options;
  app.set_version_flag("--version", GRIDFILL_VERSION);
  app.add_option("questions", options.questions, "By default, all")
      ->check(CLI::IsMember(QuestionNames()));
  app.add_option("--json", options.json, "Write the findings to this file")->type_name("FILE");
  app.add_option("--svg", options.svg_folder, "Write a chart for each question there")
      ->type_name("FOLDER");
  app.add_option_function<std::vector<std::pair<int, int>>>(
         "--block",
         [&](const auto& shapes) {
           for (const auto& [width, height] : shapes) options.shapes.push_back({width, height});
         },
         "Try this block too, under shape and memory; repeat it for more")
      ->delimiter('x')
      ->allow_extra_args(false)
      ->type_name("WxH")
      ->check(CLI::Range(1, 16384).description(""));
  app.add_option("--device", options.device, "Which GPU")
      ->check(CLI::Range(0, 1024).description(""));
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  absl::InitializeLog();
  const absl::Status status = Run(options);
  if (!status.ok()) std::cerr << "gridfill-sweep: " << status.message() << "\n";
  return status.ok() ? 0 : 1;
}

}  // namespace
}  // namespace gridfill

int main(int argc, char** argv) { return gridfill::Main(argc, argv); }
