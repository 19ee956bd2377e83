#include "tests/programs/high_street.hpp"
#include "tests/programs/taste_groups.hpp"
#include "tests/programs/tavern.hpp"
#include "tests/provider/quirks.hpp"

// Each study meets a quirky model twice: with an effect planted, which it must find, and with none.
namespace understudy::testing {
namespace {

class planted : public ::testing::TestWithParam<bool> {
protected:
  static bool has_effect() { return GetParam(); }

  /// Runs the experiment, in which some units may fail, and gives its summary. At 0.05, one of the seven runs
  /// with no effect would find one nearly a third of the time.
  json run() const {
    EXPECT_THAT(here.run({"--set", "significance=0.01"}), ::testing::AnyOf(exits(0), exits(4)));
    EXPECT_THAT(here.read("out/report.html"), Not(HasSubstr("But wait")));
    return summary_of(here);
  }

  static void expect_finding(const json& summary, const std::string& if_planted,
                             const std::string& otherwise) {
    EXPECT_THAT(text_at(summary, "finding"), HasSubstr(has_effect() ? if_planted : otherwise));
  }

  lab here;
};

std::uint64_t luck_in(const question& asked) {
  return seeded_number(0, {asked.digest()});
}

/// Eight words, each one of twenty.
std::string words_by_luck(std::uint64_t luck) {
  words drawn;
  while (drawn.size() < 8) {
    drawn.push_back(fmt::format("w{}", seeded_number(luck, {std::to_string(drawn.size())}) % 20));
  }
  return join(drawn, " ");
}

/// "sign7" and the like, from the first that the text has.
std::string signature_in(const std::string& text) {
  const auto start = text.find("sign");
  return text.substr(start, text.find(' ', start) - start);
}

TEST_P(planted, reviews_finds_the_method_that_catches_a_voice) {
  std::string rows = "user,item,time,text\n";
  for (int user = 0; user < 60; ++user) {
    for (int item = 0; item < 3; ++item) {
      rows += fmt::format("u{0},i{1},{2},sign{0} sign{0} {3}\n", user, item, 1'700'000'000 + item,
                          words_by_luck(10 * user + item));
    }
  }
  here.write_experiment(60, "history = 2\nmin_words = 1");
  here.folder.write("reviews.jsonl", rows);
  here.provider.follow(quirky(
      [](const question& asked) {
        const auto sign =
            has_effect() && asked.turns().size() > 1 ? signature_in(asked.turns().front()) : "plain";
        return fmt::format("{0} {0} {1}", sign, words_by_luck(luck_in(asked)));
      },
      [](const question& asked) {
        return asked.turns().size() == 1 && signature_in(asked.turns().front()).ends_with('0');
      }));
  const auto summary = run();
  expect_finding(summary, "which is significantly above baseline", "not significantly above");
  const auto n_of = [&](int condition) {
    return summary.at("conditions").at(condition).at("scores").at("rouge-l").at("n");
  };
  EXPECT_EQ(n_of(0), n_of(1));
  EXPECT_LT(n_of(0), 54);
  EXPECT_THAT(here.read("out/results.jsonl"), Not(HasSubstr("GPT-4")));
}

TEST_P(planted, recommend_finds_that_neighbours_help) {
  write_taste_experiment(
      here, "methods = ['llmrank', 'vector']\ntargets = 40\npool = 80\nrepeats = 1\ntime_cut = false", 120);
  here.provider.follow(
      quirky(has_effect() ? shop_like_neighbours : shop_without_thought,
             [](const question& asked) { return contains(asked.turns().front(), "by-u7-"); }));
  const auto summary = run();
  EXPECT_EQ(summary.at("tests").at(0).at("significant"), has_effect());
  EXPECT_GT(summary.at("tests").at(0).at("n"), 30);
  expect_finding(summary, "which is significantly above llmrank", "By chance it would be");
}

TEST_P(planted, evolve_finds_a_better_prompt) {
  write_sorting_experiment(here, "generations = 6\nstart = 'Sort the parcels.'\nminibatch = 2",
                           "budget_usd = 100", 150);
  here.provider.follow(quirky(
      [](const question& asked) {
        if (is_for_teacher(asked)) {
          return teach_sorting(asked);
        }
        return has_effect() ? sort_parcels(asked) : fmt::format("Answer: {}", 1 + luck_in(asked) % 4);
      },
      [](const question& asked) {
        return !is_for_teacher(asked) && contains(asked.turns().back(), "7 in");
      }));
  EXPECT_EQ(run().at("evolution").at(0).at("gain").at("verdict"), has_effect() ? "better" : "level");
  EXPECT_THAT(here.read("out/best_prompt.txt"), ::testing::StartsWith("Sort the parcels."));
}

TEST_P(planted, character_finds_a_wording_that_is_kept) {
  write_tavern(here, "population = 4\nsteps = 12\nsamples = 2\narms = ['rules', 'evolved']");
  here.provider.follow(quirky([](const question& asked) -> std::string {
    const auto opening = asked.turns().front();
    if (opening.starts_with("You are Jack")) {
      const bool keeps = (has_effect() && contains(opening, "without fail")) || luck_in(asked) % 4 == 0;
      return keeps ? "Thus thou art met, and well met too." : "Thus you are met, and well met too.";
    }
    return contains(opening, "<reworded>")
               ? R"({"label": "keeps"})"
               : fmt::format("When you address someone, say thou without fail ({}).", luck_in(asked) % 1000);
  }));
  const auto summary = run();
  EXPECT_EQ(contains(text_at(summary, "finding"), "significantly better than as written"), has_effect())
      << summary.at("finding");
}

TEST_P(planted, persona_finds_the_arm_that_catches_a_voice) {
  std::string lines = "dialogue,speaker,text\n";
  std::string traits = "speaker,gender,O,C,E,A,N\n";
  for (int who = 0; who < 12; ++who) {
    traits += fmt::format("s{},,4,4,4,4,4\n", who);
    for (int line = 0; line < 24; ++line) {
      lines += fmt::format("d{0}-{1},x,Topic {0}-{2}?\nd{0}-{1},s{0},sign{0} sign{0} {3}\n", who, line / 8,
                           line, words_by_luck(100 * who + line));
    }
  }
  here.folder.write("lines.csv", lines);
  here.folder.write("traits.csv", traits);
  here.folder.write("experiment.toml",
                    "study = 'persona'\nmodel = 'lab/model'\nbudget_usd = 9\n[data]\ncorpus = "
                    "'lines.csv'\ntraits = 'traits.csv'\n"
                    "[persona]\nmin_dialogues = 3\nmetrics = ['rouge-l']\nsteps = ['replies']\n");
  const auto is_prompted = [](const question& asked) {
    return contains(asked.turns().front(), "An earlier chat");
  };
  here.provider.follow(quirky(
      [=](const question& asked) -> std::string {
        if (contains(asked.turns().front(), "<chat>")) {
          return "Hm, well.";
        }
        const auto sign = has_effect() && is_prompted(asked) ? signature_in(asked.turns().front()) : "plain";
        return fmt::format("{0} {0} {1}", sign, words_by_luck(luck_in(asked)));
      },
      [=](const question& asked) { return is_prompted(asked) && asked.turns().back().ends_with("3?"); }));
  expect_finding(run(), "which is significantly above base", "not significantly above");
}

TEST_P(planted, panel_finds_the_better_concept_though_most_of_one_group_decline) {
  write_street(here, 200,
               "[panel]\nquotas.age = { old = 0.5, young = 0.5 }\n" + std::string{intent_question});
  std::string people = "id,age,seat\n";
  for (int number = 0; number < 200; ++number) {
    people += fmt::format("u{0},{1},{0}\n", number, number % 2 == 0 ? "old" : "young");
  }
  here.folder.write("people.csv", people);
  // The old prefer the flask by 2 and the young the cup by 2, so those who answer seem to prefer the cup. The
  // effect is that the young are indifferent.
  here.provider.follow(quirky(
      [](const question& asked) {
        const bool is_old = contains(asked.turns().front(), "age: old");
        const bool is_flask = contains(asked.turns().back(), "steel");
        const bool is_pleased = is_old == is_flask && (is_old || !has_effect());
        return to_text({{"answer", std::to_string((is_pleased ? 4 : 2) + luck_in(asked) % 2)}});
      },
      [](const question& asked) {
        return contains(asked.turns().front(), "age: old") &&
               seeded_number(0, {asked.turns().front()}) % 10 < 7;
      }));
  const auto summary = run();
  expect_finding(summary, "On intent, flask leads", "that gap is not significant");
  const auto gap = findings_on(here, "intent").at("comparisons").at(0);
  EXPECT_EQ(gap.at("significant"), has_effect());
  EXPECT_NEAR(gap.at("difference"), has_effect() ? 0.9 : 0, 0.35);
}

TEST_P(planted, pitch_finds_a_better_pitch) {
  write_street(here, 120,
               "[evolve]\nmetric = 'panel'\nstart = 'A cup.'\ngenerations = 3\nfacts = ['It "
               "folds.']\n[panel]\nweights = 'weight'\n" +
                   std::string{intent_question},
               "", "evolve");
  std::string people = "id,seat,weight\n";
  for (int number = 0; number < 120; ++number) {
    people += fmt::format("u{0},{0},{1}\n", number, 1 + number % 3);
  }
  here.folder.write("people.csv", people);
  here.provider.follow(quirky([](const question& asked) -> std::string {
    const auto last = asked.turns().back();
    if (asked.turns().size() == 1) {
      return contains(last, "You check advertising")
                 ? "faithful"
                 : fmt::format("A cup that folds, no. {}.", luck_in(asked) % 1000);
    }
    const bool is_pleased = has_effect() && contains(last, "folds");
    return contains(last, "Would you buy") ? std::to_string((is_pleased ? 3 : 1) + luck_in(asked) % 3)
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
