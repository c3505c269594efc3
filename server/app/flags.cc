#include "server/app/flags.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <vector>

#include "CLI/CLI.hpp"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "server/base/bytes.h"
#include "server/base/machine.h"
#include "server/codec/codec.h"

namespace gridfill {
namespace {

// gRPC would take a bare host to mean port 443, and wrap a port past 65,535.
std::string CheckAddress(const std::string& address) {
  const size_t colon = address.rfind(':');
  uint32_t port = 0;
  const bool good = colon != std::string::npos && colon > 0 &&
                    absl::SimpleAtoi(address.substr(colon + 1), &port) && port <= 65535;
  return good ? "" : "must be HOST:PORT, such as 127.0.0.1:50051 or 0.0.0.0:50051";
}

std::string CheckCollector(const std::string& url) {
  std::string_view address = absl::StripSuffix(url, "/");
  const bool good =
      (absl::ConsumePrefix(&address, "http://") || absl::ConsumePrefix(&address, "https://")) &&
      CheckAddress(std::string(address)).empty();
  return good ? "" : "must be http://HOST:PORT or https://HOST:PORT, such as http://127.0.0.1:4317";
}

FormatSet ParseFormats(const std::string& list) {
  FormatSet formats;
  if (list == "all") return formats.set();
  for (const std::string_view name : absl::StrSplit(list, ',')) {
    const std::optional<FileFormat> format = FindFormat(name);
    if (!format) {
      throw CLI::ValidationError("--formats", absl::StrCat("no format is called '", name, "'"));
    }
    formats.set(static_cast<int>(*format));
  }
  return formats;
}

void AddSeconds(CLI::App& app, const char* name, Clock::duration& value, double least,
                const char* help) {
  using Seconds = std::chrono::duration<double>;
  app.add_option_function<double>(
         name,
         [&value](double seconds) {
           value = std::chrono::round<Clock::duration>(Seconds(seconds));
         },
         help)
      ->check(CLI::Range(least, 86400.0).description(""))
      ->default_str(absl::StrCat(Seconds(value).count()));
}

void AddScaled(CLI::App& app, const char* name, int64_t& value, int64_t unit, int64_t most,
               const char* help) {
  app.add_option_function<int64_t>(
         name, [&value, unit](int64_t count) { value = count * unit; }, help)
      ->check(CLI::Range(int64_t{1}, most).description(""));
}

CLI::Option* AddCount(CLI::App& app, const char* name, int& value, int least, const char* help) {
  return app.add_option(name, value, help)->check(CLI::Range(least, 1 << 20).description(""));
}

// CLI11's own variables would not do: it drops a bad value, such as a missing token file, without
// a word. So they become arguments, before the real ones, which therefore win.
void AddVariables(const CLI::App& group, std::vector<std::string>& arguments) {
  for (const CLI::Option* option : group.get_options()) {
    const std::string& name = option->get_lnames().front();
    const char* value = std::getenv(("GRIDFILL_" + absl::AsciiStrToUpper(name)).c_str());
    if (value != nullptr && option->get_expected() > 0)
      arguments.insert(arguments.end(), {"--" + name, value});
  }
}

std::string WithUnderscores(std::string argument) {
  if (argument.starts_with("--"))
    std::replace(argument.begin() + 2, std::ranges::find(argument, '='), '-', '_');
  return argument;
}

}  // namespace

ServerFlags ParseServerFlags(int argc, char** argv) {
  ServerFlags flags = {.backend_options = {.threads = UsableCores()}};
  int batch_wait_us = 0;
  CLI::App app("Serves image processing and matrix products over gRPC, in batches that fill a GPU.",
               "gridfill-server");
  app.option_defaults()->take_last();  // so that arguments can override a container's entry point
  app.set_version_flag("--version", GRIDFILL_VERSION);
  app.add_option("--listen", flags.rpc.listen, "HOST:PORT to serve on; port 0 picks a free one")
      ->check(CheckAddress)
      ->capture_default_str();
  app.add_option("--backend", flags.backend, "auto uses the GPU if it can, and otherwise the CPU")
      ->check(CLI::IsMember({"auto", "cuda", "cpu"}))
      ->capture_default_str();
  AddCount(app, "--device", flags.device, 0, "Which GPU to use")->capture_default_str();
  AddCount(app, "--threads", flags.backend_options.threads, 1,
           "Threads for each kind of CPU work; by default, one for each core");
  AddCount(app, "--max_batch", flags.backend_options.max_batch, 1,
           "The most requests that run together as one batch")
      ->capture_default_str();
  AddCount(app, "--batch_wait_us", batch_wait_us, 0,
           "How long a request may wait for others to join its batch")
      ->capture_default_str();

  CLI::App& telemetry = *app.add_option_group("Telemetry");
  telemetry
      .add_option("--metrics_listen", flags.metrics_listen,
                  "HOST:PORT for Prometheus; off by default")
      ->check(CheckAddress);
  telemetry.add_option("--log_level", flags.log_level, "The least severe messages to log")
      ->check(CLI::IsMember({"info", "warning", "error"}))
      ->capture_default_str();
  telemetry.add_option("--log_format", flags.log_format, "json gives an object on each line")
      ->check(CLI::IsMember({"text", "json"}))
      ->capture_default_str();
  telemetry
      .add_option("--otlp_endpoint", flags.rpc.traces.endpoint,
                  "Send spans to this collector's gRPC port, as in http://127.0.0.1:4317")
      ->check(CheckCollector);
  telemetry
      .add_option("--trace_ratio", flags.rpc.traces.ratio,
                  "The part to trace of the requests that have no traceparent")
      ->check(CLI::Range(0.0, 1.0).description(""))
      ->capture_default_str();

  CLI::App& limits = *app.add_option_group("Limits");
  AddScaled(limits, "--max_message_mib", flags.limits.message_bytes, kMiB, 2000,
            "The largest request or reply; 256, or less on a small machine");
  AddScaled(limits, "--max_megapixels", flags.limits.image_pixels, 1'000'000, 2000,
            "The largest image; 120, or less on a small machine");
  AddScaled(limits, "--max_work_mib", flags.limits.work_bytes, kMiB, 1 << 24,
            "Memory for all the requests being worked on; by default, sized from the host's "
            "and the GPU's memory");
  limits
      .add_option_function<double>(
          "--max_cost_s",
          [&](double seconds) { flags.limits.cost_ns = std::llround(seconds * 1e9); },
          "Refuse a request whose estimated computing time is longer; 20 on a GPU, and 600 on "
          "the CPU")
      ->check(CLI::Range(1e-6, 1e6).description(""));
  AddCount(limits, "--read_slots", flags.limits.read_slots, 1,
           "How many requests may be received at once; by default, sized from the other limits");
  AddCount(limits, "--max_calls", flags.rpc.max_calls, 1, "The most calls open at once")
      ->capture_default_str();

  CLI::App& times = *app.add_option_group("Timeouts, in seconds");
  AddSeconds(times, "--io_timeout_s", flags.rpc.io_timeout, 0.1,
             "How long a caller has to send a request, or to receive a reply");
  AddSeconds(times, "--contended_read_timeout_s", flags.rpc.contended_read_timeout, 0.1,
             "How long an upload may count against --read_slots while others wait");
  AddSeconds(times, "--max_wait_s", flags.rpc.max_wait, 0,
             "How long a call may wait before it is refused as busy");
  AddSeconds(times, "--slow_call_s", flags.rpc.slow_call, 0,
             "Log a request that takes longer, with the time of each stage");
  AddSeconds(times, "--hang_timeout_s", flags.backend_options.hang_timeout, 0.1,
             "Exit if one GPU batch takes longer");
  AddSeconds(times, "--max_connection_age_s", flags.rpc.max_connection_age, 0,
             "Then ask a client to connect anew, so that it finds added servers; 0 is never");
  AddSeconds(times, "--drain_delay_s", flags.drain_delay, 0,
             "After SIGTERM, how long to keep taking new calls");
  AddSeconds(times, "--shutdown_grace_s", flags.shutdown_grace, 0,
             "After --drain_delay_s, how long open calls have to finish");

  CLI::App& security = *app.add_option_group("Security");
  security.add_option_function<std::string>(
      "--formats", [&](const std::string& list) { flags.limits.formats = ParseFormats(list); },
      "The files to decode: all, or some of jpeg,png,webp,tiff,bmp,gif,avif,heic,jxl; by default, "
      "all but heic, whose decoder has published vulnerabilities");
  SecurityOptions& files = flags.rpc.security;
  const auto add_file = [&](const char* name, std::string& path, const char* help) {
    security.add_option(name, path, help)->check(CLI::ExistingFile);
  };
  add_file("--tls_cert", files.tls_cert,
           "Serve TLS with this PEM certificate chain; reloaded when it changes");
  add_file("--tls_key", files.tls_key, "The PEM private key of --tls_cert");
  add_file("--tls_client_ca", files.tls_client_ca,
           "Require client certificates that this CA signed");
  add_file("--token_file", files.token_file,
           "Require a bearer token of this file, whose lines are TOKEN or NAME TOKEN; reloaded "
           "when it changes");

  app.footer(
      "Each flag may have - for _, or be a variable such as GRIDFILL_MAX_BATCH. A flag wins.");

  std::vector<std::string> arguments;
  for (const CLI::App* group : {&app, &telemetry, &limits, &times, &security})
    AddVariables(*group, arguments);
  std::transform(argv + 1, argv + argc, std::back_inserter(arguments), WithUnderscores);
  std::ranges::reverse(arguments);  // as CLI11 takes them
  try {
    app.parse(arguments);
  } catch (const CLI::ParseError& error) {
    std::exit(app.exit(error) == 0 ? 0 : 2);
  }
  flags.backend_options.batch_wait = std::chrono::microseconds(batch_wait_us);
  return flags;
}

}  // namespace gridfill
