#include "client/cli/gateway/http/proxies.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "client/cli/gateway/http/message.h"

namespace gridfill {
namespace {

namespace ip = boost::asio::ip;

ip::address_v6 AsV6(const ip::address& address) {
  return address.is_v4() ? ip::make_address_v6(ip::v4_mapped, address.to_v4()) : address.to_v6();
}

// Some proxies add the port, as in "192.0.2.1:4711" and "[2001:db8::1]:4711".
std::optional<ip::address> ParseAddress(std::string_view text) {
  if (text.starts_with('[')) text = text.substr(1, text.find(']') - 1);
  if (std::ranges::count(text, ':') == 1) text = text.substr(0, text.find(':'));
  boost::system::error_code error;
  const ip::address address = ip::make_address(text, error);
  return error ? std::nullopt : std::optional(address);
}

}  // namespace

bool TrustedProxies::Add(const std::string& text) {
  const NamedValue halves = absl::StrSplit(text, absl::MaxSplits('/', 1));
  const std::optional<ip::address> address = ParseAddress(halves.first);
  if (!address) return false;
  const uint32_t all_bits = address->is_v4() ? 32 : 128;
  uint32_t bits = all_bits;
  if (halves.first != text && (!absl::SimpleAtoi(halves.second, &bits) || bits > all_bits))
    return false;
  networks_.emplace_back(AsV6(*address), bits + 128 - all_bits);
  return true;
}

bool TrustedProxies::Trusts(const ip::address& address) const {
  return std::ranges::any_of(networks_, [&](const ip::network_v6& network) {
    return ip::network_v6(AsV6(address), network.prefix_length()).network() == network.network();
  });
}

std::optional<std::string> TrustedProxies::CallerBehind(const ip::address& peer,
                                                        std::string_view forwarded_for) const {
  std::optional<ip::address> caller;
  for (const std::string_view hop : SplitList(forwarded_for) | std::views::reverse) {
    const std::optional<ip::address> address = ParseAddress(hop);
    if (!address || !Trusts(caller.value_or(peer))) break;
    caller = address;
  }
  return caller ? std::optional(caller->to_string()) : std::nullopt;
}

}  // namespace gridfill
