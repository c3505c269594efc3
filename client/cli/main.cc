// The gridfill command: the options that all its subcommands share, and which one runs.
#include <cstdlib>
#include <iostream>
#include <utility>

#include "CLI/CLI.hpp"
#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "client/cli/arguments/arguments.h"
#include "client/cli/commands.h"
#include "client/cli/connection_checks.h"
#include "client/cli/escape.h"
#include "client/cli/files.h"
#include "client/cli/gateway/command.h"
#include "client/cli/interrupt.h"
#include "client/cli/occupancy_command.h"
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

// A server's file of several tokens will do too, as GRIDFILL_TOKEN_FILE may name one for both.
std::string FirstToken(std::string_view file) {
  file = absl::StripPrefix(file, "\xEF\xBB\xBF");
  for (std::string_view line : absl::StrSplit(file, '\n', absl::SkipWhitespace())) {
    line = absl::StripAsciiWhitespace(line);
    if (!line.starts_with('#')) return std::string(line.substr(line.find_last_of(" \t") + 1));
  }
  return std::string(file);
}

void AddConnectionOptions(CLI::App& command, CommonArguments& common) {
  command.option_defaults()->group("Connection to the server");
  command
      .add_option("--server", common.client.server,
                  "The server's HOST:PORT, or several IPv4 ADDRESS:PORT with commas")
      ->envname("GRIDFILL_SERVER")
      ->capture_default_str();
  command
      .add_option("--timeout", common.timeout_s,
                  "Seconds to allow each call. The default is 120 where files are sent, else 5")
      ->check(CLI::Range(0.001, 1e6).description(""));
  command.add_flag("--tls", common.client.tls, "Use TLS, and trust the system's CAs");
  AddFileOption(command, "--tls-ca", common.client.tls_ca_pem, "Use TLS, and trust this CA");
  CLI::Option* cert = AddFileOption(command, "--tls-cert", common.client.tls_cert_pem,
                                    "The client's certificate, for mutual TLS");
  cert->needs(AddFileOption(command, "--tls-key", common.client.tls_key_pem,
                            "The private key of --tls-cert")
                  ->needs(cert));
}

CLI::App& AddCommand(CLI::App& app, const char* name, const char* help, CommonArguments& common) {
  CLI::App& command = *app.add_subcommand(name, help);
  command.add_flag("--json", common.json, "Print each result as a line of JSON");
  AddConnectionOptions(command, common);
  AddFileOption(command, "--token-file", common.client.token, "Send the bearer token in this file")
      ->envname("GRIDFILL_TOKEN_FILE");
  command.add_option("--request-id", common.request_id, "A name for the call in the server's log");
  command.option_defaults()->group("Options");
  return command;
}

// It takes no token of its own, which would let every HTTP caller past the server's check.
CLI::App& AddGateway(CLI::App& app, CommonArguments& common, GatewayArguments& arguments) {
  CLI::App& gateway = *app.add_subcommand("gateway", "Serve HTTP, for curl and web applications");
  AddGatewayOptions(gateway, arguments);
  gateway.option_defaults()->always_capture_default(false);
  AddConnectionOptions(gateway, common);
  return gateway;
}

int Main(int argc, char** argv) {
  CLI::App app("Resizes, blurs and redacts images, by sending them to a gridfill-server.",
               "gridfill");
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
      app, "process", "Crop, resize, filter or convert images, with one or more outputs", common);
  AddProcessOptions(process, process_arguments);
  RedactArguments redact_arguments;
  CLI::App& redact = AddCommand(app, "redact", "Hide a detector's boxes in each image", common);
  AddRedactOptions(redact, redact_arguments);
  CLI::App& blur =
      AddCommand(app, "blur", "Apply one filter to images, shrink them, or both", common);
  AddBlurOptions(blur, blur_arguments);
  InspectArguments inspect_arguments;
  CLI::App& inspect =
      AddCommand(app, "inspect", "Show each image's format, size, orientation and frames", common);
  AddInspectOptions(inspect, inspect_arguments);
  CLI::App& matmul = AddCommand(app, "matmul", "Multiply two NumPy matrices", common);
  AddMatMulOptions(matmul, matmul_arguments);
  const CLI::App& info =
      AddCommand(app, "info", "Show the server's device, limits and kernel timings", common);
  OccupancyArguments occupancy_arguments;
  CLI::App& occupancy = AddCommand(
      app, "occupancy", "Work out how CUDA blocks fill one multiprocessor (SM) of a GPU", common);
  AddOccupancyOptions(occupancy, occupancy_arguments);
  AddCommand(app, "health", "Exit with 0 if the server is ready", common);
  GatewayArguments gateway_arguments;
  const CLI::App& gateway = AddGateway(app, common, gateway_arguments);
  SignArguments sign_arguments;
  CLI::App& sign = *app.add_subcommand("sign", "Sign image URLs for the gateway");
  AddSignOptions(sign, sign_arguments);
  try {
    app.parse(argc, argv);
    // Not a CLI11 validator, which would drop a bad GRIDFILL_SERVER without a word.
    if (const absl::Status status = CheckConnectionOptions(common.client); !status.ok()) {
      throw CLI::ValidationError(std::string(status.message()));
    }
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  const bool sends_files = process || redact || blur || inspect || matmul || gateway;
  if (common.timeout_s == 0) common.timeout_s = sends_files ? 120 : 5;
  common.client.token = FirstToken(common.client.token);
  common.client.timeout = absl::Seconds(common.timeout_s);
  const Session session = {Client(common.client),
                           common.client.server,
                           {absl::Seconds(common.timeout_s), common.request_id},
                           common.json};
  absl::Status status = process     ? RunProcess(session, std::move(process_arguments))
                        : redact    ? RunRedact(session, std::move(redact_arguments))
                        : blur      ? RunBlur(session, std::move(blur_arguments))
                        : inspect   ? RunInspect(session, inspect_arguments)
                        : matmul    ? RunMatMul(session, std::move(matmul_arguments))
                        : occupancy ? RunOccupancy(session, occupancy_arguments)
                        : gateway   ? RunGateway(common.client, gateway_arguments)
                        : sign      ? RunSign(sign_arguments)
                        : info      ? RunInfo(session)
                                    : RunHealth(session);
  if (!std::cout.flush()) status.Update(absl::DataLossError("cannot write to standard output"));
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
