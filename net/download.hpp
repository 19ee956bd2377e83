#pragma once

#include <string_view>

#include "net/client.hpp"

namespace understudy::net {

inline constexpr int redirects_max = 10;

/// A GET that follows redirects, except from https to http. Headers with credentials are dropped at the first
/// change of origin, and never restored. The timeout covers all of the requests together.
response_result fetch_following_redirects(http_client& client, std::string_view url, http_headers headers,
                                          send_options options);

}  // namespace understudy::net
