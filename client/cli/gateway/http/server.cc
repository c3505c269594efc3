#include "client/cli/gateway/http/server.h"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <deque>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/cli/gateway/http/connection.h"

namespace gridfill {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;

// Each connection stays on one thread, and so needs no lock.
class Listener : public HttpServer {
 public:
  Listener(int threads, Site& site) : site_(site), loops_(threads), acceptor_(loops_[0]) {}

  ~Listener() override {
    for (asio::io_context& loop : loops_) loop.stop();
  }

  // Throws if the address cannot be used.
  void Listen(const std::string& host, int port) {
    const auto found = tcp::resolver(loops_[0]).resolve(host, absl::StrCat(port));
    acceptor_ = tcp::acceptor(loops_[0], found.begin()->endpoint());
    port_ = acceptor_.local_endpoint().port();
    asio::co_spawn(loops_[0], Accept(), asio::detached);
    for (asio::io_context& loop : loops_) {
      threads_.emplace_back([&loop] {
        const auto keep_running = asio::make_work_guard(loop);
        loop.run();
      });
    }
  }

  int port() const override { return port_; }

  void StopListening() override {
    site_.stopping = true;
    asio::post(loops_[0], [this] { acceptor_.close(); });
  }

 private:
  Async<void> Accept() {
    asio::steady_timer pause(loops_[0]);
    for (size_t turn = 0; acceptor_.is_open(); ++turn) {
      const asio::any_io_executor loop = loops_[turn % loops_.size()].get_executor();
      auto [error, socket] = co_await acceptor_.async_accept(loop, asio::as_tuple);
      if (!error) {
        ServeConnection(std::move(socket), site_);
        continue;
      }
      // Most likely no file descriptor is free, and trying again at once would spin.
      pause.expires_after(std::chrono::milliseconds(20));
      co_await pause.async_wait(asio::as_tuple);
    }
  }

  Site& site_;
  std::deque<asio::io_context> loops_;
  tcp::acceptor acceptor_;
  int port_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(const std::string& host, int port,
                                                              int threads, Site& site) {
  auto listener = std::make_unique<Listener>(threads, site);
  try {
    listener->Listen(host, port);
  } catch (const boost::system::system_error& error) {
    return absl::UnavailableError(
        absl::StrCat("cannot listen on port ", port, " of ", host, ": ", error.code().message()));
  }
  return listener;
}

}  // namespace gridfill
