// Runs a request's graph on the GPU.
#pragma once

#include <span>

#include "server/backend/backend.h"
#include "server/backend/cuda/program.h"

namespace gridfill {

// With the copies to and from the host.
int64_t GuessCostNs(const GraphWork& work);

// Allocates the workspace. `work` outlives the program, and has its results once that has ended.
absl::StatusOr<Program> PlanGraph(const Gpu& gpu, GraphWork& work);

// The same, for buffers that lie at `addresses`.
void AddGraph(const Gpu& gpu, std::span<uint8_t* const> addresses, GraphWork& work,
              Program& program);

// The kernels alone. The nodes of a level start together, and the next level starts when all of
// them have ended.
Rounds RoundsOf(const Graph& graph, std::span<uint8_t* const> addresses);

}  // namespace gridfill
