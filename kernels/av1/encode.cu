#include "kernels/av1/commit.h"
#include "kernels/av1/prepare.h"
#include "kernels/av1/search.h"
#include "kernels/grid/rows.h"
#include "kernels/grid/warp.cuh"

namespace gridfill::av1 {
namespace {

// For each superblock, on a full card.
constexpr double kConvertNs = 30, kSearchNs = 1500, kCommitNs = 1000;

template <typename Step>
Round RoundOf(const Params& params, double cost_ns) {
  static const Variant& variant = *new Variant(WarpVariant<Step, 4>(Variant::kEncode));
  return RowsRound(variant, params, Step::Warps(params), cost_ns);
}

double Effort(const Params& params) {
  return Memory(params).superblock_count() * (params.settings.thorough ? 2.0 : 1.0);
}

// A warp takes a good part of a millisecond over one superblock.
bool RunsLong(const Params& params) { return Memory(params).superblock_count() > 2; }

}  // namespace

int64_t CostNs(const Params& params) {
  return static_cast<int64_t>(Effort(params) * (kConvertNs + kSearchNs + kCommitNs));
}

std::span<const Variant> CommitVariants() {
  static const auto* const variants =
      new std::vector{WarpVariant<Commit, 2>(Variant::kEncode, true),
                      WarpVariant<Commit, 1>(Variant::kEncode, true)};
  return *variants;
}

Rounds EncodeRounds(const Params& params, const Variant& commit, uint64_t* report) {
  const int rows = Commit::Warps(params);
  return {RoundOf<Start>(params, 0), RoundOf<Convert>(params, kConvertNs * Effort(params)),
          RoundOf<Search>(params, kSearchNs * Effort(params)),
          WavefrontRound(commit, params, rows, kCommitNs * Effort(params) / rows, RunsLong(params)),
          Reporting(RoundOf<Finish>(params, 0), report)};
}

}  // namespace gridfill::av1
