#include "client/cli/gateway/http/reader.h"

#include <algorithm>
#include <boost/asio/as_tuple.hpp>
#include <boost/asio/cancel_at.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/basic_parser.hpp>
#include <utility>

#include "absl/random/random.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace gridfill {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using boost::beast::string_view;
using boost::system::error_code;
using Code = absl::StatusCode;

constexpr size_t kMaxTargetBytes = 65'536;  // room for a few thousand regions in a query
constexpr size_t kMaxHeadBytes = 2 * kMaxTargetBytes;
constexpr size_t kMaxHeaders = 200;
constexpr size_t kMaxRequestIdBytes = 256;  // as in the server

}  // namespace

// Puts what Beast finds straight into a request. Trailers and chunk extensions are dropped.
class RequestReader::Parser : public http::basic_parser<true> {
 public:
  Parser(HttpRequest& request, int64_t body_bytes) : request_(request) {
    header_limit(kMaxHeadBytes);
    body_limit(body_bytes);
  }

  int version() const { return version_; }

 private:
  void on_request_impl(http::verb, string_view method, string_view target, int version,
                       error_code&) override {
    request_.method = method;
    request_.target = target;
    version_ = version;
  }
  void on_field_impl(http::field, string_view name, string_view value, error_code& error) override {
    request_.headers.emplace_back(name, value);
    if (request_.headers.size() > kMaxHeaders) error = http::error::header_limit;
  }
  size_t on_body_impl(string_view bytes, error_code&) override {
    request_.body.Append(bytes);
    return bytes.size();
  }
  size_t on_chunk_body_impl(uint64_t, string_view bytes, error_code& error) override {
    return on_body_impl(bytes, error);
  }
  void on_response_impl(int, string_view, int, error_code&) override {}
  void on_trailer_field_impl(http::field, string_view, string_view, error_code&) override {}
  void on_header_impl(error_code&) override {}
  void on_body_init_impl(const boost::optional<uint64_t>&, error_code&) override {}
  void on_chunk_header_impl(uint64_t, string_view, error_code&) override {}
  void on_finish_impl(error_code&) override {}

  HttpRequest& request_;
  int version_ = 0;
};

RequestReader::RequestReader(asio::ip::tcp::socket& socket, Site& site)
    : socket_(socket), site_(site) {
  error_code gone;
  peer_ = socket.remote_endpoint(gone);
}

RequestReader::~RequestReader() = default;

bool RequestReader::can_go_on() const {
  return !refused_ && parser_->is_done() && parser_->keep_alive();
}

Async<bool> RequestReader::AwaitStart(absl::Duration timeout) {
  parser_.reset();
  const auto deadline = DeadlineIn(timeout);
  // Some clients end a body with a spare line break.
  while (true) {
    const std::string_view start(static_cast<const char*>(unparsed_.data().data()),
                                 unparsed_.size());
    unparsed_.consume(std::min(start.find_first_not_of("\r\n"), start.size()));
    unparsed_.shrink_to_fit();
    if (unparsed_.size() > 0) co_return true;
    const auto [error, size_bytes] = co_await socket_.async_read_some(
        unparsed_.prepare(1024), asio::cancel_at(deadline, asio::as_tuple(asio::use_awaitable)));
    if (error || std::chrono::steady_clock::now() >= deadline) co_return false;
    unparsed_.commit(size_bytes);
  }
}

Async<std::optional<HttpReply>> RequestReader::ReadHead(HttpRequest& request,
                                                        absl::Duration timeout) {
  parser_ = std::make_unique<Parser>(request, site_.options.body_bytes);
  deadline_ = DeadlineIn(timeout);
  std::optional<HttpReply> refusal = co_await Read(request, /*whole=*/false);
  if (!refusal) refusal = CheckHead(request);
  refused_ = refusal.has_value();
  co_return refusal;
}

Async<std::optional<HttpReply>> RequestReader::ReadBody(HttpRequest& request) {
  if (parser_->is_done()) co_return std::nullopt;
  if (!site_.memory.HasRoomFor(static_cast<int64_t>(parser_->content_length().value_or(0))))
    co_return Refusal(request, asio::error::no_buffer_space);
  if (parser_->version() >= 11 &&
      absl::EqualsIgnoreCase(request.Header("Expect"), "100-continue")) {
    constexpr std::string_view kGoOn = "HTTP/1.1 100 Continue\r\n\r\n";
    co_await asio::async_write(socket_, asio::buffer(kGoOn),
                               asio::cancel_at(deadline_, asio::use_awaitable));
  }
  std::optional<HttpReply> refusal = co_await Read(request, /*whole=*/true);
  refused_ = refusal.has_value();
  unparsed_.shrink_to_fit();
  co_return refusal;
}

