#include "net/dialer.hpp"

#include <boost/asio/ip/tcp.hpp>
#include <fmt/core.h>
#include <netinet/tcp.h>
#include <openssl/x509v3.h>

#include "net/message_writer.hpp"

namespace understudy::net {
namespace {

/// Covers the DNS lookup and the TCP connect together.
constexpr std::chrono::seconds connect_time_max{5};
/// Covers the proxy tunnel and the TLS handshake together.
constexpr std::chrono::seconds handshake_time_max{15};
/// NAT gateways drop a connection that is idle for long, as it is while a model reasons.
constexpr int keep_alive_seconds = 60;

unexpected<transport_error> unreachable_error(const route& to, std::string_view reason) {
  const auto proxy_note = to.via ? " through the proxy " + to.via->url.host_and_port() : "";
  return unexpected{
      transport_error{transport_error::kind::unreachable, false,
                      fmt::format("cannot connect to {}{}: {}", to.name(), proxy_note, reason)}};
}

unexpected<transport_error> certificate_error(std::string message) {
  return unexpected{transport_error{transport_error::kind::certificate, false, std::move(message)}};
}

std::string failure_reason(const client_link& link, error_code error) {
  return link.timed_out ? "no answer came in time" : error.message();
}

asio::awaitable<dialer::outcome> connect_socket(client_link& link, socket_address address,
                                                steady_clock::time_point deadline) {
  link.abort();
  auto error = link.loop->stopped() ? asio::error::operation_aborted : open_socket(link.wire.socket, address);
  if (!error) {
    link.set_deadline(deadline);
    std::tie(error) = co_await link.wire.socket.async_connect(address, await_tuple);
  }
  if (error || link.timed_out) {
    co_return unreachable_error(link.to, failure_reason(link, error));
  }
  co_return dialer::outcome{};
}

asio::awaitable<dialer::outcome> connect_unix(client_link& link) {
  const unix_address address{link.to.socket_path};
  co_return co_await connect_socket(link, address.get(), steady_clock::now() + connect_time_max);
}

void tune_tcp(stream_socket& socket) {
  set_socket_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  set_socket_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_socket_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, keep_alive_seconds);
  set_socket_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, keep_alive_seconds);
}

asio::awaitable<dialer::outcome> open_tunnel(client_link& link) {
  const auto request = tunnel_request(link.to.url, *link.to.via);
  auto error = std::get<error_code>(co_await link.write(request));
  link.reader.expect(message_reader::message::reply_without_body);
  auto event = link.reader.next();
  for (; !error && event == message_reader::event::need_bytes; event = link.reader.next()) {
    error = co_await link.receive();
  }
  if (error) {
    co_return unreachable_error(link.to, failure_reason(link, error));
  }
  const int status = event == message_reader::event::head ? link.reader.head().status : 0;
  if (status != 0 && status / 100 != 2) {
    co_return unreachable_error(link.to, fmt::format("the proxy answered with status {}", status));
  }
  // Bytes left over would later be taken for a reply that had come over TLS.
  if (status == 0 || link.reader.has_unread_bytes()) {
    co_return unreachable_error(link.to, "the proxy's answer is not valid HTTP");
  }
  co_return dialer::outcome{};
}

bool set_expected_host(SSL* session, const std::string& host) {
  // An IP address is verified against the certificate's addresses, and must not be sent as SNI.
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host.c_str()) == 1) {
    return true;
  }
  SSL_set_hostflags(session, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  return SSL_set1_host(session, host.c_str()) == 1 && SSL_set_tlsext_host_name(session, host.c_str()) == 1;
}

/// OpenSSL invalidates a session when its connection is dropped, so each connection gets a copy.
std::shared_ptr<SSL_SESSION> copy_of(const SSL_SESSION* session) {
  return {SSL_SESSION_dup(session), SSL_SESSION_free};
}

