#include "net/proxy.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>

#include "core/base64.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace understudy::net {
namespace {

bool is_within(std::string_view host, std::string_view domain) {
  return host == domain || (host.ends_with(domain) && host[host.size() - domain.size() - 1] == '.');
}

bool is_exempt(const url_parts& destination, std::string_view no_proxy) {
  const auto entries = ascii_lower(no_proxy);
  return std::ranges::any_of(split(entries, ','), [&](std::string_view entry) {
    entry = trim(entry);
    if (entry == "*") {
      return true;
    }
    entry.remove_prefix(std::min(entry.find_first_not_of("*."), entry.size()));
    return !entry.empty() && (is_within(destination.host, entry) || entry == "[" + destination.host + "]" ||
                              is_within(destination.host_and_port(), entry));
  });
}

std::string basic_authorization(const std::string& user_info) {
  if (user_info.empty()) {
    return {};
  }
  return "Basic " + to_base64(contains(user_info, ":") ? user_info : user_info + ":");
}

expected<proxy, std::string> parse_proxy(std::string_view setting) {
  const auto text = fmt::format("{}{}", contains(setting, "://") ? "" : "http://", trim(setting));
  if (!ascii_lower(text).starts_with("http://")) {
    return unexpected{fmt::format("only http:// proxies are supported, not {}://",
                                  printable(text.substr(0, text.find(':'))))};
  }
  return parse_url(text).map(
      [](const url_parts& url) { return proxy{url, basic_authorization(url.user_info)}; });
}

}  // namespace

bool is_loopback(const std::string& host) {
  if (in_addr v4{}; inet_pton(AF_INET, host.c_str(), &v4) == 1) {
    return host.starts_with("127.");
  }
  if (in6_addr v6{}; inet_pton(AF_INET6, host.c_str(), &v6) == 1) {
    return IN6_IS_ADDR_LOOPBACK(&v6);
  }
  return is_within(host, "localhost");
}

proxy_settings proxy_settings::from_environment() {
  const auto read = [](const std::string& name) {
    return environment_value(ascii_lower(name)).value_or(environment_value(name).value_or(""));
  };
  return {read("HTTP_PROXY"), read("HTTPS_PROXY"), read("ALL_PROXY"), read("NO_PROXY")};
}

expected<std::optional<proxy>, std::string> choose_proxy(const proxy_settings& settings,
                                                         const url_parts& destination) {
  const auto& scheme_proxy = destination.tls ? settings.https_proxy : settings.http_proxy;
  const auto& setting = scheme_proxy.empty() ? settings.all_proxy : scheme_proxy;
  if (setting.empty() || is_loopback(destination.host) || is_exempt(destination, settings.no_proxy)) {
    return std::nullopt;
  }
  auto parsed = parse_proxy(setting);
  if (!parsed) {
    const auto* scheme_variable = destination.tls ? "https_proxy" : "http_proxy";
    return unexpected{fmt::format("the variable {} is not valid: {}. Change it, or add {} to no_proxy",
                                  scheme_proxy.empty() ? "all_proxy" : scheme_variable, parsed.error(),
                                  destination.host)};
  }
  return std::move(*parsed);
}

}  // namespace understudy::net
