// Decodes a PNG's pixels: it inflates them, checks their checksum, and undoes the rows' filters.
#pragma once

#include "kernels/grid/variant.h"
#include "kernels/png/decode/memory.h"

namespace gridfill::unpng {

// One thread block reads a stream, at some 200 MB a second.
inline constexpr int kMostStreamBytes = 16 << 20;

int64_t CostNs(const Params& params);
// `report` gets the bits of Fault.
Rounds DecodeRounds(Params params, uint64_t* report);

// Runs the kernels' code on the host, and returns the report.
uint64_t DecodeOnHost(Params params);

}  // namespace gridfill::unpng
