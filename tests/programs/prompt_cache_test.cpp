#include <fmt/format.h>

#include <atomic>
#include <map>
#include <mutex>
#include <ranges>
#include <thread>

#include "simulation/schema.hpp"
#include "tests/programs/fixture.hpp"

namespace understudy::testing {
namespace {

/// Bills as Anthropic does, with four bytes a token. A prefix includes the schema, ends at a mark, has at
/// least 1,024 tokens, and can be read once its call has been answered.
class billed_cache {
public:
  void answer(const received_call& call) {
    const auto schema = member(member(member(call.request.body, "output_config"), "format"), "schema");
    auto prompt = to_text(schema);
    std::vector<std::string> marked;
    const auto add = [&](const json& content) {
      for (const auto& block : content.is_string() ? json::array({{{"text", content}}}) : content) {
        prompt += text_at(block, "text");
        if (block.contains("cache_control") && tokens_in(prompt) >= 1024) {
          marked.push_back(prompt);
        }
      }
    };
    add(call.request.body.at("system"));
    for (const auto& turn : call.request.body.at("messages")) {
      add(turn.at("content"));
    }

    std::unique_lock lock{mutex_};
    const auto hit = std::ranges::find_if(marked | std::views::reverse,
                                          [&](const auto& each) { return is_read_.contains(each); });
    const auto read = hit == marked.rend() ? 0 : tokens_in(*hit);
    const auto written = marked.empty() ? 0 : tokens_in(marked.back()) - read;
    const token_usage usage{tokens_in(prompt) - read - written, read, written, 1};
    plain_tokens_ += usage.all_input();
    billed_tokens_ += static_cast<double>(usage.input) + 0.1 * static_cast<double>(read) +
                      1.25 * static_cast<double>(written);
    lock.unlock();
    // Long enough for calls that were sent together to miss each other's writes.
    std::this_thread::sleep_for(std::chrono::milliseconds{read == 0 && written > 0 ? 30 : 0});
    lock.lock();
    for (const auto& prefix : marked) {
      is_read_[prefix] |= tokens_in(prefix) <= read;
    }
    lock.unlock();
    call.answer({.text = reply_to(prompt, schema), .usage = usage});
  }

  /// The reply when only the prompt asks for JSON.
  std::atomic<const char*> reply_without_schema = R"({"answer": 1})";

  /// The cost of the input, as a share of what it would be with no cache.
  double share_billed() {
    const std::scoped_lock lock{mutex_};
    return billed_tokens_ / static_cast<double>(plain_tokens_);
  }

  std::ptrdiff_t prefixes_never_read() {
    const std::scoped_lock lock{mutex_};
    return std::ranges::count_if(is_read_, [](const auto& entry) { return !entry.second; });
  }

private:
  std::string reply_to(const std::string& prompt, const json& schema) const {
    if (!schema.is_null()) {
      return to_text(simulation::example_of(schema, "Fine."));
    }
    return prompt.ends_with(R"({"answer": "..."})") ? reply_without_schema.load() : "It is fine.";
  }

  static std::int64_t tokens_in(const std::string& text) { return std::ssize(text) / 4; }

  std::mutex mutex_;
  /// By stored prefix.
  std::map<std::string, bool> is_read_;
  std::int64_t plain_tokens_ = 0;
  double billed_tokens_ = 0;
};

class cached_survey : public ::testing::Test {
protected:
  cached_survey() {
    env.configure({{"api", "'anthropic'"}});
    env.provider.set_script([this](const received_call& call) { cache.answer(call); });
    env.folder.write("people.csv",
                     fmt::format("id,about\nu1,{}\n", join(strings(300, "I like coffee."), " ")));
  }

  void write_study(std::string_view study, std::string_view tables) const {
    env.folder.write("experiment.toml",
                     fmt::format("study = '{0}'\nmodel = 'lab/model'\nbudget_usd = 100\nmax_tokens = 20\n"
                                 "[data]\npeople = 'people.csv'\n{1}",
                                 study, tables));
  }

  /// Checks that the estimate holds the cost, and that the account is the bill.
  void run() {
    const auto estimate = env.query({"estimate", "experiment.toml"}).at("cost_usd");
    const auto result = env.run();
    ASSERT_THAT(result, exits(0));
    EXPECT_NEAR(result.document().at("spent_usd"), env.provider.bill_usd(), rounding);
    EXPECT_LT(estimate.at("low"), env.provider.bill_usd());
    EXPECT_GT(estimate.at("high"), env.provider.bill_usd());
  }

  /// Asks a scale with each of these numbers of points about each concept.
  void write_panel(int concepts, const std::vector<int>& points, std::string_view more_tables = "") const {
    std::string rows = "id,text\n";
    for (int number = 0; number < concepts; ++number) {
      rows += fmt::format("c{0},A flask of {0} litres.\n", number + 1);
    }
    env.folder.write("concepts.csv", rows);
    std::string tables = "concepts = 'concepts.csv'\n[panel]\nshow = ['about']\nbaseline = 0\n";
    for (int number = 0; const auto count : points) {
      tables += fmt::format(
          "[[panel.questions]]\nid = 'q{0}'\ntext = 'Is it good at task {0}?'\ntype = 'scale'\npoints = "
          "{1}\n",
          ++number, count);
    }
    write_study("panel", tables.append(more_tables));
  }

