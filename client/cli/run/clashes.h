// Keeps a run's outputs from replacing its inputs, or one another.
#pragma once

#include "client/cli/run/file_list.h"

namespace gridfill {

// Sets the refusal of each image that has such an output. Also sets every output's
// `replaces_input` and `in_input_folder`.
void RefuseClashes(const RunArguments& arguments, FileList& list);

}  // namespace gridfill
