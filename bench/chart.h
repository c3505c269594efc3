// Charts as SVG text.
#pragma once

#include <string>
#include <vector>

namespace gridfill {

struct Chart {
  enum class Kind {
    kLines,  // on two logarithmic axes
    kBars,   // of y, for each label
  };
  struct Point {
    double x;
    double y;           // above 0, as x is for lines
    std::string label;  // a bar's name, or a note beside a point
  };
  struct Series {
    std::string name;
    std::vector<Point> points;
    int colour = 0;
    bool dashed = false;
  };

  Kind kind = Kind::kLines;
  std::string title;
  std::string subtitle;
  std::string x_name;
  std::string y_name;
  std::vector<Series> series;
  std::vector<std::string> notes;  // a line each, under the plot
};

std::string AsSvg(const Chart& chart);

}  // namespace gridfill
