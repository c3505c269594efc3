#include "server/rpc/call.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/log/log.h"
#include "absl/random/random.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "server/telemetry/log.h"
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

std::string NotLogged(int64_t count) {
  return count == 0 ? "" : absl::StrCat(" (after ", count, " that were not logged)");
}

}  // namespace

Call::Call(Services& services, grpc::CallbackServerContext& context, const char* method)
    : services_(services),
      context_(context),
      method_(method),
      request_id_(RequestId(context)),
      traceparent_(Header(context, "traceparent")),
      reader_(services.read_slots, services.pipeline.limits.message_bytes, Identify(),
              services.inflows->Find(context.peer())) {}

// A token with a name takes turns as one caller, whatever its connections and headers say.
Caller Call::Identify() {
  const absl::StatusOr<std::string> name =
      services_.tokens.Check(Header(context_, "authorization"));
  token_verdict_ = name.status();
  token_name_ = name.value_or("");
  const bool bulk = absl::EqualsIgnoreCase(Header(context_, "gridfill-priority"), "bulk");
  const std::string_view named = Header(context_, "gridfill-caller").substr(0, kMaxRequestIdBytes);
  std::string caller = named.empty() ? context_.peer() : absl::StrCat("for ", named);
  if (token_name_.empty()) return {std::move(caller), bulk};
  return {"token " + token_name_, bulk, std::move(caller)};
}

absl::Status Call::CheckTokenAgain() const {
  return services_.tokens.Check(Header(context_, "authorization")).status();
}

std::string Call::QuotedRequestId() const { return Quoted(request_id_); }

absl::Status Call::Open() {
  const int64_t open_calls = services_.calls.Add(*this);
  RETURN_IF_ERROR(token_verdict_);
  if (open_calls <= services_.options.max_calls) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      "the server is busy: it has as many calls open as it takes (--max_calls)");
}

absl::Status Call::ReadFailure() const {
  if (!reader_.MessageWasTooLarge()) {
    return absl::CancelledError("the call ended before its request was read whole");
  }
  return absl::OutOfRangeError(absl::StrCat("the message is past the limit of ",
                                            services_.pipeline.limits.message_bytes / kMiB,
                                            " MiB (--max_message_mib)"));
}

Clock::time_point Call::GiveUpAt(double waited_us) const {
  using Micros = std::chrono::duration<double, std::micro>;
  // The refusal comes at the next review, and should still reach the caller.
  const Micros left = context_.deadline() - std::chrono::system_clock::now();
  const Micros to_deadline = left - std::min<Micros>(2 * kReviewInterval, left / 8);
  const Micros allowed = services_.options.max_wait - Micros(waited_us);
  return Clock::now() + std::chrono::round<Clock::duration>(std::min(to_deadline, allowed));
}

grpc::Status Call::Conclude(const absl::Status& status) {
  // gRPC has answered an oversized message itself, so that status is for the log and the counters.
  const bool too_large = absl::IsOutOfRange(status);
  outcome_ = too_large ? absl::ResourceExhaustedError(status.message()) : status;
  SetWriting(true);
  if (!status.ok()) context_.AddTrailingMetadata("x-request-id", request_id_);
  if (absl::IsResourceExhausted(status)) {
    // A refusal costs a whole read, so callers stay away a while, and come back spread out.
    context_.AddTrailingMetadata("grpc-retry-pushback-ms",
                                 absl::StrCat(absl::Uniform(Random(), 200, 800)));
  }
  return {static_cast<grpc::StatusCode>(outcome_.code()), std::string(status.message())};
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
  services_.telemetry.CountCall(method_, outcome_.code(), token_name_);
  if (!outcome_.ok()) NoteFailure(outcome_);
}

void Call::NoteFailure(const absl::Status& status) const {
  // A stream's age says nothing of its requests.
  const Clock::duration took = is_stream() ? Clock::duration() : Clock::now() - opened_at_;
  services_.tracer.Record({method_, traceparent_, request_id_, token_name_, took, status.code()});
  // Limited apart, so that a flood of bad requests cannot hide the server's own faults.
  static LogLimiter own_faults;
  static LogLimiter others;
  const bool own = absl::IsInternal(status) || absl::IsUnavailable(status);
  const std::optional<int64_t> skipped = (own ? own_faults : others).Allow(Clock::now());
  if (!skipped) return;
  const std::string code = absl::StatusCodeToString(status.code());
  Log(own ? absl::LogSeverity::kError : absl::LogSeverity::kWarning,
      absl::StrCat("failed with ", code, ": ", Quoted(status.message()), NotLogged(*skipped)),
      code);
}

void Call::Log(absl::LogSeverity severity, std::string_view event, std::string_view code) const {
  const std::string trace_id = TraceIdOf(traceparent_);
  const LogFields fields({{"method", method_},
                          {"request_id", request_id_},
                          {"token", token_name_},
                          {"trace_id", trace_id},
                          {"code", code}});
  LOG(LEVEL(severity)) << method_ << " " << QuotedRequestId() << " " << event
                       << (token_name_.empty() ? "" : "; token ") << token_name_
                       << (trace_id.empty() ? "" : "; trace ") << trace_id;
}

void Call::Trace(const JobMetrics& metrics) const {
  const std::chrono::duration<double, std::micro> took(metrics.clock.total_us());
  services_.tracer.Record({method_, traceparent_, request_id_, token_name_,
                           std::chrono::ceil<Clock::duration>(took), absl::StatusCode::kOk,
                           &metrics});
}

void Call::Report(const JobMetrics& metrics, v1::LaunchMetrics& out) const {
  FillMetrics(metrics, out);
  out.set_request_id(request_id_);
  out.set_backend(services_.pipeline.backend->info().name);
  services_.telemetry.ObserveJob(metrics);
  if (std::chrono::duration<double, std::micro>(out.total_us()) > services_.options.slow_call) {
    LogSlow(metrics);
  }
}

void Call::LogSlow(const JobMetrics& metrics) const {
  static LogLimiter limiter;
  const std::optional<int64_t> skipped = limiter.Allow(Clock::now());
  if (!skipped) return;
  std::string stages;
  for (int stage = 0; stage < StageClock::kCount; ++stage) {
    absl::StrAppendFormat(&stages, "%s %s %.1f", stage == 0 ? ":" : ",", StageClock::kNames[stage],
                          metrics.clock.time_us(stage) / 1000);
  }
  Log(absl::LogSeverity::kWarning,
      absl::StrFormat("took %.1f ms%s%s", metrics.clock.total_us() / 1000, stages,
                      NotLogged(*skipped)),
      "");
}

}  // namespace gridfill
