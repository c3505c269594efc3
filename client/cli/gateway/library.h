// cpp-httplib, with the settings that it takes only as macros.
#pragma once

// Room for a few thousand regions in a query. A longer line must still be read, to be told so.
#define CPPHTTPLIB_REQUEST_URI_MAX_LENGTH 65536
#define CPPHTTPLIB_MAX_LINE_LENGTH (1 << 20)
// The default of 5 makes a burst of callers wait a second for their connections.
#define CPPHTTPLIB_LISTEN_BACKLOG 1024
#include "httplib.h"
