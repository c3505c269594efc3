// One caller's connection: it takes requests in turn, and answers each.
#pragma once

#include <boost/asio/ip/tcp.hpp>

#include "client/cli/gateway/http/site.h"

namespace gridfill {

// Returns at once. The work goes on in the socket's own thread.
void ServeConnection(boost::asio::ip::tcp::socket socket, Site& site);

}  // namespace gridfill
