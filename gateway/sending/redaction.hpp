#pragma once

#include "gateway/dialects/dialect.hpp"
#include "net/client.hpp"

// Turns transport errors into faults, and removes API keys from all that may be stored or shown.
namespace understudy::gateway {

fault fault_of(const net::transport_error& error);

/// Removes the API key, which servers quote in their errors, and shortens the message to one line.
fault without_key(fault fault, std::string_view key);
decoded without_key(decoded outcome, std::string_view key);

/// Removes the API key from a partly streamed text, and holds back an ending that could begin the key.
std::string partial_without_key(std::string text, std::string_view key);

/// The reply if it is a 2xx, else the fault without the key.
expected<http_response, fault> response_or_fault(net::response_result response, std::string_view key);

}  // namespace understudy::gateway
