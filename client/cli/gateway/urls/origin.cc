#include <curl/curl.h>

#include <map>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "client/cli/gateway/urls/source.h"

namespace gridfill {
namespace {

template <typename Object, auto kFree>
using Owned = std::unique_ptr<Object, decltype([](Object* object) { kFree(object); })>;

constexpr int kMostRedirects = 3;
constexpr long kMostConnections = 256;

// Empty if the URL has no such part.
std::string PartOf(CURLU* url, CURLUPart part) {
  char* text = nullptr;
  curl_url_get(url, part, &text, CURLU_NO_DEFAULT_PORT);
  return text == nullptr ? "" : Owned<char, curl_free>(text).get();
}

struct Transfer {
  static size_t Receive(char* data, size_t, size_t size_bytes, void* own) {
    Transfer& self = *static_cast<Transfer*>(own);
    const auto more_bytes = static_cast<int64_t>(size_bytes);
    if (more_bytes > self.fetch.most_bytes - self.received_bytes) {
      self.refusal = absl::OutOfRangeError("");
    } else if (!self.fetch.request.memory.Add(more_bytes)) {
      self.refusal = MemoryBound::Full();
    } else {
      self.received_bytes += more_bytes;
      self.body.Append(std::string_view(data, size_bytes));
    }
    return self.refusal.ok() ? size_bytes : 0;
  }

  Fetch fetch;
  Owned<CURL, curl_easy_cleanup> handle{curl_easy_init()};
  absl::Cord body;
  int64_t received_bytes = 0;
  int redirects = 0;
  absl::Status refusal;
};

// One thread drives all transfers, so a slow one holds up no other.
class Origin : public Source {
 public:
  Origin(std::string base_url, std::string ca_file, bool local)
      : base_url_(std::move(base_url)), ca_file_(std::move(ca_file)), local_(local) {
    curl_multi_setopt(multi_.get(), CURLMOPT_MAX_TOTAL_CONNECTIONS, kMostConnections);
    thread_ = std::jthread([this](const std::stop_token& stop) {
      while (!stop.stop_requested()) Drive();
    });
  }

  void Start(Fetch fetch) override {
    absl::MutexLock lock(mutex_);
    arrived_.push_back(std::make_unique<Transfer>(std::move(fetch)));
    curl_multi_wakeup(multi_.get());
  }

 private:
  std::vector<std::unique_ptr<Transfer>> TakeArrived() ABSL_LOCKS_EXCLUDED(mutex_) {
    absl::MutexLock lock(mutex_);
    return std::exchange(arrived_, {});
  }

  void Drive() {
    for (std::unique_ptr<Transfer>& transfer : TakeArrived()) {
      const Owned<char, curl_free> path(curl_easy_escape(nullptr, transfer->fetch.path.c_str(), 0));
      Send(*transfer, base_url_ + absl::StrReplaceAll(path.get(), {{"%2F", "/"}}));
      running_.emplace(transfer->handle.get(), std::move(transfer));
    }
    int count = 0;
    curl_multi_perform(multi_.get(), &count);
    while (const CURLMsg* ended = curl_multi_info_read(multi_.get(), &count))
      Conclude(*running_.at(ended->easy_handle), ended->data.result);
    // curl's own timeout would not run while a transfer waits for a connection.
    const absl::Time now = absl::Now();
    for (auto next = running_.begin(); next != running_.end();) {
      Transfer& transfer = *next++->second;
      if (now >= transfer.fetch.deadline || transfer.fetch.request.hang_up.cancelled())
        Conclude(transfer, CURLE_OPERATION_TIMEDOUT);
    }
    curl_multi_poll(multi_.get(), nullptr, 0, /*timeout_ms=*/100, nullptr);
  }

  void Send(Transfer& transfer, const std::string& url) {
    CURL* handle = transfer.handle.get();
    curl_easy_setopt(handle, CURLOPT_URL, url.c_str());
    curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(handle, CURLOPT_CAINFO, ca_file_.c_str());
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "gridfill/" GRIDFILL_VERSION);
    curl_easy_setopt(handle, CURLOPT_ACCEPT_ENCODING, "");  // the limit counts decoded bytes
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_MAXFILESIZE_LARGE, curl_off_t{transfer.fetch.most_bytes});
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, Transfer::Receive);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, &transfer);
    if (local_) curl_easy_setopt(handle, CURLOPT_PROXY, "");
    curl_multi_add_handle(multi_.get(), handle);
  }

  bool Holds(std::string_view url) const {
    return absl::ConsumePrefix(&url, base_url_) &&
           IsPlainPath(PercentDecoded(url.substr(0, url.find('?'))));
  }

  // Ends the transfer, or follows its redirect.
  void Conclude(Transfer& transfer, CURLcode result) {
    CURL* handle = transfer.handle.get();
    long status = 0;
    const char* location = nullptr;
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(handle, CURLINFO_REDIRECT_URL, &location);
    const std::string next = location == nullptr ? "" : location;
    curl_multi_remove_handle(multi_.get(), handle);
    absl::StatusOr<absl::Cord> outcome = std::exchange(transfer.body, {});
    if (!transfer.refusal.ok()) {
      outcome = transfer.refusal;
    } else if (result == CURLE_FILESIZE_EXCEEDED) {
      outcome = absl::OutOfRangeError("");
    } else if (result != CURLE_OK) {
      outcome = absl::UnavailableError(curl_easy_strerror(result));
    } else if (Holds(next) && ++transfer.redirects <= kMostRedirects) {
      return Send(transfer, next);
    } else if (status == 404 || status == 410) {
      outcome = absl::NotFoundError("");
    } else if (status != 200) {
      outcome = absl::UnavailableError(
          absl::StrCat("the origin answered ", status,
                       next.empty() ? "" : ", with too many redirects or one out of the source"));
    }
    std::move(transfer.fetch.done)(std::move(outcome));
    running_.erase(handle);
  }

  const std::string base_url_;  // it ends in a slash
  const std::string ca_file_;
  const bool local_;
  const Owned<CURLM, curl_multi_cleanup> multi_{curl_multi_init()};
  std::map<CURL*, std::unique_ptr<Transfer>> running_;  // only the thread uses these
  absl::Mutex mutex_;
  std::vector<std::unique_ptr<Transfer>> arrived_ ABSL_GUARDED_BY(mutex_);
  std::jthread thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Source>> OpenOrigin(const std::string& base_url,
                                                   const std::string& ca_file) {
  const Owned<CURLU, curl_url_cleanup> url(curl_url());
  if (curl_url_set(url.get(), CURLUPART_URL, base_url.c_str(), 0) != CURLUE_OK ||
      base_url.find_first_of("?#") != std::string::npos) {
    return absl::InvalidArgumentError(
        "it must be a URL without a query, such as https://example.com/photos/");
  }
  const std::string host = PartOf(url.get(), CURLUPART_HOST);
  return std::make_unique<Origin>(
      absl::StrCat(absl::StripSuffix(PartOf(url.get(), CURLUPART_URL), "/"), "/"), ca_file,
      host == "localhost" || host == "[::1]" || host.starts_with("127."));
}

}  // namespace gridfill
