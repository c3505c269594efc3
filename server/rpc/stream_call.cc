#include <chrono>
#include <deque>
#include <memory>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "server/base/exceptions.h"
#include "server/rpc/reactors.h"
#include "server/rpc/wire.h"

namespace gridfill {
namespace {

// Read and not yet answered, on one stream.
constexpr int kMaxOpenItems = 256;
constexpr size_t kMaxUnsentAnswers = 32;
// A stream reads no more while its items hold this part of the work budget.
constexpr int kBudgetShare = 4;
// An item that waited this long to be admitted shows that the server is full.
constexpr double kFullAfterUs = 10'000;

// Reads the next request only once the last has been admitted, so a full budget slows the sender.
// Only then, and for its first request, does a read wait for a slot: an idle stream holds none.
// Every event changes the state under the lock and then calls Pump, which alone starts operations.
template <typename Request, typename Response>
class StreamCall final : public StreamReactor<Response>,
                         public Call,
                         public std::enable_shared_from_this<StreamCall<Request, Response>> {
 public:
  StreamCall(Services& services, grpc::CallbackServerContext& context, const char* method)
      : Call(services, context, method) {}

  StreamReactor<Response>* Start() {
    self_ = shared_from_this();
    const absl::Status status = Open();
    Pump([&] { failure_ = status; });
    return this;
  }

 private:
  using std::enable_shared_from_this<StreamCall>::shared_from_this;

  enum class Intake { kIdle, kWaitingForSlot, kMayRead, kReading, kAdmitting, kEnded };
  struct Answer {
    Response message;
    std::shared_ptr<ImageJob> job;  // keeps the result charged to the budget until it is written
  };

  bool is_stream() const override { return true; }
  bool owes_answers() const override { return owes_answers_; }

  template <typename Change>
  void Pump(Change change) ABSL_LOCKS_EXCLUDED(mutex_) {
    const auto self = shared_from_this();
    bool begin = false, needs_slot = false, read = false;
    const Response* write = nullptr;
    std::optional<absl::Status> finish;
    {
      absl::MutexLock lock(mutex_);
      change();
      owes_answers_ = open_items_ > 0;
      if (!failure_.ok()) {
        for (const auto& job : running_) job->Cancel();
      }
      if (finished_) return;
      if (failure_.ok()) {
        begin = intake_ == Intake::kIdle && HasRoom() && !services().draining;
        needs_slot = needs_slot_;
        read = intake_ == Intake::kMayRead;
        if (begin) intake_ = Intake::kWaitingForSlot;
        if (read) intake_ = Intake::kReading;
        if (!writing_ && !answers_.empty()) write = &answers_.front().message;
        writing_ |= write != nullptr;
      }
      finished_ = failure_.ok() ? intake_ == Intake::kEnded && open_items_ == 0
                                : intake_ != Intake::kReading && !writing_;
      if (finished_) finish = failure_.ok() ? ending_ : failure_;
    }
    if (write != nullptr) {
      SetWriting(true);
      this->StartWrite(write);
    }
    if (read) this->StartRead(&wire_);
    if (begin) BeginRead(needs_slot);
    if (finish) this->Finish(Conclude(*finish));
  }

  bool HasRoom() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (open_items_ >= kMaxOpenItems || answers_.size() >= kMaxUnsentAnswers) return false;
    int64_t held_bytes = 0;
    for (const auto& job : running_) held_bytes += job->charged_bytes();
    for (const Answer& answer : answers_)
      held_bytes += answer.job ? answer.job->charged_bytes() : 0;
    return held_bytes < services().pipeline.limits.work_bytes / kBudgetShare;
  }

  void BeginRead(bool needs_slot) {
    const auto may_read = [self = shared_from_this()](const absl::Status& turn) {
      if (turn.ok()) self->Pump([&] { self->intake_ = Intake::kMayRead; });
    };
    if (needs_slot) return reader().Ask(Clock::time_point::max(), may_read);
    reader().GoAhead();
    may_read(absl::OkStatus());
  }

  void OnReadDone(bool ok) override {
    const absl::Status failed = ok ? absl::OkStatus() : ReadFailure();
    Arrival arrival = reader().End(static_cast<int64_t>(wire_.Length()));
    arrival.clock.Forget(StageClock::kRead);
    Request message;
    const absl::Status parsed =
        ok ? CatchExceptions([&] { return ParseRequest(wire_, message); }) : absl::OkStatus();
    const bool good = ok && parsed.ok();
    // A message that cannot be parsed has no id to answer, so it ends the stream, after the others.
    Pump([&] {
      intake_ = good ? Intake::kAdmitting : Intake::kEnded;
      open_items_ += good ? 1 : 0;
      ending_ = parsed;
      if (absl::IsOutOfRange(failed)) failure_ = failed;
    });
    good ? StartItem(message, std::move(arrival)) : reader().Close();
  }

