#include "client/cli/gateway/http/connection.h"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/cancel_at.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/status.hpp>
#include <memory>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "client/cli/gateway/http/reader.h"

namespace gridfill {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

constexpr std::string_view kReplyStart = "HTTP/1.1 ";
constexpr absl::Duration kRefusalTimeout = absl::Seconds(1);
constexpr absl::Duration kLinger = absl::Seconds(2);
constexpr int kCallerLeft = 499;  // as NGINX logs it

// A caller that has left looks just like one that has only finished sending. So when either
// happens, the reply's first bytes go out early, as they are always the same. A closed socket
// answers them with a reset.
class HangUpWatch {
 public:
  HangUpWatch(tcp::socket& socket, const Canceller& canceller) : socket_(socket) {
    socket.async_wait(tcp::socket::wait_read, [&socket, canceller, state = state_](error_code) {
      if (state->over) return;
      error_code error;
      state->sent_bytes = socket.send(asio::buffer(kReplyStart), 0, error);
      if (error && error != asio::error::would_block) return canceller.Cancel();
      socket.async_wait(tcp::socket::wait_error, [canceller, state](error_code) {
        if (!state->over) canceller.Cancel();
      });
    });
  }

  // Returns how many of the reply's bytes have been sent.
  size_t End() {
    state_->over = true;
    socket_.cancel();
    return state_->sent_bytes;
  }

 private:
  struct State {
    bool over = false;
    size_t sent_bytes = 0;
  };

  tcp::socket& socket_;
  const std::shared_ptr<State> state_ = std::make_shared<State>();
};

std::string HeadOf(const HttpReply& reply, bool stays_open) {
  namespace http = boost::beast::http;
  std::string head = absl::StrCat(
      kReplyStart, reply.status, " ",
      std::string_view(http::obsolete_reason(http::int_to_status(reply.status))),
      absl::FormatTime("\r\nDate: %a, %d %b %Y %H:%M:%S GMT\r\n", absl::Now(), absl::UTCTimeZone()),
      stays_open ? "Connection: keep-alive\r\n" : "Connection: close\r\n");
  if (!reply.content_type.empty()) {
    absl::StrAppend(&head, "Content-Type: ", reply.content_type,
                    "\r\nContent-Length: ", reply.body.size(), "\r\n");
  }
  for (const auto& [name, value] : reply.headers) absl::StrAppend(&head, name, ": ", value, "\r\n");
  return head + "\r\n";
}

class Connection {
 public:
  Connection(tcp::socket socket, Site& site)
      : socket_(std::move(socket)),
        site_(site),
        admitted_(++site.open_connections <= site.options.connections),
        reader_(socket_, site) {
    if (!admitted_) --site_.open_connections;
  }

  static Async<void> Run(std::unique_ptr<Connection> self) {
    {
      const absl::Cleanup make_room = [&self] { self->site_.open_connections -= self->admitted_; };
      self->socket_.set_option(tcp::no_delay(true));
      self->socket_.non_blocking(true);
      for (bool open = true; open;) {
        const bool begun = co_await self->reader_.AwaitStart(self->timeout());
        if (!begun && self->admitted_) co_return;
        open = co_await self->Exchange();
      }
    }
    co_await self->CloseGently();
  }

 private:
  absl::Duration timeout() const { return admitted_ ? site_.options.io_timeout : kRefusalTimeout; }

  // Returns whether the connection can take another request.
  Async<bool> Exchange() {
    ++site_.open_requests;
    const absl::Cleanup count = [this] { --site_.open_requests; };
    const absl::Time start = absl::Now();
    HttpRequest request = {MemoryBound::Charge(site_.memory)};
    std::optional<HttpReply> reply = co_await reader_.ReadHead(request, timeout());
    if (!admitted_) {
      reply = ErrorReply(request, absl::StatusCode::kResourceExhausted, 503,
                         absl::StrCat("the gateway is busy: all ", site_.options.connections,
                                      " connections of its --max-connections are open"));
    }
    if (!reply) reply = site_.ReplyAtOnce(request);
    if (!reply) reply = co_await reader_.ReadBody(request);
    const HttpRoute* route = site_.RouteOf(request);
    size_t sent_bytes = 0;
    if (!reply) {
      HangUpWatch watch(socket_, request.hang_up);
      reply = co_await Answer(*route, request);
      sent_bytes = watch.End();
    }
    // After a refusal, what follows on the connection may be the rest of a body.
    bool open = admitted_ && reader_.can_go_on() && !site_.stopping;
    site_.Complete(request, *reply);
    if (request.hang_up.cancelled()) {
      reply = HttpReply{.status = kCallerLeft};
      open = false;
    } else {
      open &= co_await Write(*reply, request.method != "HEAD", open, sent_bytes);
    }
    site_.telemetry.Record(request, *reply, route == nullptr ? "other" : route->path,
                           absl::Now() - start);
    co_return open;
  }

  static Async<HttpReply> Answer(const HttpRoute& route, HttpRequest& request) {
    HttpReply reply;
    try {
      reply = co_await route.answer(request);
    } catch (const std::exception& error) {
      reply = ErrorReply(request, absl::StatusCode::kInternal, 500, "the gateway failed");
      reply.cause = error.what();
    }
    request.body.Clear();
    request.memory.Clear();
    if (request.memory.Add(std::ssize(request.target) + std::ssize(reply.body))) co_return reply;
    co_return ErrorReply(request, absl::StatusCode::kResourceExhausted, 503,
                         MemoryBound::Full().message());
  }

  Async<bool> Write(const HttpReply& reply, bool with_body, bool stays_open, size_t sent_bytes) {
    const std::string head = HeadOf(reply, stays_open);
    std::vector<asio::const_buffer> pieces = {asio::buffer(head) + sent_bytes};
    if (with_body) {
      for (const std::string_view chunk : reply.body.Chunks())
        pieces.push_back(asio::buffer(chunk));
    }
    const auto [error, size_bytes] = co_await asio::async_write(
        socket_, pieces,
        asio::cancel_at(DeadlineIn(timeout()), asio::as_tuple(asio::use_awaitable)));
    co_return !error;
  }

  // Closing a socket with unread input resets it, and the caller could lose the reply that says
  // why.
  Async<void> CloseGently() {
    socket_.shutdown(tcp::socket::shutdown_send);
    const auto deadline = DeadlineIn(kLinger);
    thread_local char discarded[1 << 16];
    for (error_code error; !error && std::chrono::steady_clock::now() < deadline;) {
      std::tie(error, std::ignore) = co_await socket_.async_read_some(
          asio::buffer(discarded), asio::cancel_at(deadline, asio::as_tuple(asio::use_awaitable)));
    }
  }

  tcp::socket socket_;
  Site& site_;
  const bool admitted_;  // if not, it is only told so
  RequestReader reader_;
};

}  // namespace

void ServeConnection(tcp::socket socket, Site& site) {
  const asio::any_io_executor thread = socket.get_executor();
  // A socket that fails throws, which ends its coroutine and nothing else.
  asio::co_spawn(thread, Connection::Run(std::make_unique<Connection>(std::move(socket), site)),
                 asio::detached);
}

}  // namespace gridfill
