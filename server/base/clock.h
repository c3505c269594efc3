// The clock for every duration and deadline.
#pragma once

#include <chrono>

namespace gridfill {

using Clock = std::chrono::steady_clock;

inline double MicrosSince(Clock::time_point start) {
  return std::chrono::duration<double, std::micro>(Clock::now() - start).count();
}

}  // namespace gridfill
