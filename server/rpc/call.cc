#include "server/rpc/call.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/log/log.h"
#include "absl/random/random.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "server/telemetry/log_limiter.h"

namespace gridfill {
namespace {

constexpr size_t kMaxRequestIdBytes = 256;

absl::InsecureBitGen& Random() {
  thread_local absl::InsecureBitGen random;
  return random;
}

std::string_view Header(const grpc::CallbackServerContext& context, const char* name) {
  const auto found = context.client_metadata().find(name);
  if (found == context.client_metadata().end()) return {};
  return {found->second.data(), found->second.size()};
}

std::string RequestId(const grpc::CallbackServerContext& context) {
  const std::string_view given = Header(context, "x-request-id").substr(0, kMaxRequestIdBytes);
  if (given.empty()) return absl::StrFormat("%016x", absl::Uniform<uint64_t>(Random()));
  return std::ranges::all_of(given, absl::ascii_isprint) ? std::string(given)
                                                         : absl::CHexEscape(given);
}

std::string Quoted(std::string_view text) {
  return absl::StrCat("\"", absl::CHexEscape(text), "\"");
}

}  // namespace

Call::Call(Services& services, grpc::CallbackServerContext& context, const char* method)
    : services_(services),
      context_(context),
      method_(method),
      connection_(context.peer()),
      request_id_(RequestId(context)) {}

std::string Call::QuotedRequestId() const { return Quoted(request_id_); }

absl::Status Call::Open() {
  const int64_t open_calls = services_.calls.Add(*this);
  RETURN_IF_ERROR(services_.token.Check(Header(context_, "authorization")));
  if (open_calls <= services_.max_calls) return absl::OkStatus();
  return absl::ResourceExhaustedError("the server is busy: it has as many calls open as it takes");
}

grpc::Status Call::Conclude(const absl::Status& status) {
  outcome_ = status;
  SetWriting(true);
  if (absl::IsResourceExhausted(status)) {
    // A refusal costs a whole read, so callers stay away a while, and come back spread out.
    context_.AddTrailingMetadata("grpc-retry-pushback-ms",
                                 absl::StrCat(absl::Uniform(Random(), 200, 800)));
  }
  return {static_cast<grpc::StatusCode>(status.code()), std::string(status.message())};
}

void Call::Close() {
  services_.calls.Remove(*this);
  if (!aborted_with_.ok()) {
    outcome_ = aborted_with_;
  } else if (absl::IsCancelled(outcome_) &&
             context_.deadline() <
                 std::chrono::system_clock::now() + std::chrono::milliseconds(20)) {
    // A caller whose deadline passes cancels, a little before this side's copy of it passes.
    outcome_ = absl::DeadlineExceededError("the call's deadline passed");
  }
  services_.telemetry.CountCall(method_, outcome_.code());
  if (!outcome_.ok()) LogFailure(outcome_);
}

void Call::LogFailure(const absl::Status& status) const {
  // Limited apart, so that a flood of bad requests cannot hide the server's own faults.
  static LogLimiter own_faults;
  static LogLimiter others;
  const bool own = absl::IsInternal(status) || absl::IsUnavailable(status);
  const std::optional<int64_t> skipped = (own ? own_faults : others).Allow(Clock::now());
  if (!skipped) return;
  LOG(LEVEL(own ? absl::LogSeverity::kError : absl::LogSeverity::kWarning))
      << method_ << " " << QuotedRequestId() << " failed with "
      << absl::StatusCodeToString(status.code()) << ": " << Quoted(status.message())
      << (*skipped == 0 ? "" : absl::StrCat(" (after ", *skipped, " that were not logged)"));
}

void Call::Report(const JobMetrics& metrics, Clock::time_point read_at,
                  v1::LaunchMetrics& out) const {
  FillMetrics(metrics, out);
  out.set_request_id(request_id_);
  out.set_backend(services_.pipeline.backend->info().name);
  out.set_total_us(MicrosSince(read_at));
  services_.telemetry.ObserveJob(metrics, out.total_us());
}

}  // namespace gridfill
