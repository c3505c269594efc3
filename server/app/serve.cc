#include "server/app/serve.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <thread>
#include <utility>

#include "absl/log/initialize.h"
#include "absl/log/log.h"
#include "absl/strings/str_join.h"
#include "grpc/grpc.h"
#include "server/base/allocator.h"
#include "server/base/bytes.h"
#include "server/base/machine.h"
#include "server/telemetry/log.h"

namespace gridfill {
namespace {

constexpr int kCannotStart = 1;
constexpr int kBackendFailed = 3;
// What leaving may take, beyond the grace period, before the process just exits.
constexpr auto kExitSlack = std::chrono::seconds(3);

// Handlers rather than a mask: libraries start threads before main, which would not have it.
std::atomic<bool> stop_requested = false;
std::atomic<int> forced_exit_status = 0;

void CatchSignals() {
  for (const int signal : {SIGTERM, SIGINT})
    std::signal(signal, [](int) { stop_requested = true; });
  std::signal(SIGALRM, [](int) { _exit(forced_exit_status); });
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGHUP, SIG_IGN);  // operators send it to reload, and the files are watched anyway
}

// Nothing that hangs, a GPU included, can keep the process alive for longer.
void ExitWithin(Clock::duration time, int status) {
  forced_exit_status = status;
  alarm(std::chrono::ceil<std::chrono::seconds>(time + kExitSlack).count());
}

void LogSummary(const ServerFlags& flags, const BackendInfo& backend, int port) {
  LOG(INFO) << "Back end " << backend.name << ": " << backend.device_name
            << (backend.sm_count > 0 ? absl::StrCat(", ", backend.sm_count, " SMs") : "") << ", "
            << flags.backend_options.threads << " host threads";
  for (const TuningRow& row : backend.tuning.rows) {
    LOG(INFO) << "For " << row.operation << " (" << row.workload << "), " << row.chosen
              << " is the fastest of " << row.candidates.size();
  }
  LOG(INFO) << "Limits: messages of " << flags.limits.message_bytes / kMiB << " MiB, images of "
            << flags.limits.image_pixels / 1'000'000 << " megapixels, "
            << flags.limits.work_bytes / kMiB << " MiB of admitted work, "
            << flags.limits.read_slots << " read slots";
  const std::string& address = flags.rpc.listen;
  const SecurityOptions& security = flags.rpc.security;
  LOG_IF(WARNING,
         !IsLocalAddress(address) && security.tls_cert.empty() && security.token_file.empty())
      << "Listening beyond loopback with neither TLS nor a token: anyone who can reach " << address
      << " can use this server and read its traffic";
  LOG(INFO) << "Serving on " << address.substr(0, address.rfind(':') + 1) << port;
}

// Looks after a running server until `keep_going` is false. Exits if the back end fails.
void Supervise(RpcServer& server, Pipeline& pipeline, Telemetry& telemetry,
               absl::FunctionRef<bool()> keep_going) {
  SpareMemory spare_memory;
  do {
    if (const absl::Status health = pipeline.backend->Health(); !health.ok()) {
      ExitWithin({}, kBackendFailed);
      LOG(ERROR) << "Exiting for a restart: " << health.message()
                 << ". Requests in flight: " << absl::StrJoin(server.OpenRequestIds(), ", ");
      server.Close(absl::StrCat("the server has failed: ", health.message()));
      _exit(kBackendFailed);  // workers may never return, so nothing can be destroyed
    }
    server.ReviewCalls();
    spare_memory.Review(Clock::now());
    const int64_t unread = server.calls_waiting_to_be_read();
    telemetry.SetLevels({pipeline.work.held_bytes(), pipeline.limits.work_bytes,
                         pipeline.backend->ReservedDeviceBytes(), server.open_calls(),
                         pipeline.live_jobs + unread, unread, pipeline.waiting_for_admission()});
    std::this_thread::sleep_for(kReviewInterval);
  } while (keep_going());
}

absl::Status Run(ServerFlags& flags, BackendFactory make_backend) {
  SizeThreadCaches(flags.backend_options.threads);
  Telemetry telemetry;
  if (!flags.metrics_listen.empty()) RETURN_IF_ERROR(telemetry.Listen(flags.metrics_listen));
  flags.backend_options.on_batch = [&telemetry](int size) { telemetry.ObserveBatch(size); };
  flags.backend_options.on_gpu_busy = [&telemetry](double busy_us) {
    telemetry.AddGpuBusyTime(busy_us);
  };
  ASSIGN_OR_RETURN(std::unique_ptr<Backend> backend, make_backend(flags.backend_options));
  for (const std::string& note :
       SettleLimits({HostMemoryBytes(), backend->info().free_device_bytes}, flags.limits)) {
    LOG(WARNING) << note;
  }
  telemetry.SetBackend(backend->info().name, backend->info().device_name);
  Pipeline pipeline(std::move(backend), flags.limits, flags.backend_options.threads);
  ASSIGN_OR_RETURN(
      const std::unique_ptr<RpcServer> server,
      RpcServer::Start(flags.rpc, flags.backend_options.max_batch, pipeline, telemetry));
  LogSummary(flags, pipeline.backend->info(), server->port());
  Supervise(*server, pipeline, telemetry, [] { return !stop_requested; });

  ExitWithin(flags.drain_delay + flags.shutdown_grace, 0);
  server->BecomeUnready();
  LOG(INFO) << "Stopping, with " << server->open_calls() << " calls open";
  Clock::time_point deadline = Clock::now() + flags.drain_delay;
  Supervise(*server, pipeline, telemetry, [&] { return Clock::now() < deadline; });
  server->StopAccepting();
  deadline += flags.shutdown_grace;
  Supervise(*server, pipeline, telemetry,
            [&] { return server->open_calls() > 0 && Clock::now() < deadline; });
  server->Close("the server is stopping");
  // Jobs of cancelled calls may still be ending, and they use all that is about to be destroyed.
  Supervise(*server, pipeline, telemetry, [&] { return pipeline.live_jobs > 0; });
  LOG(INFO) << "Stopped";
  return absl::OkStatus();
}

}  // namespace

int Serve(ServerFlags flags, BackendFactory make_backend) {
  absl::InitializeLog();
  grpc_init();
  ConfigureLog(flags.log_level == "info"      ? absl::LogSeverityAtLeast::kInfo
               : flags.log_level == "warning" ? absl::LogSeverityAtLeast::kWarning
                                              : absl::LogSeverityAtLeast::kError,
               flags.log_format == "json");
  CatchSignals();
  const absl::Status status = Run(flags, make_backend);
  LOG_IF(ERROR, !status.ok()) << "Cannot start: " << status.message();
  return status.ok() ? 0 : kCannotStart;
}

}  // namespace gridfill
