// Reads a connection's requests with Boost.Beast, within the limits on size, memory and time.
#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <chrono>
#include <memory>
#include <optional>

#include "client/cli/gateway/http/site.h"

namespace gridfill {

inline std::chrono::steady_clock::time_point DeadlineIn(absl::Duration time) {
  return std::chrono::steady_clock::now() + absl::ToChronoNanoseconds(time);
}

class RequestReader {
 public:
  // Both outlive it.
  RequestReader(boost::asio::ip::tcp::socket& socket, Site& site);
  ~RequestReader();

  // False if the caller closes, or stays silent. It holds no buffer while it waits.
  Async<bool> AwaitStart(absl::Duration timeout);

  // These two return a refusal, or nothing. `timeout` is for both together. The request gets its id
  // and its caller in any case.
  Async<std::optional<HttpReply>> ReadHead(HttpRequest& request, absl::Duration timeout);
  Async<std::optional<HttpReply>> ReadBody(HttpRequest& request);

  // Whether the request was read to its end, and its caller may send another.
  bool can_go_on() const;

 private:
  class Parser;

  // Reads until the parser has the head, or the whole request.
  Async<std::optional<HttpReply>> Read(HttpRequest& request, bool whole);
  std::optional<HttpReply> CheckHead(const HttpRequest& request) const;
  HttpReply Refusal(const HttpRequest& request, boost::system::error_code error) const;
  void Identify(HttpRequest& request) const;

  boost::asio::ip::tcp::socket& socket_;
  Site& site_;
  boost::asio::ip::tcp::endpoint peer_;
  boost::beast::flat_buffer unparsed_;
  std::unique_ptr<Parser> parser_;
  std::chrono::steady_clock::time_point deadline_;
  bool refused_ = false;
};

}  // namespace gridfill
