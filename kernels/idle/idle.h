// A kernel that does nothing.
#pragma once

#include "kernels/grid/variant.h"

namespace gridfill {

WorkItem IdleWork();

}  // namespace gridfill
