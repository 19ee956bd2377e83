#include "net/download.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "net/url.hpp"

namespace understudy::net {
namespace {

bool is_bound_to_origin(const http_headers::value_type& header) {
  constexpr std::array names{"authorization", "api-key", "x-api-key", "x-goog-api-key", "cookie", "host"};
  return std::ranges::count(names, ascii_lower(header.first)) > 0;
}

bool is_redirect(const http_response& response) {
  constexpr std::array statuses{301, 302, 303, 307, 308};
  return std::ranges::count(statuses, response.status) > 0 &&
         !header_value(response.headers, "Location").empty();
}

expected<url_parts, std::string> without_credentials(url_parts url) {
  if (!url.user_info.empty()) {
    return unexpected<std::string>{"it must not hold a user name or a password"};
  }
  return url;
}

expected<url_parts, std::string> next_hop(const url_parts& from, const http_response& redirect) {
  auto to = resolve_location(from, header_value(redirect.headers, "Location")).and_then(without_credentials);
  if (to && from.tls && !to->tls) {
    return unexpected<std::string>{"it leads from https to http"};
  }
  return to;
}

// A GET can safely be repeated, so a connection that went stale costs only a second try.
response_result fetch_hop(http_client& client, const url_parts& url, const http_headers& headers,
                          const send_options& options) {
  const auto get = [&] { return client.fetch({url.origin()}, {"GET", url.target, headers}, options); };
  auto result = get();
  if (!result && result.error().cause == transport_error::kind::stale) {
    return get();
  }
  return result;
}

}  // namespace

response_result fetch_following_redirects(http_client& client, std::string_view url, http_headers headers,
                                          send_options options) {
  using enum transport_error::kind;
  auto current = parse_url(url).and_then(without_credentials);
  if (!current) {
    return unexpected{transport_error{unreachable, false, "the URL is not valid: " + current.error()}};
  }
  // Each hop copies the options. A reference keeps the callback's state shared between hops.
  auto on_body = std::move(options.on_body);
  options.on_body = on_body ? decltype(on_body){std::ref(on_body)} : nullptr;

  for (int redirects = 0;; ++redirects) {
    const auto start = std::chrono::steady_clock::now();
    auto result = fetch_hop(client, *current, headers, options);
    if (!result || !is_redirect(*result)) {
      return result;
    }
    auto next = redirects < redirects_max
                    ? next_hop(*current, *result)
                    : unexpected{fmt::format("there were {} before it already", redirects_max)};
    if (!next) {
      return unexpected{transport_error{
          broken, true,
          fmt::format("a redirect from {} was refused: {}", current->authority(), next.error())}};
    }
    if (next->origin() != current->origin()) {
      std::erase_if(headers, is_bound_to_origin);
    }
    current = std::move(next);
    options.timeout -= duration_cast<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start);
  }
}

}  // namespace understudy::net