  std::vector<bool> calls_with_schema() const {
    std::vector<bool> have_one;
    for (const auto& request : env.provider.chat_requests()) {
      have_one.push_back(request.body.contains("output_config"));
    }
    return have_one;
  }

  billed_cache cache;
  lab env;
};

TEST_F(cached_survey, twenty_scales_about_three_concepts_cost_under_a_fifth_and_every_write_is_read) {
  write_panel(3, std::vector(20, 5));
  run();
  EXPECT_EQ(env.provider.calls(), 60);
  EXPECT_LT(cache.share_billed(), 0.2);
  EXPECT_EQ(cache.prefixes_never_read(), 0);
}

TEST_F(cached_survey, a_persona_is_written_once_for_its_concepts) {
  write_panel(3, {5});
  run();
  EXPECT_NEAR(cache.share_billed(), (1.25 + 0.1 + 0.1) / 3, 0.03);
}

TEST_F(cached_survey, questions_with_different_schemas_read_each_other) {
  write_panel(1, {5, 7, 4, 5});
  run();
  EXPECT_EQ(env.provider.calls(), 4);
  EXPECT_NEAR(cache.share_billed(), (1.25 + 0.1 + 0.1 + 0.1) / 4, 0.05);
  EXPECT_EQ(cache.prefixes_never_read(), 0);
}

TEST_F(cached_survey, a_reply_that_is_prose_or_takes_itself_back_is_asked_for_again_under_the_schema) {
  write_panel(1, {5, 7});
  for (const auto* reply : {"It is fine.", "{\"answer\": \"1\"}\n\nActually no, make that 5."}) {
    cache.reply_without_schema = reply;
    ASSERT_THAT(env.run({"--set", "cache=false"}), exits(0));
  }
  EXPECT_THAT(calls_with_schema(),
              ::testing::ElementsAre(false, true, false, true, false, true, false, true));
}

TEST_F(cached_survey, a_scale_whose_labels_are_numbers_keeps_its_schema) {
  write_panel(
      1, {5},
      "[[panel.questions]]\nid = 'cups'\ntext = 'Cups?'\ntype = 'scale'\noptions = ['0', '1', '2']\n");
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_THAT(calls_with_schema(), ::testing::ElementsAre(false, true));
}

TEST_F(cached_survey, the_pilot_of_a_batch_run_asks_as_the_batch_will) {
  write_panel(1, {5, 7});
  env.query({"estimate", "--pilot", "1", "--set", "batch=true"});
  EXPECT_THAT(calls_with_schema(), ::testing::ElementsAre(true, true));
}

TEST_F(cached_survey, a_lone_question_keeps_its_schema) {
  write_panel(1, {5});
  run();
  EXPECT_THAT(calls_with_schema(), ::testing::ElementsAre(true));
}

TEST_F(cached_survey, a_template_that_does_not_give_the_form_keeps_its_schema) {
  env.folder.write("question.mustache", "{{concept}} {{text}} Reply with a number.");
  write_panel(1, {5, 7}, "[prompts]\nquestion = 'question.mustache'\n");
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(env.provider.calls(), 2);
  EXPECT_EQ(cache.share_billed(), 1);
}

TEST_F(cached_survey, a_conjoints_tasks_write_their_persona_once) {
  write_study("conjoint",
              "[conjoint]\nshow = ['about']\nproduct = 'Eggs'\ntasks = 10\nalternatives = 2\n"
              "[conjoint.attributes]\nsize = ['small', 'large']\nprice = [2, 3, 4]\n");
  run();
  EXPECT_LT(cache.share_billed(), 0.3);
}

TEST_F(cached_survey,
       a_later_call_keeps_a_questions_options_and_only_an_instruction_that_explains_the_answer) {
  write_study(
      "panel",
      "[panel]\nshow = ['about']\nbaseline = 0\nquestions = [\n"
      "{ id = 'a', text = 'Tea?', type = 'choice', options = ['Yes', 'No'], shuffle = false },\n"
      "{ id = 'b', text = 'How much?', type = 'scale' },\n{ id = 'c', text = 'Why?', type = 'text' }]");
  run();
  const auto turns = env.provider.chat_requests().back().turns();
  EXPECT_THAT(
      strings(turns.begin() + 1, turns.end()),
      ::testing::ElementsAre("Tea?\n1. Yes\n2. No", "1. Yes",
                             "How much?\n\nReply with one whole number from 1 to 5, where 5 is the most.",
                             "1", "Why?\n\nReply in a few sentences of your own, with no score."));
}

}  // namespace
}  // namespace understudy::testing
