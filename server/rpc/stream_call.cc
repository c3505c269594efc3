#include <chrono>
#include <deque>
#include <memory>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "grpcpp/alarm.h"
#include "server/base/exceptions.h"
#include "server/rpc/reactors.h"
#include "server/rpc/wire.h"

namespace gridfill {
namespace {

// Read and not yet answered, on one stream.
constexpr int kMaxOpenItems = 256;
constexpr size_t kMaxUnsentAnswers = 32;
constexpr auto kAdmissionRetry = std::chrono::milliseconds(10);

// Reads the next request only once the last has been admitted, so a full budget slows the sender.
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

  enum class Intake { kIdle, kWaitingForSlot, kHasSlot, kReading, kAdmitting, kEnded };
  struct Answer {
    Response message;
    std::shared_ptr<Job> job;  // keeps the result charged to the budget until it is written
  };
  struct Item {
    uint64_t id;
    Clock::time_point read_at;
    std::shared_ptr<ImageJob> job;
  };

  bool is_stream() const override { return true; }
  bool owes_answers() const override { return owes_answers_; }

  template <typename Change>
  void Pump(Change change) ABSL_LOCKS_EXCLUDED(mutex_) {
    const auto self = shared_from_this();
    bool ask_for_slot = false, read = false;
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
        ask_for_slot = intake_ == Intake::kIdle && open_items_ < kMaxOpenItems &&
                       answers_.size() < kMaxUnsentAnswers && !services().draining;
        read = intake_ == Intake::kHasSlot;
        if (ask_for_slot) intake_ = Intake::kWaitingForSlot;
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
    if (read) {
      SetReading(true);
      this->StartRead(&wire_);
    }
    if (ask_for_slot) AskForSlot();
    if (finish) this->Finish(Conclude(*finish));
  }

  void AskForSlot() {
    ticket_ =
        services().stream_slots.Request(connection(), [self = shared_from_this()](Lease slot) {
          self->Pump([&] {
            if (!self->failure_.ok()) return;
            self->slot_ = std::move(slot);
            self->intake_ = Intake::kHasSlot;
          });
        });
  }

  void OnReadDone(bool ok) override {
    SetReading(false);
    const Clock::time_point read_at = Clock::now();
    Lease slot = std::move(slot_);
    Request message;
    const absl::Status parsed = ok ? ParseRequest(wire_, message) : absl::OkStatus();
    const bool good = ok && parsed.ok();
    // A message that cannot be parsed has no id to answer, so it ends the stream, after the others.
    Pump([&] {
      intake_ = good ? Intake::kAdmitting : Intake::kEnded;
      open_items_ += good ? 1 : 0;
      ending_ = parsed;
    });
    if (!good) return;

    Lease intake([self = shared_from_this(), slot = std::move(slot)]() mutable {
      slot.Reset();
      self->Pump([&] { self->intake_ = Intake::kIdle; });
    });
    const auto job = CatchExceptions([&]() -> absl::StatusOr<std::shared_ptr<ImageJob>> {
      RETURN_IF_ERROR(RefuseUnknownFields(message));
      return MakeJob(std::move(*message.mutable_request()), services().pipeline);
    });
    if (!job.ok()) return Reply({message.id(), read_at}, job.status());
    (*job)->Hold(std::move(intake));
    Pump([&] { running_.insert(*job); });
    Run({message.id(), read_at, *job});
  }

  void Run(const Item& item) {
    item.job->Start([self = shared_from_this(), item](const absl::Status& status) {
      self->services().pipeline.quick.Post([self, item, status] {
        if (item.job->refused_as_busy() && !item.job->cancelled()) return self->RunLater(item);
        item.job->ReleaseSlot();
        self->Reply(item, status);
      });
    });
  }

  // An alarm keeps its callback, so the callback must let go of the call itself.
  void RunLater(const Item& item) {
    auto alarm = std::make_unique<grpc::Alarm>();
    Pump([&] {
      alarm_.swap(alarm);
      alarm_->Set(
          std::chrono::system_clock::now() + kAdmissionRetry,
          [self = shared_from_this(), item = Item(item)](bool) mutable {
            HostPool& quick = self->services().pipeline.quick;
            quick.Post([self = std::move(self), item = std::move(item)] { self->Run(item); });
          });
    });
  }

  void Reply(const Item& item, const absl::Status& status) {
    const auto& [id, read_at, job] = item;
    Answer answer = {.job = job};
    answer.message.set_id(id);
    if (status.ok()) {
      FillResponse(*job, read_at, *answer.message.mutable_response());
    } else {
      // An item has no pushback to carry, and without one RESOURCE_EXHAUSTED means not to retry.
      answer.message.mutable_error()->set_code(
          absl::IsResourceExhausted(status) ? grpc::UNAVAILABLE : status.raw_code());
      answer.message.mutable_error()->set_message(status.message());
      if (!absl::IsCancelled(status)) LogFailure(status);
    }
    services().telemetry.CountStreamItem(status.code());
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
    services().stream_slots.Withdraw(connection(), ticket_);
    Close();
    const auto last = std::move(self_);
  }

  std::shared_ptr<StreamCall> self_;  // gRPC's share
  std::atomic<uint64_t> ticket_ = 0;
  std::atomic<bool> owes_answers_ = false;
  grpc::ByteBuffer wire_;
  Lease slot_;

  // These change only inside Pump.
  absl::Mutex mutex_;
  Intake intake_ ABSL_GUARDED_BY(mutex_) = Intake::kIdle;
  int open_items_ ABSL_GUARDED_BY(mutex_) = 0;
  bool writing_ ABSL_GUARDED_BY(mutex_) = false;
  bool finished_ ABSL_GUARDED_BY(mutex_) = false;
  absl::Status failure_ ABSL_GUARDED_BY(mutex_);  // ends the call now
  absl::Status ending_ ABSL_GUARDED_BY(mutex_);   // ends it after the last answer
  absl::flat_hash_set<std::shared_ptr<ImageJob>> running_ ABSL_GUARDED_BY(mutex_);
  std::deque<Answer> answers_ ABSL_GUARDED_BY(mutex_);
  std::unique_ptr<grpc::Alarm> alarm_ ABSL_GUARDED_BY(mutex_);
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
