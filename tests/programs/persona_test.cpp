#include <fmt/ranges.h>
#include <re2/re2.h>

#include "core/files.hpp"
#include "tests/model_fixtures/fixtures.hpp"
#include "tests/programs/browser.hpp"
#include "tests/programs/speakers.hpp"

namespace understudy::testing {
namespace {

json persona_summary(const lab& here) {
  return json::parse(here.read("out/summary.json"));
}

TEST(persona, a_careless_annotator_changes_no_spoken_word_and_no_test_dialogue_leaks) {
  lab here;
  write_persona(here, fmt::format("steps = ['annotate', 'export', 'replies']\n{}", tuned_elsewhere));
  here.provider.follow(play_personas);
  const auto ran = here.run();
  ASSERT_THAT(ran, exits(0));
  EXPECT_EQ(ran.document().at("units").at("done"), ran.document().at("units").at("total"));
  const auto summary = persona_summary(here);
  EXPECT_EQ(summary.at("annotation").at("thoughts"), 2 * 20 * 2);
  EXPECT_THAT(summary.at("annotation").at("one_by_one").get<int>(),
              AllOf(::testing::Gt(0), ::testing::Lt(80)));

  for (const auto& [part, count] : {std::pair{"train", 16}, {"validation", 2}, {"test", 2}}) {
    const auto plain = here.read_lines(fmt::format("out/training/ann/plain/{}.jsonl", part));
    const auto thinking = here.read_lines(fmt::format("out/training/ann/thinking/{}.jsonl", part));
    ASSERT_EQ(plain.size(), count);
    for (std::size_t row = 0; row < plain.size(); ++row) {
      const auto id = to_display_string(summary.at("data").at("speakers").at(0).at(part).at(row));
      for (std::size_t place = 1; place < plain[row].at("messages").size(); ++place) {
        const auto& said = plain[row].at("messages").at(place);
        const auto thought =
            said.at("role") == "assistant" ? fmt::format("<thinking>Hm {}.</thinking>", place) : "";
        EXPECT_EQ(said.at("content"), fmt::format("{} line {}", id, place));
        EXPECT_EQ(thinking[row].at("messages").at(place).at("content"), thought + text_at(said, "content"));
      }
    }
  }

  const auto rows = here.read_lines("out/results.jsonl");
  ASSERT_EQ(rows.size(), 2 * 4 * 2 * 2);
  for (const auto& asked : here.provider.questions()) {
    for (const auto& row : contains(asked.turns().front(), "<chat>") ? std::vector<json>{} : rows) {
      EXPECT_THAT(asked.turns().front(), Not(HasSubstr(text_at(row, "dialogue"))));
    }
  }
  EXPECT_EQ(rows.front().at("text"), "a line");
  EXPECT_EQ(summary.at("conditions").at(0).at("scores").at("rouge-l").at("n"), 2);
  // A tuned model costs twice its base.
  EXPECT_GT(ran.document().at("spent_usd"), here.provider.bill_usd());
}

TEST(persona, a_respondent_with_known_traits_is_scored_exactly_in_all_eight_forms) {
  lab here;
  write_persona(here,
                fmt::format("steps = ['questionnaire']\narms = ['plain', 'thinking']\n{}", tuned_elsewhere));
  here.provider.follow(play_personas);
  ASSERT_THAT(here.run(), exits(0));
  const auto found = persona_summary(here).at("questionnaire");
  for (const auto& one : found.at("speakers")) {
    const bool knows = one.at("method") == "thinking";
    for (const auto& [trait, by_form] : one.at("by_form").items()) {
      EXPECT_EQ(by_form.size(), 4) << "the forms that both arms have answered";
      for (const auto& score : by_form) {
        EXPECT_EQ(score, knows ? one.at("real").at(trait) : json(4));
      }
    }
  }
  // Ann is 2, 1, 2, 3 and 3 from the middle, and Bob 1, 2, 2, 1 and 3.
  EXPECT_NEAR(found.at("arms").at(0).at("mse").at("mean"), (27 + 19) / 10.0, 1e-12);
  EXPECT_EQ(found.at("arms").at(0).at("unreadable"), 2 * 4 * 50);
  EXPECT_EQ(found.at("arms").at(1).at("mse").at("mean"), 0);
  EXPECT_EQ(found.at("tests").at(0).at("p"), 0.25);
  EXPECT_NEAR(found.at("floors").at("midpoint"), (27 + 19) / 10.0, 1e-12);
  // The corpus's means are 3.75, 4.25, 4, 4.5 and 4.
  EXPECT_NEAR(found.at("floors").at("corpus_mean"), (23.875 + 19.875) / 10, 1e-12);
  EXPECT_THAT(here.read("out/report.html"),
              AllOf(HasSubstr("aria-label=\"ann\""), HasSubstr("not interchangeable")));

  ASSERT_THAT(here.run({"--set", "persona.arms=['thinking']"}), exits(0));
  const auto alone = persona_summary(here).at("questionnaire");
  EXPECT_EQ(alone.at("speakers").at(0).at("by_form").at("openness").size(), 8);
  EXPECT_EQ(alone.at("arms").at(0).at("mse").at("mean"), 0);
}

TEST(persona, the_status_tells_of_local_training_while_it_lasts) {
  lab here;
  write_persona(here, "steps = ['tune']\narms = ['plain']");
  models::write_files(here.folder, "tiny", models::tiny_model{}.files());
  here.environment["UNDERSTUDY_CACHE"] = here.folder / "cache";
  here.environment["UNDERSTUDY_TRAINER_PYTHON"] = here.environment["UNDERSTUDY_LLAMA_SERVER"] =
      models::write_script(here.folder, "endless", "exec sleep 600");
  const auto run =
      text_at(here.query({"run", "experiment.toml", "--detach", "--set", "model=local/tiny"}), "id");
  wait_until([&] { return contains(to_text(here.query({"status", run}).at("message")), "train.log"); });
  EXPECT_TRUE(here.query({"cancel", run}).at("message").is_null());
}

TEST(persona, a_sheet_that_is_filled_in_in_a_browser_imports) {
  if (!find_program("chromium")) {
    GTEST_SKIP() << "Chromium is not installed: see scripts/install --checks.";
  }
  lab here;
  write_persona(
      here, fmt::format("steps = ['rating-sheets']\narms = ['plain', 'thinking']\njudge = 'lab/model'\n{}",
                        tuned_elsewhere));
  here.provider.follow(play_personas);
  ASSERT_THAT(here.run(), exits(0));
  EXPECT_THAT(here.read("out/rating_sheet.html"), AllOf(Not(HasSubstr("thinking")), Not(HasSubstr("bob")),
                                                        Not(HasSubstr("<b>")), HasSubstr("depends")));
  // This rater is right about the thinking arm, and wrong about the other.
  json choices;
  for (const auto& one : here.read_lines("out/interviews.jsonl")) {
    choices[text_at(one, "case")] = (one.at("right") == "A") == (one.at("method") == "thinking") ? "A" : "B";
    EXPECT_EQ(one.at("charts").at(one.at("right") == "A" ? "B" : "A").at("openness"),
              one.at("speaker") == "ann" ? 7 : 1);
  }
  const auto saved = found_in_browser(here, "const choices = " + to_text(choices) + R"(;
    const frame = Object.assign(document.createElement('iframe'), {src: 'out/rating_sheet.html'});
    frame.onload = () => {
      const sheet = frame.contentDocument;
      // The page is dumped before a file could be read back, so its text is taken as it is made.
      frame.contentWindow.Blob = class extends Blob { constructor(parts) { super(parts); report(parts.join('')); } };
      // Chromium can hang if it is closed during a download.
      frame.contentWindow.HTMLAnchorElement.prototype.click = () => {};
      for (const id in choices) sheet.querySelector(`[name="${id}"][value=${choices[id]}]`).click();
      sheet.querySelector('[name=rater]').value = 'A script';
      sheet.querySelector('button').click();
    };
    document.body.append(frame);)");
  here.folder.write("ratings/one.json", saved.get<std::string>());
  here.folder.write("ratings/stale.csv", "case,choice\ncase-0,A\n");

  EXPECT_EQ(here.run({"--set", "data.ratings=ratings"}).document().at("calls").at("sent"), 0);
  const auto rated = persona_summary(here).at("ratings");
  EXPECT_EQ(
      to_text(rated.at("people")),
      R"({"arms":[{"method":"plain","matches":0,"ratings":2},{"method":"thinking","matches":2,"ratings":2}],)"
      R"("tests":[{"method":"thinking","against":"plain","n":2,"only_method":2,"only_against":0,"p":0.5,)"
      R"("p_two_sided":0.5,"p_holm":0.5,"p_two_sided_holm":0.5,"significant":false}]})");
  EXPECT_EQ(rated.at("unmatched"), 1);
  EXPECT_THAT(here.read("out/report.html"), HasSubstr("blind test, model-labelled"));
}

TEST(persona, every_step_runs_on_real_persona_chat) {
  const auto corpus = public_data("real_persona_chat");
  if (!corpus) {
    GTEST_SKIP() << "The public data set RealPersonaChat is absent.";
  }
  lab here;
  here.provider.follow([](const received_call& call) {
    const auto turns = call.asked.turns();
    const bool is_annotation = contains(turns.front(), "<chat>");
    is_annotation ? play_personas(call) : say(call, contains(turns.back(), "A.") ? "D" : "4");
  });
  here.folder.write(
      "experiment.toml",
      fmt::format(
          "study = 'persona'\nmodel = 'lab/model'\nbudget_usd = 100\nlanguage = 'ja'\ndata.corpus = '{}'\n"
          "[persona]\narms = ['base', 'plain', 'thinking', 'prompted']\nmetrics = ['rouge-l']\n"
          "max_dialogues = 20\nmax_replies = 5\nquestionnaire = '{}'\n{}",
          corpus->string(), public_data("big_five/tipi/tipi.ja.json").value().string(), tuned_elsewhere));
  ASSERT_THAT(here.run(), exits(0));
  EXPECT_EQ(here.read_lines("out/results.jsonl").size(), 2 * 4 * 5);
  EXPECT_EQ(here.read_lines("out/training/AK/thinking/train.jsonl").size(), 16);
  EXPECT_EQ(here.read_lines("out/questionnaire.jsonl").size(), 2 * 4 * 8 * 10);
  EXPECT_EQ(persona_summary(here).at("data").at("speakers").at(1).at("traits").at("agreeableness"), 6.5);
}

TEST(persona, a_mistake_is_found_before_any_call) {
  const lab here;
  const auto error_with = [&](std::string_view study) {
    write_persona(here, study);
    const auto ran = here.run();
    EXPECT_THAT(ran, exits(2));
    return ran.err;
  };
  EXPECT_THAT(error_with("speakers = ['x']"), HasSubstr("no Big Five scores"));
  EXPECT_THAT(error_with("arms = ['plain']\nsteps = ['replies']"), HasSubstr("needs a tuned model"));
  EXPECT_THAT(error_with("[persona.models]\nplain = 'lab/mine-{speaker}'"),
              HasSubstr("lab/mine-ann has no price"));
  EXPECT_THAT(error_with("steps = ['tune']\narms = ['plain']"), HasSubstr("only local models can"));
  EXPECT_THAT(error_with("trait_scale = [1, 5]"), HasSubstr("traits.csv, line 2"));
  here.folder.write("scale.csv", "text,trait\nShy.,E\n");
  EXPECT_THAT(error_with("questionnaire = 'scale.csv'"), HasSubstr("which items are reversed"));
  EXPECT_THAT(here.provider.requests(), IsEmpty());
}

TEST(persona, an_arm_is_not_told_the_traits_that_it_is_scored_on_nor_scored_on_a_few_answers) {
  lab here;
  write_persona(here, "steps = ['questionnaire']\nquestionnaire = 'tipi'\nexamples = 0");
  here.provider.follow([](const received_call& call) {
    const auto turns = call.asked.turns();
    const bool is_readable = contains(turns.front(), "gender") || seeded_number(0, {turns.at(1)}) % 4 == 0;
    say(call, is_readable ? "Agree" : "Who knows?");
  });
  ASSERT_THAT(here.run(), exits(0));
  EXPECT_THAT(all_prompts(here), Not(::testing::ContainsRegex("[1-7]\\.0")));
  const auto summary = persona_summary(here);
  EXPECT_TRUE(summary.at("questionnaire").at("arms").at(0).at("mse").at("mean").is_null());
  EXPECT_THAT(text_at(summary, "finding"),
              AllOf(HasSubstr("base gets no score"), HasSubstr("Always answering 4 scores 4.60")));
}

TEST(persona, arms_with_equal_replies_are_equal_though_one_has_failed_on_the_hard_lines) {
  lab here;
  write_persona(here, "steps = ['replies']\nexamples = 0");
  here.provider.follow([](const received_call& call) {
    const auto turns = call.asked.turns();
    const bool is_hard = contains(turns.back(), "line 3");
    if (is_hard && contains(turns.front(), "gender")) {
      say(call, "", ending::refused);
    } else {
      say(call, is_hard ? "Nothing like it." : "line");
    }
  });
  ASSERT_THAT(here.run(), exits(4));
  const auto summary = persona_summary(here);
  EXPECT_EQ(summary.at("tests").at(0).at("difference"), 0);
  EXPECT_THAT(text_at(summary, "finding"), HasSubstr("tied"));
}

}  // namespace
}  // namespace understudy::testing