// Memory is charged as bytes arrive, so that a promise of a large body takes none.
Async<std::optional<HttpReply>> RequestReader::Read(HttpRequest& request, bool whole) {
  const auto done = [&] { return whole ? parser_->is_done() : parser_->is_header_done(); };
  error_code error;
  for (size_t read_bytes = 0, charged_bytes = request.body.size(); !error && !done();) {
    if (unparsed_.size() > 0) unparsed_.consume(parser_->put(unparsed_.data(), error));
    if (unparsed_.size() > 0 && !error) continue;
    if (error == http::error::need_more) error = {};
    if (error || done()) break;
    // A sender's buffer grows with what it has sent.
    const size_t room_bytes = std::clamp<size_t>(read_bytes, 4096, 1 << 18);
    const size_t held_bytes =
        (whole ? request.body.size() + unparsed_.size() : 2 * read_bytes) + room_bytes;
    if (held_bytes > charged_bytes && !request.memory.Add(static_cast<int64_t>(
                                          held_bytes - std::exchange(charged_bytes, held_bytes)))) {
      error = asio::error::no_buffer_space;
    } else if (unparsed_.size() > kMaxHeadBytes) {
      error = http::error::header_limit;
    } else if (std::chrono::steady_clock::now() >= deadline_) {
      error = asio::error::operation_aborted;
    } else {
      size_t size_bytes = 0;
      std::tie(error, size_bytes) = co_await socket_.async_read_some(
          unparsed_.prepare(room_bytes),
          asio::cancel_at(deadline_, asio::as_tuple(asio::use_awaitable)));
      unparsed_.commit(size_bytes);
      read_bytes += size_bytes;
    }
  }
  if (!whole) Identify(request);
  if (!error) co_return std::nullopt;
  request.body.Clear();
  request.memory.Clear();
  unparsed_ = {};
  co_return Refusal(request, error);
}

void RequestReader::Identify(HttpRequest& request) const {
  thread_local absl::InsecureBitGen random;
  request.id = request.Header("X-Request-Id").substr(0, kMaxRequestIdBytes);
  if (request.id.empty() || !std::ranges::all_of(request.id, absl::ascii_isprint))
    request.id = absl::StrFormat("%016x", absl::Uniform<uint64_t>(random));
  request.caller =
      site_.options.proxies.CallerBehind(peer_.address(), request.Header("X-Forwarded-For"))
          .value_or(absl::StrCat(peer_.address().to_string(), ":", peer_.port()));
}

std::optional<HttpReply> RequestReader::CheckHead(const HttpRequest& request) const {
  // A proxy in front might frame any other encoding differently, and so slip in a request.
  const auto is_encoding = [](const NamedValue& header) {
    return absl::EqualsIgnoreCase(header.first, "Transfer-Encoding");
  };
  if (const auto count = std::ranges::count_if(request.headers, is_encoding);
      count > 0 &&
      (count > 1 || parser_->version() < 11 || !request.Header("Content-Length").empty() ||
       !absl::EqualsIgnoreCase(request.Header("Transfer-Encoding"), "chunked"))) {
    return Refusal(request, http::error::bad_transfer_encoding);
  }
  if (request.target.size() > kMaxTargetBytes) return Refusal(request, http::error::header_limit);
  const std::string encoding = request.Header("Content-Encoding");
  if (encoding.empty() || absl::EqualsIgnoreCase(encoding, "identity")) return std::nullopt;
  return ErrorReply(request, Code::kInvalidArgument, 415,
                    "send the body without a Content-Encoding");
}

HttpReply RequestReader::Refusal(const HttpRequest& request, error_code error) const {
  const auto reply = [&](Code code, int status, const auto&... message) {
    return ErrorReply(request, code, status, absl::StrCat(message...));
  };
  if (error == asio::error::no_buffer_space)
    return reply(Code::kResourceExhausted, 503, MemoryBound::Full().message());
  if (error == asio::error::operation_aborted) {
    return reply(Code::kDeadlineExceeded, 408, "the request did not arrive within the gateway's ",
                 "--io-timeout of ", absl::FormatDuration(site_.options.io_timeout));
  }
  if (error == http::error::body_limit) {
    return reply(Code::kResourceExhausted, 413, "the body is larger than the gateway's ",
                 "--max-body-mib of ", site_.options.body_bytes >> 20);
  }
  if (error != http::error::header_limit) {
    return reply(Code::kInvalidArgument, 400,
                 "the request is cut short or is not valid HTTP/1.1: ", error.message());
  }
  if (request.target.empty() || request.target.size() > kMaxTargetBytes)
    return reply(Code::kInvalidArgument, 414, "the path and query are longer than ",
                 kMaxTargetBytes, " bytes");
  return reply(Code::kInvalidArgument, 431, "the request has more than ", kMaxHeaders,
               " headers, or its head is longer than ", kMaxHeadBytes, " bytes");
}

}  // namespace gridfill
