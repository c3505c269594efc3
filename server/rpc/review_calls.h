// What the server does several times a second about calls that wait.
#pragma once

#include "server/rpc/call.h"

namespace gridfill {

// Ends the calls whose callers have stalled, frees the slots of slow readers, and refuses the calls
// that have waited for as long as they may.
void ReviewCalls(Services& services);

}  // namespace gridfill