asio::awaitable<dialer::outcome> start_tls(client_link& link, asio::ssl::context& context,
                                           std::shared_ptr<SSL_SESSION> saved_session) {
  auto& tls = link.wire.tls.emplace(link.wire.socket, context);
  if (saved_session) {
    SSL_set_session(tls.native_handle(), copy_of(saved_session.get()).get());
  }
  if (!set_expected_host(tls.native_handle(), link.to.url.host)) {
    co_return unreachable_error(link.to, "TLS cannot be used with that host name");
  }
  const auto [error] = co_await tls.async_handshake(asio::ssl::stream_base::client, await_tuple);
  if (const auto verify_result = SSL_get_verify_result(tls.native_handle()); verify_result != X509_V_OK) {
    co_return certificate_error(fmt::format("the certificate of {} was refused: {}", link.to.name(),
                                            X509_verify_cert_error_string(verify_result)));
  }
  if (error) {
    co_return unreachable_error(link.to, "the TLS handshake failed: " + failure_reason(link, error));
  }
  co_return dialer::outcome{};
}

}  // namespace

asio::awaitable<dialer::outcome> dialer::open(client_link& link) {
  const auto context = link.to.url.tls ? context_for(link.to) : nullptr;
  if (!context) {
    co_return unexpected{context.error()};
  }
  auto result = co_await (link.to.socket_path.empty() ? connect_tcp(link) : connect_unix(link));
  if (result && link.to.url.tls) {
    link.set_deadline(steady_clock::now() + handshake_time_max);
    if (link.to.via) {
      result = co_await open_tunnel(link);
    }
    if (result) {
      result = co_await start_tls(link, **context, sessions_[link.to.key()]);
    }
  }
  if (!result) {
    sessions_.erase(link.to.key());
  }
  link.clear_deadline();
  link.idle_since = steady_clock::now();
  co_return result;
}

// Saves only sessions from a full handshake, so that a chain of tickets cannot outlive the certificate.
void dialer::save_session(client_link& link) {
  if (!link.wire.tls || SSL_session_reused(link.wire.tls->native_handle()) == 1) {
    return;
  }
  if (const auto* session = SSL_get0_session(link.wire.tls->native_handle());
      session != nullptr && SSL_SESSION_is_resumable(session) == 1) {
    sessions_[link.to.key()] = copy_of(session);
  }
}

expected<asio::ssl::context*, transport_error> dialer::context_for(const route& to) {
  if (const auto cached = contexts_.find(to.ca_file); cached != contexts_.end()) {
    return &cached->second;
  }
  asio::ssl::context context{asio::ssl::context::tls_client};
  SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
  context.set_verify_mode(asio::ssl::verify_peer);
  if (to.ca_file.empty()) {
    context.set_default_verify_paths();
  } else if (SSL_CTX_load_verify_file(context.native_handle(), to.ca_file.c_str()) != 1) {
    const auto reason = access(to.ca_file.c_str(), R_OK) == 0 ? "it holds no certificate in PEM form"
                                                              : std::generic_category().message(errno);
    return certificate_error(
        fmt::format("the CA file {} for {} cannot be used: {}", to.ca_file, to.name(), reason));
  }
  return &contexts_.emplace(to.ca_file, std::move(context)).first->second;
}

asio::awaitable<dialer::outcome> dialer::connect_tcp(client_link& link) {
  const auto& peer = link.to.via ? link.to.via->url : link.to.url;
  const auto deadline = steady_clock::now() + connect_time_max;
  const auto addresses = co_await hosts_.find(link, peer.host, deadline);
  if (!addresses) {
    co_return unreachable_error(link.to, addresses.error());
  }
  outcome result;
  for (const auto& address : *addresses) {
    // An address that drops packets, as with broken IPv6, must leave time to try the next one.
    const auto now = steady_clock::now();
    const auto attempt_deadline = &address == &addresses->back() ? deadline : now + (deadline - now) / 2;
    result = co_await connect_socket(link, asio::ip::tcp::endpoint{address, peer.port}, attempt_deadline);
    if (result) {
      tune_tcp(link.wire.socket);
      break;
    }
  }
  co_return result;
}

}  // namespace understudy::net
