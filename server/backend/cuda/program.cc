#include "server/backend/cuda/program.h"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <utility>

#include "server/base/bytes.h"
#include "server/base/exceptions.h"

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

absl::StatusOr<uint8_t*> Program::Allocate(const Gpu& gpu, int64_t size_bytes) {
  ASSIGN_OR_RETURN(DeviceBuffer buffer, gpu.Allocate(size_bytes));
  return buffers.emplace_back(std::move(buffer)).get();
}

void Program::AddUpload(const HostRows& source, DeviceRows to) {
  ForEachBand(to, [&](int64_t row, int64_t column_bytes, DeviceRows band) {
    uploads.push_back(
        {source.bytes, row * source.stride_bytes + column_bytes, source.stride_bytes, band});
  });
}

void Program::AddUpload(std::string_view bytes, uint8_t* to) {
  const int64_t size_bytes = std::ssize(bytes);
  AddUpload({absl::MakeCordFromExternal(bytes, [] {}), size_bytes},
            {to, size_bytes, size_bytes, 1});
}

void Program::AddRounds(Rounds more) { std::ranges::move(more, std::back_inserter(rounds)); }

absl::Cord Program::AddDownload(const Gpu& gpu, DeviceRows from) {
  const int64_t size_bytes = from.rows * from.row_bytes;
  HostBuffer packed =
      from.span_bytes() == size_bytes ? gpu.AllocateResult(size_bytes) : HostBuffer(size_bytes);
  ForEachBand(from, [&](int64_t row, int64_t column_bytes, DeviceRows band) {
    downloads.push_back(
        {band, packed.data() + row * from.row_bytes + column_bytes, packed.pinned()});
  });
  return std::move(packed).ToCord();
}

bool Program::RunsLong() const {
  return std::ranges::any_of(rounds | std::views::join, &WorkItem::runs_long);
}

bool Program::RunsLongNext() const {
  return uploads.empty() && !rounds.empty() &&
         std::ranges::any_of(rounds.front(), &WorkItem::runs_long);
}

bool Program::Continue() {
  if (has_work() || !then) return has_work();
  status = CatchExceptions([&] {
    std::exchange(then, nullptr)(*this);
    return absl::OkStatus();
  });
  if (!status.ok()) downloads.clear();
  return has_work();
}

int64_t Program::CostNs(int64_t enough_ns) const {
  int64_t cost_ns = 0;
  const auto add = [&](const auto& steps) {
    for (auto step = steps.begin(); cost_ns < enough_ns && step != steps.end(); ++step)
      cost_ns += gridfill::CostNs(*step);
  };
  add(uploads);
  for (auto round = rounds.begin(); cost_ns < enough_ns && round != rounds.end(); ++round)
    add(*round);
  add(downloads);
  return cost_ns;
}

}  // namespace gridfill
