#include <memory>
#include <utility>

#include "server/base/exceptions.h"
#include "server/rpc/reactors.h"
#include "server/rpc/wire.h"

namespace gridfill {
namespace {

// Waits for a slot, reads one request, runs its job and replies. A cancelled call finishes at once,
// and leaves its job to stop in its own time.
template <typename Request, typename Response>
class JobCall final : public UnaryReactor,
                      public Call,
                      public std::enable_shared_from_this<JobCall<Request, Response>> {
 public:
  JobCall(Services& services, grpc::CallbackServerContext& context, const char* method,
          Response& response)
      : Call(services, context, method), response_(response) {}

  UnaryReactor* Start() {
    self_ = this->shared_from_this();
    if (const absl::Status status = Open(); status.ok()) {
      ticket_ = services().unary_slots.Request(
          connection(), [self = self_](Lease slot) { self->Read(std::move(slot)); });
    } else {
      Fail(status);
    }
    return this;
  }

 private:
  void Read(Lease slot) {
    {
      absl::MutexLock lock(mutex_);
      if (finished_ || cancelled_) return;
      reading_ = true;
    }
    slot_ = std::move(slot);
    SetReading(true);
    StartRead(&wire_);
  }

  void OnReadDone(bool ok) override {
    SetReading(false);
    Lease slot = std::move(slot_);
    bool cancelled;
    {
      absl::MutexLock lock(mutex_);
      reading_ = false;
      cancelled = cancelled_;
    }
    const absl::Status status =
        ok && !cancelled ? CatchExceptions([&] { return StartJob(slot); })
                         : absl::CancelledError("the call ended before its request was read whole");
    if (!status.ok()) Fail(status);
  }

  absl::Status StartJob(Lease& slot) {
    const Clock::time_point read_at = Clock::now();
    Request request;
    RETURN_IF_ERROR(ParseRequest(wire_, request));
    RETURN_IF_ERROR(RefuseUnknownFields(request));
    ASSIGN_OR_RETURN(auto job, MakeJob(std::move(request), services().pipeline));
    {
      absl::MutexLock lock(mutex_);
      if (finished_) return absl::OkStatus();
      job_ = job;
    }
    job->Hold(std::move(slot));
    job->Start([self = this->shared_from_this(), job, read_at](const absl::Status& status) {
      auto reply = [self, job, read_at, status] {
        if (!status.ok()) return self->Fail(status);
        if (!self->ClaimFinish()) return;
        self->FillResponse(*job, read_at, self->response_);
        self->Finish(self->Conclude(status));
      };
      // Finish serializes and writes, which a worker has time for only when nobody else is here.
      self->services().calls.size() <= 1 ? reply()
                                         : self->services().pipeline.quick.Post(std::move(reply));
    });
    return absl::OkStatus();
  }

  void OnCancel() override {
    services().unary_slots.Withdraw(connection(), ticket_);
    {
      absl::MutexLock lock(mutex_);
      cancelled_ = true;
      if (reading_) return;  // no read may start after Finish, so OnReadDone finishes
    }
    Fail(absl::CancelledError("the call was cancelled"));
  }

  void OnDone() override {
    Close();
    const auto last = std::move(self_);
  }

  // True for the one caller that may use the response and call Finish.
  bool ClaimFinish() ABSL_LOCKS_EXCLUDED(mutex_) {
    absl::MutexLock lock(mutex_);
    if (job_ != nullptr) job_->Cancel();
    return !std::exchange(finished_, true);
  }

  void Fail(const absl::Status& status) {
    if (!ClaimFinish()) return;
    std::shared_ptr<Job>
        failed;  // lets go of its slot and payload, whether or not the caller listens
    {
      absl::MutexLock lock(mutex_);
      failed = std::move(job_);
    }
    Finish(Conclude(status));
  }

  Response& response_;
  std::shared_ptr<JobCall> self_;  // gRPC's share
  uint64_t ticket_ = 0;
  Lease slot_;
  grpc::ByteBuffer wire_;
  absl::Mutex mutex_;
  bool reading_ ABSL_GUARDED_BY(mutex_) = false;
  bool cancelled_ ABSL_GUARDED_BY(mutex_) = false;
  bool finished_ ABSL_GUARDED_BY(mutex_) = false;
  // Kept to the end, so that a reply stays charged to the budget until the caller has taken it.
  std::shared_ptr<Job> job_ ABSL_GUARDED_BY(mutex_);
};

class InfoCall final : public UnaryReactor, public Call {
 public:
  InfoCall(Services& services, grpc::CallbackServerContext& context)
      : Call(services, context, "GetServerInfo") {
    Finish(Conclude(Open()));
  }

 private:
  void OnDone() override {
    Close();
    delete this;
  }
};

}  // namespace

template <typename Request, typename Response>
UnaryReactor* StartUnary(Services& services, grpc::CallbackServerContext& context,
                         const char* method, Response& response) {
  return std::make_shared<JobCall<Request, Response>>(services, context, method, response)->Start();
}

template UnaryReactor* StartUnary<v1::ProcessRequest>(Services&, grpc::CallbackServerContext&,
                                                      const char*, v1::ProcessResponse&);
template UnaryReactor* StartUnary<v1::BlurRequest>(Services&, grpc::CallbackServerContext&,
                                                   const char*, v1::BlurResponse&);
template UnaryReactor* StartUnary<v1::MatMulRequest>(Services&, grpc::CallbackServerContext&,
                                                     const char*, v1::MatMulResponse&);

UnaryReactor* StartGetServerInfo(Services& services, grpc::CallbackServerContext& context) {
  return new InfoCall(services, context);
}

}  // namespace gridfill
