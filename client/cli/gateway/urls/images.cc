#include "client/cli/gateway/urls/images.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "client/cli/gateway/request.h"
#include "client/cli/gateway/urls/signature.h"
#include "client/cli/run/journal.h"

namespace gridfill {
namespace {

using Code = absl::StatusCode;

// The request holds the files' bytes, the steps and the format, which are all that a result depends
// on. The tag is weak, as a GPU and a CPU encode the same picture to other bytes.
std::string TagOf(const v1::ProcessRequest& request) {
  absl::Cord all = request.SerializeAsCord();
  all.Append(GRIDFILL_VERSION);
  return absl::StrCat("W/\"", Digest(all).substr(0, 32), "\"");
}

bool Matches(std::string_view if_none_match, std::string_view tag) {
  return std::ranges::any_of(SplitList(if_none_match), [&](std::string_view known) {
    return known == "*" || absl::StripPrefix(known, "W/") == absl::StripPrefix(tag, "W/");
  });
}

HttpReply FetchFailure(const HttpRequest& http, const absl::Status& status, std::string_view path,
                       bool is_remote) {
  switch (status.code()) {
    case Code::kNotFound:
      return ErrorReply(http, Code::kNotFound, 404, absl::StrCat("the source has no file ", path));
    case Code::kOutOfRange:
      return ErrorReply(
          http, Code::kResourceExhausted, is_remote ? 502 : 413,
          absl::StrCat("with ", path, ", the files are larger than the gateway's --max-body-mib"));
    case Code::kResourceExhausted:
      return ErrorReply(http, status.code(), 503, status.message());
    default:
      HttpReply reply =
          ErrorReply(http, Code::kUnavailable, 502,
                     "the source failed, or was too slow. The gateway's log has the cause");
      reply.cause = status.message();
      return reply;
  }
}

}  // namespace

Async<HttpReply> ImageUrls::Answer(Upstream& upstream, HttpRequest& http) const {
  const SignedTarget target(http.target);
  if (!key.empty() && !target.IsSignedBy(key)) {
    co_return ErrorReply(
        http, Code::kPermissionDenied, 403,
        "the URL's signature is missing or wrong. It must come last: see `gridfill sign`");
  }
  const std::string_view steps =
      target.text.substr(std::min(http.path().size() + 1, target.text.size()));
  absl::StatusOr<Query> query = ReadQuery(steps, http.Header("Accept"));
  if (!query.ok()) co_return upstream.FailureReply(http, query.status());

  std::vector<Query::Wanted> wanted = query->OtherImages();
  wanted.insert(wanted.begin(), {PercentDecoded(http.path().substr(kImagesPrefix.size())),
                                 query->request.mutable_image()});
  const absl::Time deadline = absl::Now() + fetch_timeout;
  int64_t room_bytes = most_bytes;
  for (const Query::Wanted& one : wanted) {
    absl::StatusOr<absl::Cord> file = absl::NotFoundError("");
    if (IsPlainPath(one.name)) {
      file = co_await Await<absl::StatusOr<absl::Cord>>([&](auto done) {
        source->Start({one.name, http, room_bytes, deadline, std::move(done)});
      });
    }
    if (!file.ok()) co_return FetchFailure(http, file.status(), one.name, is_remote);
    room_bytes -= std::ssize(*file);
    one.image->set_encoded(*std::move(file));
  }

  const std::string tag = TagOf(query->request);
  HttpReply reply = {.status = 304};
  if (!Matches(http.Header("If-None-Match"), tag)) {
    const auto response = co_await upstream.Process(http, std::move(query->request), &token);
    if (!response.ok()) co_return upstream.FailureReply(http, response.status());
    reply = ImageReply(*response);
  }
  if (query->follows_accept) reply.headers.emplace_back("Vary", "Accept");
  reply.headers.emplace_back("ETag", tag);
  reply.headers.emplace_back("Cache-Control", absl::StrCat("public, max-age=", max_age_s));
  co_return reply;
}

}  // namespace gridfill
