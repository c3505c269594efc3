// Makes any bytes, such as a file's name, safe to print.
#pragma once

#include <string>
#include <string_view>

namespace gridfill {

// For a terminal: control characters, and bytes that are not UTF-8, become \xNN.
std::string Printable(std::string_view text);

}  // namespace gridfill
