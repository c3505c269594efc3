#include "server/plan/costs.h"

#include <algorithm>

#include "server/plan/overlays.h"

namespace gridfill {

// Decoding, computing and encoding each give their memory back. The payload counts throughout.
int64_t PeakMemoryBytes(const Plan& plan, std::span<const Input> inputs, bool on_gpu) {
  const Graph& graph = plan.graph;
  const int frames = inputs[0].frames();
  // Each frame has its own copy of the nodes and of their work.
  constexpr int64_t kNodeBytes = 1024;
  int64_t held =
      graph.host_bytes() * frames + (frames > 1) * kNodeBytes * std::ssize(graph.nodes());
  int64_t decoded = 0, decoding = 0, finishing = 0;
  for (const Input& input : inputs) {
    held += static_cast<int64_t>(input.is_file() ? input.file.size() : input.pixels.bytes.size());
    if (input.role == Input::kOverlay) decoded += ShowingNeeds(input, inputs[0]).host_bytes;
    if (!input.header) continue;
    held += std::ssize(input.header->icc_profile);
    if (&input == inputs.data() && plan.decoding.decoder != nullptr) {
      held += plan.decoding.decoder->host_part_bytes();
      continue;
    }
    decoded += input.layout.size_bytes() * input.frames();
    decoding = std::max(decoding, input.header->decode_scratch_bytes);
  }
  for (const PlannedOutput& output : plan.outputs) finishing += output.encoding.needs.host_bytes;
  const int64_t results = graph.result_bytes();
  const int64_t computing = decoded + results + (on_gpu ? 0 : graph.workspace_bytes());
  return std::max(held + std::max({decoded + decoding, computing, results + finishing}),
                  graph.workspace_bytes());
}

int64_t DecodingCostNs(const Plan& plan, std::span<const Input> inputs) {
  int64_t cost_ns = 0;
  for (const Input& input : inputs.subspan(plan.decoding.all_on_gpu() ? 1 : 0)) {
    if (input.header) cost_ns += DecodeCostNs(*input.header);
    if (input.role == Input::kOverlay) cost_ns += ShowingNeeds(input, inputs[0]).cost_ns;
  }
  return cost_ns;
}

int64_t FinishingCostNs(const Plan& plan) {
  int64_t cost_ns = 0;
  for (const PlannedOutput& output : plan.outputs) cost_ns += output.encoding.needs.cost_ns;
  return cost_ns;
}

}  // namespace gridfill
