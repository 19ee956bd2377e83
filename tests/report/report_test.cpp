#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>

#include "report/canvas.hpp"
#include "report/csv.hpp"
#include "report/summary_builder.hpp"
#include "report/table.hpp"

namespace understudy::report {
namespace {

TEST(csv, quotes_text_and_disarms_formulas_but_not_numbers) {
  csv_writer writer;
  EXPECT_EQ(writer.line(json::parse(R"({"text": "a,\"b\"\nc", "scores": {"m": -0.5}})")),
            "\xEF\xBB\xBFtext,m\r\n\"a,\"\"b\"\"\nc\",-0.5\r\n");
  for (const std::string formula : {"=1", "+1", "-1", "@a", " =1"}) {
    EXPECT_EQ(writer.line({{"text", formula}}), '\'' + formula + ",\r\n");
  }
}

TEST(csv, keeps_a_spreadsheet_from_changing_a_text) {
  csv_writer writer;
  writer.line({{"text", ""}});
  for (const std::string text : {"007", "9780439023481", "10-19", "3/4", "＝A1"}) {
    EXPECT_EQ(writer.line({{"text", text}}), '\'' + text + "\r\n");
  }
  for (const std::string text : {"0", "42", "20-29", "2024-01-31", "a-b", "1-", "日本語"}) {
    EXPECT_EQ(writer.line({{"text", text}}), text + "\r\n");
  }
  const std::string most(32'765, 'a');
  EXPECT_EQ(writer.line({{"text", most + "語😀"}}), most + "語…\r\n");
}

TEST(csv, gives_each_nested_value_a_column) {
  EXPECT_EQ(
      csv_writer{}.line(json::parse(R"({"scores": {"m": 1}, "yardsticks": {"m": {"min": null, "max": 2}}})")),
      "\xEF\xBB\xBFm,yardsticks.m.min,yardsticks.m.max\r\n1,,2\r\n");
}

const result_schema& three_conditions() {
  static const result_schema schema =
      json::parse(R"({"conditions": [{"method": "a"}, {"method": "b"}, {"method": "c"}], "metrics": ["m"],
                         "paired_by": "user", "control": {"method": "b"}})");
  return schema;
}

void add_scores(summary_builder& builder, const std::string& method, const std::vector<double>& scores) {
  for (std::size_t user = 0; user < scores.size(); ++user) {
    builder.add_row({{"user", std::to_string(user)}, {"method", method}, {"scores", {{"m", scores[user]}}}});
  }
}

TEST(summary, shows_failures_and_gives_no_figure_that_it_lacks) {
  summary_builder builder{three_conditions(), {1}};
  EXPECT_EQ(builder.finish().finding, "There are no results yet.");
  add_scores(builder, "a", {0.1, 0.2, 0.6});
  builder.add_failure("u/b", {{"method", "b"}}, "why");
  const auto summary = builder.finish();
  const std::vector<std::vector<std::string>> expected{
      {"method", "m", "95% interval", "p", "n", "cut off", "failed"},
      {"a", "0.3000", "-0.3572 to 0.9572", "-", "3", "0", "0"},
      {"b", "-", "-", "-", "0", "0", "1"},
      {"c", "-", "-", "-", "0", "0", "0"}};
  EXPECT_EQ(result_tables(summary).at(0).rows, expected);
  EXPECT_EQ(to_text(json(summary.failures)), R"([{"error":"why","units":1,"example":"u/b"}])");
}

TEST(summary, tests_each_condition_against_the_control_on_the_people_in_both) {
  summary_builder builder{three_conditions(), {1}};
  add_scores(builder, "b", {10, 20, 30, 40, 50, 60, 70, 80, 90});
  add_scores(builder, "a", {9, 18, 27, 36, 45, 54, 63, 72, 81});
  add_scores(builder, "c", {11, 22, 33, 44, 55, 66, 77, 88, 99, 1000});
  const auto summary = builder.finish();
  const json higher = summary.tests.at(1);
  EXPECT_EQ(higher.at("n"), 9);
  EXPECT_EQ(higher.at("p"), 1.0 / 512);
  EXPECT_EQ(higher.at("p_holm"), 2.0 / 512);
  EXPECT_EQ(higher.at("p_two_sided"), 2.0 / 512);
  const auto rows = result_tables(summary).at(0).rows;
  EXPECT_EQ(rows.at(1).at(1), "45.0000 †");
  EXPECT_EQ(rows.at(3).at(1), "55.0000 *");
  EXPECT_EQ(summary.finding,
            "On m, c scored highest, at 55.0000, which is significantly above b at 50.0000 (p = 0.0078, 9 "
            "pairs).");
}

TEST(summary, claims_no_more_for_a_winning_control_than_its_closest_rival_allows) {
  summary_builder builder{three_conditions(), {1}};
  add_scores(builder, "b", {10, 20, 30, 40, 50, 60, 70, 80, 90});
  add_scores(builder, "a", {9, 18, 27, 36, 45, 54, 63, 72, 81});
  add_scores(builder, "c", {11, 18, 33, 36, 55, 54, 77, 72, 81});
  EXPECT_TRUE(builder.finish().finding.starts_with(
      "On m, b scored highest, at 50.0000, but that is not significantly above c"));
}

TEST(summary, says_so_when_the_highest_mean_loses_person_by_person) {
  summary_builder builder{three_conditions(), {1}};
  std::vector<double> steady(30);
  std::iota(steady.begin(), steady.end(), 100);
  auto lucky_once = steady;
  std::ranges::transform(steady, lucky_once.begin(), [](double score) { return score * 0.99; });
  lucky_once.front() = 1000;
  add_scores(builder, "b", steady);
  add_scores(builder, "a", lucky_once);
  EXPECT_THAT(builder.finish().finding,
              ::testing::HasSubstr("but person by person b is significantly above it"));
}

TEST(summary, gives_the_paired_means_when_few_cases_are_in_every_condition) {
  summary_builder builder{three_conditions(), {1}};
  add_scores(builder, "b", {1, 2, 0, 0, 0, 0});
  add_scores(builder, "a", {1, 2});
  EXPECT_EQ(builder.finish().finding,
            "On m, in the cases that both have, a scored 1.5000 and b 1.5000, which is not significant (p = "
            "1, 2 pairs).");
}

TEST(summary, tests_and_shows_intervals_at_the_level_that_is_asked_for) {
  const auto summary_at = [](double significance) {
    summary_builder builder{three_conditions(), {1, significance}};
    add_scores(builder, "b", {10, 20, 30, 40, 50, 60, 70, 80});
    add_scores(builder, "a", {11, 22, 33, 44, 55, 66, 77, 88});
    return builder.finish();
  };
  const auto usual = summary_at(0.05);
  EXPECT_EQ(json(usual.tests.at(0)).at("significant"), true);
  EXPECT_FALSE(json(usual.tests.at(0)).contains("ci"));
  const auto strict = summary_at(0.01);
  const json test = strict.tests.at(0);
  EXPECT_EQ(test.at("significant"), false);
  EXPECT_EQ(test.at("ci95"), json(usual.tests.at(0)).at("ci95"));
  EXPECT_EQ(test.at("ci_level"), 0.99);
  EXPECT_NEAR(test.at("ci").at(0), 4.5 - 3.499483 * std::sqrt(6.0 / 8), 1e-5) << "Student's t for 7 degrees";
  EXPECT_EQ(result_tables(strict).at(0).rows.at(0).at(2), "99% interval");
}

TEST(csv, has_the_columns_of_every_row) {
  const std::vector<json> rows{{{"a", 1}}, {{"a", 2}, {"b", 3}}};
  csv_writer writer;
  std::ranges::for_each(rows, [&](const json& row) { writer.observe(row); });
  EXPECT_THAT(writer.line(rows[0]), ::testing::EndsWith("a,b\r\n1,\r\n"));
  EXPECT_EQ(writer.line(rows[1]), "2,3\r\n");
}

TEST(summary, holds_the_simulated_labels_against_the_real_ones) {
  auto schema = three_conditions();
  schema.labels = {"mood"};
  summary_builder builder{schema, {1}};
  for (const auto& [method, simulated, real] :
       {std::tuple{"a", "up", "up"}, {"a", "up", "down"}, {"b", "odd", "up"}}) {
    builder.add_row({{"method", method}, {"mood", simulated}, {"reference_mood", real}});
  }
  const auto rows = result_tables(builder.finish()).at(1).rows;
  EXPECT_EQ(rows.at(1), (std::vector<std::string>{"a", "0", "0", "2", "0.6931"}));
  EXPECT_EQ(rows.at(2).back(), "infinite");
}

TEST(result_schema, reads_what_it_wrote) {
  auto schema = three_conditions();
  schema.swept = {"history"};
  schema.lineage = {{"metric", "m"}};
  account_for(schema, "row", 3, {{"short", "too short", 1}});
  const json stored = schema;
  EXPECT_EQ(json(stored.get<result_schema>()), stored);
}

TEST(result_schema, stores_an_absent_name_as_an_empty_string) {
  const json stored = result_schema{.breakdown = "position"};
  EXPECT_EQ(stored.at("weighted_by"), "");
  EXPECT_EQ(stored.get<result_schema>().weighted_by, std::nullopt);
  EXPECT_EQ(stored.get<result_schema>().breakdown, "position");
}

TEST(result_schema, gives_defaults_to_members_that_an_earlier_release_did_not_store) {
  const auto schema = json::parse(R"({"metrics": ["m"], "data": null, "caveat": null})").get<result_schema>();
  EXPECT_EQ(schema.metrics, std::vector<std::string>{"m"});
  EXPECT_TRUE(schema.swept.empty() && schema.caveat.empty() && schema.lineage.is_null());
}

TEST(charts, place_any_values_within_the_picture) {
  for (const auto& values :
       std::vector<std::vector<double>>{{0}, {1, 1}, {0.8431, 0.8433}, {-3, 2e6}, {1e-9, 3e-9}}) {
    const axis across{values, 10, 20};
    EXPECT_TRUE(std::ranges::all_of(
        values, [&](double value) { return across(value) > 9.99 && across(value) < 20.01; }));
    EXPECT_TRUE(across.ticks().size() >= 2 && across.ticks().size() <= 7) << values.back();
  }
}

}  // namespace
}  // namespace understudy::report
