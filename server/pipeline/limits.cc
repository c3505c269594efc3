#include "server/pipeline/limits.h"

#include <algorithm>

#include "server/base/bytes.h"
#include "server/base/status.h"

namespace gridfill {
namespace {

constexpr int64_t kDefaultMessageBytes = 256 * kMiB;
constexpr int64_t kDefaultImagePixels = 120'000'000;
constexpr int64_t kLargestDefaultWorkBytes = 16384 * kMiB;
// A 120-megapixel photo at the largest sigma takes 0.1 s on a GPU, and a minute on a CPU.
constexpr int64_t kDefaultGpuCostNs = 20'000'000'000;
constexpr int64_t kDefaultCpuCostNs = 600'000'000'000;
constexpr int64_t kReplyOverheadBytes = 4096;
constexpr int64_t kLaunchRecordBytes = 100;

// The most that one request is charged: a product by its message, and a blur by its pixels beside
// a quarter of the budget for its file and fixed scratch.
constexpr int64_t kWorstBytesPerMessageByte = 22;
constexpr int64_t kWorstBytesPerPixel = 64;

}  // namespace

std::vector<std::string> SettleLimits(MachineMemory memory, Limits& limits) {
  if (limits.work_bytes == 0) {
    limits.work_bytes = std::min(kLargestDefaultWorkBytes, memory.host_bytes / 2);
    if (memory.device_bytes > 0) {
      limits.work_bytes = std::min(limits.work_bytes, memory.device_bytes / 4 * 3);
    }
  }
  // The host's codecs are no quicker beside a GPU, and hold no part of it.
  limits.total_cost_ns = limits.cost_ns == 0 ? kDefaultCpuCostNs : limits.cost_ns;
  if (limits.cost_ns == 0)
    limits.cost_ns = memory.device_bytes > 0 ? kDefaultGpuCostNs : kDefaultCpuCostNs;
  std::vector<std::string> notes;
  for (const auto& [name, bytes] :
       {std::pair{"host", memory.host_bytes}, {"GPU", memory.device_bytes}}) {
    if (bytes == 0 || limits.work_bytes <= bytes) continue;
    notes.push_back(absl::StrCat("--max_work_mib=", limits.work_bytes / kMiB, " is more than the ",
                                 name, "'s ", bytes / kMiB,
                                 " MiB, so a peak can run out of memory"));
  }
  const auto settle = [&](int64_t& limit, int64_t usual, int64_t affordable, int64_t unit,
                          const char* name, const char* unit_name) {
    if (limit != 0) return;
    limit = std::clamp(affordable / unit * unit, unit, usual);
    if (limit == usual) return;
    notes.push_back(absl::StrCat("Lowered the ", name, " limit to ", limit / unit, " ", unit_name,
                                 ", to fit a work budget of ", limits.work_bytes / kMiB, " MiB"));
  };
  settle(limits.message_bytes, kDefaultMessageBytes, limits.work_bytes / kWorstBytesPerMessageByte,
         kMiB, "message", "MiB");
  settle(limits.image_pixels, kDefaultImagePixels, limits.work_bytes / 4 * 3 / kWorstBytesPerPixel,
         1'000'000, "image", "megapixels");
  if (limits.read_slots == 0) {
    const int64_t spare_bytes =
        std::min(limits.work_bytes / 2, (memory.host_bytes - limits.work_bytes) / 4);
    limits.read_slots =
        static_cast<int>(std::clamp<int64_t>(spare_bytes / limits.message_bytes, 8, 256));
  }
  limits.prefetch_budget_bytes =
      std::min(limits.work_bytes, (memory.host_bytes - limits.work_bytes) / 8);
  return notes;
}

absl::Status CheckResultSize(int64_t size_bytes, const Limits& limits, size_t launches) {
  const auto metrics_bytes =
      std::max(kReplyOverheadBytes,
               kReplyOverheadBytes / 2 + kLaunchRecordBytes * static_cast<int64_t>(launches));
  if (size_bytes + metrics_bytes <= limits.message_bytes) return absl::OkStatus();
  return Invalid("the result of ", size_bytes,
                 " bytes and its metrics do not fit the message limit of ",
                 limits.message_bytes / kMiB, " MiB (--max_message_mib)");
}

}  // namespace gridfill
