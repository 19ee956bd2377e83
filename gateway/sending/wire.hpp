#pragma once

#include "gateway/dialects/dialect.hpp"
#include "net/client.hpp"

// Where what comes off the network becomes something that may be judged, stored and shown.
namespace understudy::gateway {

gateway::fault fault_of(const net::transport_error& error);

/// Servers quote keys back in their errors. This also makes the message one line of a readable length.
gateway::fault without_key(gateway::fault met, std::string_view key);
gateway::decoded without_key(gateway::decoded outcome, std::string_view key);

/// The same for a text that is still growing. An end that might be the start of the key is held back.
std::string growing_without_key(std::string text, std::string_view key);

/// The reply if it is a 2xx, else the fault without the key.
expected<http_response, gateway::fault> successful(net::response_result response, std::string_view key);

}  // namespace understudy::gateway
