// What an experiment found, and the ways to show it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "bench/chart.h"
#include "kernels/grid/grid.h"

namespace gridfill {

struct LaunchFacts {
  Extent grid;
  Extent block;
  int registers_per_thread = 0;
  std::string illegal;   // the reason; nothing below is measured if there is one
  double occupancy = 0;  // the share of the fullest SM's warp slots
  int sms_used = 0;
};

struct Finding {
  bool legal() const { return !launch || launch->illegal.empty(); }

  std::string series;
  std::string label;
  double x = 0;                       // for a chart of lines
  std::optional<LaunchFacts> launch;  // absent for what is timed only to compare with
  double time_us = 0;
};

struct Experiment {
  std::string name;
  std::string question;
  std::string x_name;  // empty for a chart of bars
  std::vector<Finding> findings;
};

std::string AsTable(const Experiment& experiment);
std::string AsJson(const std::string& card, std::span<const Experiment> experiments);
// Illegal launches are listed under it.
Chart AsChart(const std::string& card, const Experiment& experiment);

}  // namespace gridfill
