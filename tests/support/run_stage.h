// Runs stages as jobs, for tests that have no server.
#pragma once

#include <future>
#include <memory>
#include <utility>

#include "server/batching/job.h"

namespace gridfill {

class StageJob : public Job {
 public:
  using Job::Job;

  static std::shared_ptr<StageJob> Run(Stage stage, bool bulk = false) {
    auto job = std::make_shared<StageJob>(bulk);
    job->stage_ = std::move(stage);
    job->Start([job](absl::Status status) { job->promise_.set_value(std::move(status)); });
    return job;
  }

  absl::Status Wait() { return future_.get(); }

 private:
  Stage NextStage() override { return std::exchange(stage_, nullptr); }

  Stage stage_;
  std::promise<absl::Status> promise_;
  std::shared_future<absl::Status> future_ = promise_.get_future();
};

}  // namespace gridfill
