// Runs the kernels' code on the host.
#include <memory>

#include "kernels/av1/commit.h"
#include "kernels/av1/prepare.h"
#include "kernels/av1/search.h"

namespace gridfill::av1 {

uint64_t EncodeOnHost(const Params& params, std::vector<uint8_t>* rebuilt) {
  RunOnHost<Start>(params);
  RunOnHost<Convert>(params);
  RunOnHost<Search>(params);
  const Memory memory(params);
  if (rebuilt != nullptr) rebuilt->resize(memory.SampleOffset(3, 0, 0));
  const auto own = std::make_unique<BlockWorkspace>();
  for (int row = 0; row < Commit::Warps(params); ++row) {
    Commit::CodeRow(params, *params.prices, *own, [&](Point area) {
      for (int plane = 0; rebuilt != nullptr && plane < 3; ++plane) {
        const int scale = plane == 0 ? 1 : 2, side = kAreaPixels / scale;
        for (int y = 0; y < side; ++y) {
          std::copy_n(
              own->work.pixels + Workspace::PlaceOf(plane, 0, y), side,
              rebuilt->begin() + memory.SampleOffset(plane, area.x / scale, area.y / scale + y));
        }
      }
    });
  }
  return RunOnHost<Finish>(params);
}

}  // namespace gridfill::av1
