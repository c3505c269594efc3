#include "server/backend/cuda/graph_program.h"

#include <utility>

namespace gridfill {

Rounds RoundsOf(const Graph& graph, std::span<uint8_t* const> addresses) {
  Rounds rounds;
  size_t first = 0;
  for (int level = 0; const Graph::Node& node : graph.nodes()) {
    if (std::exchange(level, node.level) != node.level) first = rounds.size();
    Merge(node.op->GpuWork(graph.ImagesOf(node, addresses)), rounds, first);
  }
  return rounds;
}

int64_t GuessCostNs(const GraphWork& work) {
  const Graph& graph = *work.graph;
  int64_t cost_ns = graph.cost_ns();
  for (const Graph::Feed& feed : graph.feeds())
    cost_ns += GatherAndUploadCostNs(graph.buffers()[feed.buffer].size_bytes);
  for (const Graph::BufferId result : graph.results()) {
    // A compressed result takes a small part of its buffer.
    cost_ns += TransferCostNs(graph.buffers()[result].size_bytes /
                              (graph.buffers()[result].length_reported ? 8 : 1));
  }
  return cost_ns;
}

absl::StatusOr<Program> PlanGraph(const Gpu& gpu, GraphWork& work) {
  Program program;
  ASSIGN_OR_RETURN(uint8_t* workspace, program.Allocate(gpu, work.graph->workspace_bytes()));
  AddGraph(gpu, work.graph->Addresses(workspace), work, program);
  return program;
}

void AddGraph(const Gpu& gpu, std::span<uint8_t* const> addresses, GraphWork& work,
              Program& program) {
  const Graph& graph = *work.graph;
  const auto rows_of = [&](Graph::BufferId id) {
    return RowsOf(graph.buffers()[id], addresses[id]);
  };
  for (const Graph::Feed& feed : graph.feeds()) program.AddUpload(feed.Get(), rows_of(feed.buffer));
  program.AddRounds(RoundsOf(graph, addresses));

  std::vector<std::pair<size_t, DeviceRows>> of_unknown_length;
  work.results.resize(graph.results().size());
  for (size_t i = 0; const Graph::BufferId result : graph.results()) {
    if (!graph.buffers()[result].length_reported) {
      work.results[i++] = program.AddDownload(gpu, rows_of(result));
    } else {
      of_unknown_length.emplace_back(i++, rows_of(result));
    }
  }
  if (of_unknown_length.empty()) return;
  program.then = [&gpu, &work, later = std::move(of_unknown_length)](Program& self) {
    for (auto [i, rows] : later) {
      const uint64_t length_bytes = work.graph->buffers()[work.graph->results()[i]].report;
      rows.row_bytes = std::min(rows.row_bytes, static_cast<int64_t>(length_bytes));
      work.results[i] = self.AddDownload(gpu, rows);
    }
  };
}

}  // namespace gridfill
