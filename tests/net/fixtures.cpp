#include "tests/net/fixtures.hpp"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/error.hpp"

namespace understudy::net {
namespace {

sockaddr_in loopback_address(std::uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

}  // namespace

tls_site::tls_site(http_server::handler handle, std::string_view names)
    : certificate{testing::make_certificate(folder / "tls", names)},
      server{tcp_port{0, certificate.certificate_file, certificate.key_file}, std::move(handle)} {}

std::string tls_site::url(std::string_view host) const {
  return fmt::format("https://{}:{}", host, server.port());
}

std::string plain_url(const http_server& server) {
  return fmt::format("http://127.0.0.1:{}", server.port());
}

void describe_request(exchange& call) {
  auto text = fmt::format("{} {}\n", call.head().method, call.head().target);
  for (const auto& [name, value] : call.head().headers) {
    text += fmt::format("{}: {}\n", name, value);
  }
  call.respond({200, {}, text + call.read_body(std::size_t{1} << 20)});
}

void say_hello(exchange& call) {
  call.respond({200, {}, "hello"});
}

http_server::handler raw_reply(std::string bytes) {
  return [bytes = std::move(bytes)](exchange& call) { call.write_raw(bytes); };
}

std::shared_ptr<connection> lease_from(http_client& client, const endpoint& to) {
  const auto leased = std::make_shared<std::promise<connect_result>>();
  client.connect(to, [leased](connect_result result) { leased->set_value(std::move(result)); });
  return leased->get_future().get().value();
}

std::future<response_result> send_on(connection& leased, http_request request, send_options options) {
  const auto reply = std::make_shared<std::promise<response_result>>();
  leased.send(std::move(request), std::move(options),
              [reply](response_result result) { reply->set_value(std::move(result)); });
  return reply->get_future();
}

std::string text_of(const response_result& result) {
  return result ? result->body : "failed: " + result.error().message;
}

void expect_failure(const response_result& result, cause expected_cause, bool request_sent,
                    std::string_view part) {
  ASSERT_FALSE(result) << "status " << result->status;
  EXPECT_EQ(result.error().cause, expected_cause) << result.error().message;
  EXPECT_EQ(result.error().request_sent, request_sent) << result.error().message;
  EXPECT_THAT(result.error().message, HasSubstr(part));
}

raw_socket::raw_socket() : descriptor_{socket(AF_INET, SOCK_STREAM, 0)} {}

raw_socket::~raw_socket() {
  close(descriptor_);
}

void raw_socket::connect(std::uint16_t port) const {
  const auto address = loopback_address(port);
  if (::connect(descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throw_errno("connecting");
  }
}

std::uint16_t raw_socket::bind() const {
  auto address = loopback_address(0);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (::bind(descriptor_, generic, size) != 0 || getsockname(descriptor_, generic, &size) != 0) {
    throw_errno("binding");
  }
  return ntohs(address.sin_port);
}

void raw_socket::send(std::string_view bytes) const {
  ::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

std::string raw_socket::read_until(std::string_view ending) const {
  std::string text;
  for (char c = 0; (ending.empty() || !text.ends_with(ending)) && recv(descriptor_, &c, 1, 0) == 1;) {
    text += c;
  }
  return text;
}

raw_server::raw_server(std::function<void(const raw_socket&)> script) {
  listen(listener_.descriptor(), 1);
  thread_ = std::jthread{[this, script = std::move(script)] {
    if (const int accepted = accept(listener_.descriptor(), nullptr, nullptr); accepted >= 0) {
      script(raw_socket{accepted});
    }
  }};
}

raw_server::~raw_server() {
  shutdown(listener_.descriptor(), SHUT_RDWR);
}

}  // namespace understudy::net
