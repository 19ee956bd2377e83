#include "net/download.hpp"

#include <atomic>

#include "core/files.hpp"
#include "net/url.hpp"
#include "tests/net/fixtures.hpp"
#include "tests/support/environment.hpp"

namespace understudy::net {
namespace {

/// Redirects to the query's `to`, or else describes the request.
void redirect_on_request(exchange& call) {
  auto query = parse_target(call.head().target)->query;
  query.contains("to") ? call.respond({302, {{"Location", query["to"]}}, "Moved"}) : describe_request(call);
}

std::string redirecting(const std::string& origin, std::string_view to) {
  return origin + "/files/start?to=" + percent_encode(to);
}

class download : public ::testing::Test {
protected:
  response_result get(const std::string& url, send_options options = {}) {
    return fetch_following_redirects(
        client, url,
        {{"authorization", "secret"}, {"API-Key", "secret"}, {"x-api-key", "secret"}, {"Range", "bytes=1-"}},
        std::move(options));
  }

  tls_site hub{redirect_on_request};
  tls_site mirror{redirect_on_request};
  testing::scoped_variable trust{"SSL_CERT_FILE",
                                 hub.folder.write("both.pem", read_file(hub.certificate.ca_file) +
                                                                  read_file(mirror.certificate.ca_file))};
  http_client client;
};

}  // namespace

TEST_F(download, keeps_keys_within_the_origin) {
  EXPECT_THAT(text_of(get(redirecting(hub.url(), "../blobs/1"))),
              AllOf(StartsWith("GET /blobs/1\n"), HasSubstr("authorization: secret")));
}

TEST_F(download, drops_keys_for_good_on_leaving_the_origin) {
  const auto keyless =
      AllOf(StartsWith("GET /blob\n"), HasSubstr("Range: bytes=1-"), Not(HasSubstr("secret")));
  EXPECT_THAT(text_of(get(redirecting(hub.url(), mirror.url() + "/blob"))), keyless);
  EXPECT_THAT(text_of(get(redirecting(hub.url(), redirecting(mirror.url(), hub.url() + "/blob")))), keyless);
}

TEST_F(download, streams_only_the_final_body) {
  std::string received;
  const auto on_body = [&](const http_response&, std::string_view piece) {
    received += piece;
    return true;
  };
  EXPECT_EQ(text_of(get(redirecting(hub.url(), "/blob"), {.on_body = on_body})), "");
  EXPECT_THAT(received, StartsWith("GET /blob\n"));
}

TEST_F(download, goes_from_http_to_https_but_not_back) {
  const http_server plain{tcp_port{}, redirect_on_request};
  expect_failure(get(redirecting(hub.url(), plain_url(plain))), cause::broken, true, "from https to http");
  EXPECT_EQ(plain.connections_accepted(), 0U);
  EXPECT_THAT(text_of(get(redirecting(plain_url(plain), hub.url()))), StartsWith("GET /\n"));
}

TEST_F(download, gives_up_on_a_loop) {
  std::atomic<int> requests = 0;
  const http_server looping{tcp_port{}, [&](exchange& call) {
                              ++requests;
                              call.respond({307, {{"Location", "/again"}}});
                            }};
  expect_failure(get(plain_url(looping)), cause::broken, true, "there were 10 before it");
  EXPECT_EQ(requests, 1 + redirects_max);
}

}  // namespace understudy::net
