#include "client/cli/gateway/http_server.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <optional>
#include <utility>

#include "absl/random/random.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/cli/gateway/library.h"
#include "client/cli/gateway/timed_stream.h"

namespace gridfill {
namespace {

using Code = absl::StatusCode;
using Handling = httplib::Server::HandlerResponse;

constexpr size_t kMaxFormFields = 64;
constexpr size_t kMaxRequestIdBytes = 256;  // as in the server
// Connections past the limit are told so by these threads, and wait for one in a bounded queue.
constexpr int kRefusingThreads = 16;
constexpr int kMaxQueuedConnections = 512;
constexpr absl::Duration kRefusalTimeout = absl::Seconds(1);
constexpr absl::Duration kIdleTimeout = absl::Seconds(5);
constexpr absl::Duration kLinger = absl::Seconds(2);

// What the library's handlers need to know of their connection, and cannot be handed.
struct Exchange {
  TimedStream stream;
  bool past_limit;
};
thread_local Exchange* current_exchange = nullptr;

std::string RequestId(const httplib::Request& request) {
  std::string given = request.get_header_value("X-Request-Id").substr(0, kMaxRequestIdBytes);
  if (!given.empty() && std::ranges::all_of(given, absl::ascii_isprint)) return given;
  thread_local absl::InsecureBitGen random;
  return absl::StrFormat("%016x", absl::Uniform<uint64_t>(random));
}

std::string BearerToken(const httplib::Request& request) {
  constexpr std::string_view kScheme = "Bearer ";
  const std::string header = request.get_header_value("Authorization");
  if (!absl::StartsWithIgnoreCase(header, kScheme)) return "";
  return std::string(absl::StripAsciiWhitespace(header.substr(kScheme.size())));
}

// The library's own parameters are sorted and lose repeats, but steps have an order.
std::vector<NamedValue> Query(std::string_view target) {
  const std::pair<std::string_view, std::string_view> halves =
      absl::StrSplit(target, absl::MaxSplits('?', 1));
  std::vector<NamedValue> query;
  for (const std::string_view item : absl::StrSplit(halves.second, '&', absl::SkipEmpty())) {
    const NamedValue coded = absl::StrSplit(item, absl::MaxSplits('=', 1));
    query.emplace_back(httplib::decode_query_component(coded.first),
                       httplib::decode_query_component(coded.second));
  }
  return query;
}

// Nothing if the body could not be read. The library has then set the response's status.
std::optional<std::vector<NamedValue>> ReadParts(const httplib::Request& request,
                                                 const httplib::ContentReader& read) {
  std::vector<NamedValue> parts;
  const auto begin = [&](const httplib::FormData& field) {
    parts.emplace_back(field.name, "");
    return parts.size() <= kMaxFormFields;
  };
  const auto append = [&](const char* data, size_t size) {
    parts.back().second.append(data, size);
    return true;
  };
  const bool whole =
      request.is_multipart_form_data() ? read(begin, append) : begin({}) && read(append);
  return whole ? std::optional(std::move(parts)) : std::nullopt;
}

void Send(HttpReply reply, const std::string& request_id, httplib::Response& response) {
  response.status = reply.status;
  response.set_content(std::move(reply.body), reply.content_type);
  response.set_header("X-Request-Id", request_id);
  response.set_header("X-Content-Type-Options", "nosniff");
  for (const auto& [name, value] : reply.headers) response.set_header(name, value);
}

// Closing a socket with unread input resets it, and the caller could lose the reply that says why.
void CloseGently(socket_t socket) {
  shutdown(socket, SHUT_WR);
  const absl::Time deadline = absl::Now() + kLinger;
  std::array<char, 1 << 16> discarded;
  while (absl::Now() < deadline) {
    const timeval left = absl::ToTimeval(std::max(deadline - absl::Now(), absl::ZeroDuration()));
    if (httplib::detail::select_read(socket, left.tv_sec, left.tv_usec) <= 0) break;
    if (recv(socket, discarded.data(), discarded.size(), MSG_DONTWAIT) <= 0) break;
  }
  close(socket);
}

class LimitedServer : public HttpServer, httplib::Server {
 public:
  LimitedServer(const HttpLimits& limits, std::vector<HttpRoute> routes)
      : limits_(limits), routes_(std::move(routes)) {
    new_task_queue = [threads = limits.connections + kRefusingThreads] {
      return new httplib::ThreadPool(threads, threads, kMaxQueuedConnections);
    };
    // The default, SO_REUSEPORT, would let a second gateway share the port without a word.
    set_socket_options(
        [](socket_t socket) { httplib::set_socket_opt(socket, SOL_SOCKET, SO_REUSEADDR, 1); });
    set_tcp_nodelay(true);
    set_keep_alive_timeout(absl::ToChronoSeconds(kIdleTimeout));
    set_payload_max_length(limits.body_bytes);
    set_expect_100_continue_handler([this](const auto& request, auto& response) {
      return RefuseByHeaders(request, response) ? response.status : 100;
    });
    set_pre_routing_handler([this](const auto& request, auto& response) {
      return RefuseByHeaders(request, response) ? Handling::Handled : Handling::Unhandled;
    });
    set_error_handler([this](const httplib::Request& request, httplib::Response& response) {
      if (response.body.empty()) {
        const std::string id = RequestId(request);
        Send(Explain(response.status, id), id, response);
      }
      current_exchange->stream.StopReading();
      return Handling::Handled;
    });
    for (const HttpRoute& route : routes_) AddRoute(route);
  }

