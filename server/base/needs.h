// What a piece of work takes, for the budget of memory and the limit on time.
#pragma once

#include <cstdint>

namespace gridfill {

struct Needs {
  Needs& operator+=(const Needs& more) {
    scratch_bytes += more.scratch_bytes;
    host_bytes += more.host_bytes;
    cost_ns += more.cost_ns;
    return *this;
  }

  int64_t scratch_bytes = 0;  // back-end memory that lasts while it runs
  int64_t host_bytes = 0;     // the most that it holds itself, such as tables
  int64_t cost_ns = 0;        // a rough guess at its time
};

}  // namespace gridfill
