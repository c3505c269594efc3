// Who may connect.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace grpc {
class ServerCredentials;
}  // namespace grpc

namespace gridfill {

// Paths of files. An empty one turns its feature off.
struct SecurityOptions {
  std::string tls_cert;
  std::string tls_key;
  std::string tls_client_ca;
  std::string token_file;
};

// The TLS files are read again every second.
absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> MakeCredentials(
    const SecurityOptions& options);

// Whether HOST:PORT can be reached only from this machine.
bool IsLocalAddress(std::string_view address);

}  // namespace gridfill
