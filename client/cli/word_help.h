// What --help says of each step and setting. The programs do not hold the proto's comments.
#pragma once

#include <string_view>

namespace gridfill {

// Empty for a word that has no text.
const char* HelpFor(std::string_view word);

}  // namespace gridfill
