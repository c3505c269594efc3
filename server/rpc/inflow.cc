#include "server/rpc/inflow.h"

#include <netdb.h>

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "grpc/event_engine/slice_buffer.h"

namespace gridfill {
namespace {

namespace engine = grpc_event_engine::experimental;
using engine::EventEngine;

// About what a call's headers and a small message's framing take.
constexpr int64_t kMessageOverheadBytes = 256;

// As gRPC names a peer, but without its scheme and brackets.
std::string AddressName(const EventEngine::ResolvedAddress& address) {
  char host[NI_MAXHOST] = "";
  char port[NI_MAXSERV] = "";
  getnameinfo(address.address(), address.size(), host, sizeof host, port, sizeof port,
              NI_NUMERICHOST | NI_NUMERICSERV);
  return absl::StrCat(absl::StripPrefix(host, "::ffff:"), ":", port);
}

class CountingEndpoint final : public EventEngine::Endpoint {
 public:
  CountingEndpoint(std::unique_ptr<Endpoint> socket, std::shared_ptr<Inflow> inflow)
      : socket_(std::move(socket)), inflow_(std::move(inflow)) {}

  bool Read(absl::AnyInvocable<void(absl::Status)> on_read, engine::SliceBuffer* buffer,
            ReadArgs args) override {
    const auto count = [inflow = inflow_, buffer] {
      inflow->OnReceived(static_cast<int64_t>(buffer->Length()));
    };
    const bool done = socket_->Read(
        [count, on_read = std::move(on_read)](absl::Status status) mutable {
          if (status.ok()) count();
          on_read(std::move(status));
        },
        buffer, std::move(args));
    if (done) count();
    return done;
  }

  bool Write(absl::AnyInvocable<void(absl::Status)> on_writable, engine::SliceBuffer* data,
             WriteArgs args) override {
    return socket_->Write(std::move(on_writable), data, std::move(args));
  }
  const EventEngine::ResolvedAddress& GetPeerAddress() const override {
    return socket_->GetPeerAddress();
  }
  const EventEngine::ResolvedAddress& GetLocalAddress() const override {
    return socket_->GetLocalAddress();
  }
  std::shared_ptr<TelemetryInfo> GetTelemetryInfo() const override {
    return socket_->GetTelemetryInfo();
  }

 private:
  const std::unique_ptr<Endpoint> socket_;
  const std::shared_ptr<Inflow> inflow_;
};

// All but CreateListener only pass the call on.
class Engine final : public EventEngine {
 public:
  explicit Engine(std::shared_ptr<Inflows> inflows) : inflows_(std::move(inflows)) {}

  absl::StatusOr<std::unique_ptr<Listener>> CreateListener(
      Listener::AcceptCallback on_accept, absl::AnyInvocable<void(absl::Status)> on_shutdown,
      const engine::EndpointConfig& config,
      std::unique_ptr<engine::MemoryAllocatorFactory> allocators) override {
    return real_->CreateListener(
        [inflows = inflows_, on_accept = std::move(on_accept)](
            std::unique_ptr<Endpoint> socket, engine::MemoryAllocator allocator) mutable {
          std::shared_ptr<Inflow> inflow = inflows->Add(AddressName(socket->GetPeerAddress()));
          on_accept(std::make_unique<CountingEndpoint>(std::move(socket), std::move(inflow)),
                    std::move(allocator));
        },
        std::move(on_shutdown), config, std::move(allocators));
  }

  ConnectionHandle Connect(OnConnectCallback on_connect, const ResolvedAddress& address,
                           const engine::EndpointConfig& config, engine::MemoryAllocator allocator,
                           Duration timeout) override {
    return real_->Connect(std::move(on_connect), address, config, std::move(allocator), timeout);
  }
  bool CancelConnect(ConnectionHandle handle) override { return real_->CancelConnect(handle); }
  bool IsWorkerThread() override { return real_->IsWorkerThread(); }
  absl::StatusOr<std::unique_ptr<DNSResolver>> GetDNSResolver(
      const DNSResolver::ResolverOptions& options) override {
    return real_->GetDNSResolver(options);
  }
  void Run(Closure* closure) override { real_->Run(closure); }
  void Run(absl::AnyInvocable<void()> closure) override { real_->Run(std::move(closure)); }
  TaskHandle RunAfter(Duration when, Closure* closure) override {
    return real_->RunAfter(when, closure);
  }
  TaskHandle RunAfter(Duration when, absl::AnyInvocable<void()> closure) override {
    return real_->RunAfter(when, std::move(closure));
  }
  bool Cancel(TaskHandle handle) override { return real_->Cancel(handle); }

 private:
  const std::shared_ptr<Inflows> inflows_;
  const std::shared_ptr<EventEngine> real_ = engine::GetDefaultEventEngine();
};

}  // namespace

void Inflow::OnRead(int64_t size_bytes) {
  int64_t before = unread_bytes_;
  while (!unread_bytes_.compare_exchange_weak(
      before, std::max<int64_t>(before - size_bytes - kMessageOverheadBytes, 0))) {
  }
}

std::shared_ptr<EventEngine> Inflows::CountingEngine() {
  return std::make_shared<Engine>(shared_from_this());
}

std::shared_ptr<Inflow> Inflows::Find(std::string_view peer) const {
  const std::string address = absl::StrReplaceAll(peer.substr(peer.find(':') + 1),
                                                  {{"%5B", ""}, {"%5D", ""}, {"%25", "%"}});
  absl::ReaderMutexLock lock(mutex_);
  const auto found = open_.find(address);
  return found == open_.end() ? nullptr : found->second.lock();
}

std::shared_ptr<Inflow> Inflows::Add(const std::string& address) {
  std::shared_ptr<Inflow> inflow(new Inflow, [self = shared_from_this(), address](Inflow* closed) {
    delete closed;
    absl::MutexLock lock(self->mutex_);
    // A newer connection may have the same address by now.
    const auto found = self->open_.find(address);
    if (found != self->open_.end() && found->second.expired()) self->open_.erase(found);
  });
  absl::MutexLock lock(mutex_);
  open_[address] = inflow;
  return inflow;
}

}  // namespace gridfill
