// Runs the kernels' code on the host.
#include "kernels/vp8/steps.h"

namespace gridfill::vp8 {

uint64_t EncodeOnHost(const Params& params, std::vector<uint8_t>* rebuilt) {
  uint64_t report = 0;
  const auto run = [&]<typename Step>(Step, const Params& own) { report |= RunOnHost<Step>(own); };
  ForEachStep(params, run, [&]<typename Step>(Step step, const Params& own) {
    if (rebuilt == nullptr) return run(step, own);
    rebuilt->clear();
    Workspace work;
    for (int row = 0; row < Step::Warps(own); ++row) {
      Step::CodeRow(own, Memory(own).summary().prices, work, [&] {
        for (int i = 0; i < 16 * kPixelBlocks; ++i)
          rebuilt->push_back(work.canvas.RowOf(i / 16, i / 4 % 4)[i % 4]);
      });
    }
  });
  return report;
}

}  // namespace gridfill::vp8
