// Whom a request is from, as far as the queues care.
#pragma once

#include <string>

namespace gridfill {

// While others wait too, bulk work gets one turn in this many.
inline constexpr int kBulkTurns = 8;

struct Caller {
  std::string connection;  // or whatever else takes turns as one, such as a token's name
  bool bulk = false;
  std::string member;  // these share the turns of `connection`, evenly
};

}  // namespace gridfill
