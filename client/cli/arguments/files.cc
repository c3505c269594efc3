#include "client/cli/arguments/files.h"

namespace gridfill {

void AddRunOptions(CLI::App& command, RunArguments& run) {
  command.option_defaults()->group("Files");
  command.add_flag("--overwrite-input", run.overwrite_input, "Let a result replace its own input");
  command.add_flag("--refilter", run.refilter,
                   "With --overwrite-input, also filter files that a run with other options made");
  command.add_option("--jobs", run.jobs, "The most files to send at once")
      ->check(CLI::Range(1, 4096).description(""))
      ->capture_default_str();
}

void TakeLastPathAsTarget(RunArguments& run) {
  if (run.inputs.size() < 2) throw CLI::RequiredError("An output, as a last path or with --to,");
  run.targets.front().path = run.inputs.back();
  run.inputs.pop_back();
}

}  // namespace gridfill
