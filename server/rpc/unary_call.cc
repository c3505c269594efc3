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
      reader().Ask(GiveUpAt(0), [self = self_](const absl::Status& turn) { self->Read(turn); });
    } else {
      Fail(status);
    }
    return this;
  }

 private:
  void Read(absl::Status turn) {
    {
      absl::MutexLock lock(mutex_);
      if (cancelled_) turn.Update(absl::CancelledError("the call was cancelled"));
    }
    if (turn.ok()) return StartRead(&wire_);
    reader().End(0);
    Fail(turn);
  }

  void OnReadDone(bool ok) override {
    absl::Status status = ok ? absl::OkStatus() : ReadFailure();
    Arrival arrival = reader().End(static_cast<int64_t>(wire_.Length()));
    reader().Close();
    arrival.give_up_at = GiveUpAt(arrival.clock.time_us(StageClock::kReadWait));
    if (ok) status = CatchExceptions([&] { return StartJob(std::move(arrival)); });
    if (!status.ok()) Fail(status);
  }

  absl::Status StartJob(Arrival arrival) {
    RETURN_IF_ERROR(reader().CheckRoom());
    Request request;
    RETURN_IF_ERROR(ParseRequest(wire_, request));
    RETURN_IF_ERROR(RefuseUnknownFields(request));
    ASSIGN_OR_RETURN(auto job,
                     MakeJob(std::move(request), services().pipeline, std::move(arrival)));
    {
      absl::MutexLock lock(mutex_);
      if (cancelled_) return absl::CancelledError("the call was cancelled");
      job_ = job;
    }
    job->Start([self = this->shared_from_this(), job](const absl::Status& status) {
      job->metrics().clock.Enter(StageClock::kQueue);
      auto reply = [self, job, status] {
        if (!status.ok()) return self->Fail(status);
        if (!self->ClaimFinish()) return;
        self->FillResponse(*job, self->response_);
        self->Finish(self->Conclude(status));
      };
      // Finish serializes and writes, so a worker does it only if no other call is open.
      self->services().calls.size() <= 1
          ? reply()
          : self->services().pipeline.quick.Post(std::move(reply), job->bulk());
    });
    return absl::OkStatus();
  }

  // No read may start after Finish, so until there is a job, the wait or the read ends the call.
  void OnCancel() override {
    bool has_job;
    {
      absl::MutexLock lock(mutex_);
      cancelled_ = true;
      has_job = job_ != nullptr;
    }
    has_job ? Fail(absl::CancelledError("the call was cancelled")) : reader().Cancel();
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
    // Lets go of its payload and its charge, whether or not the caller listens.
    std::shared_ptr<Job> failed;
    {
      absl::MutexLock lock(mutex_);
      failed = std::move(job_);
    }
    Finish(Conclude(status));
  }

  Response& response_;
  std::shared_ptr<JobCall> self_;  // gRPC's share
  grpc::ByteBuffer wire_;
  absl::Mutex mutex_;
  bool cancelled_ ABSL_GUARDED_BY(mutex_) = false;
  bool finished_ ABSL_GUARDED_BY(mutex_) = false;
  // Kept to the end, so that a reply stays charged to the budget until the caller has taken it.
  std::shared_ptr<Job> job_ ABSL_GUARDED_BY(mutex_);
};

class InfoCall final : public UnaryReactor, public Call {
 public:
  InfoCall(Services& services, grpc::CallbackServerContext& context)
      : Call(services, context, "GetServerInfo") {
    reader().Close();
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
template UnaryReactor* StartUnary<v1::InspectRequest>(Services&, grpc::CallbackServerContext&,
                                                      const char*, v1::InspectResponse&);
template UnaryReactor* StartUnary<v1::MatMulRequest>(Services&, grpc::CallbackServerContext&,
                                                     const char*, v1::MatMulResponse&);

UnaryReactor* StartGetServerInfo(Services& services, grpc::CallbackServerContext& context) {
  return new InfoCall(services, context);
}

}  // namespace gridfill
