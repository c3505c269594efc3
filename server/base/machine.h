// What this process may use of the machine. A control group's limits count, at any depth.
#pragma once

#include <cstdint>

namespace gridfill {

int64_t HostMemoryBytes();
int UsableCores();

}  // namespace gridfill
