#include "client/cli/report.h"

#include <algorithm>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "client/cli/escape.h"
#include "client/cli/files.h"
#include "gridfill/client.h"

namespace gridfill {
namespace {

std::string Duration(double time_us) {
  return time_us < 1000 ? absl::StrFormat("%.1f us", time_us)
                        : absl::StrFormat("%.2f ms", time_us / 1000);
}

std::string LaunchTable(const v1::LaunchMetrics& metrics) {
  if (metrics.launches().empty()) return "";
  int name_width = 6;
  for (const v1::Launch& launch : metrics.launches())
    name_width = std::max(name_width, static_cast<int>(launch.variant().size()));
  std::string table = absl::StrFormat(
      "\n  %-*s       us  blocks   yours  threads  waves  SMs  regs  shared  occup.\n", name_width,
      "launch");
  for (const v1::Launch& launch : metrics.launches()) {
    absl::StrAppendFormat(
        &table, "  %-*s %8.1f %7d %7d %8s %6.2f %4d %5d %7d %6.0f%%\n", name_width,
        launch.variant(), launch.kernel_us(), launch.grid_blocks(), launch.request_blocks(),
        absl::StrCat(launch.block_x(), "x", launch.block_y()), launch.waves(), launch.sms_used(),
        launch.registers_per_thread(), launch.shared_bytes_per_block(), 100 * launch.occupancy());
  }
  return table;
}

}  // namespace

std::string Describe(const v1::LaunchMetrics& metrics) {
  std::string text = absl::StrFormat(
      "  request   %s, on %s%s\n  total     %s, of which waiting %s, receiving %s and computing "
      "%s\n",
      metrics.request_id(), metrics.backend(),
      metrics.attempts() > 1 ? absl::StrCat(", after ", metrics.attempts(), " attempts") : "",
      Duration(metrics.total_us()),
      Duration(metrics.read_wait_us() + metrics.admit_wait_us() + metrics.queue_us()),
      Duration(metrics.read_us()), Duration(metrics.compute_us()));
  if (!metrics.decoder().empty()) {
    absl::StrAppendFormat(&text, "  decode    %s (%s)\n", Duration(metrics.decode_us()),
                          metrics.decoder());
  }
  const v1::Batch& batch = metrics.batch();
  absl::StrAppendFormat(&text, "  batch     #%d, of %d request%s", batch.id(), batch.size(),
                        batch.size() == 1 ? "" : "s");
  if (!metrics.launches().empty()) {
    absl::StrAppend(&text, "; upload ", Duration(batch.upload_us()), ", download ",
                    Duration(batch.download_us()));
  }
  text += "\n";
  if (!metrics.encoder().empty()) {
    absl::StrAppendFormat(&text, "  encode    %s (%s)\n", Duration(metrics.encode_us()),
                          metrics.encoder());
  }
  return text + LaunchTable(metrics);
}

std::string Describe(const v1::GetServerInfoResponse& info) {
  const v1::Limits& limits = info.limits();
  const uint32_t sm_count = info.device().sm_count();
  std::string text = absl::StrFormat(
      "version   %s\nback end  %s (%s%s)\n"
      "limits    messages of %d MiB, images of %d megapixels, %d MiB of admitted work, batches of "
      "%d\n",
      info.version(), info.backend(), info.device().name(),
      sm_count == 0 ? "" : absl::StrCat(", ", sm_count, " SMs"), limits.max_message_bytes() >> 20,
      limits.max_image_pixels() / 1'000'000, limits.max_work_bytes() >> 20, limits.max_batch());
  absl::StrAppendFormat(&text, "          chains of %d steps, %d outputs, %g s of computing\n",
                        limits.max_steps(), limits.max_outputs(), limits.max_cost_s());
  absl::StrAppendFormat(&text, "totals    %d requests in %d batches\n", info.totals().requests(),
                        info.totals().batches());
  for (const v1::Tuning& row : info.tuning()) {
    absl::StrAppend(&text, "\n", row.operation(), ": ", row.workload(), "\n");
    for (const v1::Candidate& candidate : row.candidates()) {
      absl::StrAppendFormat(&text, "  %-24s %10.1f us%s\n", candidate.variant(),
                            candidate.time_us(),
                            candidate.variant() == row.chosen() ? "  <- chosen" : "");
    }
  }
  return text;
}

std::string Describe(const v1::Source& source) {
  return absl::StrFormat("%s, %dx%d, orientation %d, %d frame%s, %s\n",
                         absl::StripPrefix(v1::ImageFormat_Name(source.format()), "IMAGE_FORMAT_"),
                         source.width(), source.height(), source.orientation(), source.frames(),
                         source.frames() == 1 ? "" : "s",
                         source.has_alpha() ? "with alpha" : "no alpha");
}

std::ostream& ReportStream(const std::string& result_path) {
  return IsStandardOutput(result_path) ? std::cerr : std::cout;
}

bool IsAboutTheServer(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsUnauthenticated(status) ||
         absl::IsUnimplemented(status);
}

absl::Status Explain(const absl::Status& status, const std::string& server) {
  if (status.ok()) return status;
  std::string text(status.message());
  if (absl::IsUnavailable(status)) {
    return absl::UnavailableError(
        absl::StrCat("the server at ", server, " is unavailable: ", text));
  }
  if (absl::IsUnimplemented(status)) {
    text = absl::StrCat("the server at ", server, " does not serve this call");
  } else if (absl::IsDeadlineExceeded(status)) {
    text = absl::StrCat("the call to ", server, " timed out: ", text);
  }
  const std::string id = RequestIdOf(status);
  return {status.code(), id.empty() ? text : absl::StrCat(text, " (request ", id, ")")};
}

void Complain(const absl::Status& status) {
  std::cerr << "gridfill: " << Printable(status.message()) << "\n";
}

}  // namespace gridfill
