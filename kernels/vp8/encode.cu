#include "kernels/grid/rows.h"
#include "kernels/grid/warp.cuh"
#include "kernels/vp8/steps.h"

namespace gridfill::vp8 {
namespace {

// For each macroblock, on a full card.
constexpr double kModesNs = 25, kOtherStepNs = 1.5;
constexpr int kOtherSteps = 10;
// A wavefront with more diagonals than this takes over a millisecond.
constexpr int kMostQuickDiagonals = 64;

bool RunsLong(const Params& params) {
  const int diagonals = CeilDiv(params.input.width, 16) + 2 * CeilDiv(params.input.height, 16);
  return diagonals * (params.settings.thorough ? 3 : 1) > kMostQuickDiagonals;
}

}  // namespace

int64_t CostNs(const Params& params) {
  return static_cast<int64_t>(
      Memory(params).macroblock_count() *
      (kModesNs * (params.settings.thorough ? 3 : 1) + kOtherSteps * kOtherStepNs));
}

std::span<const Variant> ModesVariants() {
  static const auto* const variants =
      new std::vector{WarpVariant<ChooseModes<false>, 2>(Variant::kEncode, true),
                      WarpVariant<ChooseModes<false>, 4>(Variant::kEncode, true),
                      WarpVariant<ChooseModes<false>, 8>(Variant::kEncode, true)};
  return *variants;
}

Rounds EncodeRounds(const Params& params, const Variant& modes, uint64_t* report) {
  static const Variant& thorough =
      *new Variant(WarpVariant<ChooseModes<true>, 4>(Variant::kEncode, true));
  const int macroblocks = Memory(params).macroblock_count();
  Rounds rounds;
  ForEachStep(
      params,
      [&]<typename Step>(Step, const Params& own) {
        static const Variant& variant = *new Variant(WarpVariant<Step, 4>(Variant::kEncode));
        rounds.push_back(RowsRound(variant, own, Step::Warps(own), kOtherStepNs * macroblocks));
      },
      [&]<typename Step>(Step, const Params& own) {
        const int rows = Step::Warps(own);
        rounds.push_back(WavefrontRound(own.second_pass ? thorough : modes, own, rows,
                                        kModesNs * (own.second_pass ? 2 : 1) * macroblocks / rows,
                                        RunsLong(own)));
      });
  rounds.back() = Reporting(std::move(rounds.back()), report);
  return rounds;
}

}  // namespace gridfill::vp8
