#pragma once

#include "net/client.hpp"
#include "net/url.hpp"
#include "tests/programs/fixture.hpp"

namespace understudy::testing {

/// Sends requests to a web view, with exactly the headers that a test chooses.
struct view_client {
  /// From what `understudy view --json` prints.
  explicit view_client(const json& opened) {
    const auto url = net::parse_url(split(opened.at("url").get<std::string>(), '#').front()).value();
    host = url.authority();
    origin = url.origin();
    root = url.target;
  }

  net::response_result try_send(http_request request) const {
    return net::http_client{}.fetch({origin}, std::move(request));
  }
  http_response send(http_request request) const { return try_send(std::move(request)).value(); }

  /// As the view's own page would.
  http_response get(const std::string& path) const { return send({"GET", root + path}); }
  http_response post(const std::string& path) const {
    return send({"POST", root + path, {{"Origin", origin}}});
  }

  std::string host;
  std::string origin;
  /// The token between two slashes.
  std::string root;
};

}  // namespace understudy::testing
