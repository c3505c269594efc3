// Shorthands for work whose extent is one wide, such as a codec's.
#pragma once

#include <cstring>
#include <memory>
#include <vector>

#include "kernels/grid/variant.h"

namespace gridfill {

using Constants = std::shared_ptr<const std::vector<uint32_t>>;

// A copy that a kernel finds at Block::constants.
template <typename Value>
Constants AsConstants(const Value& value) {
  auto words = std::make_shared<std::vector<uint32_t>>(CeilDiv<size_t>(sizeof value, 4));
  std::memcpy(words->data(), &value, sizeof value);
  return words;
}

// Items for an extent that is one wide, such as a list of blocks. `cost_ns` is that of all rows.
template <typename Params>
Round RowsRound(const Variant& variant, const Params& params, int rows, double cost_ns,
                const Constants& constants = nullptr) {
  Round round;
  AddBands(variant, params, {0, 0, 1, rows}, (cost_ns + 1) / rows, round, constants);
  return round;
}

inline Round Reporting(Round round, uint64_t* report) {
  for (WorkItem& item : round) item.report = report;
  return round;
}

}  // namespace gridfill
