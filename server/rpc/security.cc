#include "server/rpc/security.h"

#include <openssl/ssl.h>

#include <fstream>
#include <sstream>

#include "absl/strings/ascii.h"
#include "grpcpp/security/server_credentials.h"
#include "grpcpp/security/tls_certificate_provider.h"
#include "grpcpp/security/tls_credentials_options.h"
#include "server/base/status.h"

namespace gridfill {
namespace {

absl::StatusOr<std::string> ReadText(const std::string& path, std::string_view what) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  std::string stripped(absl::StripAsciiWhitespace(text.view()));
  if (stripped.empty())
    return Invalid("the ", what, " file ", path, " is missing, unreadable or empty");
  return stripped;
}

// gRPC would start with a key of another certificate, and then fail every handshake.
bool KeyMatchesCertificate(const SecurityOptions& options) {
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context(SSL_CTX_new(TLS_server_method()),
                                                                  SSL_CTX_free);
  return SSL_CTX_use_certificate_chain_file(context.get(), options.tls_cert.c_str()) == 1 &&
         SSL_CTX_use_PrivateKey_file(context.get(), options.tls_key.c_str(), SSL_FILETYPE_PEM) ==
             1 &&
         SSL_CTX_check_private_key(context.get()) == 1;
}

}  // namespace

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> MakeCredentials(
    const SecurityOptions& options) {
  const bool mutual = !options.tls_client_ca.empty();
  if (options.tls_cert.empty() && options.tls_key.empty() && !mutual)
    return grpc::InsecureServerCredentials();
  if (options.tls_cert.empty() || options.tls_key.empty()) {
    return Invalid("TLS needs both a certificate and a key");
  }
  RETURN_IF_ERROR(ReadText(options.tls_cert, "TLS certificate").status());
  RETURN_IF_ERROR(ReadText(options.tls_key, "TLS key").status());
  if (mutual) RETURN_IF_ERROR(ReadText(options.tls_client_ca, "client CA").status());

  namespace tls = grpc::experimental;
  const auto files = std::make_shared<tls::FileWatcherCertificateProvider>(
      options.tls_key, options.tls_cert, options.tls_client_ca, /*refresh_interval_sec=*/1);
  if (const absl::Status status = files->ValidateCredentials(); !status.ok()) {
    return Invalid("the TLS files are not valid: ", status.message());
  }
  if (!KeyMatchesCertificate(options)) {
    return Invalid("the TLS key ", options.tls_key, " is not that of the certificate ",
                   options.tls_cert);
  }
  tls::TlsServerCredentialsOptions tls_options(files);
  tls_options.watch_identity_key_cert_pairs();
  if (mutual) {
    tls_options.watch_root_certs();
    tls_options.set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  }
  return tls::TlsServerCredentials(tls_options);
}

bool IsLocalAddress(std::string_view address) {
  const std::string_view host = address.substr(0, address.rfind(':'));
  return host == "localhost" || host == "[::1]" ||
         (host.starts_with("127.") &&
          host.find_first_not_of("0123456789.") == std::string_view::npos);
}

}  // namespace gridfill
