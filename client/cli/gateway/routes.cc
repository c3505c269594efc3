#include "client/cli/gateway/routes.h"

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/gateway/http/form.h"
#include "client/cli/gateway/page.h"
#include "client/cli/gateway/request.h"
#include "client/cli/json.h"
#include "server/base/status.h"

namespace gridfill {
namespace {

HttpReply JsonReply(const Json& json) {
  return {200, "application/json", absl::Cord(JsonLine(json))};
}

// Every image file has a zero byte, unless it is a tiny JPEG XL. Text has none, and curl's -d drops
// them. The server names the formats that are text, and that it does not read.
bool CouldBeAnImage(const absl::Cord& file) {
  const std::string start(file.Subcord(0, 1024));
  return absl::StrContains(start, "<svg") || start.starts_with("%PDF-") ||
         start.starts_with("\xFF\x0A") ||
         std::ranges::any_of(file.Chunks(),
                             [](std::string_view chunk) { return absl::StrContains(chunk, '\0'); });
}

absl::Status SetPicture(const std::vector<FormField>& fields, v1::Image& image) {
  if (fields.size() > 1) {
    const auto quote = [](std::string* text, const FormField& field) {
      absl::StrAppend(text, "\"", field.name, "\"");
    };
    return Invalid("the form has the fields ", absl::StrJoin(fields, ", ", quote),
                   ", but takes one image. Steps go in the query, where mask=FIELD and ",
                   "overlay=FIELD name other fields");
  }
  if (fields.empty() || !CouldBeAnImage(fields[0].bytes)) {
    return Invalid(
        "the request holds no image. Send a file's bytes and not its name, a URL or ",
        "base64. With curl, use --data-binary @photo.jpg or -F image=@photo.jpg, not -d");
  }
  image.set_encoded(fields[0].bytes);
  return absl::OkStatus();
}

// A mask or an overlay names a field, never a file. The one field that none names is the picture.
absl::StatusOr<Query> ReadUpload(HttpRequest& http, int64_t max_body_bytes) {
  absl::StatusOr<std::vector<FormField>> fields = FieldsOf(http);
  if (!fields.ok()) return fields.status();
  absl::StatusOr<Query> query = ReadQuery(http.query(), http.Header("Accept"));
  if (!query.ok()) return query;
  std::set<std::string> used;
  int64_t used_bytes = 0;
  for (const auto& [name, image] : query->OtherImages()) {
    if (name.empty() || std::ranges::count(*fields, name, &FormField::name) != 1)
      return Invalid("a mask or an overlay must name one field of a form upload, and \"", name,
                     "\" does not");
    image->set_encoded(std::ranges::find(*fields, name, &FormField::name)->bytes);
    // Each use is sent to the server anew.
    used_bytes += std::ssize(image->encoded());
    if (used_bytes > max_body_bytes)
      return Invalid(
          "the steps' overlays and masks add up to more than the gateway's --max-body-mib");
    used.insert(name);
  }
  std::erase_if(*fields, [&](const FormField& field) { return used.contains(field.name); });
  RETURN_IF_ERROR(SetPicture(*fields, *query->request.mutable_image()));
  return query;
}

Async<HttpReply> Process(Upstream& upstream, int64_t max_body_bytes, bool as_json,
                         HttpRequest& http) {
  absl::StatusOr<Query> query = ReadUpload(http, max_body_bytes);
  if (!query.ok()) co_return upstream.FailureReply(http, query.status());
  const auto response = co_await upstream.Process(http, std::move(query->request));
  if (!response.ok()) co_return upstream.FailureReply(http, response.status());
  HttpReply reply = as_json ? JsonReply(ToJson(*response)) : ImageReply(*response);
  if (query->follows_accept) reply.headers.emplace_back("Vary", "Accept");
  co_return reply;
}

Async<HttpReply> Inspect(Upstream& upstream, HttpRequest& http) {
  absl::StatusOr<v1::InspectRequest> request = ReadInspectQuery(http.query());
  const absl::StatusOr<std::vector<FormField>> fields = FieldsOf(http);
  absl::Status status = request.ok() ? fields.status() : request.status();
  if (status.ok()) status = SetPicture(*fields, *request->mutable_image());
  if (!status.ok()) co_return upstream.FailureReply(http, status);
  const auto response = co_await upstream.Inspect(http, *std::move(request));
  co_return response.ok() ? JsonReply(ToJson(response->source()))
                          : upstream.FailureReply(http, response.status());
}

Async<HttpReply> Info(Upstream& upstream, HttpRequest& http) {
  const auto info = co_await upstream.GetServerInfo(http);
  co_return info.ok() ? JsonReply(ToJson(*info)) : upstream.FailureReply(http, info.status());
}

Async<HttpReply> Health(Upstream& upstream, HttpRequest& http) {
  const absl::Status status = co_await upstream.CheckHealth(http);
  co_return status.ok() ? JsonReply({{"serving", true}}) : upstream.FailureReply(http, status);
}

Async<HttpReply> Metrics(Site& site, HttpRequest&) {
  co_return HttpReply{200, "text/plain; version=0.0.4",
                      absl::Cord(site.telemetry.Page(site.open_connections, site.open_requests,
                                                     site.memory.held_bytes()))};
}

Async<HttpReply> Page(const PageFile& file, HttpRequest&) {
  HttpReply reply = {200, std::string(file.content_type),
                     absl::MakeCordFromExternal(file.bytes, [] {})};
  reply.headers = {{"Cache-Control", "no-cache"},
                   {"Content-Security-Policy",
                    "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'"}};
  co_return reply;
}

}  // namespace

void AddRoutes(Upstream& upstream, Site& site) {
  const auto add = [&](const char* method, std::string_view path, auto answer, auto... first) {
    site.routes.push_back({method, std::string(path), std::bind_front(answer, first...)});
  };
  add("POST", "/process", Process, std::ref(upstream), site.options.body_bytes, false);
  add("POST", "/process.json", Process, std::ref(upstream), site.options.body_bytes, true);
  add("POST", "/inspect", Inspect, std::ref(upstream));
  add("GET", "/info", Info, std::ref(upstream));
  add("GET", "/health", Health, std::ref(upstream));
  add("GET", "/metrics", Metrics, std::ref(site));
  for (const PageFile& file : PageFiles()) add("GET", file.path, Page, std::cref(file));
}

}  // namespace gridfill
