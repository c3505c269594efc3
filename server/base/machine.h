// What this process may use of the machine. A control group's limits count, at any depth.
#pragma once

#include <cstdint>

namespace gridfill {

int64_t HostMemoryBytes();
int UsableCores();
// What it holds of the host's memory now.
int64_t ResidentBytes();

}  // namespace gridfill
