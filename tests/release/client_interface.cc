// Uses all of the C++ client's interface as release 0.2.0 had it. The check is that this compiles
// and links.
#include <type_traits>

#include "gridfill/client.h"

namespace gridfill {

static_assert(std::is_default_constructible_v<Client> && std::is_copy_constructible_v<Client>);

absl::Status UseTheReleasedInterface() {
  // Designated initializers must follow the order of the fields, so that is pinned too.
  const Client client(ClientOptions{.server = std::string(),
                                    .timeout = absl::Seconds(1),
                                    .tls = false,
                                    .tls_ca_pem = std::string(),
                                    .tls_cert_pem = std::string(),
                                    .tls_key_pem = std::string(),
                                    .token = std::string()});
  const CallOptions options = {.timeout = absl::Seconds(1),
                               .request_id = std::string(),
                               .bulk = false,
                               .token = std::string(),
                               .retry_when_busy = true};
  const v1::ProcessRequest chain;
  v1::BlurRequest blur;
  blur.mutable_image()->set_encoded(absl::Cord());
  const v1::MatMulRequest product;

  const absl::StatusOr<v1::ProcessResponse> processed = client.Process(chain, options);
  [[maybe_unused]] const std::string request_id = RequestIdOf(processed.status());
  [[maybe_unused]] const std::optional<absl::Duration> delay = RetryDelayOf(processed.status());
  client.ProcessAsync(chain, Client::Callback<v1::ProcessResponse>([](const auto&) {}), options);
  const absl::StatusOr<v1::BlurResponse> blurred = client.Blur(blur, options);
  const absl::StatusOr<v1::MatMulResponse> multiplied = client.MatMul(product, options);
  const absl::StatusOr<v1::GetServerInfoResponse> info = client.GetServerInfo(options);
  client.BlurAsync(blur, Client::Callback<v1::BlurResponse>([](const auto&) {}), options);
  client.MatMulAsync(product, Client::Callback<v1::MatMulResponse>([](const auto&) {}), options);

  client.Process(chain).IgnoreError();
  client.ProcessAsync(chain, [](const absl::StatusOr<v1::ProcessResponse>&) {});
  client.Blur(blur).IgnoreError();
  client.MatMul(product).IgnoreError();
  client.GetServerInfo().IgnoreError();
  client.BlurAsync(blur, [](const absl::StatusOr<v1::BlurResponse>&) {});
  client.MatMulAsync(product, [](const absl::StatusOr<v1::MatMulResponse>&) {});
  client.CheckHealth(options).IgnoreError();
  return client.CheckHealth();
}

}  // namespace gridfill

int main() {}
