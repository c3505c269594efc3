// Reads a request's memory and time off its plan.
#pragma once

#include "server/plan/plan.h"

namespace gridfill {

// Plan::memory_bytes, for a plan whose graph is scheduled.
int64_t PeakMemoryBytes(const Plan& plan, std::span<const Input> inputs, bool on_gpu);

// What one core takes to decode the files that the GPU does not, and to finish the outputs.
int64_t DecodingCostNs(const Plan& plan, std::span<const Input> inputs);
int64_t FinishingCostNs(const Plan& plan);

}  // namespace gridfill
