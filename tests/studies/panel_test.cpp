#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <numeric>

#include "core/seeded_rng.hpp"
#include "simulation/survey/answers.hpp"
#include "simulation/survey/quotas.hpp"
#include "simulation/survey/response.hpp"
#include "simulation/survey/segment.hpp"

namespace understudy::survey {
namespace {

using ::testing::ElementsAre;

TEST(panel_answer, a_point_is_read_only_where_one_is_plainly_given) {
  const question question{.type = survey::question_type::scale,
                          .options = {"No", "Hardly", "Maybe", "Likely", "Yes"},
                          .min = 1,
                          .max = 5};
  for (const auto* text : {"4", "４", "4/5", "**4** out of 5", "Answer: 4", "4. Likely", "likely",
                           "```json\n{\"answer\": \"4\"}\n```"}) {
    EXPECT_EQ(read_answer(question, {}, {text}).value_or(answer{}).number, 4) << text;
  }
  for (const auto* text : {"6", "3.5", "3 or 4", "I could not say.", "{\"answer\": null}", "-4",
                           "As an AI (GPT-4), I cannot say.", "With 2 children, no.", "4. No", "4/10"}) {
    EXPECT_FALSE(read_answer(question, {}, {text})) << text;
  }
  EXPECT_FALSE(read_answer(question, {}, {"With 2 children I", ending::cut_off}));
}

TEST(panel_answer, an_amount_is_never_read_a_thousand_times_too_small) {
  const question question{.type = survey::question_type::number};
  EXPECT_EQ(number_in_cell(question, "12,000"), 12'000);
  EXPECT_EQ(number_in_cell(question, "12,5"), 12.5);
  EXPECT_EQ(number_in_cell(question, "15k"), std::nullopt);
}

TEST(panel_answer, a_review_opens_with_its_stars_and_is_whole) {
  const question question{.type = survey::question_type::review, .min = 1, .max = 5};
  for (const auto* text : {R"({"stars": 2, "review": "Leaks."})", "2 stars. Leaks.", "2/5\nLeaks.",
                           "**Rating: 2/5**\nLeaks.", "2 out of 5 stars - Leaks."}) {
    const auto read = read_answer(question, {}, {text}).value_or(answer{});
    EXPECT_EQ(std::pair(read.number.value_or(0), read.words), std::pair(2.0, std::string{"Leaks."})) << text;
    EXPECT_FALSE(read_answer(question, {}, {text, ending::cut_off})) << text;
  }
  for (const auto* text : {"Leaks.", "2 stars", "9 stars. Leaks.", "Others give it 5 stars, but it leaks.",
                           "5 stars is too many."}) {
    EXPECT_FALSE(read_answer(question, {}, {text})) << text;
  }
}

TEST(panel_answer, a_number_is_never_taken_for_another_options_label) {
  const std::vector<std::string> amounts{"3", "1", "2"};
  const question choice{.type = survey::question_type::choice};
  EXPECT_THAT(labels_for(choice, amounts), ElementsAre("A", "B", "C"));
  for (const auto* text : {"2", "C", "c. 2", R"({"answer": "C"})", R"({"answer": 2})"}) {
    EXPECT_THAT(read_answer(choice, amounts, {text}).value().selected, ElementsAre(2)) << text;
  }
  const question scale{.type = survey::question_type::scale, .options = {"0", "1", "2"}, .min = 1, .max = 3};
  EXPECT_EQ(read_answer(scale, {}, {R"({"answer": "1"})"}).value().number, 1);
  EXPECT_FALSE(read_answer(scale, {}, {"1"}));
}

TEST(panel_answer, words_are_taken_out_of_json_and_are_never_the_prompts_dots) {
  const question question{.type = survey::question_type::text};
  for (const auto* text :
       {"I like it.", R"({"answer": "I like it."})", "```json\n{\"answer\": \"I like it.\"}\n```"}) {
    EXPECT_EQ(read_answer(question, {}, {text}).value().words, "I like it.") << text;
  }
  EXPECT_EQ(read_answer(question, {}, {R"(I typed {"a": 1}.)"}).value().words, R"(I typed {"a": 1}.)");
  EXPECT_FALSE(read_answer(question, {}, {"..."}));
  EXPECT_FALSE(read_answer(question, {}, {R"({"answer": ""})"}));
}

TEST(panel_answer, choosing_nothing_is_the_option_for_none_if_there_is_one) {
  const question question{.type = survey::question_type::multi, .none = "None of these"};
  const std::vector<std::string> options{"Home", "Work", "None of these"};
  for (const auto* text : {"none", R"({"answer": []})", R"({"answer": ["none"]})", R"({"answer": ["3"]})"}) {
    EXPECT_THAT(read_answer(question, options, {text}).value().selected, ElementsAre(2)) << text;
  }
}

TEST(panel_answer, a_retry_for_a_scale_still_offers_its_other_options) {
  question question{.type = survey::question_type::scale, .min = 1, .max = 5};
  question.missing = {"Don't know"};
  EXPECT_THAT(read_answer(question, {}, {"Hard to say."}).error(), ::testing::HasSubstr("the letter"));
}

TEST(panel_answer, choices_are_as_many_as_the_question_takes) {
  const std::vector<std::string> options{"Home", "Work", "Train"};
  const auto read = [&](survey::question_type type, const char* text) {
    return survey::read_answer({.type = type, .choices_max = type == survey::question_type::multi ? 2 : 3},
                               options, {text});
  };
  EXPECT_THAT(read(survey::question_type::choice, "work").value().selected, ElementsAre(1));
  EXPECT_THAT(read(survey::question_type::rank, R"({"answer": ["3", "1", "2"]})").value().selected,
              ElementsAre(2, 0, 1));
  EXPECT_THAT(read(survey::question_type::multi, "None.").value().selected, ElementsAre());
  EXPECT_THAT(read(survey::question_type::multi, "None of these").value().selected, ElementsAre());
  EXPECT_THAT(read(survey::question_type::multi, "- Work\n- Home").value().selected, ElementsAre(1, 0));
  EXPECT_THAT(read(survey::question_type::rank, "1. Train\n2. Home\n3. Work").value().selected,
              ElementsAre(2, 0, 1));
  EXPECT_THAT(read(survey::question_type::choice, R"({"Answer": 2})").value().selected, ElementsAre(1));
  EXPECT_FALSE(read(survey::question_type::choice, "1. Train"));
  EXPECT_FALSE(read(survey::question_type::choice, "1, 2"));
  EXPECT_FALSE(read(survey::question_type::rank, "1, 1, 2"));
  EXPECT_FALSE(read(survey::question_type::rank, "1, 2, 2, 3"));
  EXPECT_FALSE(read(survey::question_type::choice, "Not 2, that is for sure."));
  EXPECT_FALSE(read(survey::question_type::multi, "1, 2, 3"));
  EXPECT_FALSE(read(survey::question_type::multi, "Who knows?"));
}

TEST(panel_response, a_stored_row_is_written_back_with_the_same_bytes) {
  for (
      const std::string text :
      {R"({"question":"q","answer":3,"value":3,"text":null,"distribution":null,"off_topic":null,"cut_off":false})",
       R"({"question":"q","answer":2.0,"value":2.0,"text":"Yes","distribution":[0.0,1.0],"off_topic":false,)"
       R"("cut_off":false,"rated_by":"similarity"})",
       R"({"question":"q","answer":null,"value":null,"text":null,"distribution":null,"off_topic":null,)"
       R"("cut_off":true,"missing":"cut_off"})"}) {
    EXPECT_EQ(to_text(parse_own_json(text).get<response>()), text);
  }
}

TEST(panel_segment, bands_many_numbers_and_joins_spellings) {
  survey::segment age{"age"};
  for (int years = 20; years < 60; ++years) {
    age.observe(std::to_string(years));
  }
  for (const auto* text : {"unknown", "Unknown", ""}) {
    age.observe(text);
  }
  EXPECT_THAT(age.finalise(),
              ElementsAre("20 to 29", "30 to 39", "40 to 49", "50 to 59", "(blank)", "Unknown"));
  EXPECT_EQ(age.label_of("30"), "30 to 39");
}

TEST(panel_segment, keeps_codes_such_as_versions_apart_and_joins_spellings_of_a_whole_number) {
  survey::segment version{"version"};
  for (const auto* text : {"1.1", "1.10", "1,1", "2", "2.0"}) {
    version.observe(text);
  }
  EXPECT_THAT(version.finalise(), ElementsAre("1,1", "1.10", "2"));
  EXPECT_EQ(version.label_of("1.10"), "1.10");
}

RC_GTEST_PROP(panel_quotas, a_larger_sample_holds_a_smaller_one, (std::uint64_t seed)) {
  const std::vector<survey::quota> quotas{{"a", {"x", "y"}, {0.3, 0.7}}, {"b", {"x", "y"}, {0.55, 0.45}}};
  const auto drawn = quotas[0].draw_values(120, seed);
  RC_ASSERT(std::ranges::equal(quotas[0].draw_values(100, seed), std::span{drawn}.first(100)));
  RC_ASSERT(std::ranges::count(drawn, 0U) == 36);

  const std::vector<survey::quota_cell> cells{{0, 0}, {0, 1}, {1, 0}, {1, 1}};
  seeded_rng rng{seed, {}};
  std::vector<survey::sample_candidate> larger(400);
  for (std::uint64_t sort_key = 0; auto& each : larger) {
    each = {.sort_key = sort_key++, .cell = static_cast<std::uint32_t>(rng.below(cells.size()))};
  }
  auto smaller = larger;
  RC_ASSERT(fill_quotas(smaller, 100, quotas, cells));
  RC_ASSERT(fill_quotas(larger, 120, quotas, cells));
  RC_ASSERT(std::ranges::includes(larger, smaller, {}, &survey::sample_candidate::sort_key,
                                  &survey::sample_candidate::sort_key));
}

RC_GTEST_PROP(panel_quotas, small_groups_do_not_take_places_from_a_large_one, (std::uint64_t seed)) {
  survey::quota region{"region", std::vector<std::string>(11), std::vector(11, 0.05)};
  region.shares[4] = 0.5;
  const auto drawn = region.draw_values(30, seed);
  for (std::uint32_t value = 0; value < region.shares.size(); ++value) {
    RC_ASSERT(std::abs(static_cast<double>(std::ranges::count(drawn, value)) - 30 * region.shares[value]) <
              1.6);
  }
  RC_ASSERT(std::ranges::count(drawn, 4U) == 15);
  RC_ASSERT(std::ranges::count(region.draw_values(40, seed), 10U) == 2);
}

RC_GTEST_PROP(panel_quotas, hold_by_the_sample_or_after_raking, (std::uint64_t seed)) {
  const std::vector<survey::quota> quotas{{"a", {"x", "y"}, {0.3, 0.7}}, {"b", {"x", "y"}, {0.55, 0.45}}};
  const std::vector<survey::quota_cell> cells{{0, 0}, {0, 1}, {1, 0}, {1, 1}};
  seeded_rng rng{seed, {}};
  std::vector<survey::sample_candidate> people(200);
  for (auto& each : people) {
    each.cell = static_cast<std::uint32_t>(rng.below(cells.size()));
  }
  const auto size = 20 * (1 + rng.below(10));
  if (!fill_quotas(people, size, quotas, cells)) {
    rake(people, quotas, cells);
  }
  RC_ASSERT(people.size() == size);
  std::array<double, 4> weights{};
  for (const auto& each : people) {
    weights.at(each.cell) += each.weight;
  }
  const auto total = std::reduce(weights.begin(), weights.end());
  RC_ASSERT(std::abs((weights[0] + weights[1]) / total - 0.3) < 1e-9);
  RC_ASSERT(std::abs((weights[0] + weights[2]) / total - 0.55) < 1e-9);
}

}  // namespace
}  // namespace understudy::survey
