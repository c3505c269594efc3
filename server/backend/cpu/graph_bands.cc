#include <cstring>
#include <map>
#include <utility>

#include "server/backend/cpu/bands.h"

namespace gridfill {
namespace {

constexpr int kCopiedBytesPerNs = 4;

void AddGather(const HostRows& from, const DeviceRows& to, Bands& bands) {
  AddRowBands(bands, {.height = static_cast<int>(to.rows)}, to.row_bytes / kCopiedBytesPerNs,
              [=](Rect band) {
                GatherRows(from.bytes, band.y * from.stride_bytes, from.stride_bytes, to.row_bytes,
                           band.height, to.data + band.y * to.pitch_bytes, to.pitch_bytes);
              });
}

// Closes the gaps between the rows, in place.
void AddPacking(const DeviceRows& rows, Bands& bands) {
  if (rows.pitch_bytes == rows.row_bytes) return;
  AddRowBands(bands, {.height = static_cast<int>(rows.rows)}, rows.row_bytes / kCopiedBytesPerNs,
              [=](Rect band) {
                for (int y = band.y; y < band.bottom(); ++y) {
                  std::memmove(rows.data + y * rows.row_bytes, rows.data + y * rows.pitch_bytes,
                               rows.row_bytes);
                }
              });
}

}  // namespace

Bands GraphBands(GraphWork& work) {
  const Graph& graph = *work.graph;
  HostBuffer workspace(graph.workspace_bytes());
  std::vector<uint8_t*> addresses = graph.Addresses(workspace.data());
  std::map<Graph::BufferId, HostBuffer> results;  // several outputs may have the same one
  for (const Graph::BufferId result : graph.results()) {
    addresses[result] =
        results.try_emplace(result, graph.buffers()[result].size_bytes).first->second.data();
  }
  const auto rows_of = [&](Graph::BufferId id) {
    return RowsOf(graph.buffers()[id], addresses[id]);
  };
  Bands bands;
  for (const Graph::Feed& feed : graph.feeds()) AddGather(feed.Get(), rows_of(feed.buffer), bands);
  for (const Graph::Node& node : graph.nodes())
    Append(node.cpu_op->CpuWork(graph.ImagesOf(node, addresses)), bands);
  for (const auto& [buffer, memory] : results) AddPacking(rows_of(buffer), bands);
  // Bands are destroyed in order, so this one keeps the memory for all the others.
  AddBand(bands, 0, [&work, workspace = std::move(workspace), results = std::move(results)] {
    for (const Graph::BufferId result : work.graph->results()) {
      const absl::Cord padded = HostBuffer(results.at(result)).ToCord();
      work.results.push_back(padded.Subcord(0, work.graph->layout(result).size_bytes()));
    }
  });
  return bands;
}

}  // namespace gridfill
