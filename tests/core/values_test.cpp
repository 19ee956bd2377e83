#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <cmath>

#include "core/base64.hpp"
#include "core/hash.hpp"
#include "core/json.hpp"
#include "core/language.hpp"
#include "core/money.hpp"
#include "core/seeded_rng.hpp"
#include "core/settings.hpp"
#include "core/text.hpp"
#include "core/text_template.hpp"
#include "tests/support/mistakes.hpp"

namespace understudy {
namespace {

using testing::refuses_with;

TEST(money, holds_a_tokens_price_exactly_and_never_wraps) {
  EXPECT_EQ(money::from_usd(5.46875e-07).picousd, 546'875);
  const auto huge = money::from_usd(1) * INT64_MAX;
  EXPECT_GT(huge + huge, money::from_usd(money::usd_max));
}

TEST(money, shows_small_sums_to_three_digits) {
  EXPECT_EQ(format_usd(0), "$0.00");
  EXPECT_EQ(format_usd(12.3), "$12.30");
  EXPECT_EQ(format_usd(0.0041749), "$0.00417");
}

TEST(hash, fields_keep_their_bounds) {
  EXPECT_NE(sha256{}.add_field("ab").add_field("c").finish(),
            sha256{}.add_field("a").add_field("bc").finish());
  EXPECT_TRUE(sha256{}.add("abc").finish().starts_with("ba7816bf8f01cfea"));
}

TEST(json, refuses_a_document_that_is_too_deep) {
  EXPECT_FALSE(parse_json(std::string(100'000, '[') + std::string(100'000, ']')));
  for (int depth = json_depth_max - 2; depth <= json_depth_max + 2; ++depth) {
    for (const auto* innermost : {"", "1"}) {
      EXPECT_EQ(parse_json(std::string(depth, '[') + innermost + std::string(depth, ']')).has_value(),
                depth <= json_depth_max);
    }
  }
}

TEST(json, reads_an_object_of_many_members_in_order_and_without_delay) {
  for (const std::size_t count : {3, 100, 200'000}) {
    std::string text = "{";
    for (auto name = count; name > 0; --name) {
      text += fmt::format(R"("{}":[{{}}],)", name);
    }
    const auto object = parse_json(text + R"("1":-1.5})").value();
    EXPECT_EQ(object.size(), count);
    EXPECT_EQ(object.begin().key(), std::to_string(count));
    EXPECT_EQ(to_text(object.front()) + to_text(object.back()), "[{}]-1.5");
  }
}

TEST(text, is_cut_between_characters_and_made_safe) {
  EXPECT_EQ(abbreviate("日本語です", 7), "日本…");
  EXPECT_EQ(valid_utf8("a\xFFz"), "a\uFFFDz");
  EXPECT_FALSE(contains(printable("a\x1b[2J\u009b"), "\x1b"));
}

TEST(settings, name_the_key_and_the_remedy) {
  const auto values = json::parse(R"({"users": 2.5, "methods": ["a", "a"], "flag": "yes"})");
  const settings_reader table{values, "reviews"};
  EXPECT_THAT([&] { table.integer("users", 1, 9); },
              refuses_with("reviews.users must be a whole number from 1 to 9"));
  EXPECT_THAT([&] { table.texts("methods"); }, refuses_with("twice"));
  EXPECT_THAT([&] { table.flag("flag"); }, refuses_with("true or false"));
  EXPECT_THAT([&] { settings_reader(values, "", {"user", "methods", "flag"}); },
              refuses_with("Did you mean \"user\"?"));
  EXPECT_EQ(table.number("absent", 0, 1), std::nullopt);
}

TEST(text_template, takes_values_as_text) {
  const json values{{"a", "{{b}} <i>"}, {"b", "no"}, {"empty", ""}};
  EXPECT_EQ(text_template{"{{a}}{{#empty}}!{{/empty}}"}.render(values), "{{b}} <i>");
  EXPECT_EQ(text_template("{{a}}", text_template::escaping::html).render(values), "{{b}} &lt;i&gt;");
  EXPECT_EQ(text_template{"{{>a}}"}.render(values), "");
  EXPECT_THROW(text_template{"{{#open}}"}, input_error);
}

TEST(text_template, sections_that_multiply_without_end_are_refused) {
  const auto nested = [](std::size_t depth) {
    return join(std::vector<std::string>(depth, "{{#list}}"), "") +
           join(std::vector<std::string>(depth, "{{/list}}"), "");
  };
  const json values{{"list", std::vector<std::string>(100, "entry")}};
  EXPECT_EQ(text_template{nested(2)}.render(values), "");
  EXPECT_THAT([&] { text_template{nested(40)}.render(values); }, refuses_with("list within itself"));
}

TEST(text_template, a_prompt_that_is_too_long_is_refused_with_or_without_line_breaks) {
  const json values{{"list", std::vector<int>(900)}, {"long", std::string(1 << 20, 'a')}};
  for (const std::string& body :
       {std::string(10'000, 'a'), std::string(10'000, 'a') + '\n', std::string{"{{long}}"}}) {
    const text_template nested{fmt::format("{0}{0}{1}{2}{2}", "{{#list}}", body, "{{/list}}")};
    EXPECT_THAT([&] { nested.render(values); }, refuses_with("more than 16 MB"));
  }
}

TEST(text_template, a_tag_that_would_show_nothing_is_refused) {
  const auto checking = [](std::string_view source) {
    return [source] {
      text_template{source}.check_against(json::parse(R"({"title": "", "list": [{"entry": ""}]})"));
    };
  };
  EXPECT_NO_THROW(checking("{{#title}}{{#list}}{{entry}} {{title}}{{/list}}{{/title}} {\"json\": 1}")());
  EXPECT_THAT(checking("{{list}}"), refuses_with("list is a list"));
  EXPECT_THAT(checking("{{^list}}{{entry}}{{/list}}"), refuses_with("belongs between {{#list}}"));
  EXPECT_THAT(checking("Review {title}."), refuses_with("Write {{title}}"));
  EXPECT_THAT(checking("{{>title}}"), refuses_with("partial"));
  EXPECT_THAT(checking("{{#list}}{{/list}}{{{ entry }}}"), refuses_with("belongs between {{#list}}"));
  EXPECT_THAT(checking("{{! remark }}{{=<% %>=}}{{other}}<% & titel %>"),
              refuses_with("Did you mean \"title\"?"));
}

TEST(base64, round_trips) {
  for (const std::string bytes : {"", "a", "ab", "abc", "\xFF\x01=="}) {
    EXPECT_EQ(from_base64(to_base64(bytes)), bytes);
  }
}

TEST(text_template, leaves_out_lines_that_hold_only_a_section_tag) {
  const text_template lines{"a\n{{#b}}\n\n{{b}}\n{{/b}}\n  {{^b}}\nno\n{{/b}}\n{{#b}}c{{/b}}\nd"};
  EXPECT_EQ(lines.render({{"b", "B"}}), "a\n\nB\nc\nd");
}

TEST(text_template, finds_a_name_in_the_nearest_section_that_has_it) {
  const auto values = json::parse(
      R"({"n": 0, "in": {"most": "x"}, "rows": [{"n": 1.5}, {}], "words": ["a", "b"], "no": []})");
  EXPECT_EQ(text_template{"{{#rows}}{{n}}{{in.most}};{{/rows}}{{#words}}<{{.}}>{{/words}}"}.render(values),
            "1.5x;0x;<a><b>");
  EXPECT_EQ(
      text_template{"{{#n}}n{{/n}}{{#no}}!{{/no}}{{^no}}{{^gone}}{{n}}{{/gone}}{{/no}}{{! a remark }}{{in}}"}
          .render(values),
      "n0");
  EXPECT_EQ(text_template("{{=| |=}}|&a| |a|", text_template::escaping::html).render({{"a", "<"}}), "< &lt;");
}

TEST(language, has_one_code_however_it_is_written) {
  EXPECT_EQ(language_code("") + language_code("English") + language_code("ja-JP") + language_code("japanese"),
            "enenjaja");
  EXPECT_EQ(language_name("ja"), "Japanese");
}

TEST(seeded_rng, gives_the_same_draws_on_every_platform) {
  EXPECT_EQ(seeded_rng(1, {"a"}).permutation(6), (std::vector<std::size_t>{0, 5, 1, 3, 4, 2}));
  EXPECT_EQ(seeded_rng(1, {"a"}).by_weight(std::array{0.0, 0.0, 2.0}), 2);
}

RC_GTEST_PROP(json_text, is_read_as_the_library_reads_it, (double part, std::int64_t whole)) {
  const auto value = *rc::gen::element<std::string>(
      to_text(part), to_text(whole), "18446744073709551615", "18446744073709551616", "-0.0", "1e999", "01",
      "4.9e-324", "0.1234567890123456789012345", "tru", "[]", "\"\xFF\"", R"("\ud83d\ude00 é\u0000")",
      R"("\ud83d")", R"("\ude00")", R"("\ud83d\u0041")", R"({"a":1,"b":2,"a":3})");
  const auto text =
      *rc::gen::element(value, "\xEF\xBB\xBF" + value, value + " x", R"({"a":[null,false,)" + value + "]}");
  const auto reference = json::parse(text, nullptr, /*allow_exceptions=*/false);
  RC_ASSERT(parse_json(text).value_or(json::value_t::discarded).dump() == reference.dump());
}

// Call keys hash this text, so a new version of the library must not change these bytes.
TEST(json_text, keeps_its_bytes) {
  EXPECT_EQ(to_text({0.1, 1.0, -0.0, 1e21, 1e-7, 5e-324, std::nan(""), INT64_MIN, UINT64_MAX, true}),
            "[0.1,1.0,-0.0,1e+21,1e-07,5e-324,null,-9223372036854775808,18446744073709551615,true]");
  EXPECT_EQ(to_text("\"\\/\b\f\n\r\t\x01\x7Fé😀\u2028"), "\"\\\"\\\\/\\b\\f\\n\\r\\t\\u0001\x7Fé😀\u2028\"");
  EXPECT_EQ(to_text("a\xFFz\xE6\x97 \xED\xA0\x80\xE6"), "\"a\uFFFDz\uFFFD \uFFFD\uFFFD\uFFFD\uFFFD\"");
  const auto document = json::parse(R"({"b": [1, {}], "a": []})");
  EXPECT_EQ(to_text(document), R"({"b":[1,{}],"a":[]})");
  EXPECT_EQ(to_text(document, 1), "{\n \"b\": [\n  1,\n  {}\n ],\n \"a\": []\n}");
}

}  // namespace
}  // namespace understudy
