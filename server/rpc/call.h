// What every open call has: an id, a place in the register, a reader, and a clock on its writes.
#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <string>

#include "absl/base/log_severity.h"
#include "grpcpp/server_context.h"
#include "server/batching/budget.h"
#include "server/pipeline/pipeline.h"
#include "server/rpc/call_register.h"
#include "server/rpc/inflow.h"
#include "server/rpc/message_reader.h"
#include "server/rpc/messages.h"
#include "server/rpc/rpc_server.h"
#include "server/rpc/tokens.h"
#include "server/telemetry/telemetry.h"

namespace gridfill {

// What all calls share. It outlives them.
struct Services {
  Pipeline& pipeline;
  Telemetry& telemetry;
  const RpcOptions options;
  Tokens tokens{options.security.token_file};
  const Tracer tracer{options.traces};
  // What a call may send unasked. A request within it costs no round trip for its slot. It is also
  // a connection's window, so it bounds the rate of small calls.
  const int64_t lookahead_bytes =
      std::clamp<int64_t>(pipeline.limits.prefetch_budget_bytes / options.max_calls,
                          kLeastPrefetchBytes, kMostPrefetchBytes);
  // For the messages that are being read, or wait to be admitted.
  Budget read_slots{pipeline.limits.read_slots * pipeline.limits.message_bytes};
  const std::shared_ptr<Inflows> inflows = std::make_shared<Inflows>();
  CallRegister calls;
  std::atomic<bool> draining = false;
};

class Call {
 public:
  static constexpr Clock::time_point kNotWaiting = Clock::time_point::max();

  virtual ~Call() = default;

  virtual bool is_stream() const { return false; }
  // Whether ending it now would lose a request that has been read.
  virtual bool owes_answers() const { return false; }
  MessageReader& reader() { return reader_; }
  const MessageReader& reader() const { return reader_; }
  // Escaped for a log.
  std::string QuotedRequestId() const;
  // Since when it has waited for the caller to receive.
  Clock::time_point writing_since() const { return writing_since_.load(); }

 protected:
  Call(Services& services, grpc::CallbackServerContext& context, const char* method);

  // Registers the call, and says whether it may go on.
  absl::Status Open();
  // Notes the outcome, and adds the pushback to a busy one. Call it once, just before Finish.
  grpc::Status Conclude(const absl::Status& status);
  // Counts the call and forgets it. Call it from OnDone.
  void Close();

  // For a stream's further requests, as its token may have been withdrawn.
  absl::Status CheckTokenAgain() const;
  const std::string& token_name() const { return token_name_; }
  // Logs it, and traces it.
  void NoteFailure(const absl::Status& status) const;
  // Why a read gave no message: CANCELLED, or OUT_OF_RANGE for one past the limit.
  absl::Status ReadFailure() const;
  // When a call that has waited this long already must stop waiting, to be refused in time.
  Clock::time_point GiveUpAt(double waited_us) const;
  void SetWriting(bool writing) { writing_since_ = writing ? Clock::now() : kNotWaiting; }

  // For a job that ended well.
  template <typename SomeJob, typename Response>
  void FillResponse(SomeJob& job, Response& response) const {
    FillResult(job, response);
    job.metrics().clock.Enter(StageClock::kQueue);
    if constexpr (requires { response.metrics(); })
      Report(job.metrics(), *response.mutable_metrics());
    Trace(job.metrics());
  }

  Services& services() const { return services_; }

 private:
  friend class CallRegister;

  Caller Identify();
  void Report(const JobMetrics& metrics, v1::LaunchMetrics& out) const;
  void Trace(const JobMetrics& metrics) const;
  void LogSlow(const JobMetrics& metrics) const;
  // `event` goes on from the call's name. `code` may be empty.
  void Log(absl::LogSeverity severity, std::string_view event, std::string_view code) const;

  Services& services_;
  grpc::CallbackServerContext& context_;
  const char* const method_;
  const std::string request_id_;
  const Clock::time_point opened_at_ = Clock::now();
  const std::string traceparent_;
  absl::Status token_verdict_;
  std::string token_name_;
  MessageReader reader_;
  std::atomic<Clock::time_point> writing_since_ = kNotWaiting;
  absl::Status outcome_;
  absl::Status aborted_with_;  // guarded by the register's lock
};

}  // namespace gridfill
