// Finds out whom a request is from, behind the proxies that the operator trusts.
#pragma once

#include <boost/asio/ip/address.hpp>
#include <boost/asio/ip/network_v6.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gridfill {

class TrustedProxies {
 public:
  // Takes an address, or a network such as "10.0.0.0/8". False if it is neither.
  bool Add(const std::string& text);

  // The nearest address in X-Forwarded-For that is not trusted, as a caller can write any before
  // that. Nothing unless `peer` is trusted and names somebody.
  std::optional<std::string> CallerBehind(const boost::asio::ip::address& peer,
                                          std::string_view forwarded_for) const;

 private:
  bool Trusts(const boost::asio::ip::address& address) const;

  std::vector<boost::asio::ip::network_v6> networks_;  // IPv4 ones are mapped
};

}  // namespace gridfill