  void StartItem(Request& message, Arrival arrival) {
    const absl::Status room = reader().CheckRoom();
    arrival.payload = Lease([self = shared_from_this(), payload = std::move(arrival.payload),
                             full = !room.ok(), read_at = Clock::now()]() mutable {
      payload.Reset();
      self->Pump([&] {
        self->intake_ = Intake::kIdle;
        self->needs_slot_ = full || MicrosSince(read_at) > kFullAfterUs;
      });
    });
    const auto made = CatchExceptions([&]() -> absl::StatusOr<std::shared_ptr<ImageJob>> {
      RETURN_IF_ERROR(CheckTokenAgain());
      RETURN_IF_ERROR(room);
      RETURN_IF_ERROR(RefuseUnknownFields(message));
      return MakeJob(std::move(*message.mutable_request()), services().pipeline,
                     std::move(arrival));
    });
    if (!made.ok()) return Reply(message.id(), nullptr, made.status());
    const std::shared_ptr<ImageJob>& job = *made;
    Pump([&] { running_.insert(job); });
    job->Start([self = shared_from_this(), id = message.id(), job](const absl::Status& status) {
      job->metrics().clock.Enter(StageClock::kQueue);
      const auto reply = [=] {
        job->ReleasePayload();
        self->Reply(id, job, status);
      };
      self->services().pipeline.quick.Post(reply, job->bulk());
    });
  }

  void Reply(uint64_t id, const std::shared_ptr<ImageJob>& job, const absl::Status& status) {
    Answer answer = {.job = job};
    answer.message.set_id(id);
    if (status.ok()) {
      FillResponse(*job, *answer.message.mutable_response());
    } else {
      // An item has no pushback to carry, and without one RESOURCE_EXHAUSTED means not to retry.
      answer.message.mutable_error()->set_code(
          absl::IsResourceExhausted(status) ? grpc::UNAVAILABLE : status.raw_code());
      answer.message.mutable_error()->set_message(status.message());
      if (!absl::IsCancelled(status)) NoteFailure(status);
    }
    services().telemetry.CountStreamItem(status.code(), token_name());
    Pump([&] {
      running_.erase(job);
      if (failure_.ok()) answers_.push_back(std::move(answer));
    });
  }

  void OnWriteDone(bool ok) override {
    SetWriting(false);
    Answer written;  // released once the lock is
    Pump([&] {
      written = std::move(answers_.front());
      answers_.pop_front();
      writing_ = false;
      --open_items_;
      if (!ok) failure_.Update(absl::CancelledError("the caller stopped receiving"));
    });
  }

  void OnCancel() override {
    Pump([&] { failure_.Update(absl::CancelledError("the call was cancelled")); });
  }

  void OnDone() override {
    reader().Cancel();
    Close();
    const auto last = std::move(self_);
  }

  std::shared_ptr<StreamCall> self_;  // gRPC's share
  std::atomic<bool> owes_answers_ = false;
  grpc::ByteBuffer wire_;

  // These change only inside Pump.
  absl::Mutex mutex_;
  Intake intake_ ABSL_GUARDED_BY(mutex_) = Intake::kIdle;
  int open_items_ ABSL_GUARDED_BY(mutex_) = 0;
  bool needs_slot_ ABSL_GUARDED_BY(mutex_) = true;
  bool writing_ ABSL_GUARDED_BY(mutex_) = false;
  bool finished_ ABSL_GUARDED_BY(mutex_) = false;
  absl::Status failure_ ABSL_GUARDED_BY(mutex_);  // ends the call now
  absl::Status ending_ ABSL_GUARDED_BY(mutex_);   // ends it after the last answer
  absl::flat_hash_set<std::shared_ptr<ImageJob>> running_ ABSL_GUARDED_BY(mutex_);
  std::deque<Answer> answers_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

template <typename Request, typename Response>
StreamReactor<Response>* StartStream(Services& services, grpc::CallbackServerContext& context,
                                     const char* method) {
  return std::make_shared<StreamCall<Request, Response>>(services, context, method)->Start();
}

template StreamReactor<v1::ProcessStreamResponse>*
StartStream<v1::ProcessStreamRequest, v1::ProcessStreamResponse>(Services&,
                                                                 grpc::CallbackServerContext&,
                                                                 const char*);
template StreamReactor<v1::BlurStreamResponse>*
StartStream<v1::BlurStreamRequest, v1::BlurStreamResponse>(Services&, grpc::CallbackServerContext&,
                                                           const char*);

}  // namespace gridfill
