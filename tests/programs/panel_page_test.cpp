#include "core/base64.hpp"
#include "tests/programs/browser.hpp"
#include "tests/programs/validity_setup.hpp"

// Checks what a client reads: a panel's headline, its page in a browser and in print, and the terminal.
namespace understudy::testing {
namespace {

using ::testing::ContainsRegex;

/// The text of each page of out/report.html as Chromium prints it, with single spaces between the words.
strings printed_pages(const lab& env) {
  const auto pdf = (env.folder / "report.pdf").string();
  run_chromium(env, env.folder / "out/report.html", "--print-to-pdf=" + pdf);
  auto text = running_command{{.command = {"pdftotext", "-raw", pdf, "-"}}}.finish().out;
  RE2::GlobalReplace(&text, "[ \n]+", " ");
  return split_trimmed(text, '\f');
}

TEST(panel_page, a_concept_test_prints_to_at_most_twelve_pages_and_the_first_stands_alone) {
  if (!find_program("chromium") || !find_program("pdftotext")) {
    GTEST_SKIP() << "Chromium or pdftotext is not installed: see scripts/install --checks.";
  }
  lab env;
  write_concept_test(env, 180);
  env.provider.set_script(respondents_who(concept_test_answer));
  ASSERT_THAT(env.run(), exits(0));
  const auto pages = printed_pages(env);
  ASSERT_THAT(pages.size(), AllOf(::testing::Ge(2), ::testing::Le(12)));

  const auto fieldwork = summary_of(env).at("fieldwork");
  const auto nps =
      entry_with(question_summary(env, "score").at("tables").at(0).at("rows"), {{"kind", "nps"}});
  // The jar's base is near the least that is tested, so it may have no letter.
  std::string letters = nps.at("letters").at(0);
  ASSERT_THAT(letters, ::testing::StartsWith("B C"));
  std::erase(letters, ' ');
  const std::vector<double> scores = nps.at("values");
  auto scorecard_row = fmt::format("NPS {:+.0f} ?{} {:+.0f} {:+.0f} {:+.0f}", scores[0], letters, scores[1],
                                   scores[2], scores[3]);
  RE2::GlobalReplace(&scorecard_row, R"(\+)", "[+]");
  EXPECT_THAT(
      pages.front(),
      AllOf(HasSubstr("leads on “How far do you agree? – It is useful”"),
            HasSubstr("simulated respondents, that gap is significant"), HasSubstr("A heated mug."),
            ContainsRegex(scorecard_row),
            HasSubstr(fmt::format("{} were screened out and {} qualified",
                                  to_text(fieldwork.at("screened_out")), to_text(fieldwork.at("qualified")))),
            HasSubstr("1 of the 4 concepts, in cells of 45"), HasSubstr("weighted by the column “weight”"),
            HasSubstr("no real person checked"), HasSubstr("within 5 points would take")));
  EXPECT_THAT(pages.at(1), HasSubstr("Contents"));
  const auto printed = join(pages, " ");
  EXPECT_THAT(printed, AllOf(HasSubstr("You gave [their answer to Q3]. Why?"),
                             HasSubstr("asked only if their answer to Q3 is 6 or less"),
                             HasSubstr("Not for me."), Not(HasSubstr("by segment"))));
  EXPECT_FALSE(RE2::PartialMatch(printed, R"(\b(is_useful|drinks|score|spend|units?|u\d+)\b)")) << printed;
  EXPECT_THAT(env.read("out/report.html"), HasSubstr("flask, by segment"));
}

/// Opens the report and all its folds in frames of two widths.
constexpr std::string_view fold_inspector = R"(
const found = [];
for (const width of [360, 1280]) {
  const frame = Object.assign(document.createElement('iframe'), {width, src: 'out/report.html'});
  frame.onload = () => {
    const page = frame.contentDocument;
    page.querySelectorAll('details').forEach(fold => fold.open = true);
    const textOf = selector => page.querySelector(selector).textContent;
    found.push({overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
                injected: page.querySelectorAll('script, marquee, [onclick]').length,
                pictures: [...page.images].map(image => image.naturalWidth),
                texts: ['.cards strong', '.cards p', '#chapter-1 bdi', '#chapter-1 .legend span:last-of-type',
                        '#chapter-2 td', '#chapter-3 td', '#chapter-3 .cards p'].map(textOf)});
    report(found);
  };
  document.body.append(frame);
}
)";

TEST(panel_page, shows_pictures_and_keeps_every_text_as_text_in_a_narrow_window) {
  if (!find_program("chromium")) {
    GTEST_SKIP() << "Chromium is not installed: see scripts/install --checks.";
  }
  const auto hostile = "\" onclick=\"x\"><marquee><script>猫が好き" + std::string(60, 'w');
  lab env;
  env.configure({}, "[models.'lab/model']\npictures = true\n");
  write_people(env, 6);
  env.folder.write(
      "black.png",
      from_base64(
          "iVBORw0KGgoAAAANSUhEUgAAACAAAAAgAQAAAABbAUdZAAAADElEQVR42mNgGNwAAACgAAGO+7G0AAAAAElFTkSuQmCC"));
  env.folder.write("concepts.jsonl",
                   to_text({{"id", "a"}, {"name", hostile}, {"text", hostile}, {"image", "black.png"}}) +
                       '\n' + to_text({{"id", hostile}, {"text", "Tea."}}) + '\n');
  write_survey(env,
               fmt::format("show = ['concepts.name']\nthemes = true\nsegments = ['age', 'town', 'shoe']\n"
                           "questions = [{{id = 'a', text = '{0}', type = 'scale', ends = ['No', '{0}']}},\n"
                           "{{id = 'b', text = 'Pick.', type = 'choice', options = ['{0}', 'Tea']}},\n"
                           "{{id = 'c', text = 'Why?', type = 'text'}}]",
                           hostile),
               "people = 'people.csv'\nconcepts = 'concepts.jsonl'");
  const auto respondents = respondents_who(
      [&](const seen_question& question) -> json { return question.is("Why?") ? hostile : "1"; });
  env.provider.set_script([&](const received_call& call) {
    const auto message = call.request.turns().back();
    if (!contains(message, "You are a market researcher")) {
      respondents(call);
      return;
    }
    auto reply = theme_coder_reply(call.request);
    RE2::GlobalReplace(&reply, "Cool", "<marquee>猫");
    send_text(call, reply);
  });
  ASSERT_THAT(env.run(), exits(0));

  const auto views = run_in_browser(env, std::string{fold_inspector});
  ASSERT_EQ(views.size(), 2);
  for (const auto& view : views) {
    EXPECT_EQ(view.at("overflow"), 0);
    EXPECT_EQ(view.at("injected"), 0);
    EXPECT_EQ(view.at("pictures"), json::array({32}));
    EXPECT_EQ(view.at("texts"), json::array({hostile, hostile, hostile, "5 " + hostile, hostile,
                                             "<marquee>猫", fmt::format("“{}”", hostile)}));
  }
  EXPECT_THAT(env.read("out/report.html"),
              HasSubstr("default-src 'none'; style-src 'unsafe-inline'; img-src data:\""));
}

/// One in three is old. The old say no to steak, rate low and prefer tea.
json opinion_of(const seen_question& question) {
  const bool is_old = question.has_trait("age: old");
  const auto first = question.label_of(is_old ? "Tea" : "Coffee");
  const auto second = question.label_of(is_old ? "Coffee" : "Tea");
  const std::vector<std::pair<std::string_view, json>> answers{
      {"adult", question.label_of("Yes")},
      {"steak", question.label_of(is_old ? "No" : "Yes")},
      {"really trust", "1"},
      {"trust", is_old ? "2" : "5"},
      {"recommend", is_old ? "3" : "9"},
      {"How many", is_old ? 1 : 4},
      {"Which", first},
      {"Rank", json::array({first, second})},
      {"Divide", {{first, 80}, {second, 20}}}};
  const auto match = std::ranges::find_if(answers, [&](const auto& each) { return question.is(each.first); });
  return match == answers.end() ? json("No.") : match->second;
}

void write_opinion_survey(lab& env, std::string_view question, std::string_view more = "") {
  write_survey(
      env,
      fmt::format("questions = [{{id = 'adult', text = 'Are you an adult?', type = 'choice', options = "
                  "['Yes', 'No'], screen_out = 'No'}}, {{id = 'main', {}}}]\n{}",
                  question, more),
      "people = 'people.csv'");
  env.provider.set_script(respondents_who(opinion_of));
}

TEST(panel_page, an_opinion_surveys_headline_suits_its_first_question_that_is_no_screener) {
  lab env;
  write_people(env, 3);
  for (const auto& [question, finding] : std::vector<std::pair<std::string, std::string>>{
           {"text = 'Do you eat steak?', type = 'choice', options = ['No', 'Yes']",
            "67% say Yes to “Do you eat steak?”"},
           {"text = 'Do you trust it?', type = 'scale'", "“Do you trust it?” averages 4.0 out of 5."},
           {"text = 'Would you recommend it?', type = 'nps'",
            "“Would you recommend it?” has a Net Promoter Score of +33."},
           {"text = 'How many?', type = 'number'", "“How many?” averages 3.00."},
           {"text = 'Which?', type = 'choice', options = ['Tea', 'Coffee']",
            "67% answer “Coffee” to “Which?”"},
           {"text = 'Rank them', type = 'rank', options = ['Tea', 'Coffee']",
            "“Coffee” has the best mean rank on “Rank them”, at 1.3."},
           {"text = 'Divide it', type = 'sum', options = ['Tea', 'Coffee']",
            "“Coffee” gets 60 of 100 on average, in answer to “Divide it”."},
           {"text = 'Anything else?', type = 'text'", ""}}) {
    write_opinion_survey(env, question);
    ASSERT_THAT(env.run(), exits(0)) << question;
    EXPECT_EQ(text_at(summary_of(env), "finding"),
              finding.empty() ? "3 of 3 simulated respondents qualified."
                              : fmt::format("{} That is simulated and unchecked.", finding));
  }
}

TEST(panel_page, a_sweeps_points_stand_side_by_side_in_the_terminal_and_each_wording_is_on_the_page) {
  lab env;
  write_people(env, 30);
  write_opinion_survey(env, "type = 'scale', text = {a = 'Do you trust it?', b = 'Do you really trust it?'}",
                       "[sweep]\n'panel.wording' = ['a', 'b']");
  const auto result = env.command({"run", "experiment.toml", "--out", "out"});
  ASSERT_THAT(result, exits(0));
  EXPECT_THAT(result.out,
              AllOf(ContainsRegex("Q2 Do you trust it\\? +Top two +67% B +0%\n +Mean +4.00 B +1.00\n"),
                    HasSubstr("runs from 1.00 (b) to 4.00 (a), a gap that is significant."),
                    HasSubstr("no real person checked these figures")));
  EXPECT_THAT(env.read("out/report.html"), HasSubstr("With wording b: “Do you really trust it?”"));
}

/// Such as "3.40 (3.21 to 3.63)".
std::string mean_with_ends(const json& mean, const json& low, const json& high, std::string_view mark = "") {
  return fmt::format("{:.2f}{} ({:.2f} to {:.2f})", mean.get<double>(), mark, low.get<double>(),
                     high.get<double>());
}

TEST(panel_page, leads_with_corrected_figures_and_marks_the_simulated_ones) {
  lab env;
  write_audit(env, 160, 10);
  write_answers(env, "real.csv", 160, 9, true_answer, is_drawn);
  write_answers(env, "simulated.csv", 160, 10,
                [](int person, int question) { return std::min(true_answer(person, question) + 1, 7); });
  const auto result = env.command({"run", "experiment.toml", "--out", "out"});
  ASSERT_THAT(result, exits(0));
  const auto summary = summary_of(env);
  const auto first = question_summary(env, "q0").at("results").at(0);
  const auto& corrected = first.at("corrected");
  const auto last = question_summary(env, "q9").at("results").at(0);
  const auto is_shown = AllOf(
      HasSubstr(
          fmt::format("averages {:.1f} out of 7. That is corrected", corrected.at("mean").get<double>())),
      HasSubstr(fmt::format("Uncorrected, it is {:.2f}.", first.at("mean").get<double>())),
      HasSubstr(mean_with_ends(corrected.at("mean"), corrected.at("ci95").at(0), corrected.at("ci95").at(1))),
      HasSubstr(mean_with_ends(last.at("mean"), last.at("plausible").at("low"),
                               last.at("plausible").at("high"), "†")),
      HasSubstr(fmt::format("{} real respondents, worth {:.0f} with", to_text(corrected.at("real_n")),
                            corrected.at("effective_n").get<double>())),
      HasSubstr(text_at(summary.at("scorecard"), "verdict")), Not(HasSubstr("language model")),
      Not(HasSubstr("added nothing")));
  const auto page = env.read("out/report.html");
  EXPECT_THAT(result.out, AllOf(is_shown, HasSubstr(text_at(summary, "caveat"))));
  EXPECT_THAT(page.substr(0, page.find("<nav>")), AllOf(is_shown, HasSubstr(text_at(summary, "caveat"))));
  EXPECT_THAT(
      page, AllOf(HasSubstr("Half against half"), HasSubstr("Transfer predicts"), Not(HasSubstr(" calls "))));
}

TEST(panel_page, ranks_concepts_by_their_corrected_figures_and_says_when_the_simulation_added_nothing) {
  lab env;
  write_people(env, 120);
  env.folder.write("concepts.csv", "id,text\nflask,A flask.\ncup,A cup.\nmug,A mug.\n");
  // Real people prefer the cup, and were not asked about the mug. The panel always prefers the mug, then the
  // flask.
  std::string real = "id,like_flask,like_cup\n";
  std::string simulated = "id,like_flask,like_cup,like_mug\n";
  for (int person = 0; person < 120; ++person) {
    simulated += fmt::format("u{},4,1,5\n", person);
    real += person < 60 ? fmt::format("u{},{},{}\n", person, 1 + person / 7 % 2, 3 + person / 4 % 2) : "";
  }
  env.folder.write("real.csv", real);
  env.folder.write("simulated.csv", simulated);
  env.folder.write("experiment.toml",
                   "study = 'panel'\n[data]\npeople = 'people.csv'\nconcepts = 'concepts.csv'\n"
                   "human_answers = 'real.csv'\nsimulated_answers = 'simulated.csv'\n"
                   "[[panel.questions]]\nid = 'like'\ntext = 'Like it?'\ntype = 'scale'\n");
  const auto result = env.command({"run", "experiment.toml", "--out", "out"});
  ASSERT_THAT(result, exits(0));
  EXPECT_THAT(
      result.out,
      AllOf(ContainsRegex("cup leads on “Like it\\?”, with a corrected mean of 3.* for flask"),
            HasSubstr("Corrected by real answers, that gap is significant"),
            HasSubstr("leaves out 1 concept with no real answers"), HasSubstr("the panel added nothing"),
            ContainsRegex(R"(\) A +5.00‡\s)"), HasSubstr("‡ Simulated and unchecked."),
            HasSubstr("do not look like a random draw from the panel, so")));
  EXPECT_THAT(env.read("out/report.html"), HasSubstr("Simulated and unchecked (mug)."));
}

TEST(panel_page, says_when_the_option_shown_first_was_favoured) {
  lab env;
  write_people(env, 20);
  write_opinion_survey(env, "text = 'Which?', type = 'choice', options = ['Tea', 'Coffee']");
  env.provider.set_script(respondents_who([](const seen_question& question) {
    return question.is("Which") ? json(question.options.front().first) : opinion_of(question);
  }));
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_THAT(env.read("out/report.html"),
              HasSubstr("the option shown first got 100%, against 50% for the average place"));
}

TEST(panel_page, shows_every_type_of_question_before_it_has_answers) {
  lab env;
  write_concept_test(env, 4);
  env.folder.write("experiment.toml", env.read("experiment.toml") + R"(
[[panel.questions]]
id = 'stars'
text = 'Review it.'
type = 'review'
[[panel.questions]]
id = 'price'
text = 'What would you pay?'
type = 'number'
[[panel.questions]]
id = 'when'
text = 'When?'
type = 'grid'
row_type = 'multi'
rows = ['Hot', 'Cold']
options = ['Day', 'Night']
[[panel.questions]]
id = 'order'
text = 'Rank them.'
type = 'rank'
options = 'concepts'
)");
  env.provider.set_script(respondents_who(concept_test_answer));
  ASSERT_THAT(env.run({"--set", "max_calls=1"}), exits(3));
  EXPECT_THAT(
      env.read("out/report.html"),
      AllOf(HasSubstr("This run is paused"), HasSubstr("Base: 0 qualified respondents for each concept"),
            HasSubstr("<span>Q9</span> <bdi>Rank them."), Not(ContainsRegex("[^a-z]nan[^a-z]"))));
}

TEST(panel_page, stays_small_with_many_questions_or_concepts_and_says_where_the_rest_is) {
  constexpr std::size_t page_bytes_max = 1'000'000;
  lab env;
  write_people(env, 1);
  std::string questions;
  for (int number = 0; number < 120; ++number) {
    questions +=
        fmt::format("[[panel.questions]]\nid = 'q{}'\ntext = 'Do you trust it?'\ntype = 'scale'\n", number);
  }
  write_survey(env, questions, "people = 'people.csv'");
  env.provider.set_script(respondents_who(opinion_of));
  ASSERT_THAT(env.run({"--set", "max_calls=1"}), exits(3));
  EXPECT_LT(env.read("out/report.html").size(), page_bytes_max);
  EXPECT_THAT(env.read("out/report.html"),
              HasSubstr("no room for Q101 and the questions after it. tables.xlsx"));

  std::string concepts = "id,text\n";
  for (int number = 0; number < 100; ++number) {
    concepts += fmt::format("c{0},Thing {0}.\n", number);
  }
  env.folder.write("concepts.csv", concepts);
  write_survey(env, intent_question, "people = 'people.csv'\nconcepts = 'concepts.csv'");
  env.provider.set_script(respondents_who([](const seen_question& question) {
    return contains(question.conversation, "Thing 77.") ? "5" : "2";
  }));
  ASSERT_THAT(env.run(), exits(0));
  const auto page = env.read("out/report.html");
  EXPECT_LT(page.size(), page_bytes_max);
  EXPECT_THAT(page.substr(0, page.find("<nav>")), AllOf(HasSubstr("The top 8 of 100 concepts"),
                                                        HasSubstr("Thing 77."), Not(HasSubstr("Thing 99."))));
  EXPECT_THAT(page, HasSubstr("Thing 99."));
}

}  // namespace
}  // namespace understudy::testing
