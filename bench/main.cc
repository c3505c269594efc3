// gridfill-bench: ours beside a peer, row by row.
#include <iostream>

#include "CLI/CLI.hpp"
#include "absl/log/initialize.h"
#include "bench/cliffs.h"
#include "bench/curves.h"
#include "bench/echo_server.h"
#include "bench/everyday_jobs.h"
#include "bench/kernel_rows.h"
#include "bench/output_files.h"
#include "bench/service_rows.h"
#include "bench/sizes.h"

namespace gridfill {
namespace {

absl::Status RunKernelRows(const std::string& photo_path, Results& results) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Gpu> gpu, Gpu::Open(0));
  std::cout << gpu->properties().name << ", " << gpu->properties().multiProcessorCount << " SMs\n";
  ASSIGN_OR_RETURN(const std::unique_ptr<BatchRunner> runner, BatchRunner::Create(*gpu));
  GpuTimer timer(*gpu, *runner);
  RETURN_IF_ERROR(RunStepRows(timer, results));
  RETURN_IF_ERROR(RunJpegRows(timer, photo_path, results));
  RETURN_IF_ERROR(RunMatMulRows(timer, results));
  timer.AddTunedVsBest(results);
  return absl::OkStatus();
}

absl::Status RunRows(Results results, const ServiceOptions& service, const std::string& json,
                     const std::string& chart) {
  absl::Status status =
      service.backend == "cuda" ? RunKernelRows(service.photo, results) : absl::OkStatus();
  if (status.ok()) status = RunServiceRows(service, results);
  if (results.empty()) return status.ok() ? Invalid("no row has such a name") : status;
  if (!json.empty()) status.Update(WriteReport(json, results.AsJson()));
  if (!chart.empty()) status.Update(WriteReport(chart, AsSvg(EverydayChart(results))));
  return status;
}

int Main(int argc, char** argv) {
  CLI::App app("Measures gridfill beside its peers. A higher ratio is better.", "gridfill-bench");
  std::vector<std::string> only;
  std::string json, chart, curves, sizes, echo, listen;
  ServiceOptions service;
  CLI::Option* rows = app.add_option(
      "rows", only, "Only rows whose names hold one of these, such as gauss, service or extra");
  CLI::Option* ratios = app.add_option("--json", json, "Write the ratios to this file");
  CLI::Option* bars =
      app.add_option("--chart", chart, "Draw the everyday rows' ratios in this SVG file");
  app.add_option("--curves", curves,
                 "In place of the rows, chart latency from 1 to 512 callers there")
      ->type_name("FOLDER")
      ->excludes(rows, ratios, bars);
  app.add_option("--sizes", sizes,
                 "In place of the rows, compare the size of WebPs and AVIFs of this folder's "
                 "photos at equal quality")
      ->check(CLI::ExistingDirectory)
      ->excludes(rows, ratios, bars);
  app.add_option("--uploads", service.uploads,
                 "Real files for the upload rows, in the subfolders camera, dataset, png, "
                 "screenshot, logo, webp and gif")
      ->check(CLI::ExistingDirectory);
  bool cliffs = false;
  app.add_flag("--cliffs", cliffs,
               "In place of the rows, time each step over sizes, shapes and windows")
      ->excludes(rows, ratios, bars);
  app.add_option("--photo", service.photo,
                 "The photo for the JPEG and service rows; by default, a drawn one")
      ->check(CLI::ExistingFile);
  app.add_option("--seconds", service.seconds,
                 "For each side of a service row, or point of a curve")
      ->check(CLI::Range(0.1, 600.0))
      ->capture_default_str();
  app.add_option("--callers", service.callers, "Calls in flight")
      ->check(CLI::Range(1, 1024))
      ->capture_default_str();
  app.add_option("--backend", service.backend, "With cpu, only service rows are run")
      ->check(CLI::IsMember({"cuda", "cpu"}))
      ->capture_default_str();
  app.add_option("--echo", echo)->group("");  // how it starts its own echo peer
  app.add_option("--listen", listen)->group("");
  CLI11_PARSE(app, argc, argv);
  absl::InitializeLog();
  if (!echo.empty()) return RunEchoServer(listen, echo == "guarded");

  const absl::Status status = cliffs           ? RunCliffs(service.backend)
                              : !sizes.empty() ? RunSizes(service, sizes)
                              : curves.empty() ? RunRows(Results(only), service, json, chart)
                                               : RunCurves(service, curves);
  if (!status.ok()) std::cerr << "gridfill-bench: " << status.message() << "\n";
  return status.ok() ? 0 : 1;
}

}  // namespace
}  // namespace gridfill

int main(int argc, char** argv) { return gridfill::Main(argc, argv); }
