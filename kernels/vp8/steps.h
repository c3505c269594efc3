// The order of the encoder's steps, for both the GPU and the host.
#pragma once

#include "kernels/vp8/coder.h"
#include "kernels/vp8/decisions.h"
#include "kernels/vp8/modes.h"
#include "kernels/vp8/pack.h"
#include "kernels/vp8/prepare.h"

namespace gridfill::vp8 {

// Calls `run(step, params)` for each step, and `choose_modes` likewise for the wavefronts.
template <typename Run, typename RunModes>
void ForEachStep(Params params, Run run, RunModes choose_modes) {
  run(Start(), params);
  if (params.previous != nullptr) run(FindChanges(), params);
  run(Convert(), params);
  choose_modes(ChooseModes<false>(), params);
  run(CountDecisions(), params);
  if (params.settings.thorough) {
    run(Reprice(), params);
    params.second_pass = true;
    choose_modes(ChooseModes<true>(), params);
    run(CountDecisions(), params);
  }
  run(PlaceDecisions(), params);
  run(WriteDecisions(), params);
  run(MapSlices(), params);
  run(ChainSlices(), params);
  run(SumSlices(), params);
  run(AddTails(), params);
  run(Pack(), params);
}

}  // namespace gridfill::vp8
