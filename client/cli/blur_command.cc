#include <unistd.h>

#include <deque>
#include <future>
#include <iostream>
#include <optional>
#include <sstream>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "client/cli/blur_files.h"
#include "client/cli/call_window.h"
#include "client/cli/escape.h"
#include "client/cli/files.h"
#include "client/cli/report.h"
#include "google/protobuf/util/delimited_message_util.h"
#include "indicators/progress_bar.hpp"

namespace gridfill {
namespace {

struct Reply {
  absl::StatusOr<v1::BlurResponse> response;
  absl::Duration latency;
};

constexpr size_t kMaxBytesInFlight = size_t{512} << 20;

absl::Status Load(const std::filesystem::path& path, v1::Image& image) {
  absl::StatusOr<std::string> file = ReadFile(path);
  if (!file.ok()) return file.status();
  image.set_encoded(absl::Cord(*std::move(file)));
  return absl::OkStatus();
}

absl::StatusOr<v1::BlurRequest> RequestFor(const BlurFile& file, v1::BlurRequest request) {
  if (!file.refusal.ok()) return About(file.input, file.refusal);
  request.mutable_output()->set_format(file.format);
  if (absl::Status status = Load(file.input, *request.mutable_image()); !status.ok()) return status;
  return request;
}

// ghz reads each message's length first, and may misread one without it.
absl::Status SaveRequests(const BlurFiles& list, const BlurArguments& arguments) {
  std::ostringstream payloads;
  for (const BlurFile& file : list.files) {
    if (IsSameFile(arguments.save_request, file.input) ||
        IsSameFile(arguments.save_request, arguments.mask)) {
      return absl::AlreadyExistsError("--save-request would replace the input " +
                                      arguments.save_request);
    }
    const absl::StatusOr<v1::BlurRequest> request = RequestFor(file, arguments.request);
    if (!request.ok()) continue;  // the run reports it
    if (!google::protobuf::util::SerializeDelimitedToOstream(*request, &payloads)) {
      return About(file.input, absl::InvalidArgumentError("it is too large for one message"));
    }
  }
  if (payloads.view().empty()) return absl::OkStatus();
  return WriteFileAtomically(arguments.save_request, absl::Cord(std::move(payloads).str()));
}

// What the server says to the options alone, on a picture of one pixel that every region covers.
// Asking it spares the command a copy of the server's rules.
absl::Status TryOptions(const Session& session, v1::BlurRequest request) {
  v1::RawImage& pixel = *request.mutable_image()->mutable_raw();
  pixel.set_width(1);
  pixel.set_height(1);
  pixel.set_pixel_format(v1::PIXEL_FORMAT_RGB);
  pixel.set_data("RGB");
  request.clear_mask();  // these two suit some pictures and not others
  request.clear_launch();
  for (int i = 0; i < request.regions().rects_size(); ++i) {
    v1::Rect& rect = *request.mutable_regions()->mutable_rects(i);
    rect.clear_x();
    rect.clear_y();
  }
  return session.client.Blur(request, session.call).status();
}

// Keeps many calls in flight, and writes their results in the order of the files.
class Run {
 public:
  Run(const Session& session, const BlurArguments& arguments, const BlurFiles& list)
      : session_(session),
        arguments_(arguments),
        list_(list),
        window_(arguments.jobs, session.call.timeout) {
    if (list.into_folder && isatty(STDERR_FILENO) != 0) {
      namespace option = indicators::option;
      bar_.emplace(option::BarWidth{30}, option::MaxProgress{list.files.size()},
                   option::ShowPercentage{true}, option::ShowRemainingTime{true},
                   option::Stream{std::cerr});
    }
  }

  absl::Status All() {
    const absl::Time start = absl::Now();
    for (const std::filesystem::path& link : list_.linked_folders) {
      Complain(About(
          link, absl::UnknownError("it is a link to a folder; name it as an input to read it")));
    }
    for (const BlurFile& file : list_.files) {
      while (std::ssize(flights_) >= window_.size() || bytes_in_flight_ > kMaxBytesInFlight) Land();
      if (!fatal_.ok()) break;
      Send(file);
    }
    while (!flights_.empty()) Land();
    if (!list_.into_folder) return fatal_;
    const size_t total = list_.files.size();
    (session_.json ? std::cerr : std::cout) << absl::StrFormat(
        "Wrote %d of %d images to %s in %.1f s\n", written_, total,
        Printable(arguments_.paths.back()), absl::ToDoubleSeconds(absl::Now() - start));
    if (!fatal_.ok()) return fatal_;
    if (written_ < total) {
      return absl::UnknownError(absl::StrFormat("%d of %d images failed", total - written_, total));
    }
    return list_.linked_folders.empty() ? absl::OkStatus()
                                        : absl::UnknownError("linked folders were passed over");
  }

