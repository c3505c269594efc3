// The files of the page at /, which the build takes from page/.
#pragma once

#include <span>
#include <string_view>

namespace gridfill {

struct PageFile {
  std::string_view path;
  std::string_view content_type;
  std::string_view bytes;
};

std::span<const PageFile> PageFiles();

}  // namespace gridfill
