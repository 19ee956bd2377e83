#include <fmt/ranges.h>
#include <re2/re2.h>

#include "core/files.hpp"
#include "tests/model_fixtures/fixtures.hpp"
#include "tests/programs/browser.hpp"
#include "tests/programs/persona_setup.hpp"

namespace understudy::testing {
namespace {

TEST(persona, a_careless_annotator_changes_no_spoken_word_and_no_test_dialogue_leaks) {
  lab env;
  write_persona_experiment(env, fmt::format("steps = ['annotate', 'export', 'replies']\n{}", tuned_models));
  env.provider.set_script(persona_models);
  const auto result = env.run();
  ASSERT_THAT(result, exits(0));
  EXPECT_EQ(result.document().at("units").at("done"), result.document().at("units").at("total"));
  const auto summary = summary_of(env);
  EXPECT_EQ(summary.at("annotation").at("thoughts"), 2 * 20 * 2);
  EXPECT_THAT(summary.at("annotation").at("one_by_one").get<int>(),
              AllOf(::testing::Gt(0), ::testing::Lt(80)));

  for (const auto& [part, count] : {std::pair{"train", 16}, {"validation", 2}, {"test", 2}}) {
    const auto plain = env.read_lines(fmt::format("out/training/ann/plain/{}.jsonl", part));
    const auto thinking = env.read_lines(fmt::format("out/training/ann/thinking/{}.jsonl", part));
    ASSERT_EQ(plain.size(), count);
    for (std::size_t row = 0; row < plain.size(); ++row) {
      const auto id = to_display_string(summary.at("data").at("speakers").at(0).at(part).at(row));
      // The speaker starts the odd dialogues, which therefore have the opener.
      const std::size_t openers = (id.back() - '0') % 2;
      for (std::size_t place = 1; place + openers < plain[row].at("messages").size(); ++place) {
        const auto& message = plain[row].at("messages").at(place + openers);
        const auto thought =
            message.at("role") == "assistant" ? fmt::format("<thinking>Hm {}.</thinking>", place) : "";
        EXPECT_EQ(message.at("content"), fmt::format("{} line {}", id, place));
        EXPECT_EQ(thinking[row].at("messages").at(place + openers).at("content"),
                  thought + text_at(message, "content"));
      }
    }
  }

  const auto rows = env.read_lines("out/results.jsonl");
  ASSERT_EQ(rows.size(), 2 * 4 * 2 * 2);
  for (const auto& request : env.provider.chat_requests()) {
    for (const auto& row : contains(request.turns().front(), "<chat>") ? std::vector<json>{} : rows) {
      EXPECT_THAT(request.turns().front(), Not(HasSubstr(text_at(row, "dialogue"))));
    }
  }
  EXPECT_EQ(rows.front().at("text"), "a line");
  EXPECT_EQ(summary.at("conditions").at(0).at("scores").at("rouge-l").at("n"), 2);
  // A tuned model costs twice its base.
  EXPECT_GT(result.document().at("spent_usd"), env.provider.bill_usd());
}

TEST(persona, every_arm_is_tested_on_the_start_of_a_row_of_the_training_form) {
  lab env;
  write_persona_experiment(env, fmt::format("steps = ['export', 'replies']\n{}", tuned_models));
  std::string lines = "dialogue,speaker,text\n";
  for (int number = 0; number < 3; ++number) {
    for (int place = 0; const auto* speaker : {"ann", "ann", "x", "x", "ann", "ann", "ann", "x"}) {
      lines += fmt::format("{0},{1},Line {0}.{2}\n", number, speaker, ++place);
    }
  }
  env.folder.write("lines.csv", lines);
  env.provider.set_script(persona_models);
  ASSERT_THAT(env.run({"--calls"}), exits(0));

  std::map<std::string, int> prompts_by_arm;
  for (const auto& call : env.read_lines("out/calls.jsonl")) {
    const auto unit = split_trimmed(text_at(call, "unit"), '/');
    if (text_at(call, "step") != "reply") {
      continue;
    }
    ++prompts_by_arm[unit.at(1)];
    const auto* files = unit.at(1) == "thinking" ? "thinking" : "plain";
    const auto row =
        env.read_lines(fmt::format("out/training/ann/{}/test.jsonl", files)).at(0).at("messages");
    const auto& prompt = call.at("request").at("messages");
    EXPECT_EQ(prompt.back().at("role"), "user");
    EXPECT_THAT(text_at(row.at(prompt.size()), "content"), ::testing::EndsWith(unit.back().substr(3)));
    for (std::size_t place = unit.at(1) == "prompted" ? 1 : 0; place < prompt.size(); ++place) {
      auto spoken = text_at(row.at(place), "content");
      RE2::Replace(&spoken, "<thinking>.*</thinking>", "");
      EXPECT_EQ(prompt.at(place), (json{{"role", row.at(place).at("role")}, {"content", spoken}}));
    }
  }
  EXPECT_EQ(to_text(prompts_by_arm), R"({"base":5,"plain":5,"prompted":5,"thinking":5})");
}

TEST(persona, a_respondent_with_known_traits_is_scored_exactly_in_all_eight_forms) {
  lab env;
  write_persona_experiment(
      env, fmt::format("steps = ['questionnaire']\narms = ['plain', 'thinking']\n{}", tuned_models));
  env.provider.set_script(persona_models);
  ASSERT_THAT(env.run(), exits(0));
  const auto questionnaire = summary_of(env).at("questionnaire");
  for (const auto& entry : questionnaire.at("speakers")) {
    const bool knows_traits = entry.at("method") == "thinking";
    for (const auto& [trait, by_form] : entry.at("by_form").items()) {
      EXPECT_EQ(by_form.size(), 4) << "the forms that both arms have answered";
      for (const auto& score : by_form) {
        EXPECT_EQ(score, knows_traits ? entry.at("real").at(trait) : json(4));
      }
    }
  }
  // Ann is 2, 1, 2, 3 and 3 from the middle, and Bob 1, 2, 2, 1 and 3.
  EXPECT_NEAR(questionnaire.at("arms").at(0).at("mse").at("mean"), (27 + 19) / 10.0, 1e-12);
  EXPECT_EQ(questionnaire.at("arms").at(0).at("unreadable"), 2 * 4 * 50);
  EXPECT_EQ(questionnaire.at("arms").at(1).at("mse").at("mean"), 0);
  EXPECT_EQ(questionnaire.at("tests").at(0).at("p"), 0.25);
  EXPECT_NEAR(questionnaire.at("floors").at("midpoint"), (27 + 19) / 10.0, 1e-12);
  // The corpus's means are 3.75, 4.25, 4, 4.5 and 4.
  EXPECT_NEAR(questionnaire.at("floors").at("corpus_mean"), (23.875 + 19.875) / 10, 1e-12);
  EXPECT_THAT(env.read("out/report.html"),
              AllOf(HasSubstr("aria-label=\"ann\""), HasSubstr("not interchangeable")));

  ASSERT_THAT(env.run({"--set", "persona.arms=['thinking']"}), exits(0));
  const auto thinking_only = summary_of(env).at("questionnaire");
  EXPECT_EQ(thinking_only.at("speakers").at(0).at("by_form").at("openness").size(), 8);
  EXPECT_EQ(thinking_only.at("arms").at(0).at("mse").at("mean"), 0);
}

TEST(persona, the_status_shows_local_training_while_it_lasts) {
  lab env;
  write_persona_experiment(env, "steps = ['tune']\narms = ['plain']");
  models::write_files(env.folder, "tiny", models::tiny_model{}.files());
  env.environment["UNDERSTUDY_CACHE"] = env.folder / "cache";
  env.environment["UNDERSTUDY_TRAINER_PYTHON"] = env.environment["UNDERSTUDY_LLAMA_SERVER"] =
      models::write_script(env.folder, "endless", "exec sleep 600");
  const auto run =
      text_at(env.query({"run", "experiment.toml", "--detach", "--set", "model=local/tiny"}), "id");
  wait_until([&] { return contains(to_text(env.query({"status", run}).at("message")), "train.log"); });
  EXPECT_TRUE(env.query({"cancel", run}).at("message").is_null());
}

TEST(persona, a_sheet_that_is_filled_in_in_a_browser_imports) {
  if (!find_program("chromium")) {
    GTEST_SKIP() << "Chromium is not installed: see scripts/install --checks.";
  }
  lab env;
  write_persona_experiment(
      env, fmt::format("steps = ['rating-sheets']\narms = ['plain', 'thinking']\njudge = 'lab/model'\n{}",
                       tuned_models));
  env.provider.set_script(persona_models);
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_THAT(env.read("out/rating_sheet.html"), AllOf(Not(HasSubstr("thinking")), Not(HasSubstr("bob")),
                                                       Not(HasSubstr("<b>")), HasSubstr("depends")));
  // This rater is right about the thinking arm, and wrong about the other.
  json choices;
  for (const auto& entry : env.read_lines("out/interviews.jsonl")) {
    choices[text_at(entry, "case")] =
        (entry.at("right") == "A") == (entry.at("method") == "thinking") ? "A" : "B";
    EXPECT_EQ(entry.at("charts").at(entry.at("right") == "A" ? "B" : "A").at("openness"),
              entry.at("speaker") == "ann" ? 7 : 1);
  }
  const auto saved = run_in_browser(env, "const choices = " + to_text(choices) + R"(;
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
  env.folder.write("ratings/one.json", saved.get<std::string>());
  env.folder.write("ratings/stale.csv", "case,choice\ncase-0,A\n");

  EXPECT_EQ(env.run({"--set", "data.ratings=ratings"}).document().at("calls").at("sent"), 0);
  const auto ratings = summary_of(env).at("ratings");
  EXPECT_EQ(
      to_text(ratings.at("people")),
      R"({"arms":[{"method":"plain","matches":0,"ratings":2},{"method":"thinking","matches":2,"ratings":2}],)"
      R"("tests":[{"method":"thinking","against":"plain","n":2,"only_method":2,"only_against":0,"p":0.5,)"
      R"("p_two_sided":0.5,"p_holm":0.5,"p_two_sided_holm":0.5,"significant":false}]})");
  EXPECT_EQ(ratings.at("unmatched"), 1);
  EXPECT_THAT(env.read("out/report.html"), HasSubstr("blind test, model-labelled"));
}

TEST(persona, every_step_runs_on_real_persona_chat) {
  const auto corpus = public_data("real_persona_chat");
  if (!corpus) {
    GTEST_SKIP() << "The public data set RealPersonaChat is absent.";
  }
  lab env;
  env.provider.set_script([](const received_call& call) {
    const auto turns = call.request.turns();
    const bool is_annotation = contains(turns.front(), "<chat>");
    is_annotation ? persona_models(call) : send_text(call, contains(turns.back(), "A.") ? "D" : "4");
  });
  env.folder.write(
      "experiment.toml",
      fmt::format(
          "study = 'persona'\nmodel = 'lab/model'\nbudget_usd = 100\nlanguage = 'ja'\ndata.corpus = '{}'\n"
          "[persona]\narms = ['base', 'plain', 'thinking', 'prompted']\nmetrics = ['rouge-l']\n"
          "max_dialogues = 20\nmax_replies = 5\nquestionnaire = '{}'\n{}",
          corpus->string(), public_data("big_five/tipi/tipi.ja.json").value().string(), tuned_models));
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(env.read_lines("out/results.jsonl").size(), 2 * 4 * 5);
  EXPECT_EQ(env.read_lines("out/training/AK/thinking/train.jsonl").size(), 16);
  EXPECT_EQ(env.read_lines("out/questionnaire.jsonl").size(), 2 * 4 * 8 * 10);
  EXPECT_EQ(summary_of(env).at("data").at("speakers").at(1).at("traits").at("agreeableness"), 6.5);
}

TEST(persona, a_mistake_is_found_before_any_call) {
  const lab env;
  const auto error_with = [&](std::string_view study) {
    write_persona_experiment(env, study);
    const auto result = env.run();
    EXPECT_THAT(result, exits(2));
    return result.err;
  };
  EXPECT_THAT(error_with("speakers = ['x']"), HasSubstr("no Big Five scores"));
  EXPECT_THAT(error_with("arms = ['plain']\nsteps = ['replies']"), HasSubstr("needs a tuned model"));
  EXPECT_THAT(error_with("[persona.models]\nplain = 'lab/mine-{speaker}'"),
              HasSubstr("lab/mine-ann has no price"));
  EXPECT_THAT(error_with("steps = ['tune']\narms = ['plain']"), HasSubstr("only local models can"));
  EXPECT_THAT(error_with("trait_scale = [1, 5]"), HasSubstr("traits.csv, line 2"));
  env.folder.write("scale.csv", "text,trait\nShy.,E\n");
  EXPECT_THAT(error_with("questionnaire = 'scale.csv'"), HasSubstr("which items are reversed"));
  EXPECT_THAT(error_with("poor_thoughts = 'drop'"), HasSubstr("needs a judge"));
  EXPECT_THAT(error_with("steps = ['export']\n[sweep]\ntemperature = [0, 1]"),
              HasSubstr("no training files"));
  EXPECT_THAT(error_with(fmt::format("{}\n[sweep]\nmodel = ['lab/model', 'lab/other']", tuned_models)),
              HasSubstr("Put {model} in its name"));
  EXPECT_THAT(env.provider.requests(), IsEmpty());
}

TEST(persona, an_arm_is_not_told_the_traits_that_it_is_scored_on_nor_scored_on_a_few_answers) {
  lab env;
  write_persona_experiment(env, "steps = ['questionnaire']\nquestionnaire = 'tipi'\nexamples = 0");
  env.provider.set_script([](const received_call& call) {
    const auto turns = call.request.turns();
    const bool is_readable = contains(turns.front(), "gender") || seeded_number(0, {turns.at(1)}) % 4 == 0;
    send_text(call, is_readable ? "Agree" : "Who knows?");
  });
  // If the unreadable arm's replies happen to come first, the run pauses once to say so.
  if (const auto status = env.run().document(); status.at("state") != "done") {
    ASSERT_EQ(status.at("reason"), "replies");
    env.query({"resume", status.at("id")});
    final_results(env, status.at("id"));
  }
  EXPECT_THAT(all_prompts(env), Not(::testing::ContainsRegex("[1-7]\\.0")));
  const auto summary = summary_of(env);
  EXPECT_TRUE(summary.at("questionnaire").at("arms").at(0).at("mse").at("mean").is_null());
  EXPECT_THAT(text_at(summary, "finding"),
              AllOf(HasSubstr("base gets no score"), HasSubstr("Always answering 4 scores 4.60")));
}

TEST(persona, arms_with_equal_replies_are_equal_though_one_has_failed_on_the_hard_lines) {
  lab env;
  write_persona_experiment(env, "steps = ['replies']\nexamples = 0");
  env.provider.set_script([](const received_call& call) {
    const auto turns = call.request.turns();
    const bool is_hard = contains(turns.back(), "line 3");
    if (is_hard && contains(turns.front(), "gender")) {
      send_text(call, "", ending::refused);
    } else {
      send_text(call, is_hard ? "Nothing like it." : "line");
    }
  });
  ASSERT_THAT(env.run(), exits(4));
  const auto summary = summary_of(env);
  EXPECT_EQ(summary.at("tests").at(0).at("difference"), 0);
  EXPECT_THAT(text_at(summary, "finding"), HasSubstr("tied"));
}

}  // namespace
}  // namespace understudy::testing
