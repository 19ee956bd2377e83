#include "daemon/web/web_view.hpp"

#include <algorithm>
#include <array>

#include "core/hash.hpp"
#include "core/text.hpp"
#include "daemon/resources.hpp"
#include "daemon/routes/request.hpp"
#include "daemon/web/forwarded_exchange.hpp"

namespace understudy::daemon {
namespace {

constexpr std::size_t view_token_digits = 40;
constexpr std::size_t view_connections_max = 128;
constexpr std::chrono::seconds view_timeout{60};

/// Trusted types make the browser refuse `innerHTML` and every other way to turn a string into markup.
constexpr std::string_view client_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "frame-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";
/// The report has its styles and pictures inline. It runs no script, and only the view may frame it.
constexpr std::string_view report_policy =
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'; base-uri 'none'; "
    "form-action 'none'; sandbox allow-same-origin";

struct allowed_route {
  std::string_view method;
  std::string_view path;
  std::string_view policy = client_policy;
};

/// All that a token gives of the control API.
constexpr std::array allowed_routes{
    allowed_route{"GET", "/v1/events"},
    allowed_route{"GET", "/v1/runs/*/live"},
    allowed_route{"GET", "/v1/runs/*/summary"},
    allowed_route{"GET", "/v1/runs/*/page", report_policy},
    allowed_route{"GET", "/v1/runs/*/rows"},
    allowed_route{"GET", "/v1/runs/*/units"},
    allowed_route{"GET", "/v1/runs/*/units/*"},
    allowed_route{"POST", "/v1/runs/*/pause"},
    allowed_route{"POST", "/v1/runs/*/resume"},
    allowed_route{"POST", "/v1/conversations"},
    allowed_route{"POST", "/v1/conversations/*/messages"},
};

http_headers security_headers(std::string_view policy) {
  return {{"Content-Security-Policy", std::string{policy}},
          {"Referrer-Policy", "no-referrer"},
          {"X-Content-Type-Options", "nosniff"},
          {"Cross-Origin-Opener-Policy", "same-origin"},
          {"Cross-Origin-Resource-Policy", "same-origin"},
          {"Cache-Control", "no-store"}};
}

http_response view_reply(int status, std::string_view media_type, std::string_view body) {
  http_response reply{status, security_headers(client_policy), std::string{body}};
  reply.headers.emplace_back("Content-Type", fmt::format("{}; charset=utf-8", media_type));
  return reply;
}

std::string_view media_type_of_client_file(std::string_view name) {
  for (const auto& [ending, media_type] :
       {std::pair{".js", "text/javascript"}, {".css", "text/css"}, {".svg", "image/svg+xml"}}) {
    if (name.ends_with(ending)) {
      return media_type;
    }
  }
  return "text/html";
}

http_response client_file(const std::string& method, const std::vector<std::string>& path) {
  const auto name = "web/client/" + (path.empty() ? "index.html" : join(path, "/"));
  const auto file = resources().find(name);
  if (method != "GET" || file == resources().end()) {
    return view_reply(404, "text/plain", "The view has no such page.\n");
  }
  return view_reply(200, media_type_of_client_file(name), file->second);
}

/// Compares digests, so that the timing reveals nothing about the token.
bool starts_with_secret(std::string_view text, std::string_view secret) {
  return sha256{}.add(text.substr(0, secret.size())).finish() == sha256{}.add(secret).finish();
}

}  // namespace

web_view::web_view(uid_t user, net::http_server::handler control_api)
    : user_{user}, control_api_{std::move(control_api)}, token_{random_hex(view_token_digits)} {
  const std::scoped_lock lock{port_mutex_};
  server_.emplace(net::tcp_port{.connections_max = view_connections_max, .timeout = view_timeout},
                  [this](auto& exchange) { handle(exchange); });
  port_ = server_->port();
}

std::string web_view::url() const {
  return fmt::format("http://127.0.0.1:{}/{}/", port_, token_);
}

bool web_view::is_from_own_page(const http_request& head) const {
  const std::scoped_lock lock{port_mutex_};
  // Another Host means that somebody's domain has been pointed at this machine.
  const auto host = header_value(head.headers, "Host");
  if (host != fmt::format("127.0.0.1:{}", port_) && host != fmt::format("localhost:{}", port_)) {
    return false;
  }
  // Browsers name the origin of every POST, but not of a page's own GET.
  const auto origin = header_value(head.headers, "Origin");
  return origin.empty() ? head.method == "GET" : origin == fmt::format("http://{}", host);
}

void web_view::handle(net::exchange& exchange) const {
  const auto& head = exchange.head();
  const auto root = fmt::format("/{}/", token_);
  if (!is_from_own_page(head) || !starts_with_secret(head.target, root)) {
    exchange.respond(view_reply(403, "text/plain", "To open the view, run: understudy view\n"));
    return;
  }
  const auto target = head.target.substr(root.size() - 1);
  const auto path = net::parse_target(target).value_or(net::target_parts{{"?"}}).segments;
  const auto* const route = std::ranges::find_if(allowed_routes, [&](const auto& allowed) {
    return allowed.method == head.method && path_matches(allowed.path, path);
  });
  if (route == allowed_routes.end()) {
    exchange.respond(client_file(head.method, path));
    return;
  }
  forwarded_exchange forwarded{exchange, target, user_, security_headers(route->policy)};
  try {
    control_api_(forwarded);
  } catch (const std::exception& error) {
    // The server logs any other exception with the whole target, and so with the token.
    throw net::peer_gone{error.what()};
  }
}

}  // namespace understudy::daemon
