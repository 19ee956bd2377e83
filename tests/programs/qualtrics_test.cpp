#include <re2/re2.h>

#include <set>

#include "config/document.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "studies/panel/qsf/import.hpp"
#include "tests/programs/questionnaire_setup.hpp"

// Checks that an imported Qualtrics survey asks the same of the same people.
namespace understudy::testing {
namespace {

using ::testing::Contains;
using ::testing::StartsWith;

std::string tea_survey() {
  return read_file(source_file("tests/programs/qualtrics/tea.qsf"));
}

simulation::imported_experiment import_bytes(std::string_view bytes) {
  const scratch_folder folder;
  return panel::qsf::import_survey({folder.write("survey.qsf", bytes), "survey.qsf"});
}

/// Gives the imported experiment the scripted model and a smaller panel.
void prepare_imported(const lab& env, int size) {
  auto text = env.read("experiment.toml");
  RE2::Replace(&text, R"(model = "local/.*")", "model = 'lab/model'\nbudget_usd = 100");
  RE2::Replace(&text, "size = 200", fmt::format("size = {}", size));
  env.folder.write("experiment.toml", text);
}

/// Women under 35 drink no tea. Men drink 5 cups, buy green tea and shop online; other women drink 3, buy
/// both kinds and shop at the market. Only those over 55 find tea dear.
json tea_answer(const seen_question& question) {
  const bool is_man = question.has_trait("gender: male");
  if (question.is("Do you drink tea")) {
    return question.label_of(!is_man && question.has_trait("18-34") ? "No" : "Yes");
  }
  if (question.is("How many cups") || question.is("How sweet") || question.is("Minutes")) {
    return is_man ? 5 : 3;
  }
  if (question.is("Which kinds")) {
    return is_man ? strings{question.label_of("Green")}
                  : strings{question.label_of("Green"), question.label_of("Black")};
  }
  if (question.is("Where do you shop")) {
    return question.label_of(is_man ? "Online" : "Market");
  }
  if (question.is("Tea is dear")) {
    return question.label_of(question.has_trait("55+") ? "Strongly agree" : "Disagree");
  }
  if (question.is("Rank these")) {
    return strings{question.label_of("Taste"), question.label_of("Price")};
  }
  if (question.is("Share out")) {
    return {{question.label_of("Cafe"), 4}, {question.label_of("Home"), 6}};
  }
  if (question.is("Milk")) {
    return strings{question.label_of("Late")};
  }
  if (question.is("recommend") || question.is("tea?")) {
    return "2";
  }
  return question.options.empty() ? "Habit." : question.options.front().first;
}

std::set<std::string> users_asked(const lab& env, std::string_view question, const json& answer = nullptr) {
  std::set<std::string> users;
  for (const auto& [user, row] : rows_for(env, question)) {
    EXPECT_FALSE(row.at("answer").is_null()) << question;
    if (answer.is_null() || row.at("answer") == answer) {
      users.insert(user);
    }
  }
  return users;
}

TEST(qualtrics, an_imported_survey_screens_skips_loops_and_pipes) {
  lab env;
  env.folder.write("tea.qsf", tea_survey());
  env.query({"import", "tea.qsf", "."});
  prepare_imported(env, 16);
  env.provider.set_script(respondents_who(tea_answer));
  ASSERT_THAT(env.run(), exits(0));

  const auto drinkers = users_asked(env, "drinks", "Yes");
  const auto men = users_asked(env, "shop", "Online");
  const auto women = users_asked(env, "shop", "Market");
  EXPECT_EQ(men.size(), 8);
  EXPECT_THAT(women.size(), AllOf(::testing::Gt(0), ::testing::Lt(8)));
  for (const auto* id :
       {"cups", "views_1", "1_like", "mood_1", "sweet_1", "form_2", "order", "spend", "when_4"}) {
    EXPECT_EQ(users_asked(env, id), drinkers) << id;
  }
  EXPECT_EQ(users_asked(env, "heavy"), men);
  EXPECT_EQ(rows_for(env, "heavy").begin()->second.at("asked_as"), "Why 5 cups?");
  EXPECT_EQ(users_asked(env, "stall"), women);
  EXPECT_EQ(users_asked(env, "2_like"), women);
  EXPECT_THAT(users_asked(env, "3_like"), IsEmpty());
  // "Strongly agree" is listed first, and scores highest.
  auto dissuaded = users_asked(env, "views_2", 4);
  std::erase_if(dissuaded, [&](const std::string& user) { return women.contains(user); });
  EXPECT_THAT(dissuaded, Not(IsEmpty()));
  EXPECT_EQ(users_asked(env, "no_stall"), dissuaded);

  for (const auto& [first, second] : {std::pair{"offer", "offer_v2"}, {"nps", "nps_v2"}}) {
    auto users = users_asked(env, first);
    auto others = users_asked(env, second);
    EXPECT_FALSE(users.empty() || others.empty());
    users.merge(others);
    EXPECT_THAT(others, IsEmpty());
    EXPECT_EQ(users, drinkers);
  }
  EXPECT_THAT(all_prompts(env), AllOf(HasSubstr("Welcome to the tea survey. Write { {name}} nowhere."),
                                      HasSubstr("How is Black tea?"), HasSubstr("pay $3 a box"),
                                      HasSubstr("Alder | 40 bags; 80 g"), Not(HasSubstr("price_")),
                                      Not(HasSubstr("trash")), Not(HasSubstr("Sorry"))));
}

TEST(qualtrics, what_is_left_out_is_named_in_the_output_and_in_the_experiment) {
  const lab env;
  env.folder.write("tea.qsf", "\uFEFF" + tea_survey());
  const auto imported = env.query({"import", "tea.qsf"});
  EXPECT_EQ(imported.at("experiment"), "tea/experiment.toml");
  const strings notes = imported.at("notes");
  const auto text = env.read("tea/experiment.toml");
  for (const auto* start :
       {"intro: A picture", "intro: \"{{\"", "stall: Its JavaScript", "map: Left out", "sorry: Left out",
        "phone: It is shown to all who reach it", "WebService FL_5", "Survey: Its quotas"}) {
    EXPECT_THAT(notes, Contains(StartsWith(start)));
    EXPECT_THAT(text, HasSubstr(fmt::format("# Changed, {}", start)));
  }
  EXPECT_THAT(text, AllOf(HasSubstr(R"(screen_out = ["No"])"), HasSubstr(R"(none = "None of these")"),
                          HasSubstr(R"(missing = ["Don't know"])"), HasSubstr("total = 10"),
                          HasSubstr("keen are you?\"\ntype = \"choice\"")));

  env.folder.write("tea/experiment.toml", "mine");
  EXPECT_THAT(env.command({"import", "tea.qsf"}), exits(2));
  EXPECT_EQ(env.read("tea/experiment.toml"), "mine");
}

TEST(qualtrics, a_file_that_is_no_survey_is_refused_with_its_name) {
  const lab env;
  for (const auto& [bytes, problem] : std::vector<std::pair<std::string, std::string>>{
           {"id,age\n1,2\n", "bad.qsf is not a Qualtrics survey file"},
           {R"({"SurveyElements": 3})", "bad.qsf is not a Qualtrics survey file"},
           {tea_survey().substr(0, 900), "bad.qsf is cut short"},
           {R"({"SurveyElements": [[], 1]})", "bad.qsf has no survey flow"},
           {R"({"SurveyElements": [{"Element": "FL", "Payload": {"Flow": []}}]})", "has no question"}}) {
    env.folder.write("bad.qsf", bytes);
    const auto refused = env.command({"import", "bad.qsf"});
    EXPECT_THAT(refused, exits(2));
    EXPECT_THAT(refused.err, HasSubstr(problem));
  }
  EXPECT_FALSE(exists(env.folder / "bad"));
}

/// The tea survey's questions and blocks, in another flow.
std::string with_flow(std::string_view flow) {
  auto survey = json::parse(tea_survey());
  survey["SurveyElements"][0]["Payload"]["Flow"] = json::parse(flow);
  return to_text(survey);
}

TEST(qualtrics, a_randomiser_has_an_arm_for_each_combination_and_a_shared_question_is_counted_once) {
  const auto text = import_bytes(with_flow(R"([{"Type": "BlockRandomizer", "SubSet": 2, "Flow": [
      {"Type": "Block", "ID": "BL_1"}, {"Type": "Block", "ID": "BL_6"}, {"Type": "Block", "ID": "BL_7"}]},
      {"Type": "BlockRandomizer", "SubSet": 1, "Flow": [
      {"Type": "Block", "ID": "BL_5"}, {"Type": "Block", "ID": "BL_5"}]}])"))
                        .text;
  EXPECT_THAT(text,
              AllOf(HasSubstr("quotas.arm = { shown_1_2 = 33.33, shown_1_3 = 33.33, shown_2_3 = 33.33 }"),
                    HasSubstr(R"(when = { arm = ["shown_1_2", "shown_2_3"] })"), HasSubstr(R"(id = "offer")"),
                    Not(HasSubstr("offer_v2")), Not(HasSubstr("when = { arm2"))));
}

TEST(qualtrics, an_end_that_an_earlier_page_decides_is_a_condition_and_an_unknown_one_is_named) {
  const auto imported =
      import_bytes(with_flow(R"([{"Type": "Block", "ID": "BL_1"}, {"Type": "Block", "ID": "BL_6"},
      {"Type": "Branch", "Flow": [{"Type": "EndSurvey"}], "BranchLogic": {"0": {"0":
        {"LogicType": "Question", "LeftOperand": "q://QID2/SelectableChoice/2", "Operator": "Selected"}}}},
      {"Type": "Branch", "FlowID": "FL_9", "Flow": [{"Type": "EndSurvey"}], "BranchLogic": {"0": {"0":
        {"LogicType": "EmbeddedField", "LeftOperand": "source", "Operator": "Empty"}}}},
      {"Type": "Block", "ID": "BL_5"}])"));
  EXPECT_THAT(imported.text,
              AllOf(::testing::EndsWith("when = { drinks = [\"Yes\"] }\n"), Not(HasSubstr("screen_out"))));
  EXPECT_THAT(imported.notes, Contains(AllOf(StartsWith("Branch FL_9: Left out"), HasSubstr("\"source\""))));
}

void collect_values(json& value, std::vector<json*>& values) {
  values.push_back(&value);
  for (auto each = value.begin(); value.is_structured() && each != value.end(); ++each) {
    collect_values(*each, values);
  }
}

TEST(qualtrics, a_member_of_any_type_gives_an_experiment_or_an_input_error) {
  const auto original = json::parse(tea_survey());
  const auto others =
      json::parse(R"([null, [], {}, "", "QID2", "{{\u007f\"\"\"\n", -1, 1e300, true, [[1]], {"0": "x"}])");
  const scratch_folder folder;
  int imported = 0;
  for (std::uint64_t seed = 0; seed < 25; ++seed) {
    seeded_rng rng{seed, {"mutation"}};
    auto survey = original;
    for (int change = 0; change < 20; ++change) {
      std::vector<json*> values;
      collect_values(survey["SurveyElements"], values);
      *values.at(rng.below(values.size())) = others.at(rng.below(others.size()));
    }
    std::string text;
    try {
      text = import_bytes(to_text(survey)).text;
    } catch (const input_error& error) {
      EXPECT_THAT(error.what(), AllOf(StartsWith("survey.qsf"), Not(HasSubstr("panel.questions")))) << seed;
      continue;
    }
    EXPECT_NO_THROW(config::document::read(folder.write("experiment.toml", text))) << seed;
    ++imported;
  }
  EXPECT_GT(imported, 15);
}

class real_qualtrics : public ::testing::TestWithParam<std::string> {};

TEST_P(real_qualtrics, imports_and_is_valid) {
  // For the surveys that are run, the questions of which every respondent answers exactly one.
  std::map<std::string, strings> alternatives_by_name{
      {"privacy", {"Q11_1", "Q138_1", "Q140_1", "Q142_1", "Q2_1", "Q2_v2_1"}},
      {"targeting_fairness", {"fair1", "fair1_v2"}}};
  const auto& name = GetParam();
  const auto& alternatives = alternatives_by_name[name];
  const auto path = public_data(fmt::format("surveys/twin2k_mega/{}/survey.qsf.gz", name));
  if (!path) {
    GTEST_SKIP() << "The public data set twin2k_mega is absent.";
  }
  lab env;
  env.query({"import", path->string(), "."});
  prepare_imported(env, 12);
  EXPECT_EQ(env.query({"estimate", "experiment.toml"}).at("units"), 12);
  if (alternatives.empty()) {
    return;
  }
  env.provider.set_script(respondents_who([](const seen_question& question) -> json {
    return question.options.empty() ? "Nothing." : question.options.back().first;
  }));
  ASSERT_THAT(env.run(), exits(0));
  std::set<std::string> users;
  for (const auto& id : alternatives) {
    auto asked = users_asked(env, id);
    EXPECT_EQ(asked.size(), 12 / alternatives.size()) << id;
    users.merge(asked);
  }
  EXPECT_EQ(users.size(), 12);
}

INSTANTIATE_TEST_SUITE_P(twin2k_mega, real_qualtrics,
                         ::testing::Values("consumer_minimalism", "context_effects", "defaults", "privacy",
                                           "recommendation_algorithms", "targeting_fairness"),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace understudy::testing