  bool Bind(const std::string& host, int port) {
    port_ = port == 0 ? bind_to_any_port(host) : bind_to_port(host, port) ? port : -1;
    return port_ > 0;
  }

  int port() const override { return port_; }

  absl::Status Serve() override {
    return listen_after_bind() ? absl::OkStatus()
                               : absl::InternalError("connections can no longer be accepted");
  }

  void Stop() override {
    wait_until_ready();
    stop();
  }

 private:
  void AddRoute(const HttpRoute& route) {
    const auto answer = [&route](const httplib::Request& request, httplib::Response& response,
                                 std::vector<NamedValue> parts) {
      const std::string id = RequestId(request);
      const bool bulk =
          absl::EqualsIgnoreCase(request.get_header_value("Gridfill-Priority"), "bulk");
      Send(route.answer({id, BearerToken(request), bulk, Query(request.target), std::move(parts)}),
           id, response);
    };
    if (route.method == "GET") {
      Get(route.path,
          [answer](const auto& request, auto& response) { answer(request, response, {}); });
      return;
    }
    Post(route.path, [answer](const httplib::Request& request, httplib::Response& response,
                              const httplib::ContentReader& read) {
      if (auto parts = ReadParts(request, read)) {
        answer(request, response, *std::move(parts));
      } else if (response.status < 400) {
        response.status = 400;
      }
    });
  }

  // Spares the caller an upload that would be refused anyway.
  bool RefuseByHeaders(const httplib::Request& request, httplib::Response& response) const {
    const auto route = std::ranges::find(routes_, request.path, &HttpRoute::path);
    if (current_exchange->past_limit) {
      response.status = 503;
      response.set_header("Retry-After", "1");
    } else if (route == routes_.end()) {
      response.status = 404;
    } else if (route->method != (request.method == "HEAD" ? "GET" : request.method)) {
      response.status = 405;
      response.set_header("Allow", route->method);
    } else if (std::cmp_greater(request.get_header_value_u64("Content-Length"),
                                limits_.body_bytes)) {
      response.status = 413;
    }
    return response.status >= 400;
  }

  // The reply for a failure that has only a status so far.
  HttpReply Explain(int status, const std::string& id) const {
    const auto reply = [&](Code code, const auto&... message) {
      return ErrorReply(code, status, absl::StrCat(message...), id);
    };
    if (current_exchange->past_limit) {
      status = 503;
      return reply(Code::kResourceExhausted, "the gateway is busy: all ", limits_.connections,
                   " connections of its --max-connections are open");
    }
    if (status == 400 && current_exchange->stream.read_timed_out()) {
      status = 408;
      return reply(Code::kDeadlineExceeded, "the request did not arrive within the gateway's ",
                   "--io-timeout of ", absl::FormatDuration(limits_.io_timeout));
    }
    switch (status) {
      case 404:
      case 405:
        return reply(status == 404 ? Code::kNotFound : Code::kUnimplemented, "the gateway serves ",
                     absl::StrJoin(routes_, ", ", [](std::string* text, const HttpRoute& route) {
                       absl::StrAppend(text, route.method, " ", route.path);
                     }));
      case 413:
        return reply(Code::kResourceExhausted, "the body is larger than the gateway's ",
                     "--max-body-mib of ", limits_.body_bytes >> 20);
      case 414:
        return reply(Code::kInvalidArgument, "the path and query are longer than ",
                     CPPHTTPLIB_REQUEST_URI_MAX_LENGTH, " bytes");
      case 415:
        return reply(Code::kInvalidArgument, "send the body without a Content-Encoding");
      case 500:
        return reply(Code::kInternal, "the gateway failed");
      default:
        return reply(Code::kInvalidArgument, "the request is cut short or is not valid HTTP/1.1, ",
                     "or its form has more than ", kMaxFormFields, " fields");
    }
  }

  // As the library's own, but it counts the connection and gives each request its deadlines.
  bool process_and_close_socket(socket_t socket) override {
    const bool past_limit = !TakeConnection();
    const absl::Duration timeout = past_limit ? kRefusalTimeout : limits_.io_timeout;
    const time_t idle_s = absl::ToInt64Seconds(past_limit ? kRefusalTimeout : kIdleTimeout);
    const bool good = httplib::detail::process_server_socket(
        svr_sock_, socket, keep_alive_max_count_, idle_s, 0, 0, 0, 0,
        [&](httplib::Stream& stream, bool is_last, bool& closed) {
          Exchange exchange = {TimedStream(stream, timeout), past_limit};
          current_exchange = &exchange;
          const bool answered =
              process_request(exchange.stream, "", 0, "", 0, is_last, closed,
                              [](httplib::Request& request) { request.ranges.clear(); });
          current_exchange = nullptr;
          return answered && !exchange.stream.stopped();
        });
    if (!past_limit) --open_connections_;
    CloseGently(socket);
    return good;
  }

  bool TakeConnection() {
    int open = open_connections_;
    while (open < limits_.connections) {
      if (open_connections_.compare_exchange_weak(open, open + 1)) return true;
    }
    return false;
  }

  const HttpLimits limits_;
  const std::vector<HttpRoute> routes_;
  int port_ = -1;
  std::atomic<int> open_connections_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Bind(const std::string& host, int port,
                                                             const HttpLimits& limits,
                                                             std::vector<HttpRoute> routes) {
  auto server = std::make_unique<LimitedServer>(limits, std::move(routes));
  if (server->Bind(host, port)) return server;
  return absl::UnavailableError(absl::StrCat("cannot listen on port ", port, " of ", host,
                                             ": it is in use, or not this machine's to use"));
}

}  // namespace gridfill
