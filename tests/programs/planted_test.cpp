#include "tests/programs/character_setup.hpp"
#include "tests/programs/panel_setup.hpp"
#include "tests/programs/recommend_setup.hpp"
#include "tests/provider/quirks.hpp"

// Each study runs twice on a misbehaving model: with a planted effect, which it must find, and with none.
namespace understudy::testing {
namespace {

class planted : public ::testing::TestWithParam<bool> {
protected:
  static bool has_effect() { return GetParam(); }

  /// Runs the experiment, in which some units may fail, and returns its summary. At a significance of 0.05,
  /// one of the seven runs with no effect would find one nearly a third of the time.
  json run() const {
    EXPECT_THAT(env.run({"--set", "significance=0.01"}), ::testing::AnyOf(exits(0), exits(4)));
    EXPECT_THAT(env.read("out/report.html"), Not(HasSubstr("But wait")));
    return summary_of(env);
  }

  static void expect_finding(const json& summary, const std::string& if_planted,
                             const std::string& otherwise) {
    EXPECT_THAT(text_at(summary, "finding"), HasSubstr(has_effect() ? if_planted : otherwise));
  }

  lab env;
};

std::uint64_t conversation_hash(const chat_request& request) {
  return seeded_number(0, {request.digest()});
}

/// Eight words, each one of twenty.
std::string words_from_hash(std::uint64_t hash) {
  strings sample;
  while (sample.size() < 8) {
    sample.push_back(fmt::format("w{}", seeded_number(hash, {std::to_string(sample.size())}) % 20));
  }
  return join(sample, " ");
}

/// Returns the first signature in the text, such as "sign7".
std::string signature_in(const std::string& text) {
  const auto start = text.find("sign");
  return text.substr(start, text.find(' ', start) - start);
}

TEST_P(planted, reviews_finds_the_method_that_imitates_a_style) {
  std::string rows = "user,item,time,text\n";
  for (int user = 0; user < 60; ++user) {
    for (int item = 0; item < 3; ++item) {
      rows += fmt::format("u{0},i{1},{2},sign{0} sign{0} {3}\n", user, item, 1'700'000'000 + item,
                          words_from_hash(10 * user + item));
    }
  }
  env.write_experiment(60, "history = 2\nmin_words = 1");
  env.folder.write("reviews.jsonl", rows);
  env.provider.set_script(quirky(
      [](const chat_request& request) {
        const auto signature =
            has_effect() && request.turns().size() > 1 ? signature_in(request.turns().front()) : "plain";
        return fmt::format("{0} {0} {1}", signature, words_from_hash(conversation_hash(request)));
      },
      [](const chat_request& request) {
        return request.turns().size() == 1 && signature_in(request.turns().front()).ends_with('0');
      }));
  const auto summary = run();
  expect_finding(summary, "which is significantly above baseline", "not significantly above");
  const auto n_of = [&](int condition) {
    return summary.at("conditions").at(condition).at("scores").at("rouge-l").at("n");
  };
  EXPECT_EQ(n_of(0), n_of(1));
  EXPECT_LT(n_of(0), 54);
  EXPECT_THAT(env.read("out/results.jsonl"), Not(HasSubstr("GPT-4")));
}

TEST_P(planted, recommend_finds_that_neighbours_help) {
  write_recommend_experiment(
      env, "methods = ['llmrank', 'vector']\ntargets = 40\npool = 80\nrepeats = 1\ntime_cut = false", 120);
  env.provider.set_script(
      quirky(has_effect() ? rank_like_neighbours : keep_given_order,
             [](const chat_request& request) { return contains(request.turns().front(), "by-u7-"); }));
  const auto summary = run();
  EXPECT_EQ(summary.at("tests").at(0).at("significant"), has_effect());
  EXPECT_GT(summary.at("tests").at(0).at("n"), 30);
  expect_finding(summary, "which is significantly above llmrank", "By chance it would be");
}

TEST_P(planted, evolve_finds_a_better_prompt) {
  write_evolve_experiment(env, "generations = 6\nstart = 'Sort the parcels.'\nminibatch = 2",
                          "budget_usd = 100", 150);
  env.provider.set_script(quirky(
      [](const chat_request& request) {
        if (is_for_teacher(request)) {
          return teacher_reply(request);
        }
        return has_effect() ? task_reply(request)
                            : fmt::format("Answer: {}", 1 + conversation_hash(request) % 4);
      },
      [](const chat_request& request) {
        return !is_for_teacher(request) && contains(request.turns().back(), "7 in");
      }));
  EXPECT_EQ(run().at("evolution").at(0).at("gain").at("verdict"), has_effect() ? "better" : "level");
  EXPECT_THAT(env.read("out/best_prompt.txt"), ::testing::StartsWith("Sort the parcels."));
}

TEST_P(planted, character_finds_a_wording_that_is_kept) {
  write_character_experiment(env, "population = 4\nsteps = 12\nsamples = 2\narms = ['rules', 'evolved']");
  env.provider.set_script(quirky([](const chat_request& request) -> std::string {
    const auto opening = request.turns().front();
    if (opening.starts_with("You are Jack")) {
      const bool keeps =
          (has_effect() && contains(opening, "without fail")) || conversation_hash(request) % 4 == 0;
      return keeps ? "Thus thou art met, and well met too." : "Thus you are met, and well met too.";
    }
    return contains(opening, "<reworded>")
               ? R"({"label": "keeps"})"
               : fmt::format("When you address someone, say thou without fail ({}).",
                             conversation_hash(request) % 1000);
  }));
  const auto summary = run();
  EXPECT_EQ(contains(text_at(summary, "finding"), "significantly better than as written"), has_effect())
      << summary.at("finding");
}

TEST_P(planted, persona_finds_the_arm_that_imitates_a_style) {
  std::string lines = "dialogue,speaker,text\n";
  std::string traits = "speaker,gender,O,C,E,A,N\n";
  for (int speaker = 0; speaker < 12; ++speaker) {
    traits += fmt::format("s{},,4,4,4,4,4\n", speaker);
    for (int line = 0; line < 24; ++line) {
      lines += fmt::format("d{0}-{1},x,Topic {0}-{2}?\nd{0}-{1},s{0},sign{0} sign{0} {3}\n", speaker,
                           line / 8, line, words_from_hash(100 * speaker + line));
    }
  }
  env.folder.write("lines.csv", lines);
  env.folder.write("traits.csv", traits);
  env.folder.write("experiment.toml",
                   "study = 'persona'\nmodel = 'lab/model'\nbudget_usd = 9\n[data]\ncorpus = "
                   "'lines.csv'\ntraits = 'traits.csv'\n"
                   "[persona]\nmin_dialogues = 3\nmetrics = ['rouge-l']\nsteps = ['replies']\n");
  const auto is_prompted = [](const chat_request& request) {
    return contains(request.turns().front(), "An earlier chat");
  };
  env.provider.set_script(quirky(
      [=](const chat_request& request) -> std::string {
        if (contains(request.turns().front(), "<chat>")) {
          return "Hm, well.";
        }
        const auto signature =
            has_effect() && is_prompted(request) ? signature_in(request.turns().front()) : "plain";
        return fmt::format("{0} {0} {1}", signature, words_from_hash(conversation_hash(request)));
      },
      [=](const chat_request& request) {
        return is_prompted(request) && request.turns().back().ends_with("3?");
      }));
  expect_finding(run(), "which is significantly above base", "not significantly above");
}

TEST_P(planted, panel_finds_the_better_concept_though_most_of_one_group_decline) {
  write_panel_experiment(env, 200,
                         "[panel]\nquotas.age = { old = 0.5, young = 0.5 }\n" + std::string{intent_question});
  std::string people = "id,age,seat\n";
  for (int number = 0; number < 200; ++number) {
    people += fmt::format("u{0},{1},{0}\n", number, number % 2 == 0 ? "old" : "young");
  }
  env.folder.write("people.csv", people);
  // The old prefer the flask by 2 and the young the cup by 2, so those who answer seem to prefer the cup. The
  // effect is that the young are indifferent.
  env.provider.set_script(quirky(
      [](const chat_request& request) {
        const bool is_old = contains(request.turns().front(), "age: old");
        const bool is_flask = contains(request.turns().back(), "steel");
        const bool likes_concept = is_old == is_flask && (is_old || !has_effect());
        return to_text(
            {{"answer", std::to_string((likes_concept ? 4 : 2) + conversation_hash(request) % 2)}});
      },
      [](const chat_request& request) {
        return contains(request.turns().front(), "age: old") &&
               seeded_number(0, {request.turns().front()}) % 10 < 7;
      }));
  const auto summary = run();
  expect_finding(summary, "flask leads on", "No concept is clearly ahead on");
  const auto gap = question_summary(env, "intent").at("comparisons").at(0);
  EXPECT_EQ(gap.at("significant"), has_effect());
  EXPECT_NEAR(gap.at("difference"), has_effect() ? 0.9 : 0, 0.35);
}

TEST_P(planted, pitch_finds_a_better_pitch) {
  write_panel_experiment(env, 120,
                         "[evolve]\nmetric = 'panel'\nstart = 'A cup.'\ngenerations = 3\nfacts = ['It "
                         "folds.']\n[panel]\nweights = 'weight'\n" +
                             std::string{intent_question},
                         "", "evolve");
  std::string people = "id,seat,weight\n";
  for (int number = 0; number < 120; ++number) {
    people += fmt::format("u{0},{0},{1}\n", number, 1 + number % 3);
  }
  env.folder.write("people.csv", people);
  env.provider.set_script(quirky([](const chat_request& request) -> std::string {
    const auto last = request.turns().back();
    if (request.turns().size() == 1) {
      return contains(last, "You check advertising")
                 ? "faithful"
                 : fmt::format("A cup that folds, no. {}.", conversation_hash(request) % 1000);
    }
    const bool likes_concept = has_effect() && contains(last, "folds");
    return contains(last, "Would you buy")
               ? std::to_string((likes_concept ? 3 : 1) + conversation_hash(request) % 3)
               : "It is dull.";
  }));
  const auto summary = run();
  EXPECT_EQ(summary.at("evolution").at(0).at("gain").at("verdict"), has_effect() ? "better" : "level")
      << summary.at("tests");
  EXPECT_EQ(summary.at("tests").at(0).at("test"), "t") << "the consumers are weighted";
}

INSTANTIATE_TEST_SUITE_P(with, planted, ::testing::Bool(),
                         [](const auto& effect) { return effect.param ? "an_effect" : "no_effect"; });

}  // namespace
}  // namespace understudy::testing
