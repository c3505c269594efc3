// Runs the kernels' code on the host.
#include <cstring>
#include <memory>

#include "kernels/png/decode/decode.h"
#include "kernels/png/decode/inflate.h"
#include "kernels/png/decode/unfilter.h"

namespace gridfill::unpng {

uint64_t DecodeOnHost(Params params) {
  const auto shared = std::make_unique<InflateShared>();
  std::memset(static_cast<void*>(shared.get()), 0xA5, sizeof *shared);
  Inflater(params, *shared).Run();
  WarpStep::Common common;
  WarpStep::Own own;
  // From the last warp to the first, which is the worst order that a card could take.
  for (params.pass = 0; params.pass < kResolvePasses; ++params.pass) {
    for (int warp = Resolve::Warps(params) - 1; warp >= 0; --warp)
      Resolve::Run(params, warp, common, own);
  }
  RunOnHost<Pack>(params);
  return RunOnHost<Unfilter>(params);
}

}  // namespace gridfill::unpng
