#include "net/server.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <latch>

#include "core/error.hpp"
#include "core/files.hpp"
#include "tests/net/fixtures.hpp"

namespace understudy::net {
namespace {

/// Sends `bytes`, and returns all that the server sends until it closes.
std::string send_raw(const http_server& server, std::string_view bytes) {
  const raw_socket peer;
  peer.connect(server.port());
  peer.send(bytes);
  return peer.read_until();
}

void echo_body(exchange& call) {
  call.respond({200, {}, call.read_body(10)});
}

}  // namespace

TEST(server, keeps_its_socket_private_at_any_length_of_path) {
  const testing::scratch_folder folder;
  for (const auto& path : {folder / "socket", folder / std::string(150, 'x') / "socket"}) {
    create_directories(path.parent_path());
    {
      const http_server server{unix_socket{path}, [](exchange& call) {
                                 call.respond({200, {}, std::to_string(*call.peer_uid())});
                               }};
      EXPECT_EQ(status(path).permissions(), std::filesystem::perms{0600});
      EXPECT_EQ(text_of(http_client{}.fetch({"http://localhost", "", path}, {})), std::to_string(getuid()));
    }
    EXPECT_FALSE(exists(path));
  }
}

TEST(server, replaces_an_old_socket_but_no_other_file) {
  const testing::scratch_folder folder;
  {
    const http_server first{unix_socket{folder / "first"}, echo_body};
    rename(folder / "first", folder / "socket");
  }
  const http_server second{unix_socket{folder / "socket"}, say_hello};
  EXPECT_EQ(text_of(http_client{}.fetch({"http://localhost", "", folder / "socket"}, {})), "hello");

  const auto file = folder.write("notes", "precious");
  EXPECT_THROW(http_server(unix_socket{file}, say_hello), input_error);
  EXPECT_EQ(read_file(file), "precious");
}

TEST(server, throws_if_it_cannot_listen) {
  const tls_site site{say_hello};
  const auto other = testing::make_certificate(site.folder / "other");
  EXPECT_THROW(http_server(tcp_port{site.server.port()}, say_hello), std::system_error);
  EXPECT_THROW(http_server(tcp_port{0, site.certificate.certificate_file, other.key_file}, say_hello),
               input_error);
}

TEST(server, answers_requests_that_came_together) {
  const http_server server{tcp_port{}, say_hello};
  EXPECT_EQ(
      send_raw(
          server,
          "POST / HTTP/1.1\r\nContent-Length: 6\r\n\r\nunreadGET / HTTP/1.1\r\nConnection: close\r\n\r\n"),
      "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello"
      "HTTP/1.1 200 OK\r\nContent-Length: 5\r\nConnection: close\r\n\r\nhello");
}

TEST(server, asks_for_a_body_only_if_the_handler_wants_it) {
  constexpr auto head = "PUT / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 4\r\n\r\n";
  const http_server reading{tcp_port{}, echo_body};
  const raw_socket peer;
  peer.connect(reading.port());
  peer.send(head);
  EXPECT_EQ(peer.read_until("\r\n\r\n"), "HTTP/1.1 100 Continue\r\n\r\n");
  peer.send("body");
  EXPECT_THAT(peer.read_until("body"), StartsWith("HTTP/1.1 200"));

  const http_server ignoring{tcp_port{}, say_hello};
  EXPECT_THAT(send_raw(ignoring, head), AllOf(StartsWith("HTTP/1.1 200"), HasSubstr("Connection: close")));
}

TEST(server, refuses_what_is_not_http) {
  const http_server server{tcp_port{}, echo_body};
  for (const auto* bytes : {"what is this\r\n\r\n", "PUT / HTTP/1.1\r\nContent-Length: -1\r\n\r\n",
                            "PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nxyz\r\n"}) {
    EXPECT_THAT(send_raw(server, bytes), StartsWith("HTTP/1.1 400")) << bytes;
  }
  EXPECT_THAT(send_raw(server, "GET / HTTP/1.1\r\nA: " + std::string(100'000, 'x')),
              StartsWith("HTTP/1.1 431"));
}

TEST(server, answers_for_a_handler_that_fails) {
  for (const auto& handle : std::vector<http_server::handler>{
           echo_body, [](exchange&) {}, [](exchange&) { throw std::bad_alloc{}; },
           [](exchange& call) { call.respond({200, {{"A", "b\r\nC: d"}}}); }}) {
    const http_server server{tcp_port{}, handle};
    EXPECT_EQ(http_client{}.fetch({plain_url(server)}, {"PUT", "/", {}, "over ten bytes"}).value().status,
              500);
  }
}

TEST(server, cuts_a_stream_short_if_its_handler_throws) {
  const tls_site site{[](exchange& call) {
    call.begin_stream(200, {});
    call.stream("half");
    throw std::runtime_error{"disk failed"};
  }};
  expect_failure(http_client{}.fetch(site.address(), {}), cause::broken, true, "cut short");
}

TEST(server, streams_to_an_old_client_without_chunks) {
  const http_server server{tcp_port{}, [](exchange& call) {
                             call.begin_stream(200, {});
                             call.stream("text");
                           }};
  EXPECT_EQ(send_raw(server, "GET / HTTP/1.0\r\n\r\n"), "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\ntext");
}

TEST(server, stopping_frees_handlers_that_are_reading_or_writing) {
  std::latch started{2};
  std::atomic<int> freed = 0;
  const auto block = [&](exchange& call) {
    started.count_down();
    try {
      for (call.read_body(10);;) {
        call.write_raw(std::string(100'000, 'x'));
      }
    } catch (const peer_gone&) {
      ++freed;
    }
  };
  const raw_socket silent;
  const raw_socket never_reads;
  {
    const http_server server{tcp_port{}, block};
    silent.connect(server.port());
    silent.send("PUT / HTTP/1.1\r\nContent-Length: 5\r\n\r\n");
    never_reads.connect(server.port());
    never_reads.send("GET / HTTP/1.1\r\n\r\n");
    started.wait();
  }
  EXPECT_EQ(freed, 2);
}

TEST(server, outlasts_a_shortage_of_descriptors) {
#if __has_feature(undefined_behavior_sanitizer)
  GTEST_SKIP() << "The sanitizer needs descriptors of its own to check an object's type.";
#endif
  const http_server server{tcp_port{}, say_hello};
  const std::array<raw_socket, 3> peers;
  rlimit original_limit{};
  getrlimit(RLIMIT_NOFILE, &original_limit);
  const rlimit none{3, original_limit.rlim_max};
  setrlimit(RLIMIT_NOFILE, &none);
  for (const auto& peer : peers) {
    peer.connect(server.port());
  }
  std::this_thread::sleep_for(std::chrono::milliseconds{50});
  // A call to accept that was already waiting has a descriptor set aside.
  const auto accepted_meanwhile = server.connections_accepted();
  setrlimit(RLIMIT_NOFILE, &original_limit);

  EXPECT_LE(accepted_meanwhile, 1U);
  for (const auto& peer : peers) {
    peer.send("GET / HTTP/1.0\r\n\r\n");
    EXPECT_THAT(peer.read_until(), EndsWith("hello"));
  }
}

}  // namespace understudy::net
