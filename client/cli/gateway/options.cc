// The options of `gridfill gateway` and `gridfill sign`.
#include "client/cli/options.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "client/cli/gateway/command.h"
#include "client/cli/gateway/http/proxies.h"
#include "client/cli/gateway/urls/signature.h"

namespace gridfill {
namespace {

void SetAddress(const std::string& address, GatewayArguments& arguments) {
  const size_t colon = address.rfind(':');
  if (colon == std::string::npos || colon == 0 || absl::StrContains(address, '/') ||
      !absl::SimpleAtoi(address.substr(colon + 1), &arguments.port) || arguments.port < 0 ||
      arguments.port > 65'535) {
    throw CLI::ValidationError("--listen",
                               "expected HOST:PORT, such as 127.0.0.1:8080, but got " + address);
  }
  const bool bracketed = address.front() == '[' && address[colon - 1] == ']';
  arguments.host = bracketed ? address.substr(1, colon - 2) : address.substr(0, colon);
}

CLI::Option* AddSecretFile(CLI::App& command, const char* name, const char* help,
                           std::string& secret) {
  return Add<std::string>(command, name, "FILE", help, [name, &secret](const std::string& path) {
    const absl::StatusOr<std::string> line = ReadKey(path);
    if (!line.ok()) throw CLI::ValidationError(name, std::string(line.status().message()));
    secret = *line;
  });
}

// As a browser writes it: in lower case, and with no path.
std::string AsOrigin(const std::string& text) {
  const std::string origin = absl::AsciiStrToLower(absl::StripSuffix(text, "/"));
  if (origin == "*" ||
      (absl::StrContains(origin, "://") && std::ranges::count(origin, '/') == 2 &&
       !absl::StrContains(origin, '*') && std::ranges::all_of(origin, absl::ascii_isgraph))) {
    return origin;
  }
  throw CLI::ValidationError("expected * or a site such as https://example.com, but got " + text);
}

void AddUrlOptions(CLI::App& command, GatewayArguments& arguments) {
  command.option_defaults()->group("Image URLs");
  CLI::Option* source = command
                            .add_option("--source", arguments.source,
                                        "Serve GET /images/PATH?STEPS from this folder or base URL")
                            ->type_name("FOLDER|URL");
  CLI::Option* key =
      AddSecretFile(command, "--key-file", "The key that URLs are signed with", arguments.key)
          ->needs(source);
  command
      .add_flag("--unsigned", arguments.unsigned_urls,
                "Need no signature. Any viewer can then get every original, and drop any blur")
      ->needs(source)
      ->excludes(key);
  AddSecretFile(command, "--images-token-file", "The server's token, which only image URLs use",
                arguments.images_token)
      ->needs(source);
  command.option_defaults()->always_capture_default();
  command
      .add_option("--max-age", arguments.max_age_s, "Seconds for which caches may keep an image")
      ->check(CLI::Range(0, 1'000'000'000).description(""));
  command.add_option("--source-ca", arguments.source_ca, "The CAs to trust for an HTTPS source")
      ->type_name("FILE")
      ->envname("SSL_CERT_FILE");
}

void AddLimitOptions(CLI::App& command, GatewayArguments& arguments) {
  const auto add = [&]<typename Number>(const char* name, Number& value, Number least, Number most,
                                        const char* help) {
    command.add_option(name, value, help)->check(CLI::Range(least, most).description(""));
  };
  command.option_defaults()->group("Limits");
  add("--max-body-mib", arguments.max_body_mib, 1, 1000, "The largest request body or source file");
  add("--max-memory-mib", arguments.max_memory_mib, 1, 1'000'000,
      "The most that all bodies, source files and replies hold together. Past it, callers get "
      "status 503");
  add("--max-connections", arguments.max_connections, 1, 1'000'000,
      "The most connections open at once. Others get status 503");
  add("--io-timeout", arguments.io_timeout_s, 0.1, 86400.0,
      "Seconds that a caller has to begin its request, to send it, and to receive the reply");
  add("--fetch-timeout", arguments.fetch_timeout_s, 0.1, 86400.0,
      "Seconds to wait for the files of one URL from an origin");
  add("--shutdown-grace", arguments.shutdown_grace_s, 0.0, 86400.0,
      "Seconds that requests in progress get after a signal. A second signal ends them at once");
}

}  // namespace

void AddGatewayOptions(CLI::App& command, GatewayArguments& arguments) {
  Add<std::string>(command, "--listen", "HOST:PORT",
                   "Where to serve HTTP. Port 0 picks a free port",
                   [&](const std::string& address) { SetAddress(address, arguments); })
      ->default_str(absl::StrCat(arguments.host, ":", arguments.port));
  command
      .add_option(
          "--allow-origin", arguments.allowed_origins,
          "Let this site's scripts read the replies (CORS), or * for any. Repeat it for more")
      ->type_name("ORIGIN")
      ->delimiter(',')
      ->transform(AsOrigin);
  command
      .add_option("--trusted-proxy", arguments.trusted_proxies,
                  "Believe X-Forwarded-For from this address or network. Repeat it for more")
      ->type_name("ADDRESS[/BITS]")
      ->delimiter(',')
      ->check([](const std::string& text) {
        return TrustedProxies().Add(text)
                   ? ""
                   : "expected an address such as 10.0.0.1 or 10.0.0.0/8, but got " + text;
      });
  command.add_flag("--no-access-log", arguments.no_access_log, "Print no line for each request");
  AddUrlOptions(command, arguments);
  AddLimitOptions(command, arguments);
  command.callback([&arguments] {
    if (!arguments.source.empty() && arguments.key.empty() && !arguments.unsigned_urls)
      throw CLI::ValidationError("--source", "it needs --key-file, or --unsigned");
    if (arguments.max_memory_mib <= arguments.max_body_mib)
      throw CLI::ValidationError("--max-memory-mib", "it must be more than --max-body-mib");
  });
  command.footer(
      "POST an image to /process. The query takes the options of `gridfill process`.\n"
      "Open / in a browser to try it. GET /health and GET /info answer in JSON.\n\n"
      "Example:\n"
      "  curl --fail --data-binary @photo.jpg -o small.webp \\\n"
      "    'http://127.0.0.1:8080/process?resize=800&format=webp'");
}

void AddSignOptions(CLI::App& command, SignArguments& arguments) {
  command.add_option("urls", arguments.urls, "Each is /images/PATH?STEPS, with or without a host")
      ->required();
  AddSecretFile(command, "--key-file", "The gateway's key", arguments.key)->required();
}

}  // namespace gridfill
