// libvips's way with a job.
#pragma once

#include "bench/work.h"

namespace gridfill {

double VipsFilesPerS(const FileWork& work, double seconds);

}  // namespace gridfill