 private:
  struct Flight {
    const BlurFile& file;
    size_t size_bytes;
    std::future<Reply> reply;
  };

  void Send(const BlurFile& file) {
    absl::StatusOr<v1::BlurRequest> request = RequestFor(file, arguments_.request);
    if (!request.ok()) return Tally(request.status());
    std::promise<Reply> promise;
    flights_.push_back({file, request->image().encoded().size(), promise.get_future()});
    bytes_in_flight_ += flights_.back().size_bytes;
    session_.client.BlurAsync(
        *std::move(request),
        [promise = std::move(promise),
         start = absl::Now()](absl::StatusOr<v1::BlurResponse> response) mutable {
          promise.set_value({std::move(response), absl::Now() - start});
        },
        session_.call);
  }

  void Land() {
    Flight flight = std::move(flights_.front());
    flights_.pop_front();
    bytes_in_flight_ -= flight.size_bytes;
    auto [response, latency] = flight.reply.get();
    const absl::Status status = Explain(response.status(), session_.server);
    if (WouldFailEveryFile(status)) return fatal_.Update(status);
    // A quick refusal says nothing about how long the work takes.
    if (status.ok() || absl::IsDeadlineExceeded(status)) window_.OnReply(latency);
    Tally(status.ok() ? Write(flight.file, *response) : About(flight.file.input, status));
  }

  bool WouldFailEveryFile(const absl::Status& status) {
    if (absl::IsUnavailable(status) || absl::IsUnauthenticated(status)) return true;
    if (!absl::IsInvalidArgument(status) || list_.files.size() == 1) return false;
    if (!options_status_) options_status_ = TryOptions(session_, arguments_.request);
    return status == *options_status_;
  }

  absl::Status Write(const BlurFile& file, v1::BlurResponse& response) const {
    if (std::error_code ignored; list_.into_folder) {
      std::filesystem::create_directories(file.output.parent_path(),
                                          ignored);  // writing reports it
    }
    if (absl::Status status = WriteFileAtomically(file.output, response.image().encoded());
        !status.ok())
      return status;
    response.clear_image();
    if (session_.json) {
      ReportStream(file.output) << "{\"output\":" << JsonString(file.output.string()) << ","
                                << AsJson(response).substr(1);
    } else if (!list_.into_folder) {
      ReportStream(file.output) << "Wrote " << Printable(file.output.string()) << ": "
                                << response.width() << "x" << response.height() << "\n"
                                << Describe(response.metrics());
    }
    return absl::OkStatus();
  }

  void Tally(const absl::Status& status) {
    written_ += status.ok() ? 1 : 0;
    if (!list_.into_folder) return fatal_.Update(status);
    if (!status.ok()) {
      if (bar_) std::cerr << "\r\033[K";
      Complain(status);
    }
    if (bar_) bar_->tick();
  }

  const Session& session_;
  const BlurArguments& arguments_;
  const BlurFiles& list_;
  CallWindow window_;
  std::optional<absl::Status> options_status_;
  std::optional<indicators::ProgressBar> bar_;
  std::deque<Flight> flights_;
  size_t bytes_in_flight_ = 0;
  size_t written_ = 0;
  absl::Status fatal_;  // what every later file would fail with too
};

}  // namespace

absl::Status RunBlur(const Session& session, BlurArguments arguments) {
  const absl::StatusOr<BlurFiles> list = ListBlurFiles(arguments);
  if (!list.ok()) return list.status();
  if (!arguments.mask.empty()) {
    if (absl::Status status = Load(arguments.mask, *arguments.request.mutable_mask()); !status.ok())
      return status;
  }
  if (std::error_code error; list->into_folder) {
    const std::string& folder = arguments.paths.back();
    std::filesystem::create_directories(folder, error);
    if (error) return absl::ErrnoToStatus(error.value(), "cannot make the folder " + folder);
  }
  if (!arguments.save_request.empty()) {
    if (absl::Status status = SaveRequests(*list, arguments); !status.ok()) return status;
  }
  return Run(session, arguments, *list).All();
}

}  // namespace gridfill
