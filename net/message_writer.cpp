#include "net/message_writer.hpp"

#include <boost/beast/core/string.hpp>
#include <boost/beast/http/status.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <ostream>  // Beast's status.hpp needs it, and does not include it.

#include "core/version.hpp"

namespace understudy::net {
namespace {

bool is_visible(unsigned char c) {
  return c > ' ' && c != 0x7f;
}

bool is_token(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return is_visible(c) && c != ':'; });
}

bool breaks_line(char c) {
  return c == '\r' || c == '\n' || c == '\0';
}

void add_header(std::string& head, std::string_view name, std::string_view value) {
  head.append(name).append(": ").append(value).append("\r\n");
}

void add_caller_headers(std::string& head, const http_headers& headers) {
  using boost::beast::iequals;
  for (const auto& [name, value] : headers) {
    if (!iequals(name, "Content-Length") && !iequals(name, "Transfer-Encoding")) {
      add_header(head, name, value);
    }
  }
}

void add_client_headers(std::string& head, const http_headers& headers, std::string_view host,
                        const proxy* via) {
  static const auto user_agent = fmt::format("understudy/{}", version());
  if (header_value(headers, "Host").empty()) {
    add_header(head, "Host", host);
  }
  if (header_value(headers, "User-Agent").empty()) {
    add_header(head, "User-Agent", user_agent);
  }
  if (via && !via->authorization.empty()) {
    add_header(head, "Proxy-Authorization", via->authorization);
  }
  add_caller_headers(head, headers);
}

}  // namespace

std::string chunk_start(std::size_t bytes) {
  return fmt::format("{:x}\r\n", bytes);
}

std::string length_header(std::size_t bytes) {
  return fmt::format("Content-Length: {}\r\n", bytes);
}

std::optional<std::string> headers_problem(const http_headers& headers) {
  for (const auto& [name, value] : headers) {
    if (!is_token(name)) {
      return "a header's name is not valid";
    }
    if (std::ranges::any_of(value, breaks_line)) {
      return fmt::format("the header {} holds a line break or a NUL", name);
    }
  }
  return std::nullopt;
}

std::optional<std::string> request_problem(const http_request& request) {
  if (!is_token(request.method)) {
    return "its method is not valid";
  }
  if (!std::ranges::all_of(request.target, is_visible)) {
    return "its target holds a space or a control character";
  }
  return headers_problem(request.headers);
}

std::string request_head(const http_request& request, const url_parts& base, const proxy* forwarder,
                         bool chunked) {
  const bool rooted = (base.target.empty() ? request.target : base.target).starts_with('/');
  auto head = fmt::format("{} {}{}{}{} HTTP/1.1\r\n", request.method, forwarder ? base.origin() : "",
                          rooted ? "" : "/", base.target, request.target);
  add_client_headers(head, request.headers, base.authority(), forwarder);
  if (chunked) {
    head += chunked_header;
  } else if (!request.body.empty() || (request.method != "GET" && request.method != "HEAD")) {
    head += length_header(request.body.size());
  }
  head += "\r\n";
  return head;
}

std::string tunnel_request(const url_parts& destination, const proxy& via) {
  auto head = fmt::format("CONNECT {} HTTP/1.1\r\n", destination.host_and_port());
  add_client_headers(head, {}, destination.host_and_port(), &via);
  return head + "\r\n";
}

std::string reply_head(int status, const http_headers& headers, std::string_view framing_headers) {
  const std::string_view reason = obsolete_reason(boost::beast::http::int_to_status(status));
  auto head = fmt::format("HTTP/1.1 {} {}\r\n{}", status, reason, framing_headers);
  add_caller_headers(head, headers);
  head += "\r\n";
  return head;
}

}  // namespace understudy::net
