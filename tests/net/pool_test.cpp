#include <openssl/ssl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <latch>

#include "tests/net/fixtures.hpp"

namespace understudy::net {
namespace {

constexpr auto empty_reply = "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n";

}  // namespace

TEST(pool, reuses_a_connection) {
  const tls_site site{
      [](exchange& call) { call.respond({std::stoi(call.head().target.substr(1)), {}, "text"}); }};
  http_client client;
  EXPECT_EQ(text_of(client.fetch(site.address(), {"HEAD", "/200"})), "");
  EXPECT_EQ(text_of(client.fetch(site.address(), {"DELETE", "/204"})), "");
  EXPECT_EQ(text_of(client.fetch(site.address(), {"POST", "/429", {}, std::string(100'000, 'x')})), "text");
  EXPECT_EQ(text_of(client.fetch({site.url() + "/200", site.certificate.ca_file}, {})), "text");
  EXPECT_EQ(site.server.connections_accepted(), 1U);
}

TEST(pool, rotates_idle_connections) {
  // The server has a thread for each connection.
  const tls_site site{[](exchange& call) { call.respond({200, {}, std::to_string(gettid())}); }};
  http_client client;
  const auto one = lease_from(client, site.address());
  const auto other = lease_from(client, site.address());
  const auto first = text_of(send_on(*one).get());
  const auto second = text_of(send_on(*other).get());
  ASSERT_NE(first, second);
  for (const auto& expected_thread : {first, second, first}) {
    EXPECT_EQ(text_of(client.fetch(site.address(), {})), expected_thread);
  }
}

TEST(pool, takes_back_a_lease_that_was_never_used) {
  const tls_site site{say_hello};
  http_client client;
  auto leased = lease_from(client, site.address());
  // Lets the session tickets arrive. The pool must not mistake them for a closed connection.
  std::this_thread::sleep_for(std::chrono::milliseconds{50});
  leased.reset();
  EXPECT_EQ(text_of(client.fetch(site.address(), {})), "hello");
  EXPECT_EQ(site.server.connections_accepted(), 1U);
}

TEST(pool, lends_a_connection_for_one_exchange) {
  const tls_site site{say_hello};
  http_client client;
  const auto leased = lease_from(client, site.address());
  EXPECT_EQ(text_of(send_on(*leased).get()), "hello");
  expect_failure(send_on(*leased).get(), cause::broken, false, "only one exchange");
}

TEST(pool, drops_a_connection_that_said_close) {
  const tls_site site{[](exchange& call) { call.respond({200, {{"Connection", "close"}}, "bye"}); }};
  http_client client;
  EXPECT_EQ(text_of(client.fetch(site.address(), {})), "bye");
  EXPECT_EQ(text_of(client.fetch(site.address(), {})), "bye");
  EXPECT_EQ(site.server.connections_accepted(), 2U);
}

TEST(pool, resumes_a_tls_session_under_the_name_that_was_checked) {
  const testing::scratch_folder folder;
  const auto certificate = testing::make_certificate(folder.path(), "IP:127.0.0.1");
  const std::shared_ptr<SSL_CTX> context{SSL_CTX_new(TLS_server_method()), SSL_CTX_free};
  SSL_CTX_use_certificate_chain_file(context.get(), certificate.certificate_file.c_str());
  SSL_CTX_use_PrivateKey_file(context.get(), certificate.key_file.c_str(), SSL_FILETYPE_PEM);
  const raw_socket listener;
  const auto port = listener.bind();
  listen(listener.descriptor(), 1);
  const std::jthread serving{[&] {
    for (int visit = 0; visit < 4; ++visit) {
      const raw_socket peer{accept(listener.descriptor(), nullptr, nullptr)};
      const std::shared_ptr<SSL> tls{SSL_new(context.get()), SSL_free};
      SSL_set_fd(tls.get(), peer.descriptor());
      if (std::array<char, 4096> request{};
          SSL_accept(tls.get()) == 1 && SSL_read(tls.get(), request.data(), request.size()) > 0) {
        const auto reply = fmt::format("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 1\r\n\r\n{}",
                                       SSL_session_reused(tls.get()));
        SSL_write(tls.get(), reply.data(), static_cast<int>(reply.size()));
      }
    }
  }};
  http_client client;
  const auto fetch = [&](std::string_view host) {
    return client.fetch({fmt::format("https://{}:{}", host, port), certificate.ca_file}, {});
  };
  for (const auto* was_resumed : {"0", "1", "1"}) {
    EXPECT_EQ(text_of(fetch("127.0.0.1")), was_resumed);
  }
  expect_failure(fetch("localhost"), cause::certificate, false, "was refused");
}

TEST(pool, does_not_lend_a_connection_that_the_server_closed) {
  const testing::scratch_folder folder;
  const endpoint to{"http://localhost", "", folder / "socket"};
  http_client client;
  for (int restart = 0; restart < 2; ++restart) {
    const http_server server{unix_socket{to.socket_path}, say_hello};
    EXPECT_EQ(text_of(client.fetch(to, {})), "hello");
  }
}

TEST(pool, reports_that_nothing_was_sent_on_a_stale_lease) {
  const testing::scratch_folder folder;
  const endpoint to{"http://localhost", "", folder / "socket"};
  std::optional<http_server> server{std::in_place, unix_socket{to.socket_path}, say_hello};
  http_client client;
  EXPECT_EQ(text_of(client.fetch(to, {})), "hello");
  const auto leased = lease_from(client, to);
  server.reset();
  expect_failure(send_on(*leased).get(), cause::stale, false, "before the request was sent");
}

TEST(pool, reports_a_reused_connection_as_stale_if_it_closes_before_replying) {
  const tls_site site{
      [](exchange& call) { call.head().target == "/drop" ? call.write_raw("") : say_hello(call); }};
  http_client client;
  EXPECT_EQ(text_of(client.fetch(site.address(), {})), "hello");
  expect_failure(client.fetch(site.address(), {"POST", "/drop"}), cause::stale, true, "never came");
  EXPECT_EQ(text_of(client.fetch(site.address(), {})), "hello");
}

TEST(pool, closes_an_idle_connection_by_itself) {
  std::latch closed{1};
  const raw_server server{[&](const raw_socket& peer) {
    peer.read_until("\r\n\r\n");
    peer.send(empty_reply);
    EXPECT_EQ(peer.read_until(), "");
    closed.count_down();
  }};
  http_client client;
  EXPECT_EQ(text_of(client.fetch({server.url()}, {})), "");
  closed.wait();
}

TEST(pool, carries_hundreds_of_calls_at_once) {
  constexpr int calls = 300;
  std::latch all_arrived{calls};
  const http_server server{tcp_port{}, [&](exchange& call) {
                             all_arrived.arrive_and_wait();
                             call.respond({200, {}, call.read_body(10)});
                           }};
  std::vector<std::promise<std::string>> replies(calls);
  http_client client;
  for (int i = 0; i < calls; ++i) {
    client.connect({fmt::format("http://localhost:{}", server.port())}, [&, i](connect_result leased) {
      leased.value()->send({"POST", "/", {}, std::to_string(i)}, {},
                           [&, i](const response_result& result) { replies[i].set_value(text_of(result)); });
    });
  }
  for (int i = 0; i < calls; ++i) {
    EXPECT_EQ(replies[i].get_future().get(), std::to_string(i));
  }
  EXPECT_EQ(server.connections_accepted(), static_cast<std::uint64_t>(calls));
}

TEST(pool, answers_a_whole_burst_that_cannot_connect) {
  constexpr int calls = 1000;
  const raw_socket not_listening;
  const endpoint to{fmt::format("http://127.0.0.1:{}", not_listening.bind())};
  std::latch answered{calls};
  http_client client;
  // From the client's own thread, so that all are made before the first can fail.
  client.connect(to, [&](const connect_result&) {
    for (int i = 0; i < calls; ++i) {
      client.connect(to, [&](const connect_result& leased) {
        EXPECT_THAT(leased.error().message, HasSubstr("Connection refused"));
        answered.count_down();
      });
    }
  });
  answered.wait();
}

TEST(pool, stopping_ends_exchanges_and_handshakes) {
  std::latch arrived{2};
  const auto stay_silent = [&](const raw_socket& peer) {
    char first = 0;
    recv(peer.descriptor(), &first, 1, 0);
    arrived.count_down();
    peer.read_until();
  };
  const raw_server before_reply{stay_silent};
  const raw_server before_handshake{stay_silent};
  http_client client;
  auto reply = send_on(*lease_from(client, {before_reply.url()}));
  std::vector<std::string> errors;
  client.connect({"https" + before_handshake.url().substr(4)},
                 [&](const connect_result& result) { errors.push_back(result.error().message); });
  arrived.wait();

  client.stop();
  EXPECT_EQ(errors, std::vector<std::string>{"the HTTP client has stopped"});
  expect_failure(reply.get(), cause::broken, true, "stopping");
  expect_failure(client.fetch({before_reply.url()}, {}), cause::unreachable, false, "stopped");
}

TEST(pool, answers_every_call_once_when_stopped_partway) {
  const http_server server{tcp_port{}, say_hello};
  const endpoint to{fmt::format("http://localhost:{}", server.port())};
  for (int round = 0; round < 30; ++round) {
    std::atomic<int> answers = 0;
    http_client client;
    std::jthread stopper;
    for (int i = 0; i < 30; ++i) {
      client.connect(to, [&](const connect_result& leased) {
        leased ? (*leased)->send({}, {}, [&](const response_result&) { ++answers; }) : void(++answers);
      });
      if (i == round) {
        stopper = std::jthread{[&] { client.stop(); }};
      }
    }
    stopper.join();
    EXPECT_EQ(answers, 30);
  }
}

TEST(pool, carries_on_after_a_callback_throws) {
  const tls_site site{say_hello};
  http_client client;
  client.connect({"no URL"}, [](const connect_result&) { throw std::runtime_error{"careless"}; });
  EXPECT_EQ(text_of(client.fetch(site.address(), {})), "hello");
}

TEST(pool, leases_outlive_their_client) {
  const tls_site site{say_hello};
  std::optional<http_client> client{std::in_place};
  const auto used = lease_from(*client, site.address());
  const auto dropped = lease_from(*client, site.address());
  client.reset();
  expect_failure(send_on(*used).get(), cause::unreachable, false, "stopped");
}

TEST(pool, can_be_stopped_from_a_callback) {
  const tls_site site{say_hello};
  std::latch stopped{1};
  http_client client;
  client.connect(site.address(), [&](const connect_result&) {
    client.stop();
    stopped.count_down();
  });
  stopped.wait();
  expect_failure(client.fetch(site.address(), {}), cause::unreachable, false, "stopped");
}

}  // namespace understudy::net
