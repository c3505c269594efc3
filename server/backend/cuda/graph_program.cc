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
  for (const Graph::Source& source : graph.sources())
    cost_ns += GatherAndUploadCostNs(graph.buffers()[source.buffer].size_bytes);
  for (const Graph::Result& result : graph.results()) {
    // A compressed result takes a small part of its buffer.
    cost_ns += TransferCostNs(graph.buffers()[result.buffer].size_bytes /
                              (result.written_bytes == nullptr ? 1 : 8));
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
  for (const Graph::Source& source : graph.sources())
    program.AddUpload(source.Get(), rows_of(source.buffer));
  program.AddRounds(RoundsOf(graph, addresses));

  std::vector<std::pair<size_t, DeviceRows>> of_unknown_length;
  work.results.resize(graph.results().size());
  for (size_t i = 0; const Graph::Result& result : graph.results()) {
    if (result.written_bytes == nullptr) {
      work.results[i++] = program.AddDownload(gpu, rows_of(result.buffer));
    } else {
      of_unknown_length.emplace_back(i++, rows_of(result.buffer));
    }
  }
  if (of_unknown_length.empty()) return;
  program.then = [&gpu, &work, later = std::move(of_unknown_length)](Program& self) {
    for (auto [i, rows] : later) {
      rows.row_bytes =
          std::min(rows.row_bytes, static_cast<int64_t>(*work.graph->results()[i].written_bytes));
      work.results[i] = self.AddDownload(gpu, rows);
    }
  };
}

}  // namespace gridfill
