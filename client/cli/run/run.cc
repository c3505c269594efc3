#include "client/cli/run/run.h"

#include <algorithm>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "absl/time/clock.h"
#include "client/cli/files.h"
#include "client/cli/interrupt.h"
#include "client/cli/report.h"
#include "client/cli/run/call_window.h"
#include "client/cli/run/file_lock.h"
#include "client/cli/run/results.h"
#include "client/cli/run/run_report.h"

namespace gridfill {
namespace {

v1::Image BlackSquare(int side) {
  v1::Image image;
  v1::RawImage& raw = *image.mutable_raw();
  raw.set_width(side);
  raw.set_height(side);
  raw.set_pixel_format(v1::PIXEL_FORMAT_RGB);
  raw.set_data(std::string(side * side * 3, '\0'));
  return image;
}

Outcome Failed(absl::Status failure, bool stops_run = false) {
  return {Outcome::kFailed, std::move(failure), stops_run};
}

// Each image in flight has a thread, which reads it, waits for the server and writes its results.
class Run {
 public:
  Run(const Session& session, const RunArguments& arguments, const FileList& list,
      const FileJob& job)
      : session_(session),
        arguments_(arguments),
        list_(list),
        job_(job),
        call_{session.call.timeout, session.call.request_id, /*bulk=*/list.into_folders},
        window_(arguments.jobs, session.call.timeout),
        report_(list, job, session.json) {}

  RunResult All() {
    const OnInterrupt on_interrupt([this] {
      if (!list_.into_folders) return;
      report_.Finish().IgnoreError();
      Complain(absl::CancelledError("interrupted; run the same command again to resume"));
    });
    for (size_t i = 0; i < list_.images.size(); ++i) {
      const int64_t bytes = list_.images[i].size_bytes;
      window_.Enter(bytes);
      if (report_.stopped()) {
        window_.Leave(bytes);
        break;
      }
      std::thread([this, i, bytes] {
        Take(i);
        window_.Leave(bytes);
      }).detach();
    }
    window_.WaitUntilEmpty();
    return {report_.Finish(), report_.TakeOutcomes()};
  }

 private:
  void Take(size_t index) {
    const ImageFile& file = list_.images[index];
    const auto end = [&](Outcome outcome) { report_.Add(index, std::move(outcome)); };
    if (!file.refusal.ok()) return end(Failed(About(file.input, file.refusal)));

    // Another run in place would start from the same bytes, and undo this one's work.
    FileLock lock;
    if (std::ranges::any_of(file.outputs, &OutputFile::replaces_input)) {
      if (absl::Status status = lock.Acquire(file.input); !status.ok()) return end(Failed(status));
    }
    const Results results(file, job_.Options(file), arguments_, list_.into_folders, journal_);
    const auto fail = [&](const absl::Status& status) {
      const DelayInterrupts delay;  // a removal must be reported
      end(Failed(job_.HidesParts() ? results.RemoveStale(status) : status));
    };
    absl::StatusOr<std::string> bytes = ReadFile(file.input);
    if (!bytes.ok()) return fail(bytes.status());
    const absl::Cord image(*std::move(bytes));
    const absl::StatusOr<std::optional<v1::Source>> done = results.FindDone(image);
    if (!done.ok()) return end(Failed(About(file.input, done.status())));
    if (*done) {
      Outcome outcome = {Outcome::kAlreadyDone};
      *outcome.response.mutable_source() = **done;
      return end(std::move(outcome));
    }
    if (absl::Status status = results.Prepare(); !status.ok()) return end(Failed(status));

    absl::StatusOr<v1::ProcessResponse> response = Call(file, image);
    if (!response.ok()) {
      const absl::Status status = Explain(response.status(), session_.server);
      if (WouldFailEveryFile(response.status())) return end(Failed(status, /*stops_run=*/true));
      return fail(About(file.input, status));
    }

    // The summary must count every file that was written. A lone output may be a pipe that blocks.
    std::optional<DelayInterrupts> delay;
    if (list_.into_folders) delay.emplace();
    if (absl::Status status = results.Write(image, *response); !status.ok()) {
      const bool disk_is_full = absl::IsResourceExhausted(status);
      return disk_is_full ? end(Failed(status, /*stops_run=*/true)) : fail(status);
    }
    for (v1::Result& result : *response->mutable_results()) result.clear_image();
    end({.kind = Outcome::kWritten, .response = *std::move(response)});
  }

  // A call may run out of time only because of the run's other calls, so it gets a try alone.
  absl::StatusOr<v1::ProcessResponse> Call(const ImageFile& file, const absl::Cord& image) {
    {
      const absl::ReaderMutexLock in_company(server_);
      const absl::Time start = absl::Now();
      absl::StatusOr<v1::ProcessResponse> response = job_.Call(file, image, call_);
      const bool crowded_out = absl::IsDeadlineExceeded(response.status()) ||
                               absl::IsResourceExhausted(response.status());
      // A quick refusal says nothing about how long the work takes.
      const absl::Duration latency = absl::Now() - start;
      if (response.ok() || latency > session_.call.timeout / 2) {
        window_.OnReply(file.size_bytes, latency);
      }
      if (!crowded_out || list_.images.size() == 1) return response;
    }
    const absl::WriterMutexLock alone(server_);
    return job_.Call(file, image, call_);
  }

  bool WouldFailEveryFile(const absl::Status& status) {
    if (IsAboutTheServer(status)) return true;
    if (!absl::IsInvalidArgument(status) || list_.images.size() == 1) return false;
    // An error that is the same for pictures of two sizes is about the options. Asking the server
    // spares the command a copy of its rules.
    std::call_once(tried_options_, [this] {
      const absl::Status first = job_.TryOptions(BlackSquare(1));
      if (!first.ok() && first.message() == job_.TryOptions(BlackSquare(2)).message())
        mistake_in_options_ = first.message();
    });
    return status.message() == mistake_in_options_;
  }

  const Session& session_;
  const RunArguments& arguments_;
  const FileList& list_;
  const FileJob& job_;
  const CallOptions call_;
  CallWindow window_;
  RunReport report_;
  Journal journal_;
  absl::Mutex server_;  // first tries share it, and a second try has it alone
  std::once_flag tried_options_;
  std::string mistake_in_options_;
};

}  // namespace

RunResult RunFiles(const Session& session, const RunArguments& arguments, const FileList& list,
                   const FileJob& job) {
  AllowManyLocks();
  return Run(session, arguments, list, job).All();
}

}  // namespace gridfill
