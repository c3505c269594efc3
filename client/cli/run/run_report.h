// What a run prints: its errors, progress, JSON records and summary.
#pragma once

#include <map>
#include <memory>
#include <ostream>

#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "client/cli/run/file_job.h"

namespace indicators {
class ProgressBar;
}

namespace gridfill {

// What became of one image.
struct Outcome {
  enum Kind { kNotReached, kWritten, kAlreadyDone, kFailed };

  Kind kind = kNotReached;
  absl::Status failure;
  bool stops_run = false;        // every later image would fail in the same way
  v1::ProcessResponse response;  // without its images
};

// Reports the images in the order of the list, whatever order they finish in. Thread-safe.
class RunReport {
 public:
  RunReport(const FileList& list, const FileJob& job, bool json);
  ~RunReport();

  void Add(size_t image, Outcome outcome);
  bool stopped() const;

  // Reports the images that are left, and sums up. Returns the run's status, which the caller
  // prints. A second call prints nothing.
  absl::Status Finish();

 private:
  void PrintNext(const Outcome& outcome);
  Json Record(const ImageFile& file, int output, const Outcome& outcome) const;
  void PrintSummary();

  const FileList& list_;
  const FileJob& job_;
  const bool json_;
  const absl::Time start_ = absl::Now();
  std::ostream* out_;
  std::unique_ptr<indicators::ProgressBar> bar_;

  mutable absl::Mutex mutex_;
  size_t next_ = 0;                  // the first image that has not been printed
  std::map<size_t, Outcome> early_;  // of later images
  std::map<Outcome::Kind, size_t> counts_;
  absl::Status stop_;
  bool finished_ = false;
};

}  // namespace gridfill
