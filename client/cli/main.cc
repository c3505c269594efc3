// The gridfill command: the options that all its subcommands share, and which one runs.
#include <cstdlib>
#include <utility>

#include "CLI/CLI.hpp"
#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/strings/ascii.h"
#include "client/cli/commands.h"
#include "client/cli/connection_checks.h"
#include "client/cli/escape.h"
#include "client/cli/files.h"
#include "client/cli/interrupt.h"
#include "client/cli/occupancy_command.h"
#include "client/cli/report.h"
#include "client/cli/request_options.h"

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
                  "Seconds for each call; 120 if it carries a file, and otherwise 5")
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

int Main(int argc, char** argv) {
  CLI::App app("A client for gridfill-server.", "gridfill");
  app.set_version_flag("--version", GRIDFILL_VERSION);
  app.require_subcommand(1);
  app.failure_message([](const CLI::App*, const CLI::Error& error) {
    return Printable(error.what()) + "\nRun with --help for more information.\n";
  });
  CommonArguments common;
  BlurArguments blur_arguments;
  MatMulArguments matmul_arguments;
  ProcessArguments process_arguments;
  CLI::App& process = AddCommand(
      app, "process", "Run a chain of steps on images, with one or more outputs", common);
  AddProcessOptions(process, process_arguments);
  RedactArguments redact_arguments;
  CLI::App& redact = AddCommand(app, "redact", "Hide a detector's boxes in each image", common);
  AddRedactOptions(redact, redact_arguments);
  CLI::App& blur = AddCommand(app, "blur", "Filter or shrink images, all in the same way", common);
  AddBlurOptions(blur, blur_arguments);
  CLI::App& matmul = AddCommand(app, "matmul", "Multiply two NumPy matrices", common);
  AddMatMulOptions(matmul, matmul_arguments);
  const CLI::App& info =
      AddCommand(app, "info", "Show the server's device, limits and tuning", common);
  OccupancyArguments occupancy_arguments;
  CLI::App& occupancy =
      AddCommand(app, "occupancy", "Work out how blocks of a shape fill an SM", common);
  AddOccupancyOptions(occupancy, occupancy_arguments);
  AddCommand(app, "health", "Exit with 0 if the server is SERVING", common);
  try {
    app.parse(argc, argv);
    // Not a CLI11 validator, which would drop a bad GRIDFILL_SERVER without a word.
    if (const absl::Status status = CheckConnectionOptions(common.client); !status.ok()) {
      throw CLI::ValidationError(std::string(status.message()));
    }
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  if (common.timeout_s == 0) common.timeout_s = process || redact || blur || matmul ? 120 : 5;
  const Session session = {Client(common.client),
                           common.client.server,
                           {absl::Seconds(common.timeout_s), common.request_id},
                           common.json};
  const absl::Status status = process     ? RunProcess(session, std::move(process_arguments))
                              : redact    ? RunRedact(session, std::move(redact_arguments))
                              : blur      ? RunBlur(session, std::move(blur_arguments))
                              : matmul    ? RunMatMul(session, std::move(matmul_arguments))
                              : occupancy ? RunOccupancy(session, occupancy_arguments)
                              : info      ? RunInfo(session)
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
  gridfill::HandleInterrupts();
  return gridfill::Main(argc, argv);
}
