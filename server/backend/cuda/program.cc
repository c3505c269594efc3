#include "server/backend/cuda/program.h"

#include <algorithm>
#include <utility>

#include "server/base/bytes.h"

namespace gridfill {
namespace {

// Calls `visit(row, column_bytes, band)` for bands of whole rows, or of parts of one very long row.
template <typename Visit>
void ForEachBand(DeviceRows all, Visit visit) {
  const int64_t band_rows = std::max<int64_t>(kTransferBandBytes / all.pitch_bytes, 1);
  for (int64_t row = 0; row < all.rows; row += band_rows) {
    for (int64_t column = 0; column < all.row_bytes; column += kTransferBandBytes) {
      visit(row, column,
            DeviceRows{all.data + row * all.pitch_bytes + column, all.pitch_bytes,
                       std::min(kTransferBandBytes, all.row_bytes - column),
                       std::min(band_rows, all.rows - row)});
    }
  }
}

}  // namespace

int64_t TransferCostNs(int64_t bytes) { return 2000 + bytes / 40; }

int64_t GatherAndUploadCostNs(int64_t bytes) { return TransferCostNs(bytes) + bytes / 2; }

int64_t Step::cost_ns() const {
  if (const auto* item = std::get_if<WorkItem>(&action)) return 100 + item->cost_ns;
  const auto* upload = std::get_if<Upload>(&action);
  return TransferCostNs((upload ? upload->to : std::get<Download>(action).from).span_bytes());
}

absl::StatusOr<uint8_t*> Program::Allocate(const Gpu& gpu, int64_t size_bytes) {
  ASSIGN_OR_RETURN(DeviceBuffer buffer, gpu.Allocate(size_bytes));
  return buffers.emplace_back(std::move(buffer)).get();
}

void Program::AddUpload(const absl::Cord& source, int64_t stride_bytes, DeviceRows to) {
  ForEachBand(to, [&](int64_t row, int64_t column_bytes, DeviceRows band) {
    steps.push_back(
        {kUpload, Upload{source, row * stride_bytes + column_bytes, stride_bytes, band}});
  });
}

void Program::AddUpload(std::string_view bytes, uint8_t* to) {
  const int64_t size_bytes = std::ssize(bytes);
  AddUpload(absl::MakeCordFromExternal(bytes, [] {}), size_bytes, {to, size_bytes, size_bytes, 1});
}

void Program::AddKernels(int phase, std::vector<WorkItem> items) {
  for (WorkItem& item : items) steps.push_back({phase, std::move(item)});
}

void Program::AllowOtherVariants() {
  for (Step& step : steps) {
    if (auto* item = std::get_if<WorkItem>(&step.action)) item->pinned = false;
  }
}

void Program::AddDownload(const Gpu& gpu, DeviceRows from,
                          absl::AnyInvocable<void(absl::Cord)> deliver) {
  const int64_t size_bytes = from.rows * from.row_bytes;
  HostBuffer packed =
      from.span_bytes() == size_bytes ? gpu.AllocateResult(size_bytes) : HostBuffer(size_bytes);
  ForEachBand(from, [&](int64_t row, int64_t column_bytes, DeviceRows band) {
    steps.push_back({kDownload, Download{band, packed.data() + row * from.row_bytes + column_bytes,
                                         packed.pinned()}});
  });
  publish = [packed = std::move(packed), deliver = std::move(deliver)]() mutable {
    deliver(std::move(packed).ToCord());
  };
}

}  // namespace gridfill
