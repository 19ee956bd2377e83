#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/http.hpp"
#include "net/proxy.hpp"
#include "net/url.hpp"

// Formats HTTP/1.1 heads and chunk framing. Bodies are written separately, so they are never copied here.
namespace understudy::net {

inline constexpr std::string_view chunk_end = "\r\n";
inline constexpr std::string_view last_chunk = "0\r\n\r\n";

std::string chunk_start(std::size_t bytes);

/// The headers that say where a body ends. They replace any that a caller gives.
std::string length_header(std::size_t bytes);
inline constexpr std::string_view chunked_header = "Transfer-Encoding: chunked\r\n";

/// Why the headers or the request are unsafe to write (header injection), if they are. Never quotes a value.
std::optional<std::string> headers_problem(const http_headers& headers);
std::optional<std::string> request_problem(const http_request& request);

/// The request line and headers. `forwarder` is the proxy that forwards a plain HTTP request, or null.
std::string request_head(const http_request& request, const url_parts& base, const proxy* forwarder,
                         bool chunked);

std::string tunnel_request(const url_parts& destination, const proxy& via);

/// The status line and headers. `framing_headers` are complete lines, with their line ends.
std::string reply_head(int status, const http_headers& headers, std::string_view framing_headers);

}  // namespace understudy::net
