// libvips's way with a job.
#pragma once

#include "bench/work.h"

namespace gridfill {

double VipsFilesPerS(const FileWork& work, double seconds);
// The size of its result for the first file. Call the function above first.
size_t VipsResultBytes(const FileWork& work);

}  // namespace gridfill
