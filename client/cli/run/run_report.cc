#include "client/cli/run/run_report.h"

#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/cli/escape.h"
#include "client/cli/files.h"
#include "client/cli/report.h"
#include "indicators/progress_bar.hpp"

namespace gridfill {
namespace {

// In the order of Outcome::Kind.
constexpr const char* kStatusNames[] = {"not_reached", "written", "already_done", "failed"};

// Such as "Passed over: hidden (1), not an image (2)".
std::string PassedOver(const FileList& list) {
  std::map<std::string, int> counts;
  for (const OtherFile& other : list.others) {
    if (!other.is_failure) ++counts[other.reason];
  }
  if (counts.empty()) return "";
  const auto append = [](std::string* out, const auto& count) {
    absl::StrAppendFormat(out, "%s (%d)", count.first, count.second);
  };
  return "Passed over: " + absl::StrJoin(counts, ", ", append) + "\n";
}

}  // namespace

RunReport::RunReport(const FileList& list, const FileJob& job, bool json)
    : list_(list), job_(job), json_(json), out_(&std::cout) {
  if (!list.into_folders) {
    for (const OutputFile& output : list.images.front().outputs) {
      if (IsStandardOutput(output.path)) out_ = &std::cerr;
    }
  }
  for (const OtherFile& other : list.others) {
    if (other.is_failure) Complain(About(other.path, absl::UnknownError(other.reason)));
    if (!json) continue;
    *out_ << JsonLine({{"input", other.path.string()},
                       {"output", nullptr},
                       {"status", other.is_failure ? "failed" : "skipped"},
                       {"reason", other.reason},
                       {"boxes", Json::array()}});
  }
  if (list.into_folders && isatty(STDERR_FILENO) != 0) {
    namespace option = indicators::option;
    bar_ = std::make_unique<indicators::ProgressBar>(
        option::BarWidth{30}, option::MaxProgress{list.images.size()}, option::ShowPercentage{true},
        option::ShowRemainingTime{true}, option::Stream{std::cerr});
  }
}

RunReport::~RunReport() = default;

void RunReport::Add(size_t image, Outcome outcome) {
  const absl::MutexLock lock(mutex_);
  if (finished_) return;
  // A lone image's failure is the run's.
  if (outcome.kind == Outcome::kFailed && !list_.into_folders) outcome.stops_run = true;
  if (outcome.stops_run) stop_.Update(outcome.failure);
  early_.emplace(image, std::move(outcome));
  while (const auto node = early_.extract(printed_.size())) {
    PrintNext(std::move(node.mapped()));
    if (bar_) bar_->tick();
  }
}

bool RunReport::stopped() const {
  const absl::MutexLock lock(mutex_);
  return !stop_.ok();
}

absl::Status RunReport::Finish() {
  const absl::MutexLock lock(mutex_);
  if (!std::exchange(finished_, true)) {
    while (printed_.size() < list_.images.size()) {
      const auto node = early_.extract(printed_.size());
      PrintNext(node ? std::move(node.mapped()) : Outcome());
    }
    if (list_.into_folders) PrintSummary();
  }
  if (!stop_.ok()) return stop_;
  if (const size_t failed = counts_[Outcome::kFailed]; failed > 0) {
    return absl::UnknownError(
        absl::StrFormat("%d of %d images failed", failed, list_.images.size()));
  }
  return std::ranges::any_of(list_.others, &OtherFile::is_failure)
             ? absl::UnknownError("some folders or files were not read")
             : absl::OkStatus();
}

std::vector<Outcome> RunReport::TakeOutcomes() {
  const absl::MutexLock lock(mutex_);
  return std::move(printed_);
}

void RunReport::PrintNext(Outcome next) {
  const ImageFile& file = list_.images[printed_.size()];
  Outcome& outcome = printed_.emplace_back(std::move(next));
  ++counts_[outcome.kind];
  if (outcome.kind == Outcome::kFailed && !outcome.stops_run) {
    if (bar_) std::cerr << "\r\033[K";
    Complain(outcome.failure);
  }
  if (json_) {
    for (int i = 0; i < std::ssize(file.outputs); ++i) *out_ << JsonLine(Record(file, i, outcome));
    out_->flush();
  } else if (outcome.kind == Outcome::kWritten && !list_.into_folders) {
    for (int i = 0; i < std::ssize(file.outputs); ++i) {
      const v1::Result& result = outcome.response.results(i);
      *out_ << "Wrote " << Printable(file.outputs[i].path.string()) << ": " << result.width() << "x"
            << result.height() << "\n";
    }
    *out_ << Describe(outcome.response.metrics()) << job_.Remark(printed_);
  } else if (outcome.kind == Outcome::kAlreadyDone && !list_.into_folders) {
    *out_ << "Already done: " << Printable(file.input.string()) << "\n";
  }
  outcome.response.clear_metrics();  // they are most of its size
}

Json RunReport::Record(const ImageFile& file, int output, const Outcome& outcome) const {
  Json record = {{"input", file.input.string()},
                 {"output", file.outputs[output].path.string()},
                 {"status", kStatusNames[outcome.kind]}};
  if (outcome.kind == Outcome::kFailed) record["reason"] = outcome.failure.message();
  record["boxes"] = job_.Boxes(file, output);
  if (const uint32_t orientation = outcome.response.source().orientation(); orientation != 0) {
    record["orientation_applied"] = orientation;
  }
  if (outcome.kind != Outcome::kWritten) return record;
  record.update(ToJson(outcome.response.results(output)));
  record["metrics"] = ToJson(outcome.response.metrics());
  return record;
}

void RunReport::PrintSummary() {
  if (bar_) std::cerr << "\r\033[K";
  const auto append = [](std::string* out, const std::filesystem::path& folder) {
    *out += Printable(folder.string());
  };
  std::string text =
      absl::StrFormat("Wrote %d of %d images to %s in %.1f s\n", counts_[Outcome::kWritten],
                      list_.images.size(), absl::StrJoin(list_.output_folders, ", ", append),
                      absl::ToDoubleSeconds(absl::Now() - start_));
  if (const size_t count = counts_[Outcome::kAlreadyDone]; count > 0) {
    absl::StrAppendFormat(&text, "Already done: %d\n", count);
  }
  if (const size_t count = counts_[Outcome::kNotReached]; count > 0) {
    absl::StrAppendFormat(&text, "Not reached: %d\n", count);
  }
  (json_ ? std::cerr : std::cout) << text << job_.Remark(printed_) << PassedOver(list_)
                                  << std::flush;
}

}  // namespace gridfill
