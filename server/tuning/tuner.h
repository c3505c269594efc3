// Chooses a variant for each class of workload by trying them all. It knows nothing of kernels.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace gridfill {

// Sample work of one class, ready to run.
class Trial {
 public:
  virtual ~Trial() = default;

  // Runs a variant on a poisoned output, and compares the result with a reference.
  virtual absl::Status Verify(std::string_view variant) = 0;
  virtual absl::StatusOr<double> TimeUs(std::string_view variant) = 0;
};

struct Workload {
  std::string operation;
  std::string name;
  std::vector<std::string> candidates;
  // Called in turn, so that only one trial holds memory at a time.
  std::function<absl::StatusOr<std::unique_ptr<Trial>>()> make_trial;
};

struct TuningRow {
  struct Candidate {
    std::string variant;
    double time_us;
  };

  std::string operation;
  std::string workload;
  std::string chosen;
  std::vector<Candidate> candidates;
};

struct TuningTable {
  // Null if the workload had no candidate.
  const TuningRow* Find(std::string_view operation, std::string_view workload) const;
  bool Lists(std::string_view variant) const;

  std::vector<TuningRow> rows;
};

// Fails if any candidate's output is wrong. A candidate's time is the median of at least `rounds`
// runs, or the better of two if it is far behind.
absl::StatusOr<TuningTable> Tune(std::span<const Workload> workloads, int rounds);

}  // namespace gridfill
