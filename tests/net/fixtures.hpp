#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <future>
#include <string>
#include <thread>

#include "net/client.hpp"
#include "net/server.hpp"
#include "tests/support/certificates.hpp"
#include "tests/support/files.hpp"

namespace understudy::net {

using ::testing::AllOf;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;
using cause = transport_error::kind;

/// An HTTPS server on loopback, with a newly made certificate.
class tls_site {
public:
  explicit tls_site(http_server::handler handle, std::string_view names = "IP:127.0.0.1,DNS:localhost");

  std::string url(std::string_view host = "127.0.0.1") const;
  endpoint address(std::string_view host = "127.0.0.1") const { return {url(host), certificate.ca_file}; }

  testing::scratch_folder folder;
  testing::test_certificate certificate;
  http_server server;
};

std::string plain_url(const http_server& server);

/// Answers with the request's method, target, headers and body, a line for each.
void describe_request(exchange& call);
void say_hello(exchange& call);
http_server::handler raw_reply(std::string bytes);

std::shared_ptr<connection> lease_from(http_client& client, const endpoint& to);
std::future<response_result> send_on(connection& leased, http_request request = {},
                                     send_options options = {});

/// Returns the body, or the error message so that a failed comparison shows it.
std::string text_of(const response_result& result);
void expect_failure(const response_result& result, cause expected_cause, bool request_sent,
                    std::string_view part);

/// A blocking TCP socket on loopback, for sending bytes that our client and server never would.
class raw_socket {
public:
  /// Creates an unconnected socket.
  raw_socket();
  explicit raw_socket(int descriptor) : descriptor_{descriptor} {}
  raw_socket(const raw_socket&) = delete;
  ~raw_socket();

  void connect(std::uint16_t port) const;
  /// Binds to a free port, and returns it.
  std::uint16_t bind() const;
  void send(std::string_view bytes) const;
  /// Reads up to and including `ending`, or until the connection closes.
  std::string read_until(std::string_view ending = {}) const;
  int descriptor() const { return descriptor_; }

private:
  int descriptor_;
};

/// Runs `script` on the first connection to its port.
class raw_server {
public:
  explicit raw_server(std::function<void(const raw_socket&)> script);
  ~raw_server();

  std::string url() const { return "http://127.0.0.1:" + std::to_string(port_); }

private:
  raw_socket listener_;
  std::uint16_t port_ = listener_.bind();
  std::jthread thread_;
};

}  // namespace understudy::net
