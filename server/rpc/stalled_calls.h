// Ends calls whose callers hold on to what others need.
#pragma once

#include "server/rpc/call.h"

namespace gridfill {

// One pass over the open calls. RpcOptions describes the timeouts.
void EndStalledCalls(Services& services, Clock::duration io_timeout,
                     Clock::duration contended_read_timeout);

}  // namespace gridfill
