// The options of the commands that send files to the server. Parsing fills in `arguments`.
#pragma once

#include "CLI/CLI.hpp"
#include "client/cli/commands.h"

namespace gridfill {

void AddBlurOptions(CLI::App& blur, BlurArguments& arguments);
void AddProcessOptions(CLI::App& process, ProcessArguments& arguments);
void AddRedactOptions(CLI::App& redact, RedactArguments& arguments);
void AddInspectOptions(CLI::App& inspect, InspectArguments& arguments);
void AddMatMulOptions(CLI::App& matmul, MatMulArguments& arguments);

}  // namespace gridfill
