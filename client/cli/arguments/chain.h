// The options that are steps and outputs of a chain.
#pragma once

#include <string>
#include <vector>

#include "CLI/CLI.hpp"
#include "client/cli/run/run_arguments.h"
#include "client/cli/words/chain.h"

namespace gridfill {

struct TypedWord {
  const Word* word;  // null for --to, whose value is a path
  std::string value;
};

// Adds the paths and an option for each word. Parsing appends to `typed`, in the order typed.
void AddChainOptions(CLI::App& command, RunArguments& run, std::vector<TypedWord>& typed);

// The request, without its image. Adds a target to `run` for each output. Call it once parsing is
// complete. It throws CLI11's errors, as does the next.
v1::ProcessRequest BuildChain(const std::vector<TypedWord>& typed, RunArguments& run);

// Sets one field from the text of an option, as a chain's words are read.
void SetField(const std::string& option, google::protobuf::Message& message,
              const std::string& field, const std::string& text);

}  // namespace gridfill
