#include <cmath>
#include <set>

#include "core/base64.hpp"
#include "core/files.hpp"
#include "net/client.hpp"
#include "report/spss_file.hpp"
#include "report/workbook.hpp"
#include "tests/programs/binary_files.hpp"
#include "tests/programs/validity_setup.hpp"

namespace understudy::testing {
namespace {

std::string repeated_text(std::string_view part, std::size_t count) {
  return join(strings(count, std::string{part}), "");
}

/// The rows from the title that a link of the contents leads to, such as "'By concept'!A3".
json rows_from_link(const json& book, const std::string& link) {
  const auto end = link.rfind("'!A");
  const auto& rows = book.at(link.substr(1, end - 1)).at("rows");
  return json::array_t(rows.begin() + std::stoi(link.substr(end + 3)) - 1, rows.end());
}

/// The banner tables, in the order of the contents.
std::vector<json> linked_banner_tables(const json& book) {
  std::vector<json> tables;
  for (const auto& link : book.at("Contents").at("links")) {
    if (const std::string target = link; target.starts_with("'By ")) {
      tables.push_back(rows_from_link(book, target));
    }
  }
  return tables;
}

/// Compares a row of figures and the row below it with summary.json's. Returns whether that one has letters.
bool expect_row_as_in_summary(const json& figures, const json& below, const json& expected) {
  EXPECT_THAT(to_display_string(figures.at(0)), HasSubstr(text_at(expected, "label")));
  const bool has_letters = below.is_array() && below.at(0).is_null();
  for (std::size_t column = 0; column < expected.at("values").size(); ++column) {
    const auto& value = expected.at("values").at(column);
    const auto& cell = figures.at(column + 1);
    EXPECT_TRUE(value.is_null() ? cell == "–" : std::abs(cell.get<double>() - value.get<double>()) < 1e-12)
        << figures;
    const auto letters = has_letters ? below.at(column + 1) : json();
    EXPECT_EQ(letters.is_null() ? json("") : letters, expected.at("letters").at(column));
  }
  return has_letters;
}

/// Returns how many rows have letters.
int expect_table_as_in_summary(const json& rows, const json& expected) {
  std::size_t next = std::ranges::find(rows, json("Unweighted base"), first_of) - rows.begin();
  for (std::size_t index = 1; const auto& column : expected.at("columns")) {
    EXPECT_EQ(rows.at(next).at(index), column.at("n"));
    EXPECT_NEAR(rows.at(next + 1).at(index++), column.at("effective_n"), 1e-9);
  }
  next += rows.at(next + 2).at(0) == "All who answered" ? 3 : 2;
  int lettered = 0;
  for (const auto& row : expected.at("rows")) {
    const bool has_letters =
        expect_row_as_in_summary(rows.at(next), next + 1 < rows.size() ? rows.at(next + 1) : json(), row);
    next += has_letters ? 2 : 1;
    lettered += has_letters ? 1 : 0;
  }
  return lettered;
}

/// Returns how many rows have letters.
int expect_workbook_as_in_summary(const lab& env) {
  const auto tables = linked_banner_tables(read_workbook(env.folder / "out/tables.xlsx"));
  const auto summary = summary_of(env);
  auto points = summary.value("later_points", json::array());
  points.insert(points.begin(), summary);
  int lettered = 0;
  std::size_t next = 0;
  for (const auto& point : points) {
    for (const auto& question : point.at("questions")) {
      for (const auto& table : member(question, "tables")) {
        EXPECT_THAT(to_text(tables.at(next).at(0)), HasSubstr(fmt::format("({})", text_at(question, "id"))));
        lettered += expect_table_as_in_summary(tables.at(next++), table);
      }
    }
  }
  EXPECT_EQ(next, tables.size());
  return lettered;
}

/// As SPSS would give it, for the cases that have these values. Codes below 0 are missing.
double weighted_mean_in(const json& cases, const std::string& variable, const std::string& weight,
                        const json& filter) {
  double sum = 0;
  double total = 0;
  for (const auto& each : cases) {
    auto merged = each;
    merged.update(filter);
    if (const auto& value = each.at(variable); merged == each && value.is_number() && value >= 0) {
      sum += value.get<double>() * each.at(weight).get<double>();
      total += each.at(weight).get<double>();
    }
  }
  return sum / total;
}

double code_labelled(const json& file, const std::string& variable, const json& label) {
  const auto& codes = file.at("variables").at(variable).at("codes");
  const auto& labels = codes.get_ref<const json::object_t&>();
  return std::stod(
      std::ranges::find(labels, json(label), [](const auto& code) { return code.second; })->first);
}

void expect_concept_test_cases(const lab& env, const json& file) {
  const auto reasons = rows_for(env, "why");
  const auto scores = rows_for(env, "score");
  std::set<json> usefulness;
  for (const auto& each : file.at("cases")) {
    const auto score = scores.find(text_at(each, "id"));
    EXPECT_EQ(each.at("qualified"), score == scores.end() ? 0 : 1);
    EXPECT_EQ(each.at("why"), reasons.contains(text_at(each, "id")) ? "Not for me." : "");
    EXPECT_EQ(each.at("shoe"), std::stod(text_at(each, "id").substr(1)));
    if (score == scores.end()) {
      EXPECT_EQ(each.at("score"), nullptr);
    } else {
      EXPECT_EQ(each.at("score"),
                score->second.at("answer").is_null() ? json(-99) : score->second.at("value"));
      EXPECT_EQ(each.at("spend_1").get<double>() + each.at("spend_2").get<double>(), 100);
    }
    usefulness.insert(each.at("is_useful"));
  }
  EXPECT_TRUE(usefulness.contains(code_labelled(file, "is_useful", "Don't know")));
}

TEST(panel_files, a_monadic_tests_workbook_and_spss_file_give_the_summarys_figures) {
  lab env;
  write_concept_test(env, 120);
  env.provider.set_script(respondents_who([](const seen_question& question) {
    const bool refuses =
        question.is("recommend") && question.has_trait("age: old") && question.draw("shy", 3) == 0;
    return refuses ? json("Ask me later.") : concept_test_answer(question);
  }));
  ASSERT_THAT(env.run(), exits(0));
  expect_workbook_as_in_summary(env);
  const auto book = read_workbook(env.folder / "out/tables.xlsx");
  EXPECT_THAT(to_text(book.at("Contents")),
              AllOf(HasSubstr("a language model gave"), HasSubstr("120 simulated")));
  EXPECT_THAT(to_text(book.at("Open answers")),
              AllOf(HasSubstr("Cool"), HasSubstr("Not for me."), HasSubstr("if their answer to Q3"),
                    HasSubstr("You gave [their answer to Q3]")));
  EXPECT_THAT(to_text(book), Not(HasSubstr("{{answers")));
  EXPECT_THAT(to_text(book.at("Position")), HasSubstr("How often do you drink coffee?"));

  const auto file = read_spss(env.folder / "out/respondents.sav");
  EXPECT_EQ(file.at("weight"), "weight");
  EXPECT_EQ(file.at("cases").size(), 120);
  EXPECT_EQ(file.at("variables").at("is_useful").at("missing"), json::parse("[[-99, -99], [-98, -98]]"));
  expect_concept_test_cases(env, file);
  for (const auto& [id, weight] : {std::pair{"score", "score_weight"}, {"is_useful", "weight"}}) {
    const auto question = question_summary(env, id);
    for (const auto& result : question.at("results")) {
      const json filter{{"concept", code_labelled(file, "concept", result.at("concept"))}};
      EXPECT_NEAR(weighted_mean_in(file.at("cases"), id, weight, filter), result.at("mean"), 1e-9);
    }
    const auto old = entry_with(question.at("segments"), {{"group", "old"}, {"concept", "cup"}});
    const json filter{{"concept", code_labelled(file, "concept", "cup")},
                      {"age_group", code_labelled(file, "age_group", "old")}};
    EXPECT_NEAR(weighted_mean_in(file.at("cases"), id, weight, filter), old.at("mean"), 1e-9);
  }
  const auto codebook = env.read("out/codebook.csv");
  EXPECT_EQ(std::ranges::count(codebook, '\n'), 1 + file.at("variables").size());
  EXPECT_THAT(codebook,
              HasSubstr("\"[-99] No usable answer; [-98] Don't know\",Respondents who passed the screening"));
}

TEST(panel_files, each_concept_has_its_variables_and_each_point_its_cases_and_tables) {
  lab env;
  write_panel_experiment(env, 32,
                         fmt::format("[sweep]\ntemperature = [0.5, 1.0]\n[panel]\nsegments = ['age']\n{}{}",
                                     intent_question, other_questions));
  use_panel_model(env);
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_GT(expect_workbook_as_in_summary(env), 0);

  const auto file = read_spss(env.folder / "out/respondents.sav");
  EXPECT_EQ(file.at("cases").size(), 2 * 32);
  // The second person is young, and so likes the cup.
  EXPECT_NO_THROW(entry_with(file.at("cases"), json::parse(R"({
    "id": "u1", "point": 2, "age": "young", "intent_flask": 2, "intent_cup": 5, "why_cup": "It is just my thing.",
    "review_cup": 4, "review_cup_text": "=1+1 <b>Noted</b>", "price_cup": 1200.5, "where_cup_1": 0,
    "where_cup_2": 1, "where_flask_2": 0, "pick": 2, "order_1": 2, "order_2": 1})")))
      << file.at("cases").at(3);
  EXPECT_EQ(file.at("variables").at("where_cup_2").at("label"), "Where would you use it? - cup - Work");
}

TEST(panel_files, the_workbook_starts_with_the_corrected_tables_and_the_scorecard) {
  lab env;
  write_audit(env, 120, 1);
  write_answers(env, "real.csv", 120, 1, true_answer, is_drawn);
  write_answers(env, "simulated.csv", 120, 1, [](int person, int) { return true_answer(person, 1); });
  ASSERT_THAT(env.run(), exits(0));
  expect_workbook_as_in_summary(env);
  const auto book = read_workbook(env.folder / "out/tables.xlsx");
  ASSERT_THAT(names_in(book), ::testing::ElementsAre("Contents", "Corrected by segment", "Scorecard",
                                                     "Sample", "By segment", "Fieldwork"));
  const auto figure_in = [&](const char* sheet, const char* label) {
    const auto& rows = book.at(sheet).at("rows");
    return std::ranges::find(rows, json(label), first_of)->at(1).get<double>();
  };
  const auto corrected = question_summary(env, "q0").at("results").at(0).at("corrected");
  EXPECT_EQ(figure_in("Corrected by segment", "Real respondents"), corrected.at("real_n"));
  EXPECT_NEAR(figure_in("Corrected by segment", "Mean"), corrected.at("mean"), 1e-9);
  const auto& last_row = book.at("Corrected by segment").at("rows").back();
  EXPECT_NEAR(last_row.at(1), corrected.at("ci95").at(1), 1e-9);
  const auto summary = summary_of(env);
  EXPECT_NEAR(figure_in("Scorecard", "The panel"),
              summary.at("scorecard").at("methods").at("panel").at("gap"), 1e-9);
  EXPECT_THAT(to_text(book.at("Contents")),
              AllOf(HasSubstr(text_at(summary, "caveat")), Not(HasSubstr("Model"))));
}

TEST(panel_files, a_run_always_exports_the_same_bytes_and_the_api_gives_binary_files_in_base64) {
  lab env;
  write_panel_experiment(env, 4, std::string{intent_question});
  use_panel_model(env);
  const auto run = text_at(env.run().document(), "id");
  const auto reply =
      net::http_client{}.fetch({.base_url = "http://understudy", .socket_path = env.home / "daemon.sock"},
                               {"GET", fmt::format("/v1/runs/{}/export", run)});
  std::map<std::string, std::string> files;
  for (const auto& line : split_trimmed(reply.value().body, '\n')) {
    const auto piece = json::parse(line);
    const auto text = text_at(piece, "text");
    files[text_at(piece, "file")] += text_at(piece, "encoding") == "base64" ? from_base64(text) : text;
  }
  for (const std::string name : {"tables.xlsx", "respondents.sav", "codebook.csv", "results.jsonl"}) {
    EXPECT_TRUE(files[name] == env.read("out/" + name)) << name;
  }
}

/// Appends the pieces to `bytes`.
report::export_sink sink_into(std::string& bytes) {
  return [&bytes](std::string_view, std::string_view piece) { bytes += piece; };
}

TEST(workbook, text_stays_text_and_names_and_cells_keep_to_excels_limits) {
  report::workbook book;
  auto& sheet = book.add_sheet({"'Q1/Q2: [all]?'"});
  const auto place = sheet.add_row({{"=1+1"},
                                    {"{=A1}"},
                                    {"007"},
                                    {"<r>&</r>"},
                                    {std::string{"a\0b\x1b\xff\xEF\xBF\xBF", 8}},
                                    {"_x0041_"},
                                    {repeated_text("😀", 20'000)},
                                    {std::nan("")},
                                    {0.25}});
  sheet.add_row(report::sheet_row(20'000, {1.0}));
  for (const auto& name : strings{"History", "", repeated_text("long", 20), repeated_text("LONG", 20)}) {
    book.add_sheet({name}).add_row({{"Back", {}, 1, place}});
  }
  std::string bytes;
  book.save({"book.xlsx", sink_into(bytes)});

  const scratch_folder folder;
  const auto sheets = read_workbook(folder.write("book.xlsx", bytes));
  EXPECT_THAT(names_in(sheets),
              ::testing::ElementsAre("Q1 Q2   all", "History (2)", "Sheet", "longlonglonglonglonglo…",
                                     "LONGLONGLONGLONGLONGLO… (2)"));
  const auto rows = rows_from_link(sheets, sheets.at("Sheet").at("links").at("A1"));
  EXPECT_EQ(rows.at(0), (json{"=1+1", "{=A1}", "007", "<r>&</r>", "a b \uFFFD\uFFFD", "_x005F_x0041_",
                              repeated_text("😀", 16'383) + "…", nullptr, 0.25}));
  EXPECT_EQ(rows.at(1).size(), 16'384);
  EXPECT_EQ(rows.at(1).back(), "Further columns do not fit.");
}

TEST(workbook, rows_past_excels_last_go_on_in_a_new_sheet) {
  report::workbook book;
  auto& sheet = book.add_sheet({"Tables"});
  for (int row = 1; row < 1 << 20; ++row) {
    sheet.add_row();
  }
  EXPECT_EQ(sheet.add_row({{"last"}}).sheet, "Tables");
  const auto next = sheet.add_row({{"first"}});
  EXPECT_EQ(next.sheet, "Tables (2)");
  EXPECT_EQ(next.row, 1);
}

json saved_and_read(report::spss_file& file) {
  std::string bytes;
  file.save({"file.sav", sink_into(bytes)});
  const scratch_folder folder;
  return read_spss(folder.write("file.sav", bytes));
}

TEST(spss_file, any_name_becomes_valid_and_unique_even_with_no_cases) {
  const strings wanted{"my age",
                       "My.Age",
                       "WITH",
                       "2nd",
                       "年齢",
                       "性別",
                       "_x_",
                       repeated_text("a", 99),
                       repeated_text("a", 98)};
  std::vector<report::spss_variable> variables(wanted.size());
  std::ranges::transform(wanted, variables.begin(),
                         [](const std::string& name) { return report::spss_variable{name}; });
  report::spss_file file{variables};
  EXPECT_THAT(names_in(saved_and_read(file).at("variables")),
              ::testing::ElementsAre("my_age", "My_Age_2", "WITH_2", "v2nd", "v", "v_2", "x",
                                     repeated_text("a", 50), repeated_text("a", 50) + "_2"));
}

TEST(spss_file, text_is_cut_between_characters_and_missing_codes_are_below_every_value) {
  using kind = report::spss_variable::kind;
  const auto long_text = repeated_text("語", 5000);
  report::spss_file file{
      {{"reason_a", long_text, kind::text},
       {"reason_b", "", kind::text},
       {.name = "change", .value_labels = {{1, long_text}}, .missing_labels = {"a", "b", "c", "d"}},
       {"zip", "", kind::number_or_text},
       {"income", "", kind::number_or_text}}};
  using values = std::vector<report::spss_value>;
  file.add_case(values{long_text, repeated_text("é", 200), -99.0, "01234", "-1.5"});
  file.add_case(
      values{report::user_missing{}, std::string{"a\0b\xff", 4}, report::user_missing{3}, "90210", ""});
  const auto read = saved_and_read(file);

  // The parts of two long texts would have the same names if both started with "reaso".
  EXPECT_EQ(read.at("cases").at(0), (json{{"reason_a", repeated_text("語", 2999) + "…"},
                                          {"t1_reason_b", repeated_text("é", 200)},
                                          {"change", -99},
                                          {"zip", "01234"},
                                          {"income", -1.5}}));
  EXPECT_EQ(read.at("cases").at(1), (json{{"reason_a", ""},
                                          {"t1_reason_b", "a b\uFFFD"},
                                          {"change", -996},
                                          {"zip", "90210"},
                                          {"income", nullptr}}));
  const auto& change = read.at("variables").at("change");
  EXPECT_EQ(change.at("missing"), json::parse("[[-999, -996]]"));
  EXPECT_EQ(change.at("codes").at("-996"), "d");
  EXPECT_EQ(change.at("codes").at("1"), repeated_text("語", 39) + "…");
  EXPECT_EQ(read.at("variables").at("reason_a").at("label"), repeated_text("語", 84) + "…");
}

}  // namespace
}  // namespace understudy::testing
