#include "net/client.hpp"

#include "core/error.hpp"
#include "core/version.hpp"
#include "tests/net/fixtures.hpp"
#include "tests/support/environment.hpp"

namespace understudy::net {

TEST(client, sends_a_request_as_given) {
  const tls_site site{describe_request};
  const auto reply =
      http_client{}.fetch({site.url() + "/v1/", site.certificate.ca_file},
                          {"POST", "/chat?a=b", {{"X-Key", "k"}, {"content-length", "99"}}, "body"});
  EXPECT_EQ(text_of(reply), fmt::format("POST /v1/chat?a=b\nHost: 127.0.0.1:{}\nUser-Agent: understudy/{}\n"
                                        "X-Key: k\nContent-Length: 4\nbody",
                                        site.server.port(), version()));
}

TEST(client, refuses_an_unknown_authority) {
  const tls_site site{say_hello};
  const auto other = testing::make_certificate(site.folder / "other");
  http_client client;
  EXPECT_EQ(text_of(client.fetch(site.address(), {})), "hello");
  expect_failure(
      client.fetch({site.url(), other.ca_file}, {}), cause::certificate, false,
      fmt::format("the certificate of 127.0.0.1:{} was refused: unable to get local issuer certificate",
                  site.server.port()));
  expect_failure(client.fetch({site.url()}, {}), cause::certificate, false, "issuer");
}

TEST(client, checks_names_and_addresses) {
  http_client client;
  const tls_site by_name{say_hello, "DNS:localhost"};
  EXPECT_EQ(text_of(client.fetch(by_name.address("localhost"), {})), "hello");
  expect_failure(client.fetch(by_name.address(), {}), cause::certificate, false, "IP address mismatch");
  const tls_site by_address{say_hello, "IP:127.0.0.1,DNS:other.test"};
  expect_failure(client.fetch(by_address.address("localhost"), {}), cause::certificate, false,
                 "hostname mismatch");
}

TEST(client, sends_the_host_name_as_sni) {
  std::string client_hello;
  {
    const raw_server server{[&](const raw_socket& peer) { client_hello = peer.read_until("localhost"); }};
    EXPECT_FALSE(
        http_client{}.fetch({"https://localhost" + server.url().substr(server.url().rfind(':'))}, {}));
  }
  EXPECT_THAT(client_hello, EndsWith("localhost"));
}

TEST(client, trusts_what_the_environment_names_unless_given_a_file) {
  const tls_site site{say_hello};
  const auto other = testing::make_certificate(site.folder / "other");
  const testing::scoped_variable trust{"SSL_CERT_FILE", site.certificate.ca_file};
  http_client client;
  EXPECT_EQ(text_of(client.fetch({site.url()}, {})), "hello");
  expect_failure(client.fetch({site.url(), other.ca_file}, {}), cause::certificate, false, "issuer");
}

TEST(client, names_a_bad_ca_file) {
  const tls_site site{say_hello};
  http_client client;
  const std::string path = site.folder / "ca.pem";
  expect_failure(client.fetch({site.url(), path}, {}), cause::certificate, false, "No such file");
  site.folder.write("ca.pem", "not a certificate");
  expect_failure(client.fetch({site.url(), path}, {}), cause::certificate, false, path);
  copy_file(site.certificate.ca_file, path, std::filesystem::copy_options::overwrite_existing);
  EXPECT_EQ(text_of(client.fetch({site.url(), path}, {})), "hello");
}

TEST(client, says_what_it_could_not_reach) {
  const raw_socket not_listening;
  const auto authority = fmt::format("127.0.0.1:{}", not_listening.bind());
  const testing::scratch_folder folder;
  http_client client;
  expect_failure(client.fetch({"http://" + authority}, {}), cause::unreachable, false,
                 authority + ": Connection refused");
  expect_failure(client.fetch({authority}, {}), cause::unreachable, false, "must start with http");
  expect_failure(client.fetch({"http://localhost", "", folder / "none"}, {}), cause::unreachable, false,
                 "No such file");
  expect_failure(client.fetch({"http://localhost", "", folder / std::string(120, 'x') / "none"}, {}),
                 cause::unreachable, false, "No such file");
}

TEST(client, does_not_take_a_plain_server_for_a_bad_certificate) {
  const raw_server server{[](const raw_socket& peer) {
    peer.send("HTTP/1.1 400 Bad Request\r\n\r\n");
    peer.read_until();
  }};
  expect_failure(http_client{}.fetch({"https" + server.url().substr(4)}, {}), cause::unreachable, false,
                 "the TLS handshake failed");
}

TEST(client, refuses_header_injection) {
  const tls_site site{say_hello};
  http_client client;
  for (const auto& request : std::vector<http_request>{{"GET", "/", {{"X-Key", "secret\r\nEvil: 1"}}},
                                                       {"GET", "/", {{"X-Key", "secret\n"}}},
                                                       {"GET", "/", {{"X-Key", {"secret\0", 7}}}},
                                                       {"GET", "/", {{"X\r\nsecret", "1"}}},
                                                       {"GET", "/secret\r\nEvil: 1"},
                                                       {"GET /secret", "/"}}) {
    const auto result = client.fetch(site.address(), request);
    expect_failure(result, cause::broken, false, "was not sent");
    EXPECT_THAT(text_of(result), Not(HasSubstr("secret")));
  }
}

TEST(client, tells_a_cut_reply_from_one_that_ends_with_the_connection) {
  const auto fetch_raw = [](const std::string& bytes) {
    const tls_site site{raw_reply(bytes)};
    return http_client{}.fetch(site.address(), {});
  };
  const std::string status = "HTTP/1.1 200 OK\r\n";
  EXPECT_EQ(text_of(fetch_raw(status + "\r\nto the end")), "to the end");
  EXPECT_EQ(text_of(fetch_raw("HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Hints\r\nA: b\r\n\r\n" + status +
                              "\r\nx")),
            "x");
  expect_failure(fetch_raw(status + "Content-Length: 9\r\n\r\nshort"), cause::broken, true, "cut short");
  expect_failure(fetch_raw(status + "Transfer-Encoding: chunked\r\n\r\n2\r\nab\r\n"), cause::broken, true,
                 "cut short");
  expect_failure(fetch_raw(status), cause::broken, true, "cut short");
  expect_failure(fetch_raw(""), cause::broken, true, "never came");
  expect_failure(fetch_raw("<html>Not here</html>\r\n\r\n"), cause::broken, true, "not valid HTTP");
  expect_failure(fetch_raw(status + "A: " + std::string(70'000, 'x')), cause::too_large, true, "headers");
}

TEST(client, times_out_on_a_reply_that_trickles_in) {
  const tls_site site{[](exchange& call) {
    call.begin_stream(200, {});
    while (true) {
      call.stream(" ");
      std::this_thread::sleep_for(std::chrono::milliseconds{5});
    }
  }};
  expect_failure(http_client{}.fetch(site.address(), {}, {.timeout = std::chrono::milliseconds{100}}),
                 cause::timeout, true, "after 0.1 s");
}

TEST(client, takes_the_longest_timeout_as_none) {
  const tls_site site{say_hello};
  EXPECT_EQ(text_of(http_client{}.fetch(site.address(), {}, {.timeout = std::chrono::milliseconds::max()})),
            "hello");
}

TEST(client, bounds_the_body) {
  const tls_site with_length{say_hello};
  const tls_site without_length{raw_reply("HTTP/1.1 200 OK\r\n\r\nhello")};
  http_client client;
  for (const auto& to : {with_length.address(), without_length.address()}) {
    expect_failure(client.fetch(to, {}, {.body_bytes_max = 4}), cause::too_large, true,
                   "longer than 4 bytes");
    EXPECT_EQ(text_of(client.fetch(to, {}, {.body_bytes_max = 5})), "hello");
  }
}

TEST(client, streams_both_ways) {
  const tls_site site{[](exchange& call) {
    const auto body = call.read_body(std::size_t{64} << 20);
    call.begin_stream(201, {{"X-Kind", "echo"}});
    call.stream(body.substr(0, 7));
    call.stream("");
    call.stream(body.substr(7));
  }};
  std::string sent;
  std::string received;
  const auto next_piece = [&, count = 0]() mutable {
    const auto piece = ++count > 26 ? "" : std::string(400'001, static_cast<char>('a' + count - 1));
    sent += piece;
    return std::string{piece};
  };
  const auto on_body = [&](const http_response& head, std::string_view piece) {
    received += piece;
    return head.status == 201 && header_value(head.headers, "x-kind") == "echo";
  };
  const auto reply = http_client{}.fetch(
      site.address(), {"PUT", "/"}, {.body_bytes_max = 1, .next_body_piece = next_piece, .on_body = on_body});
  EXPECT_EQ(text_of(reply), "");
  EXPECT_EQ(sent.size(), 26U * 400'001);
  EXPECT_TRUE(received == sent);
}

TEST(client, keeps_the_body_of_an_error_from_the_stream) {
  const tls_site site{[](exchange& call) { call.respond({404, {}, "no such file"}); }};
  const auto hang_up = [](const http_response&, std::string_view) { return false; };
  EXPECT_EQ(text_of(http_client{}.fetch(site.address(), {}, {.on_body = hang_up})), "no such file");
}

TEST(client, hangs_up_when_asked) {
  const tls_site site{[](exchange& call) {
    for (call.begin_stream(200, {});;) {
      call.stream("more");
    }
  }};
  const auto hang_up = [](const http_response&, std::string_view) { return false; };
  EXPECT_EQ(http_client{}.fetch(site.address(), {}, {.on_body = hang_up}).value().status, 200);
}

TEST(client, passes_on_what_callbacks_throw) {
  const tls_site site{say_hello};
  http_client client;
  const send_options cannot_read{.next_body_piece = []() -> std::string { throw input_error{"no file"}; }};
  const send_options cannot_write{
      .on_body = [](const auto&, auto) -> bool { throw std::range_error{"full"}; }};
  EXPECT_THROW(client.fetch(site.address(), {"PUT", "/"}, cannot_read), input_error);
  EXPECT_THROW(client.fetch(site.address(), {}, cannot_write), std::range_error);
  expect_failure(send_on(*lease_from(client, site.address()), {}, cannot_write).get(), cause::broken, true,
                 "full");
  EXPECT_EQ(text_of(client.fetch(site.address(), {})), "hello");
}

TEST(client, returns_a_refusal_that_came_while_it_was_writing) {
  const auto refuse = [](exchange& call) { call.respond({413, {}, "too much"}); };
  const tls_site site{refuse};
  const http_server local{unix_socket{site.folder / "socket"}, refuse};
  const send_options endless{.next_body_piece = [] { return std::string(100'000, 'x'); }};
  http_client client;
  for (const auto& to : {site.address(), endpoint{"http://localhost", "", site.folder / "socket"}}) {
    EXPECT_EQ(text_of(client.fetch(to, {"PUT", "/"}, endless)), "too much");
  }
}

}  // namespace understudy::net
