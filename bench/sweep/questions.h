// The questions that people ask about a launch, each as an experiment.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "bench/sweep/lab.h"

namespace gridfill {

std::vector<std::string> QuestionNames();

// `name` is one of those. `own_shapes` are tried beside the usual ones, where shapes are compared.
absl::StatusOr<Experiment> Answer(const std::string& name, Lab& lab,
                                  std::span<const Extent> own_shapes);

}  // namespace gridfill
