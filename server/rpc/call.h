// What every open call has: an id, a place in the register, and clocks on its reads and writes.
#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "grpcpp/server_context.h"
#include "server/batching/read_slots.h"
#include "server/pipeline/pipeline.h"
#include "server/rpc/call_register.h"
#include "server/rpc/messages.h"
#include "server/rpc/security.h"
#include "server/telemetry/telemetry.h"

namespace gridfill {

// What all calls share. It outlives them.
struct Services {
  Pipeline& pipeline;
  Telemetry& telemetry;
  const BearerToken token;
  const int max_calls;
  // An idle stream keeps a read open, so streams have slots of their own.
  ReadSlots unary_slots;
  ReadSlots stream_slots;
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
  const std::string& connection() const { return connection_; }
  // Escaped for a log.
  std::string QuotedRequestId() const;
  // Since when it has waited for the caller to send, or to receive.
  Clock::time_point reading_since() const { return reading_since_.load(); }
  Clock::time_point writing_since() const { return writing_since_.load(); }

 protected:
  Call(Services& services, grpc::CallbackServerContext& context, const char* method);

  // Registers the call, and says whether it may go on.
  absl::Status Open();
  // Notes the outcome, and adds the pushback to a busy one. Call it once, just before Finish.
  grpc::Status Conclude(const absl::Status& status);
  // Counts the call and forgets it. Call it from OnDone.
  void Close();

  void LogFailure(const absl::Status& status) const;
  void SetReading(bool reading) { reading_since_ = reading ? Clock::now() : kNotWaiting; }
  void SetWriting(bool writing) { writing_since_ = writing ? Clock::now() : kNotWaiting; }

  // For a job that ended well.
  template <typename SomeJob, typename Response>
  void FillResponse(SomeJob& job, Clock::time_point read_at, Response& response) const {
    FillResult(job, response);
    Report(job.metrics(), read_at, *response.mutable_metrics());
  }

  Services& services() const { return services_; }

 private:
  friend class CallRegister;

  void Report(const JobMetrics& metrics, Clock::time_point read_at, v1::LaunchMetrics& out) const;

  Services& services_;
  grpc::CallbackServerContext& context_;
  const char* const method_;
  const std::string connection_;
  const std::string request_id_;
  std::atomic<Clock::time_point> reading_since_ = kNotWaiting;
  std::atomic<Clock::time_point> writing_since_ = kNotWaiting;
  absl::Status outcome_;
  absl::Status aborted_with_;  // guarded by the register's lock
};

}  // namespace gridfill
