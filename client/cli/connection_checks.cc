#include "client/cli/connection_checks.h"

#include <arpa/inet.h>

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "openssl/pem.h"

namespace gridfill {
namespace {

constexpr std::string_view kGrpcSchemes[] = {
    "dns:", "ipv4:", "ipv6:", "unix:", "unix-abstract:", "vsock:", "xds:", "google-c2p:"};

// Empty unless the address is HOST:PORT.
std::string HostOf(std::string_view address) {
  const size_t colon = address.rfind(':');
  if (colon == std::string_view::npos) return "";
  const std::string_view host = address.substr(0, colon), digits = address.substr(colon + 1);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  int port;
  const bool good = std::ranges::all_of(digits, absl::ascii_isdigit) &&
                    absl::SimpleAtoi(digits, &port) && port >= 1 && port <= 65'535 &&
                    (bracketed || host.find_first_of(":/ ") == std::string_view::npos);
  return good ? std::string(host) : "";
}

absl::Status CheckServer(const std::string& server) {
  const auto refuse = [&](std::string_view rule) {
    return absl::InvalidArgumentError(
        absl::StrCat("--server: ", rule, ", but got \"", server, "\""));
  };
  for (const std::string_view scheme : kGrpcSchemes) {
    if (server.starts_with(scheme)) return absl::OkStatus();
  }
  if (absl::StrContains(server, "://")) return refuse("expected HOST:PORT and not a URL");
  const std::vector<std::string_view> addresses = absl::StrSplit(server, ',');
  for (const std::string_view address : addresses) {
    const std::string host = HostOf(address);
    if (host.empty()) return refuse("expected HOST:PORT, with a port from 1 to 65535");
    if (in_addr ip; addresses.size() > 1 && inet_pton(AF_INET, host.c_str(), &ip) != 1) {
      return refuse("a list takes only IPv4 addresses");
    }
  }
  return absl::OkStatus();
}

// The first object of its kind in the text, or null.
template <typename Object>
std::unique_ptr<Object, void (*)(Object*)> ReadPem(const std::string& text,
                                                   Object* (*read)(BIO*, Object**, pem_password_cb*,
                                                                   void*),
                                                   void (*release)(Object*)) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> source(BIO_new_mem_buf(text.c_str(), -1),
                                                         BIO_free);
  // Without a callback, OpenSSL would ask the terminal for a password.
  const auto no_password = [](char*, int, int, void*) { return -1; };
  return {read(source.get(), nullptr, no_password, nullptr), release};
}

absl::Status CheckTls(const ClientOptions& options) {
  if (!options.tls_ca_pem.empty() &&
      !ReadPem(options.tls_ca_pem, PEM_read_bio_X509_AUX, X509_free)) {
    return absl::InvalidArgumentError("--tls-ca: the file holds no PEM certificate");
  }
  if (options.tls_cert_pem.empty()) return absl::OkStatus();
  const auto cert = ReadPem(options.tls_cert_pem, PEM_read_bio_X509_AUX, X509_free);
  if (!cert) return absl::InvalidArgumentError("--tls-cert: the file holds no PEM certificate");
  const auto key = ReadPem(options.tls_key_pem, PEM_read_bio_PrivateKey, EVP_PKEY_free);
  if (!key) {
    return absl::InvalidArgumentError("--tls-key: the file holds no unencrypted PEM private key");
  }
  if (X509_check_private_key(cert.get(), key.get()) == 1) return absl::OkStatus();
  return absl::InvalidArgumentError("--tls-key: it is not the key of --tls-cert");
}

}  // namespace

absl::Status CheckConnectionOptions(const ClientOptions& options) {
  const absl::Status status = CheckServer(options.server);
  return status.ok() ? CheckTls(options) : status;
}

}  // namespace gridfill
