#include "net/url.hpp"

#include <rapidcheck.h>

#include "tests/net/fixtures.hpp"

namespace understudy::net {

TEST(url, percent_encoding_round_trips_any_text) {
  EXPECT_EQ(percent_encode("a/b c+é~"), "a%2Fb%20c%2B%C3%A9~");
  EXPECT_TRUE(rc::check([](const std::string& text) {
    const auto encoded = percent_encode(text);
    const auto parts = parse_target("/v1/" + encoded + "/x?q=" + encoded);
    RC_ASSERT(parts->segments == (std::vector<std::string>{"v1", text, "x"}));
    RC_ASSERT(parts->query.at("q") == text);
  }));
}

TEST(url, malformed_targets_are_refused) {
  for (const auto* target : {"", "runs", "/a b", "/%zz", "/%4"}) {
    EXPECT_FALSE(parse_target(target)) << target;
  }
  EXPECT_TRUE(parse_target("/")->segments.empty());
}

TEST(url, is_split_into_its_parts) {
  const auto by_name = parse_base_url("HTTPS://Models.Test:443/v1/").value();
  EXPECT_EQ(by_name.origin(), "https://models.test");
  EXPECT_EQ(by_name.target, "/v1");
  EXPECT_EQ(parse_url("http://192.0.2.1.lab.test:81/v1").value().host_and_port(), "192.0.2.1.lab.test:81");
  const auto by_address = parse_url("http://[::1]:8080/a%2Fb?c=d#e").value();
  EXPECT_EQ(by_address.host, "::1");
  EXPECT_EQ(by_address.authority(), "[::1]:8080");
  EXPECT_EQ(by_address.target, "/a%2Fb?c=d");
}

TEST(url, errors_name_the_problem_without_quoting_the_url) {
  EXPECT_TRUE(parse_base_url("http://127.0.0.1:8000/v1").has_value());
  for (const auto& [url, problem] :
       std::map<std::string, std::string>{{"models.test/v1", "must start with"},
                                          {"ftp://models.test", "must start with"},
                                          {"https:///v1", "no valid host"},
                                          {"https://a%00b.test", "no valid host"},
                                          {"https://a.test:70000", "port"},
                                          {"https://a.test:65616", "port"},
                                          {"https://a.test:0", "port"},
                                          {"https://a.test:80x", "malformed"},
                                          {"https://a.test/v 1", "malformed"},
                                          {"https://a.test/?key=secret", "no ?"},
                                          {"https://me:secret@a.test", "password"}}) {
    const auto parts = parse_base_url(url);
    EXPECT_THAT(parts ? "none" : parts.error(), AllOf(HasSubstr(problem), Not(HasSubstr("secret")))) << url;
  }
}

TEST(url, locations_are_resolved) {
  const auto base = parse_url("https://a.test/one/two/file?x=1").value();
  for (const auto& [location, expected_url] :
       std::map<std::string, std::string>{{"other", "https://a.test/one/two/other"},
                                          {"../up?y=2", "https://a.test/one/up?y=2"},
                                          {"?y=2", "https://a.test/one/two/file?y=2"},
                                          {"/a%3Db%2Fc?sig=%2B", "https://a.test/a%3Db%2Fc?sig=%2B"},
                                          {"/a b", "https://a.test/a%20b"},
                                          {"//b.test/c", "https://b.test/c"},
                                          {"http://b.test:81/c#d", "http://b.test:81/c"}}) {
    const auto resolved = resolve_location(base, location).value();
    EXPECT_EQ(resolved.origin() + resolved.target, expected_url);
  }
  EXPECT_EQ(resolve_location(parse_url("http://192.0.2.1.lab.test/a/b").value(), "c").value().target, "/a/c");
  EXPECT_FALSE(resolve_location(base, "file:///data"));
}

}  // namespace understudy::net
