// Who may connect, and who may call.
#pragma once

#include <array>
#include <memory>
#include <optional>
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

class BearerToken {
 public:
  // With an empty path, every caller passes.
  static absl::StatusOr<BearerToken> Load(const std::string& path);

  // Takes the same time however much of the token is right.
  absl::Status Check(std::string_view authorization_header) const;

 private:
  std::optional<std::array<unsigned char, 32>> digest_;
};

// Whether HOST:PORT can be reached only from this machine.
bool IsLocalAddress(std::string_view address);

}  // namespace gridfill
