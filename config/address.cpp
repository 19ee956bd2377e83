#include "config/address.hpp"

#include <charconv>

namespace understudy::config {

std::optional<address> address::parse(std::string_view text) {
  const auto colon = text.rfind(':');
  if (colon == std::string_view::npos || colon == 0) {
    return std::nullopt;
  }
  auto host = text.substr(0, colon);
  host = host.starts_with('[') && host.ends_with(']') ? host.substr(1, host.size() - 2) : host;
  address parsed{std::string{host}};
  const auto [end, error] = std::from_chars(text.begin() + colon + 1, text.end(), parsed.port);
  return error == std::errc{} && end == text.end() ? std::optional{parsed} : std::nullopt;
}

}  // namespace understudy::config
