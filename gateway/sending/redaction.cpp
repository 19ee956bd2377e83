#include "gateway/sending/redaction.hpp"

#include "core/json.hpp"
#include "core/text.hpp"

namespace understudy::gateway {
namespace {

constexpr std::size_t fault_message_bytes_max = 600;
constexpr std::size_t model_name_bytes_max = 200;

/// Shorter keys are placeholders such as "none", which a model may well write.
constexpr std::size_t secret_bytes_min = 8;

void blank_out(std::string& text, std::string_view key) {
  constexpr std::string_view blank = "[key]";
  if (key.size() < secret_bytes_min) {
    return;
  }
  for (auto at = text.find(key); at != std::string::npos; at = text.find(key, at + blank.size())) {
    text.replace(at, key.size(), blank);
  }
}

fault::kind fault_kind_of(net::transport_error::kind cause) {
  using transport = net::transport_error::kind;
  switch (cause) {
    case transport::unreachable:
      return fault::kind::unreachable;
    case transport::certificate:
      return fault::kind::misconfigured;
    case transport::stale:
      return fault::kind::stale;
    case transport::timeout:
      return fault::kind::timeout;
    default:
      return fault::kind::failed;
  }
}

}  // namespace

fault fault_of(const net::transport_error& error) {
  return {fault_kind_of(error.cause), error.message, error.request_sent};
}

fault without_key(fault fault, std::string_view key) {
  blank_out(fault.message, key);
  fault.message = abbreviate(join(split_trimmed(fault.message, '\n'), " "), fault_message_bytes_max);
  return fault;
}

decoded without_key(decoded outcome, std::string_view key) {
  if (!outcome) {
    return unexpected{without_key(std::move(outcome.error()), key)};
  }
  blank_out(outcome->reply.text, key);
  blank_out(outcome->model, key);
  outcome->model = printable(abbreviate(split(outcome->model, '\n').front(), model_name_bytes_max));
  return outcome;
}

std::string partial_without_key(std::string text, std::string_view key) {
  blank_out(text, key);
  for (auto size = key.size(); key.size() >= secret_bytes_min && size > 0; --size) {
    if (text.ends_with(key.substr(0, size))) {
      return text.substr(0, text.size() - size);
    }
  }
  return text;
}

expected<http_response, fault> response_or_fault(net::response_result response, std::string_view key) {
  if (!response) {
    return unexpected{fault_of(response.error())};
  }
  if (!response->ok()) {
    return unexpected{without_key(classify(*response, parse_json(response->body).value_or(json{})), key)};
  }
  return std::move(*response);
}

}  // namespace understudy::gateway
