// libvips's way with a job.
#pragma once

#include "bench/work.h"

namespace gridfill {

PeerReport RunVips(const FileWork& work, double seconds);
// At its defaults, but for AVIF's effort, which is 1.
PeerReport RunVips(const UploadWork& work, double seconds);

}  // namespace gridfill
