#include <array>
#include <cmath>
#include <functional>
#include <set>

#include "tests/programs/panel_setup.hpp"

// Evolves a persona's instructions toward real answers, which follow from two attributes and the topic.
namespace understudy::testing {
namespace {

constexpr int twin_people = 45;
constexpr std::string_view planted_instruction = "Add up your circumstances.";

int real_point(int person, int topic) {
  return 1 + (person % 3 + person / 3 % 3 + topic) % 5;
}

/// The people's file holds their answers too. Everybody has a badge of their own, and u7 skipped topic 0.
void write_twins_experiment(const lab& env, std::string_view settings = "", int topics = 3) {
  std::string rows = "id,badge,rooms,pets";
  std::string questions;
  for (int topic = 0; topic < topics; ++topic) {
    rows += fmt::format(",q{}", topic);
    questions +=
        fmt::format("[[panel.questions]]\nid = 'q{0}'\ntext = 'Topic {0}?'\ntype = 'scale'\n", topic);
  }
  for (int person = 0; person < twin_people; ++person) {
    rows += fmt::format("\nu{0},b{0}x,{1},{2}", person, person % 3, person / 3 % 3);
    for (int topic = 0; topic < topics; ++topic) {
      rows += person == 7 && topic == 0 ? "," : fmt::format(",{}", real_point(person, topic));
    }
  }
  env.folder.write("people.csv", rows + '\n');
  env.folder.write(
      "experiment.toml",
      fmt::format("study = 'evolve'\nmodel = 'lab/model'\nbudget_usd = 100\n[data]\npeople = "
                  "'people.csv'\nhuman_answers = 'people.csv'\n[evolve]\nmetric = 'real_answers'\n"
                  "generations = 1\nminibatch = 4\n{}\n{}",
                  settings, questions));
}

int number_after(const std::string& text, std::string_view prefix) {
  return std::stoi(text.substr(text.find(prefix) + prefix.size()));
}

using twin_rule = std::function<std::string(const std::string& persona, int person, int topic)>;

void script_twins(lab& env, std::function<std::string(const std::string& request)> teach, twin_rule answer) {
  env.provider.set_script([teach = std::move(teach), answer = std::move(answer)](const received_call& call) {
    const auto turns = call.request.turns();
    send_text(call, turns.size() == 1 ? teach(turns.front())
                                      : answer(turns.front(), number_after(turns.front(), "badge: b"),
                                               number_after(turns.at(1), "Topic ")));
  });
}

double twin_score(const lab& env, std::string_view method, std::string_view metric) {
  const auto rows = env.read_lines(method == "winner" ? "out/results.jsonl" : "out/comparison.jsonl");
  double total = 0;
  for (const auto& row : rows) {
    total += row.at("scores").at(metric).get<double>();
  }
  return total / static_cast<double>(rows.size());
}

TEST(persona_prompt, a_planted_instruction_is_confirmed_on_people_and_questions_that_the_search_never_saw) {
  lab env;
  write_twins_experiment(env);
  script_twins(
      env, [](const auto&) { return std::string{planted_instruction}; },
      [](const auto& persona, int person, int topic) {
        return std::to_string(contains(persona, planted_instruction) ? real_point(person, topic) : 3);
      });
  const std::size_t estimated = env.query({"estimate", "experiment.toml"}).at("calls");
  const auto status = env.run().document();
  ASSERT_EQ(status.at("units").at("done"), status.at("units").at("total"));
  EXPECT_EQ(env.provider.calls(), estimated);
  EXPECT_EQ(env.read("out/best_prompt.txt"), fmt::format("{}\n", planted_instruction));
  EXPECT_THAT(text_at(env.read_lines("out/generations.jsonl").at(0), "prompt"),
              AllOf(::testing::StartsWith("Answer every question"), ::testing::EndsWith("ill-informed.")));
  EXPECT_THAT(text_at(summary_of(env), "finding"), AllOf(HasSubstr("The winner beats the first prompt"),
                                                         HasSubstr("By chance, nearness would be 0.")));
  EXPECT_EQ(twin_score(env, "winner", "nearness"), 1);

  std::set<std::string> held_out;
  const auto answers = env.read_lines("out/answers.jsonl");
  for (const auto& row : answers) {
    held_out.insert(fmt::format("badge: b{}x", text_at(row, "user").substr(1)));
    held_out.insert(fmt::format("Topic {}?", text_at(row, "question").substr(1)));
  }
  EXPECT_GE(held_out.size(), 18);
  const auto requests = env.provider.chat_requests();
  for (std::size_t index = 0; index < requests.size(); ++index) {
    const auto text = join(requests[index].turns(), "\n");
    const auto shown =
        std::ranges::count_if(held_out, [&](const auto& each) { return contains(text, each); });
    EXPECT_EQ(shown, index < requests.size() - answers.size() ? 0 : 2) << text;
    EXPECT_THAT(text, Not(::testing::ContainsRegex("- q[0-9]")));
    EXPECT_FALSE(requests[index].turns().size() > 1 && contains(text, "b7x") && contains(text, "Topic 0"));
  }
}

TEST(persona_prompt, memorising_the_training_questions_wins_selection_and_gains_nothing_in_the_test) {
  lab env;
  write_twins_experiment(env);
  script_twins(
      env,
      [](const std::string& request) {
        std::string learnt = "Recall these.";
        for (int topic = 0; topic < 3; ++topic) {
          learnt += contains(request, fmt::format("Topic {}?", topic)) ? fmt::format(" Key {}.", topic) : "";
        }
        return learnt;
      },
      [](const auto& persona, int person, int topic) {
        return std::to_string(contains(persona, fmt::format("Key {}.", topic)) ? real_point(person, topic)
                                                                               : 3);
      });
  ASSERT_THAT(env.run(), exits(0));
  const auto evolved = summary_of(env).at("evolution").at(0);
  EXPECT_EQ(evolved.at("best").at("score"), 1);
  EXPECT_EQ(evolved.at("gain").at("mean"), 0);
  EXPECT_EQ(evolved.at("gain").at("verdict"), "level");
}

TEST(persona_prompt, giving_everybody_the_typical_answer_is_closer_to_each_person_and_still_loses) {
  lab env;
  write_twins_experiment(env, "validation = 30\ntest = 10");
  script_twins(
      env, [](const auto&) { return "Be typical."; },
      [](const auto& persona, int person, int topic) {
        return std::to_string(contains(persona, "Be typical.") ? 3 : real_point(person + 4, topic));
      });
  ASSERT_THAT(env.run(), exits(0));
  const auto candidates = env.read_lines("out/generations.jsonl");
  EXPECT_GT(candidates.at(1).at("scores").at("validation").at("closeness"),
            candidates.at(0).at("scores").at("validation").at("closeness"));
  EXPECT_EQ(candidates.at(1).at("fate"), "dropped");
}

TEST(persona_prompt, probabilities_get_the_ranked_probability_score_and_a_missing_answer_the_worst) {
  lab env;
  write_twins_experiment(env, "[panel]\nelicit = 'probabilities'");
  script_twins(
      env, [](const auto&) { return "Try harder."; },
      [](const auto&, int person, int) {
        return person % 4 == 0 ? "Bananas." : R"({"1": 0.1, "2": 0.2, "3": 0.4, "4": 0.3, "5": 0})";
      });
  ASSERT_THAT(env.run(), exits(0));

  constexpr std::array probabilities{0.1, 0.2, 0.4, 0.3, 0.0};
  // The cumulative probabilities are 0.1, 0.3, 0.7 and 1.
  constexpr std::array squared_errors{1.39, 0.59, 0.19, 0.59, 1.59};
  std::array<double, 5> real_counts{};
  double answered = 0;
  double closeness = 0;
  const auto rows = env.read_lines("out/results.jsonl");
  const auto topic = number_after(text_at(env.read_lines("out/answers.jsonl").at(0), "question"), "q");
  for (const auto& row : rows) {
    const auto person = number_after(text_at(row, "user"), "u");
    ++real_counts.at(real_point(person, topic) - 1);
    if (person % 4 != 0) {
      ++answered;
      closeness += 1 - squared_errors.at(real_point(person, topic) - 1) / 4;
    }
  }
  const auto count = static_cast<double>(rows.size());
  ASSERT_LT(answered, count);
  double shared = 0;
  for (std::size_t point = 0; point < probabilities.size(); ++point) {
    shared += std::min(real_counts.at(point), answered * probabilities.at(point));
  }
  EXPECT_NEAR(twin_score(env, "winner", "closeness"), closeness / count, 1e-6);
  EXPECT_NEAR(twin_score(env, "winner", "distribution"), shared / count, 1e-6);
  EXPECT_THAT(to_text(summary_of(env).at("warnings")), HasSubstr("missing answers"));
}

TEST(persona_prompt, concepts_grids_and_skips_are_asked_as_the_real_people_answered_them) {
  lab env;
  write_panel_experiment(env, 36, R"(
[evolve]
metric = 'real_answers'
generations = 1
minibatch = 1
[[panel.questions]]
id = 'view'
text = 'How far do you agree?'
type = 'grid'
rows = ['Tea is good', 'Rain is good']
ask = 'before'
[[panel.questions]]
id = 'intent'
text = 'Would you buy it?'
type = 'scale'
[[panel.questions]]
id = 'pick'
text = 'Which would you buy?'
type = 'choice'
options = 'concepts'
when = { view_1 = 5 }
)",
                         "concepts = 'concepts.csv'\nhuman_answers = 'real.csv'\n", "evolve");
  std::string rows = "id,view_1,view_2,intent_flask,intent_cup,pick\n";
  for (int person = 0; person < 36; ++person) {
    rows += fmt::format("u{},5,2,1,4,cup\n", person);
  }
  env.folder.write("real.csv", rows);
  env.provider.set_script([](const received_call& call) {
    const auto last = call.request.turns().back();
    const std::vector<std::pair<std::string_view, std::string>> replies{
        {"<instructions>", "Try harder."},
        {"Which would", option_number("folds", last)},
        {"Tea is", "5"},
        {"Rain is", "2"},
        {"steel", "1"},
        {"", "4"}};
    send_text(call, std::ranges::find_if(replies, [&](const auto& each) {
                      return contains(last, each.first);
                    })->second);
  });
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(summary_of(env).at("evolution").at(0).at("best").at("score"), 1);
  EXPECT_EQ(twin_score(env, "winner", "nearness"), 1);
  for (const auto* text : {"Which would", "Tea is", "Rain is", "Would you buy it?"}) {
    EXPECT_THAT(all_prompts(env), HasSubstr(text));
  }
}

TEST(persona_prompt, too_few_people_or_questions_are_refused_before_any_call) {
  lab env;
  write_twins_experiment(env, "", 1);
  EXPECT_THAT(env.run().err, HasSubstr("really answered 1 question that can be scored"));
  write_twins_experiment(env, "test = 5");
  EXPECT_THAT(env.run().err, HasSubstr("needs at least 10"));
  write_twins_experiment(env, "test = 30\nvalidation = 30");
  EXPECT_THAT(env.run().err, HasSubstr("The panel has 45 respondents with real answers"));
  EXPECT_EQ(env.provider.calls(), 0);
}

TEST(pitch, a_gain_is_called_simulated_and_both_pitches_are_exported_as_concepts) {
  lab env;
  write_panel_experiment(env, 12,
                         fmt::format("[evolve]\nmetric = 'panel'\nstart = 'A cup.'\ngenerations = 1\nfacts = "
                                     "['It folds.']\n{}",
                                     intent_question),
                         "", "evolve");
  env.provider.set_script([](const received_call& call) {
    const auto turns = call.request.turns();
    const auto* written = contains(turns.front(), "overclaims") ? "faithful" : "A cup that folds.";
    send_text(call, turns.size() == 1 ? written : panel_reply(call.request));
  });
  const auto terminal = env.command({"run", "experiment.toml", "--out", "out"});
  for (const auto& text : {terminal.out, env.read("out/report.html")}) {
    EXPECT_THAT(text, AllOf(HasSubstr("unconfirmed"), HasSubstr("pitches.jsonl")));
  }

  env.folder.write("pitches.jsonl", env.read("out/pitches.jsonl"));
  env.folder.write("experiment.toml",
                   fmt::format("study = 'panel'\nmodel = 'lab/model'\nbudget_usd = 100\n[data]\npeople = "
                               "'people.csv'\nconcepts = 'pitches.jsonl'\n{}",
                               intent_question));
  ASSERT_THAT(env.command({"run", "experiment.toml", "--out", "panel"}), exits(0));
  const auto rows = env.read_lines("panel/results.jsonl");
  EXPECT_EQ(entry_with(rows, {{"user", "u1"}, {"concept", "first"}}).at("answer"), 2);
  EXPECT_EQ(entry_with(rows, {{"user", "u1"}, {"concept", "winner"}}).at("answer"), 5);
}

}  // namespace
}  // namespace understudy::testing
