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
constexpr auto kAdmissionRetry = std::chrono::milliseconds(10);

// Reads the next request only once the last has been admitted, so a full budget slows the sender.
// Every event changes the state under the lock and then calls Pump, which alone starts operations.
class StreamCall final : public StreamReactor,
                         public Call,
                         public std::enable_shared_from_this<StreamCall> {
 public:
  StreamCall(Services& services, grpc::CallbackServerContext& context)
      : Call(services, context, "BlurStream") {}

  StreamReactor* Start() {
    self_ = shared_from_this();
    const absl::Status status = Open();
    Pump([&] { failure_ = status; });
    return this;
  }

 private:
  enum class Intake { kIdle, kWaitingForSlot, kHasSlot, kReading, kAdmitting, kEnded };
  struct Answer {
    v1::BlurStreamResponse message;
    std::shared_ptr<Job> job;  // keeps the result charged to the budget until it is written
  };
  // A request on its way to being admitted.
  struct Item {
    v1::BlurStreamRequest message;
    Clock::time_point read_at = Clock::now();
  };

  bool is_stream() const override { return true; }

  template <typename Change>
  void Pump(Change change) ABSL_LOCKS_EXCLUDED(mutex_) {
    const auto self = shared_from_this();
    bool ask_for_slot = false, read = false;
    const v1::BlurStreamResponse* write = nullptr;
    std::optional<absl::Status> finish;
    {
      absl::MutexLock lock(mutex_);
      change();
      if (finished_) return;
      if (failure_.ok()) {
        ask_for_slot = intake_ == Intake::kIdle && open_items_ < kMaxOpenItems;
        read = intake_ == Intake::kHasSlot;
        if (ask_for_slot) intake_ = Intake::kWaitingForSlot;
        if (read) intake_ = Intake::kReading;
        if (!writing_ && !answers_.empty()) write = &answers_.front().message;
        writing_ |= write != nullptr;
      } else {
        for (const auto& job : running_) job->Cancel();
      }
      const bool over = failure_.ok() ? intake_ == Intake::kEnded && open_items_ == 0
                                      : intake_ != Intake::kReading && !writing_;
      if ((finished_ = over)) finish = failure_.ok() ? ending_ : failure_;
    }
    if (write != nullptr) {
      SetWriting(true);
      StartWrite(write);
    }
    if (read) {
      SetReading(true);
      StartRead(&wire_);
    }
    if (ask_for_slot) AskForSlot();
    if (finish) Finish(Conclude(*finish));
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
    Lease slot = std::move(slot_);
    auto item = std::make_shared<Item>();
    const absl::Status parsed = ok ? ParseRequest(wire_, item->message) : absl::OkStatus();
    const bool good = ok && parsed.ok();
    // A message that cannot be parsed has no id to answer, so it ends the stream, after the others.
    Pump([&] {
      intake_ = good ? Intake::kAdmitting : Intake::kEnded;
      open_items_ += good ? 1 : 0;
      ending_ = parsed;
    });
    if (!good) return;
    Admit(item, Lease([self = shared_from_this(), slot = std::move(slot), item]() mutable {
            item.reset();
            slot.Reset();
            self->Pump([&] { self->intake_ = Intake::kIdle; });
          }));
  }

  // `intake` keeps the item for further tries. Releasing it lets the next request be read.
  void Admit(const std::shared_ptr<Item>& item, Lease intake) {
    const uint64_t id = item->message.id();
    const auto job =
        CatchExceptions([&] { return MakeJob(item->message.request(), services().pipeline); });
    if (!job.ok()) return Reply(id, item->read_at, nullptr, job.status());
    Pump([&] { running_.insert(*job); });
    (*job)->Hold(std::move(intake));
    (*job)->Start([self = shared_from_this(), job = *job, id, read_at = item->read_at,
                   waiting = std::weak_ptr(item)](const absl::Status& status) {
      self->services().pipeline.quick.Post([=] {
        if (absl::IsResourceExhausted(status) && !job->admitted())
          return self->RetryLater(job, waiting.lock());
        job->TakeSlot();
        self->Reply(id, read_at, job, status);
      });
    });
  }

  void RetryLater(const std::shared_ptr<BlurJob>& refused, std::shared_ptr<Item> item) {
    auto alarm = std::make_unique<grpc::Alarm>();
    Lease intake = refused->TakeSlot();
    Pump([&] {
      running_.erase(refused);
      if (!failure_.ok()) return;
      parked_ = {std::move(item), std::move(intake)};
      alarm->Set(std::chrono::system_clock::now() + kAdmissionRetry,
                 [weak = weak_from_this()](bool) {
                   if (const auto self = weak.lock()) self->Retry();
                 });
      alarm_.swap(alarm);
    });
  }

  void Retry() {
    std::pair<std::shared_ptr<Item>, Lease> parked;
    Pump([&] { std::swap(parked, parked_); });
    if (parked.first != nullptr) Admit(parked.first, std::move(parked.second));
  }

  void Reply(uint64_t id, Clock::time_point read_at, const std::shared_ptr<BlurJob>& job,
             const absl::Status& status) {
    Answer answer = {.job = job};
    answer.message.set_id(id);
    if (status.ok()) {
      FillResponse(*job, read_at, *answer.message.mutable_response());
    } else {
      answer.message.mutable_error()->set_code(status.raw_code());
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
    std::pair<std::shared_ptr<Item>, Lease> parked;
    Lease unused_slot;
    Pump([&] {
      std::swap(parked, parked_);
      unused_slot = std::move(slot_);
    });
    Close();
    const auto last = std::move(self_);
  }

  std::shared_ptr<StreamCall> self_;  // gRPC's share
  std::atomic<uint64_t> ticket_ = 0;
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
  absl::flat_hash_set<std::shared_ptr<BlurJob>> running_ ABSL_GUARDED_BY(mutex_);
  std::deque<Answer> answers_ ABSL_GUARDED_BY(mutex_);
  std::pair<std::shared_ptr<Item>, Lease> parked_ ABSL_GUARDED_BY(mutex_);
  std::unique_ptr<grpc::Alarm> alarm_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

StreamReactor* StartBlurStream(Services& services, grpc::CallbackServerContext& context) {
  return std::make_shared<StreamCall>(services, context)->Start();
}

}  // namespace gridfill
