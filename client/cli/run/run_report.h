// What a run prints: its errors, progress, JSON records and summary.
#pragma once

#include <map>
#include <memory>
#include <ostream>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "client/cli/run/file_job.h"

namespace indicators {
class ProgressBar;
}

namespace gridfill {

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

  // One for each image. Call it after Finish.
  std::vector<Outcome> TakeOutcomes();

 private:
  void PrintNext(Outcome next);
  Json Record(const ImageFile& file, int output, const Outcome& outcome) const;
  void PrintSummary();

  const FileList& list_;
  const FileJob& job_;
  const bool json_;
  const absl::Time start_ = absl::Now();
  std::ostream* out_;
  std::unique_ptr<indicators::ProgressBar> bar_;

  mutable absl::Mutex mutex_;
  std::vector<Outcome> printed_;     // of the list's first images
  std::map<size_t, Outcome> early_;  // of later images
  std::map<Outcome::Kind, size_t> counts_;
  absl::Status stop_;
  bool finished_ = false;
};

}  // namespace gridfill
