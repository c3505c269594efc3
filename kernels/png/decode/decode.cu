#include "kernels/grid/rows.h"
#include "kernels/grid/warp.cuh"
#include "kernels/png/decode/decode.h"
#include "kernels/png/decode/inflate.h"
#include "kernels/png/decode/unfilter.h"

namespace gridfill::unpng {
namespace {

// On a full card.
constexpr double kInflateNsPerByte = 0.03, kStepNsPerCell = 0.005;

__global__ void __launch_bounds__(kThreads, BlocksThatFit(2, kThreads)) Inflate(Grid grid) {
  __shared__ InflateShared shared;
  Inflater(ThisBlock<Params>(grid).params, shared).Run();
}

template <typename Step>
const Variant& VariantOf(bool may_run_long = false) {
  static const Variant& variant =
      *new Variant(WarpVariant<Step, 4>(Variant::kDecode, may_run_long));
  return variant;
}

}  // namespace

int64_t CostNs(const Params& params) {
  return static_cast<int64_t>(kInflateNsPerByte * params.stream_bytes +
                              3 * kStepNsPerCell * Memory(params).cell_count());
}

Rounds DecodeRounds(Params params, uint64_t* report) {
  static const Variant& inflate = *new Variant{.name = "png_inflate_" + ShapeName({kThreads, 1}),
                                               .kernel = Inflate,
                                               .block = {kThreads, 1},
                                               .tile = {1, 1},
                                               .phase = Variant::kDecode,
                                               .may_run_long = true};
  const double step_ns = kStepNsPerCell * Memory(params).cell_count();
  Rounds rounds = {RowsRound(inflate, params, 1, kInflateNsPerByte * params.stream_bytes)};
  rounds[0][0].runs_long = true;
  rounds[0][0].depth = params.stream_bytes;
  for (params.pass = 0; params.pass < kResolvePasses; ++params.pass)
    rounds.push_back(RowsRound(VariantOf<Resolve>(), params, Resolve::Warps(params),
                               params.pass == 0 ? step_ns : 0));
  rounds.push_back(RowsRound(VariantOf<Pack>(), params, Pack::Warps(params), step_ns));
  const int strips = Unfilter::Warps(params);
  rounds.push_back(Reporting(WavefrontRound(VariantOf<Unfilter>(/*may_run_long=*/true), params,
                                            strips, step_ns / strips, /*runs_long=*/true),
                             report));
  return rounds;
}

}  // namespace gridfill::unpng
