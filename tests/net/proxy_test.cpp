#include "net/proxy.hpp"

#include <fmt/core.h>
#include <sys/socket.h>

#include <array>

#include "tests/net/fixtures.hpp"
#include "tests/support/environment.hpp"

namespace understudy::net {
namespace {

std::string proxy_for(std::string_view url, const proxy_settings& settings) {
  const auto choice = choose_proxy(settings, parse_url(url).value());
  if (!choice) {
    return choice.error();
  }
  return *choice ? (*choice)->url.host_and_port() : "direct";
}

void relay(const raw_socket& from, const raw_socket& to) {
  std::array<char, 4096> bytes{};
  for (ssize_t size = 0; (size = recv(from.descriptor(), bytes.data(), bytes.size(), 0)) > 0;) {
    to.send({bytes.data(), static_cast<std::size_t>(size)});
  }
  shutdown(to.descriptor(), SHUT_WR);
}

/// A script for a proxy that tunnels every host to `site`.
auto tunnel_to(const tls_site& site, std::string& request) {
  return [&](const raw_socket& client) {
    request = client.read_until("\r\n\r\n");
    const raw_socket upstream;
    upstream.connect(site.server.port());
    client.send("HTTP/1.1 200 Connection established\r\n\r\n");
    const std::jthread back{[&] { relay(upstream, client); }};
    relay(client, upstream);
  };
}

response_result fetch_through(const std::string& proxy_url, const endpoint& to, http_request request = {}) {
  const testing::scoped_variable for_http{"http_proxy", proxy_url};
  const testing::scoped_variable for_https{"https_proxy", proxy_url};
  const testing::scoped_variable exempt{"no_proxy", "none.test"};
  return http_client{}.fetch(to, std::move(request));
}

}  // namespace

TEST(proxy, is_chosen_by_scheme) {
  const proxy_settings both{
      .http_proxy = "plain.test:1", .https_proxy = "http://tls.test:2/", .all_proxy = "all.test"};
  EXPECT_EQ(proxy_for("http://a.test", both), "plain.test:1");
  EXPECT_EQ(proxy_for("https://a.test", both), "tls.test:2");
  EXPECT_EQ(proxy_for("https://a.test", {.http_proxy = "plain.test:1"}), "direct");
  EXPECT_EQ(proxy_for("https://a.test", {.all_proxy = "all.test"}), "all.test:80");
}

TEST(proxy, is_bypassed_for_loopback_and_exempt_hosts) {
  const proxy_settings settings{
      .all_proxy = "p.test:1",
      .no_proxy = "Lab.test, .dot.test,*.star.test,,port.test:8443,192.0.2.1,2001:db8::1"};
  for (const auto* host : {"localhost", "127.0.0.2:81", "[::1]", "lab.test", "gpu.lab.test:1", "dot.test",
                           "a.star.test", "a.port.test:8443", "192.0.2.1", "[2001:db8::1]"}) {
    EXPECT_EQ(proxy_for(fmt::format("https://{}", host), settings), "direct") << host;
  }
  for (const auto* host : {"slab.test", "port.test", "127.0.0.1.test", "notlocalhost", "192.0.2.11"}) {
    EXPECT_EQ(proxy_for(fmt::format("https://{}", host), settings), "p.test:1") << host;
  }
  EXPECT_EQ(proxy_for("https://a.test", {.all_proxy = "p.test:1", .no_proxy = "*"}), "direct");
}

TEST(proxy, of_another_kind_is_a_clear_error) {
  const proxy_settings socks{.all_proxy = "socks5://me:secret@p.test:1080"};
  EXPECT_THAT(proxy_for("https://a.test", socks),
              AllOf(HasSubstr("all_proxy"), HasSubstr("not socks5://"), Not(HasSubstr("secret"))));
  EXPECT_EQ(proxy_for("https://localhost", socks), "direct");
}

TEST(proxy, variables_in_lower_case_win) {
  const testing::scoped_variable upper{"HTTPS_PROXY", "upper.test"};
  const testing::scoped_variable unset{"https_proxy", ""};
  EXPECT_EQ(proxy_settings::from_environment().https_proxy, "upper.test");
  const testing::scoped_variable lower{"https_proxy", "lower.test"};
  EXPECT_EQ(proxy_settings::from_environment().https_proxy, "lower.test");
}

TEST(proxy, tunnels_https_and_keeps_the_two_secrets_apart) {
  const tls_site site{describe_request, "DNS:models.test"};
  std::string request;
  {
    const raw_server tunnel{tunnel_to(site, request)};
    const auto reply = fetch_through("me:p%40ss@" + tunnel.url().substr(7),
                                     {"https://models.test/v1", site.certificate.ca_file},
                                     {"GET", "/chat", {{"X-Key", "k"}}});
    EXPECT_THAT(text_of(reply),
                AllOf(StartsWith("GET /v1/chat\nHost: models.test\n"), Not(HasSubstr("Proxy"))));
  }
  EXPECT_THAT(request,
              AllOf(StartsWith("CONNECT models.test:443 HTTP/1.1\r\nHost: models.test:443\r\n"),
                    HasSubstr("Proxy-Authorization: Basic bWU6cEBzcw==\r\n"), Not(HasSubstr("X-Key"))));
}

TEST(proxy, does_not_weaken_the_check_of_the_host) {
  const tls_site site{say_hello};
  std::string request;
  const raw_server tunnel{tunnel_to(site, request)};
  expect_failure(fetch_through(tunnel.url(), {"https://models.test", site.certificate.ca_file}),
                 cause::certificate, false, "the certificate of models.test was refused: hostname mismatch");
}

TEST(proxy, is_given_the_whole_url_for_http) {
  const http_server forwarder{tcp_port{}, describe_request};
  EXPECT_THAT(text_of(fetch_through(plain_url(forwarder), {"http://models.test:81/v1"}, {"GET", "/chat"})),
              StartsWith("GET http://models.test:81/v1/chat\nHost: models.test:81\n"));
}

TEST(proxy, that_refuses_is_named) {
  const http_server strict{tcp_port{}, [](exchange& call) { call.respond({407, {}, "Who are you?"}); }};
  expect_failure(
      fetch_through(plain_url(strict), {"https://models.test"}), cause::unreachable, false,
      fmt::format("through the proxy 127.0.0.1:{}: the proxy answered with status 407", strict.port()));
}

TEST(proxy, is_not_used_for_a_unix_socket) {
  const testing::scratch_folder folder;
  const http_server server{unix_socket{folder / "socket"}, say_hello};
  const http_server forwarder{tcp_port{}, describe_request};
  EXPECT_EQ(text_of(fetch_through(plain_url(forwarder), {"http://daemon.test", "", folder / "socket"})),
            "hello");
}

}  // namespace understudy::net
