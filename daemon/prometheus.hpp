#pragma once

#include "actors/engine.hpp"
#include "net/server.hpp"

// The daemon's metrics, in Prometheus's text format. docs/operation.md lists them.
namespace understudy::daemon {

inline constexpr std::string_view prometheus_media_type = "text/plain; version=0.0.4; charset=utf-8";

std::string prometheus_page(const actors::engine& engine);

/// Answers GET /metrics, and nothing else, to whoever can reach the address. Throws `input_error`.
std::unique_ptr<net::http_server> serve_metrics(const config::address& address, const actors::engine& engine);

}  // namespace understudy::daemon
