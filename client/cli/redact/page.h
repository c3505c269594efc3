// The review page: one HTML file, with no script, that loads nothing else.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "client/cli/redact/outlines.h"

namespace gridfill {

inline constexpr int kThumbnailSide = 320;

// One image. Its texts may be any bytes.
struct Tile {
  std::string name;
  size_t boxes = 0;
  bool is_turned = false;
  std::string link;     // the result's path from the page's folder
  std::string problem;  // why it has no picture, if so
  std::string webp;
  uint32_t width = 0;
  uint32_t height = 0;
  std::vector<Outline> outlines;
};

std::string ReviewPage(const std::vector<Tile>& tiles);

}  // namespace gridfill
