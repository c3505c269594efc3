// The options of `gridfill blur` and `gridfill matmul`. Parsing fills in `arguments`.
#pragma once

#include "CLI/CLI.hpp"
#include "client/cli/commands.h"

namespace gridfill {

void AddBlurOptions(CLI::App& blur, BlurArguments& arguments);
void AddMatMulOptions(CLI::App& matmul, MatMulArguments& arguments);

}  // namespace gridfill
