// Blurs on the GPU.
#pragma once

#include <cstdint>

#include "kernels/blur/work.h"
#include "server/backend/blur_work.h"
#include "server/backend/cuda/program.h"
#include "server/tuning/tuner.h"

namespace gridfill {

// The pinned or the tuned variant; null if the work has no window. Refuses a pin that cannot serve.
absl::StatusOr<const BlurVariant*> ChooseVariant(const TuningTable& tuning, const BlurWork& work);

int64_t GuessCostNs(const BlurWork& work);

// `work` outlives the program, which publishes its result there.
absl::StatusOr<Program> PlanBlur(const Gpu& gpu, const BlurVariant* variant, BlurWork& work);

// The filter alone, on images that are in GPU memory.
absl::Status AddFilter(const Gpu& gpu, const BlurVariant& variant, const BlurProblem& problem,
                       Program& program);

}  // namespace gridfill
