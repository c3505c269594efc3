// The arguments that say which files a run takes, and how.
#pragma once

#include "CLI/CLI.hpp"
#include "client/cli/run/run_arguments.h"

namespace gridfill {

void AddRunOptions(CLI::App& command, RunArguments& run);

// Moves the last of `run.inputs` to the first target. Call it once parsing is complete.
void TakeLastPathAsTarget(RunArguments& run);

}  // namespace gridfill
