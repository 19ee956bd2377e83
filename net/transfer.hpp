#pragma once

#include "net/client_link.hpp"

namespace understudy::net {

/// Sends one request and reads its reply. Leaves the socket open only if it can be reused.
asio::awaitable<response_result> transfer(client_link& link, http_request request, send_options options);

}  // namespace understudy::net
