#include "net/url.hpp"

#include <boost/url.hpp>
#include <fmt/core.h>

#include <algorithm>

#include "core/percent.hpp"
#include "core/text.hpp"

namespace understudy::net {
namespace {

namespace urls = boost::urls;

std::uint16_t default_port(bool tls) {
  return tls ? 443 : 80;
}

std::string bracketed(const std::string& host) {
  return contains(host, ":") ? "[" + host + "]" : host;
}

bool is_host_character(char c) {
  return urls::unreserved_chars(c) || c == ':';
}

// Boost 1.81 reads "10.0.0.1.example.test" as an address and then a path, unless its first digit is encoded.
std::string with_host_digit_encoded(std::string_view url) {
  const auto start = url.find("//") + 2;
  const auto authority = url.substr(start, url.find_first_of("/?#", start) - start);
  const auto host = start + (contains(authority, "@") ? authority.find('@') + 1 : 0);
  std::string text{url};
  return urls::grammar::digit_chars(text[host]) ? text.insert(host, "%3") : text;
}

}  // namespace

std::string percent_encode(std::string_view text) {
  return percent_escaped(text, urls::unreserved_chars);
}

std::optional<target_parts> parse_target(std::string_view target) {
  const auto url = urls::parse_origin_form(target);
  if (!url) {
    return std::nullopt;
  }
  target_parts parts;
  for (auto segment : url->segments()) {
    parts.segments.push_back(std::move(segment));
  }
  for (auto parameter : url->params()) {
    parts.query[parameter.key] = std::move(parameter.value);
  }
  return parts;
}

std::string url_parts::host_and_port() const {
  return fmt::format("{}:{}", bracketed(host), port);
}

std::string url_parts::authority() const {
  return port == default_port(tls) ? bracketed(host) : host_and_port();
}

std::string url_parts::origin() const {
  return (tls ? "https://" : "http://") + authority();
}

expected<url_parts, std::string> parse_url(std::string_view url) {
  const auto start = ascii_lower(url.substr(0, 8));
  const bool tls = start.starts_with("https://");
  if (!tls && !start.starts_with("http://")) {
    return unexpected<std::string>{"it must start with http:// or https://"};
  }
  const auto text = with_host_digit_encoded(url);
  const auto parsed = urls::parse_uri(text);
  if (!parsed || !(parsed->encoded_path().empty() || parsed->is_path_absolute())) {
    return unexpected<std::string>{"it is malformed, or holds a character that must be percent-encoded"};
  }
  url_parts parts{.tls = tls,
                  .host = ascii_lower(parsed->host_address()),
                  .port = parsed->has_port() ? parsed->port_number() : default_port(tls),
                  .user_info = parsed->userinfo(),
                  .target = std::string{parsed->encoded_target()}};
  if (parts.host.empty() || !std::ranges::all_of(parts.host, is_host_character)) {
    return unexpected<std::string>{"it names no valid host"};
  }
  if (parts.port == 0) {
    return unexpected<std::string>{"its port is not a number from 1 to 65535"};
  }
  return parts;
}

expected<url_parts, std::string> parse_base_url(std::string_view url) {
  auto parts = parse_url(url);
  if (!parts) {
    return parts;
  }
  if (!parts->user_info.empty()) {
    return unexpected<std::string>{"it must not hold a user name or a password"};
  }
  if (url.find_first_of("?#") != std::string_view::npos) {
    return unexpected<std::string>{"it must end with its path, with no ? or # after it"};
  }
  while (parts->target.ends_with('/')) {
    parts->target.pop_back();
  }
  return parts;
}

expected<url_parts, std::string> resolve_location(const url_parts& base, std::string_view location) {
  // Servers do put spaces and raw UTF-8 in Location headers, and browsers follow them.
  const auto text = percent_escaped(location, urls::pchars + "/?#[]%");
  // Resolving also normalises, which would spoil a signed URL, so it is kept for paths that need it.
  if (text.starts_with("//")) {
    return parse_url((base.tls ? "https:" : "http:") + text);
  }
  if (text.starts_with('/')) {
    return parse_url(base.origin() + text);
  }
  const auto reference = urls::parse_uri_reference(text);
  if (!reference || reference->has_scheme()) {
    return parse_url(text);
  }
  urls::url resolved;
  urls::resolve(urls::url{with_host_digit_encoded(base.origin() + base.target)}, *reference, resolved)
      .value();
  return parse_url(resolved.buffer());
}

}  // namespace understudy::net
