#include "simulation/people/method.hpp"

#include <gmock/gmock.h>

#include "simulation/people/inputs.hpp"
#include "simulation/study.hpp"
#include "studies/reviews/assessment.hpp"
#include "tests/studies/scripted_context.hpp"

namespace understudy::people {
namespace {

using ::testing::ElementsAre;

class method_test : public ::testing::Test {
protected:
  method_test() {
    people::cohort people{{ann}};
    for (const std::string id : {"a", "b", "c", "d"}) {
      people.items.push_back({.id = id,
                              .reviews = {{"ann", id, "ann on " + id},
                                          {"close", id, "bob on " + id},
                                          {"far", id, "quite different words"},
                                          {"copy", id, "ANN  on " + id},
                                          {"leak", id, "ann on " + id + " and Ann on d"}}});
    }
    store_cohort(people, [&](auto name, const json& value) { ctx.inputs.emplace(name, value); });
  }

  /// The turns of the call that writes the review.
  std::vector<std::string> conversation_of(people::method kind) {
    const auto request = run_now(replay_history(ctx, settings, prompts, ann, kind));
    std::vector<std::string> turns;
    for (const auto& turn : request.messages) {
      EXPECT_EQ(turn.speaker, turns.size() % 2 == 0 ? role::user : role::assistant);
      turns.push_back(turn.text);
    }
    return turns;
  }

  people::consumer ann{"ann",
                       {{"ann", "a", "ann on a"}, {"ann", "b", "ann on b"}, {"ann", "c", "ann on c"}},
                       {"ann", "d", "ann on d"}};
  people::history_settings settings{.history = 3, .turns = 2, .negatives = 1, .min_words = 1};
  simulation::prompt_set prompts{{},
                                 people::templates(),
                                 {{"opening", "{{#history}}[{{review}}]{{/history}} {{item}}?"},
                                  {"accept", "yes, {{item}}?"},
                                  {"reject", "no, {{item}}?"}},
                                 ""};
  testing::scripted_context ctx;
};

TEST_F(method_test, baseline_puts_the_whole_history_in_one_message) {
  EXPECT_THAT(conversation_of(people::method::baseline), ElementsAre("[ann on a][ann on b][ann on c] d?"));
}

TEST_F(method_test, scp_replays_the_last_reviews_as_accepted_turns) {
  EXPECT_THAT(conversation_of(people::method::scp),
              ElementsAre("[ann on a] b?", "ann on b", "yes, c?", "ann on c", "yes, d?"));
}

TEST_F(method_test, ccp_r_rejects_the_closest_review_that_is_no_copy_in_the_last_turns) {
  EXPECT_THAT(
      conversation_of(people::method::ccp_r),
      ElementsAre("[ann on a] b?", "ann on b", "yes, c?", "bob on c", "no, c?", "ann on c", "yes, d?"));
  EXPECT_EQ(conversation_of(people::method::ccp_r_worst).at(3), "quite different words");
}

TEST_F(method_test, ccp_g_rejects_attempts_made_from_the_conversation_so_far) {
  settings.negatives = 2;
  const auto turns = conversation_of(people::method::ccp_g);
  EXPECT_THAT(turns, ElementsAre("[ann on a] b?", "<negative/b>", "no, b?", "ann on b", "yes, c?",
                                 "<negative/c>", "no, c?", "ann on c", "yes, d?"));
  ASSERT_EQ(ctx.requests.size(), 2);
  EXPECT_EQ(ctx.requests[0].messages.size(), 1);
  EXPECT_EQ(ctx.requests[1].messages.size(), 5);

  EXPECT_EQ(conversation_of(people::method::ccp_g), turns);
  EXPECT_EQ(ctx.requests.size(), 2) << "the checkpoint holds both attempts";
}

TEST_F(method_test, ccp_b_goes_by_its_own_metric) {
  ctx.inputs["reviews/c"].push_back({{"user", "shuffler"}, {"item", "c"}, {"text", "c on ann"}});
  EXPECT_EQ(conversation_of(people::method::ccp_r).at(3), "bob on c");
  EXPECT_EQ(conversation_of(people::method::ccp_b).at(3), "c on ann");
  EXPECT_EQ(conversation_of(people::method::ccp_b_worst).at(3), "quite different words");
}

TEST_F(method_test, ccp_g_best_rejects_the_closest_of_several_attempts) {
  settings.candidates = 3;
  ctx.script = [](const draw& label) {
    return chat_reply{std::array{"far", "ann on it", "ann"}.at(label.repeat)};
  };
  EXPECT_EQ(conversation_of(people::method::ccp_g_best).at(3), "ann on it");
  EXPECT_EQ(ctx.requests.size(), 3);
}

TEST_F(method_test, a_review_is_ranked_among_the_others_and_loses_ties) {
  const reviews::study_settings with_linkage{.prompting = settings, .linkage = true};
  const json fields = run_now(reviews::assess(ctx, with_linkage, ann, method::scp, {"cy on d"}));
  EXPECT_EQ(fields.at("ranked"), 3);
  EXPECT_EQ(fields.at("rank"), 2);
  EXPECT_EQ(fields.at("scores").at("mrr"), 0.5);
  EXPECT_DOUBLE_EQ(fields.at("yardsticks").at("mrr").at("chance"), (1 + 1 / 2.0 + 1 / 3.0) / 3);
  const auto& others = fields.at("yardsticks").at("rouge-l");
  EXPECT_EQ(others.at("min"), 0);
  EXPECT_DOUBLE_EQ(others.at("mean"), 1 / 3.0);
  EXPECT_DOUBLE_EQ(others.at("max"), 2 / 3.0);
}

}  // namespace
}  // namespace understudy::people
