#include "config/catalogue.hpp"
#include "config/document.hpp"
#include "core/text.hpp"
#include "tests/support/files.hpp"
#include "tests/support/mistakes.hpp"

namespace understudy::config {
namespace {

using testing::refuses_with;

model_entry look_up(std::string_view model, std::string_view config = "") {
  const testing::scratch_folder folder;
  folder.write("config.toml", config);
  return catalogue{{folder.path(), folder.path()}}.find(*model_name::parse(model));
}

TEST(document, reads_the_same_however_it_was_saved) {
  const testing::scratch_folder folder;
  using namespace std::string_view_literals;
  for (const auto bytes : {"a = 'é'\nb = 2"sv,
                           "\xEF\xBB\xBF"
                           "a = 'é'\r\nb = 2\r\n"sv,
                           "a = 'é'\rb = 2\r"sv,
                           "\xFF\xFE"
                           "a\0=\0'\0\xE9\0'\0\n\0b\0=\0"
                           "2\0"sv}) {
    EXPECT_EQ(to_text(document::read(folder.write("e.toml", bytes)).values()), R"({"a":"é","b":2})");
  }
  EXPECT_THAT([&] { document::read(folder.write("e.toml", "\na = '\xE9'")); }, refuses_with("e.toml:2"));
  EXPECT_THAT([] { document::parse("a = “b”", "e.toml"); }, refuses_with("straight quotes"));
}

TEST(document, refuses_keys_and_values_past_their_limits) {
  const auto times = [](std::size_t count, const std::string& part) {
    return join(std::vector(count, part), "");
  };
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"b = \"\"\"\\\"\"\"\"\"\n" + times(100'000, "a.") + "a = 1",
            "e.toml:2: the key has more than 64 parts"},
           {"[" + times(100'000, "'a' . ") + "a]", "more than 64 parts"},
           {"a = " + times(100, "[") + times(100, "]"), "64 levels deep"},
           {times(600, "a") + " = 1", "512 bytes long"},
           {"a = [" + times(200'000, "1,") + "]", "more than 200000 values"}}) {
    EXPECT_THAT([&] { document::parse(text, "e.toml"); }, refuses_with(message));
  }
  const auto prose = times(100, "No. ");
  EXPECT_EQ(document::parse("# " + prose + "\na = \"\\\"" + prose + "\"\nb = '''\n'" + prose + "'''", "")
                .values()
                .size(),
            2);
}

TEST(document, set_takes_toml_or_else_text) {
  auto edited = document::parse("[t]\na = 1", "e.toml");
  for (const auto* assignment : {"t.a=[1, 2]", "t.b=x/y", "u.v.w=true"}) {
    edited.set(assignment);
  }
  EXPECT_EQ(to_text(edited.values()), R"({"t":{"a":[1,2],"b":"x/y"},"u":{"v":{"w":true}}})");
  EXPECT_STREQ(edited.locate({"t.b", "bad"}).what(), "--set: bad");
  EXPECT_THAT([&] { edited.set("t.b.c=1"); }, refuses_with("t.b is not a table"));
}

TEST(experiment, reads_back_what_it_writes) {
  const auto values = document::parse(
                          "study = 's'\nmodel = 'p/a/b'\ntemperature = 0.5\nlanguage = 'ja'\n"
                          "[data]\nx = 'f'\ncolumns.user = 'who'\n[s]\nn = 1",
                          "")
                          .values();
  const auto parsed = experiment::parse(values, {study_outline{"s"}});
  EXPECT_EQ(parsed.model.model, "a/b");
  EXPECT_EQ(experiment::parse(parsed.to_values(), {study_outline{"s"}}).to_values(), parsed.to_values());
}

TEST(experiment, says_when_a_setting_has_landed_in_the_last_table) {
  const auto values = document::parse("study = 's'\nmodel = 'p/m'\n[s]\nbudget_usd = 1", "").values();
  EXPECT_THAT([&] { experiment::parse(values, {study_outline{"s"}}); },
              refuses_with("Move budget_usd above"));
}

TEST(catalogue, the_users_tables_change_only_what_they_give) {
  const auto entry = look_up("openai/gpt-4.1-mini", "[providers.openai]\nmax_in_flight = 3");
  EXPECT_EQ(entry.provider.in_flight_max, 3);
  EXPECT_EQ(entry.provider.api_key_env, "OPENAI_API_KEY");
  EXPECT_EQ(entry.price.standard.input * 1'000'000, money::from_usd(0.4));
  EXPECT_EQ(entry.rules.output_cap, "max_completion_tokens");
}

TEST(catalogue, a_deployment_takes_the_price_and_rules_of_its_model) {
  const auto entry = look_up("az/mine",
                             "[providers.az]\napi = 'azure'\nbase_url = 'https://az.invalid'\n"
                             "[models.'az/mine']\nsame_as = 'openai/o4-mini'\nprice_factor = 1");
  EXPECT_EQ(entry.price.standard, look_up("openai/o4-mini").price.standard);
  EXPECT_FALSE(entry.rules.takes_sampling(""));
  EXPECT_FALSE(entry.retirement) << "each provider has its own dates";
}

TEST(catalogue, never_takes_an_unknown_price_as_free_or_quotes_a_key) {
  EXPECT_THAT([] { look_up("openai/unheard-of"); }, refuses_with("has no price"));
  EXPECT_THAT([] { look_up("openai/x", "[prices.'openai/x']\ninput = 1"); },
              refuses_with("output is missing"));
  EXPECT_THAT([] { look_up("openai/gpt-4o", "[providers.openai]\napi_key_env = 'sk-secret'"); },
              ::testing::AllOf(refuses_with("config.toml:2"), ::testing::Not(refuses_with("sk-secret"))));
  EXPECT_TRUE(look_up("ollama/anything").price.is_free());
  for (const auto* paid : {"ollama/gpt-oss:120b-cloud", "ollama/kimi-k3:cloud"}) {
    EXPECT_THAT([&] { look_up(paid); }, refuses_with("has no price"));
  }
}

TEST(catalogue, a_listed_price_is_raised_where_it_may_be_regional_but_the_users_own_is_not) {
  const auto output_usd = [](const std::string& provider, const std::string& more = "") {
    const auto config =
        fmt::format("[providers.p]\n{}\n[models.'p/m']\nsame_as = 'openai/gpt-6-luna'\n{}", provider, more);
    return (look_up("p/m", config).price.standard.output * 1'000'000).usd();
  };
  EXPECT_EQ(output_usd("base_url = 'https://proxy.invalid/v1'"), 0.5);
  EXPECT_EQ(output_usd("base_url = 'https://eu.api.openai.com/v1'"), 0.55);
  EXPECT_EQ(output_usd("base_url = 'https://mine.openai.azure.com/openai/v1'"), 0.6);
  EXPECT_EQ(
      output_usd("base_url = 'https://az.invalid'\napi = 'azure'", "[prices.'p/m']\ninput = 1\noutput = 2"),
      2);
}

TEST(catalogue, a_retiring_model_names_its_successor_and_is_refused_only_at_its_vendors_address) {
  using namespace std::chrono;
  const sys_days before{2026y / 12 / 31};
  const sys_days on_the_day{2027y / 1 / 14};
  const auto mini = look_up("openai/gpt-4.1-mini");
  EXPECT_EQ(mini.retirement_notice(before),
            "openai/gpt-4.1-mini will be retired on 2027-01-14. Its successor is openai/gpt-6-luna.");
  EXPECT_FALSE(mini.is_retired(before));
  EXPECT_TRUE(mini.is_retired(on_the_day));
  EXPECT_TRUE(look_up("openai/ft:gpt-4o-mini-2024-07-18:me::1").is_retired(on_the_day));
  EXPECT_FALSE(look_up("openai/gpt-4.1-mini", "[providers.openai]\nbase_url = 'http://proxy.invalid'")
                   .is_retired(on_the_day));
  EXPECT_FALSE(
      look_up("openai/gpt-4.1-mini", "[prices.'openai/gpt-4.1-mini']\ninput = 1\noutput = 1\nretires = false")
          .retirement);
}

TEST(catalogue, extra_headers_and_fields_can_neither_carry_a_key_nor_pass_the_budget) {
  const auto with = [](const std::string& line) {
    return [line] { look_up("ollama/any", "[providers.ollama]\n" + line); };
  };
  EXPECT_THAT(with("extra_headers.authorization = 'Bearer sk-secret'"),
              ::testing::AllOf(refuses_with("api_key_env"), ::testing::Not(refuses_with("sk-secret"))));
  EXPECT_THAT(with(R"(extra_headers.X-Team = "a\r\nX-Other: b")"), refuses_with("config.toml:2"));
  EXPECT_THAT(with("extra_body.n = 8"), refuses_with("no budget could be kept"));
  EXPECT_THAT(with("extra_body.max_tokens = 8000"), refuses_with("is set by the experiment"));
}

TEST(experiment, a_sweep_of_very_many_values_is_refused_before_they_are_compared) {
  const json values{{"study", "s"}, {"model", "p/m"}, {"sweep", {{"seed", std::vector(30'000, 1)}}}};
  EXPECT_THAT([&] { experiment::parse(values, {study_outline{"s"}}); },
              refuses_with("has more than 200 values"));
}

TEST(price, an_announced_price_starts_on_its_day) {
  const auto values =
      document::parse("input = 1\noutput = 1\nlater = {from = 2027-01-01, input = 2, output = 2}", "")
          .values();
  EXPECT_EQ(price::parse("p", values).on("2026-12-31").standard.input.picousd, 1'000'000);
  EXPECT_EQ(price::parse("p", values).on("2027-01-01").standard.input.picousd, 2'000'000);
}

}  // namespace
}  // namespace understudy::config
