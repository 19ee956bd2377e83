#include <algorithm>
#include <set>
#include <tuple>

#include "tests/datasets/people.hpp"

namespace understudy::datasets {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Key;
using ::testing::Pair;

const std::string qualtrics_codes =
    "StartDate,EndDate,Status,IPAddress,Progress,Duration (in "
    "seconds),ResponseId,LocationLatitude,Q1,Q1,,Q2_First Click,FL_3_DO_A,status\n";
const std::string qualtrics_texts =
    "Anfang,Ende,Typ,IP,Stand,Dauer,Antwort-ID,Breite,\"Tea,<br>or\ncoffee?\",Why?,Town,Timing,Order,"
    "status\n";
const std::string qualtrics_ids = R"("{""ImportId"":""startDate""}","{""ImportId"":""endDate""}")"
                                  "\n";
const std::string qualtrics_answers =
    "2024-01-31,2024-01-31,0,192.0.2.1,100,38,R_1,53.8,Tea,Habit,Leeds,2.5,1,single\n";

TEST(exports, qualtrics_gives_answers_apart_from_its_own_columns) {
  const std::vector<std::string> files{
      qualtrics_codes + qualtrics_texts + qualtrics_ids + qualtrics_answers,
      "Our survey\n" + qualtrics_codes + qualtrics_texts + qualtrics_answers};
  for (const auto& file : files) {
    const auto answers = first_cells(file, &row::others);
    EXPECT_THAT(answers, ElementsAre(Pair("Q1", "Tea"), Pair("Q1 (2)", "Habit"), Pair("Town", "Leeds"),
                                     Pair("status (2)", "single")));
    EXPECT_THAT(people_of(file), ElementsAre(::testing::StartsWith("R_1{")));
    EXPECT_EQ(first_cells(file, &row::labels).at("Q1"), "Tea, or coffee?");
    EXPECT_EQ(first_cells(file, &row::metadata).at("IPAddress"), "192.0.2.1");
  }
}

TEST(exports, qualtrics_may_have_tabs_in_utf16) {
  std::string bytes = "\xff\xfe";
  for (const char c : std::string_view{
           "ResponseId\tQ1\r\nResponse ID\tTea, or not?\r\n"
           "{\"ImportId\":\"_recordId\"}\t{\"ImportId\":\"QID1\",\"choiceId\":\"1\"}\r\nR_1\tTea\r\n"}) {
    bytes.append({c, '\0'});
  }
  EXPECT_THAT(people_of(bytes), ElementsAre(R"(R_1{"Q1":"Tea"})"));
}

TEST(exports, legacy_qualtrics_names_its_own_columns_in_the_second_row) {
  const auto* file =
      "V1,V2,V3,V6,Q1,LocationLatitude,\nResponseID,ResponseSet,Name,IPAddress,Age?,LocationLatitude,\n"
      "R_1,Default,Ann,192.0.2.1,34,53.8,\n";
  EXPECT_THAT(people_of(file), ElementsAre(R"(R_1{"Q1":"34"})"));
}

TEST(exports, any_study_reads_a_question_by_its_code_or_its_text) {
  const auto file = qualtrics_codes + qualtrics_texts + qualtrics_ids + qualtrics_answers;
  EXPECT_THAT(rows_of(file, {{"id", "ResponseId"}, {"text", "Q1"}}), ElementsAre("R_1|Tea"));
  EXPECT_THAT(rows_of(file, {{"id", "ResponseId"}, {"text", "Why?"}}), ElementsAre("R_1|Habit"));
}

TEST(exports, survey_monkey_gets_a_name_for_each_column) {
  const auto* file =
      "Respondent ID,Collector ID,Start Date,IP Address,Which of these do you drink?\x8c\xe6,,Rate "
      "these:,,Why?,Why?\n"
      ",,,,Tea,Coffee,Price,Taste,Open-Ended Response,Response\n"
      "9001,77,1/31/24,192.0.2.1,Tea,,Low,Good,Habit,Cost\n";
  EXPECT_THAT(first_cells(file, &row::others),
              ::testing::UnorderedElementsAre(
                  Pair("Which of these do you drink?Œæ: Coffee", ""),
                  Pair("Which of these do you drink?Œæ: Tea", "Tea"), Pair("Rate these: Price", "Low"),
                  Pair("Rate these: Taste", "Good"), Pair("Why?", "Habit"), Pair("Why? (2)", "Cost")));
}

TEST(exports, google_forms_has_a_time_and_no_id) {
  const auto* file =
      "Timestamp,Email Address,\"Tea,\nor not?\",Why?,Why?\n1/31/2024 8:09:25,a@example.com,Tea,Habit,Cost\n";
  EXPECT_THAT(first_cells(file, &row::others),
              ElementsAre(Key("Tea,\nor not?"), Key("Why?"), Key("Why? (2)")));
}

TEST(exports, a_doubtful_second_row_is_refused) {
  for (const auto* file :
       {"id,Q1\nRespondent ID,Age?\n1,34\n", "id,Drinks,\n,Tea,Coffee\n1,Tea,\n",
        "Age,Town\nResponse,Response\n34,Leeds\n", "Age,Town,Pay\n(years),,-\n34,Leeds,9\n"}) {
    EXPECT_THAT(people_refusal(file), HasSubstr("line 2: the row is a second header")) << file;
  }
}

TEST(exports, an_ordinary_file_keeps_columns_with_a_tools_names) {
  EXPECT_THAT(first_cells("id,StartDate,EndDate,Progress,Status\n1,soon,open,slow,single\n", &row::others),
              ElementsAre(Key("EndDate"), Key("Progress"), Key("StartDate"), Key("Status")));
}

TEST(people, without_ids_they_are_numbered) {
  for (const auto* file :
       {"age,role\n34,user\n\n51,ID\n", "Our panel, 2024\n\nage;role\n34;user\n51;ID\n",
        ",age,role\n0,34,user\n1,51,ID\n", R"([{"age": 34, "role": "user"}, {"age": 51, "role": "ID"}])"}) {
    EXPECT_THAT(people_of(file),
                ElementsAre(R"(1{"age":"34","role":"user"})", R"(2{"age":"51","role":"ID"})"))
        << file;
  }
  EXPECT_THAT(people_of("Our panel, by size\nsize;weight\n1,5;2,5\n2;3\n"),
              ElementsAre(R"(1{"size":"1,5","weight":"2,5"})", R"(2{"size":"2","weight":"3"})"));
  EXPECT_THAT(people_of("Key,About,Work\nid,age,job\na,34,\n"), ElementsAre(R"(a{"age":"34"})"));
}

TEST(people, numbering_hides_no_mistake) {
  EXPECT_THAT(people_refusal("34,Leeds\n51,York\n"), HasSubstr("line 1: the row has the number 34"));
  EXPECT_THAT(people_refusal("age,town\n34,Leeds\n51,York\nFrom our panel\n"),
              HasSubstr("line 4: the row has 1 field"));
  EXPECT_THAT(people_refusal("{\"age\": 34}\n{\"id\": 1}\n"), HasSubstr("line 2: the row has an id"));
  EXPECT_THAT(refusal_of([] {
                with_file("age\n34\n", [](const data_file& file) {
                  read_table(file, person_layout(), {{"person", "key"}}, [](const row&) {});
                });
              }),
              HasSubstr("no column \"key\""));
}

struct public_export {
  std::string name;
  std::size_t people = 0;
  /// With the id.
  std::size_t columns = 0;
  std::string first_id;
  std::string column;
  std::string answer;
  /// Of people with that answer. It is 0 for an id or a tool's own column, which are no answers.
  std::size_t count = 0;
};

void expect_as_published(const std::filesystem::path& path, const public_export& expected) {
  std::vector<std::string> ids;
  std::size_t count = 0;
  std::size_t columns = 0;
  read_table({path, expected.name}, person_layout(), {}, [&](const row& input) {
    ids.emplace_back(id_at(input, 0));
    columns = std::max(columns, 1 + input.others.size() + input.metadata.size());
    count += std::ranges::count_if(input.others, [&](const named_cell& cell) {
      return cell.column == expected.column && cell.text == expected.answer;
    });
  });
  EXPECT_EQ(std::tuple(std::set(ids.begin(), ids.end()).size(), columns, ids.front(), count),
            std::tuple(expected.people, expected.columns, expected.first_id, expected.count))
      << expected.name;
}

TEST(public_files, survey_exports_have_the_people_and_answers_that_other_readers_find) {
  for (const auto& expected : std::vector<public_export>{
           {"twin2k_mega/context_effects/response.csv.gz", 501, 95, "1", "Intro", "1", 140},
           {"twin2k_mega/defaults/response.csv.gz", 600, 51, "1", "OPTOUT_Green", "1", 182},
           {"twin2k_mega/privacy/response.csv.gz", 1200, 34, "1", "Group", "NANT", 199},
           {"twin2k_mega/recommendation_algorithms/response.csv.gz", 598, 144, "1", "1_Q16_1", "1", 123},
           {"twin2k_mega/targeting_fairness/response.csv.gz", 357, 19, "2", "fair1", "5", 40},
           {"twin2k_mega/consumer_minimalism/response.csv.gz", 200, 47, "2", "Q29_1", "5", 41},
           {"fivethirtyeight/steak-risk-survey.csv", 550, 15, "3237565956",
            "How do you like your steak prepared?", "Medium rare", 166},
           {"fivethirtyeight/StarWars.csv", 1186, 38, "3292879998", "Which character shot first?", "Han",
            325},
           {"fivethirtyeight/flying-etiquette.csv", 1040, 27, "3436139758",
            "Is itrude to recline your seat on a plane?", "Yes, very rude", 71},
           {"export_formats/qualtrics_sample.csv", 1, 19, "R_2YPOQ602ER1jkf1", "Q2", "Hello World!", 1},
           {"export_formats/qualtrics_sample_legacy.csv", 1, 15, "R_2YPOQ602ER1jkf1", "Q2", "Hello World!",
            1},
           {"export_formats/qualtrics_legacy_maxdiff.csv", 6, 78, "R_ahhNTCwg6sN8dCF", "Q1_1", "2", 1},
           {"export_formats/google_forms_dataviz_2017.csv.gz", 980, 36, "1",
            "What is your educational background?", "Masters", 410},
           {"spss_consumer_surveys/iLockAll.sav", 575, 24, "344", "q11",
            "I am not sure whether I would buy it or not", 87},
           {"spss_consumer_surveys/Cola.sav", 327, 199, "1", "Type", "normal respondent", 327},
           {"conjoint_food/original/eggs.sav", 380, 33, "108628", "ID", "108628", 0},
           {"conjoint_food/original/chocolate.sav", 403, 36, "200055", "Q1", "Male", 200},
           {"export_formats/spss/hebrews.sav", 99, 2, "1", "ותק_ב", "25", 7},
           {"export_formats/spss/sample.sav", 5, 8, "1", "mylabl", "Male", 3},
           {"export_formats/spss/sample.zsav", 5, 8, "1", "mylabl", "Male", 3},
           {"export_formats/spss/sample_missing.sav", 7, 8, "1", "mylabl", "Male", 3},
           {"export_formats/spss/simple_alltypes.sav", 6, 13, "1", "x", "red", 1},
           {"export_formats/spss/test_width.sav", 5, 4, "R_0001xAxQxIo2PVH", "Finished", "True", 0},
           {"conjoint_food/original/chocolate_design.xlsx", 7200, 12, "1", "Brand", "Godiva", 1785},
       }) {
    const auto path = testing::public_data(std::filesystem::path{"surveys"} / expected.name);
    if (!path) {
      GTEST_SKIP() << "The public data set " << expected.name << " is absent.";
    }
    expect_as_published(*path, expected);
  }
}

}  // namespace
}  // namespace understudy::datasets
