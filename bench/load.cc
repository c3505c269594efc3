#include "bench/load.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <latch>
#include <memory>
#include <thread>
#include <vector>

#include "absl/strings/numbers.h"
#include "grpcpp/alarm.h"
#include "grpcpp/generic/generic_stub.h"
#include "grpcpp/grpcpp.h"
#include "server/base/clock.h"

namespace gridfill {
namespace {

constexpr int kMaxConnections = 16;

enum class Period { kWarmUp, kMeasured, kOver };

struct Caller {
  void Call() {
    if (period == Period::kOver || !failure.ok()) return finished.count_down();
    auto context = std::make_shared<grpc::ClientContext>();
    context->set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(60));
    if (bulk) context->AddMetadata("gridfill-priority", "bulk");
    stub.UnaryCall(context.get(), path, {}, &requests[turn % requests.size()], &reply,
                   [this, context, start = Clock::now()](const grpc::Status& status) {
                     OnStatus(*context, status, start);
                   });
  }

  void OnStatus(const grpc::ClientContext& context, const grpc::Status& status,
                Clock::time_point start) {
    const auto& trailers = context.GetServerTrailingMetadata();
    int wait_ms = 0;
    if (const auto found = trailers.find("grpc-retry-pushback-ms");
        found != trailers.end() &&
        absl::SimpleAtoi({found->second.data(), found->second.size()}, &wait_ms)) {
      busy += period == Period::kMeasured ? 1 : 0;
      alarm = std::make_unique<grpc::Alarm>();
      return alarm->Set(std::chrono::system_clock::now() + std::chrono::milliseconds(wait_ms),
                        [this](bool) { Call(); });
    }
    failure = status;
    if (status.ok()) last_reply.Swap(&reply);
    ++turn;
    if (status.ok() && period == Period::kMeasured) {
      latencies_us.push_back(MicrosSince(start));
      reply_bytes += last_reply.Length();
    }
    Call();
  }

  grpc::GenericStub stub;
  const std::vector<grpc::ByteBuffer> requests;
  size_t turn;
  const bool bulk;
  const std::string path;
  const std::atomic<Period>& period;
  std::latch& finished;
  grpc::ByteBuffer reply;
  grpc::ByteBuffer last_reply;
  std::unique_ptr<grpc::Alarm> alarm;
  std::vector<double> latencies_us;
  size_t reply_bytes = 0;
  int busy = 0;
  grpc::Status failure;
};

}  // namespace

absl::StatusOr<LoadReport> RunLoad(const std::string& address,
                                   std::span<const std::string> requests, int callers,
                                   double seconds, bool bulk, const std::string& method) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);  // or all would share one connection
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  std::vector<std::shared_ptr<grpc::Channel>> channels(std::min(callers, kMaxConnections));
  for (auto& channel : channels)
    channel = grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);

  std::vector<grpc::ByteBuffer> payloads;
  for (const std::string& request : requests) {
    const grpc::Slice slice(request);
    payloads.emplace_back(&slice, 1);
  }
  std::atomic<Period> period = Period::kWarmUp;
  std::latch finished(callers);
  std::deque<Caller> all;
  for (int i = 0; i < callers; ++i) {
    all.emplace_back(grpc::GenericStub(channels[i % channels.size()]), payloads, i, bulk,
                     "/gridfill.v1.ComputeService/" + method, period, finished)
        .Call();
  }
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds / 3));
  period = Period::kMeasured;
  const Clock::time_point start = Clock::now();
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
  period = Period::kOver;
  const double elapsed_s = MicrosSince(start) / 1e6;
  finished.wait();

  LoadReport report;
  std::vector<double> latencies_us;
  size_t reply_bytes = 0;
  for (const Caller& caller : all) {
    if (!caller.failure.ok())
      return absl::InternalError("a call failed: " + caller.failure.error_message());
    latencies_us.insert(latencies_us.end(), caller.latencies_us.begin(), caller.latencies_us.end());
    reply_bytes += caller.reply_bytes;
    report.busy_per_s += caller.busy / elapsed_s;
    if (grpc::Slice whole;
        report.reply.empty() && caller.last_reply.DumpToSingleSlice(&whole).ok()) {
      report.reply.assign(whole.begin(), whole.end());
      report.replied_to = (caller.turn - 1) % requests.size();
    }
  }
  if (latencies_us.empty())
    return absl::DeadlineExceededError("no call ended in the measured time");
  std::ranges::sort(latencies_us);
  report.ok_per_s = static_cast<double>(latencies_us.size()) / elapsed_s;
  report.mean_reply_bytes =
      static_cast<double>(reply_bytes) / static_cast<double>(latencies_us.size());
  report.p50_us = latencies_us[latencies_us.size() / 2];
  report.p99_us = latencies_us[latencies_us.size() * 99 / 100];
  return report;
}

}  // namespace gridfill
