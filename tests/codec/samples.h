// One small file of every kind that is accepted, with what it has to decode to.
#pragma once

#include <string>
#include <vector>

#include "tests/codec/writers.h"

namespace gridfill {

struct Sample {
  std::string name;  // Starts with the format's name, as messages spell it, and a "-".
  std::string file;
  Picture picture;
  int tolerance_levels = 0;  // For any one sample, at the picture's depth.
  int orientation = 1;
  std::string profile;
  bool plain_jpeg = false;
};

const std::vector<Sample>& Samples();

}  // namespace gridfill
