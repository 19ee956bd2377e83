#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>

#include "tests/programs/questionnaire_setup.hpp"

// Works out every banner table of a concept test again, from the planted answers and the textbook formulas.
namespace understudy::testing {
namespace {

/// One answer, and who gave it.
struct weighted_answer {
  json answer;
  double weight = 1;
  /// By the heading of a table's columns.
  std::map<std::string, std::string> groups;
};

struct sample_statistics {
  std::size_t n = 0;
  double mean = 0;
  double effective_n = 0;
  double variance_of_mean = 0;
};

/// The value of a table's row in one answer, or nothing if the answer is outside its base.
std::optional<double> value_of(const std::string& kind, const std::string& label, const json& answer) {
  if (kind == "outside" || answer == "Don't know") {
    return kind == "outside" ? std::optional<double>{answer == label} : std::nullopt;
  }
  if (!answer.is_number()) {
    return kind == "amount" ? answer.at(label).get<double>() : static_cast<double>(answer == label);
  }
  const int point = answer;
  if (kind == "option") {
    return std::stoi(label) == point;
  }
  const std::map<std::string, double> by_label{
      {"Mean", point},
      {"Top two", point >= 4},
      {"Bottom two", point <= 2},
      {"Three or more", point >= 3},
      {"Promoters (9-10)", point >= 9},
      {"Passives (7-8)", point == 7 || point == 8},
      {"Detractors (0-6)", point <= 6},
      {"Net Promoter Score", 100 * (int{point >= 9} - int{point <= 6})}};
  return by_label.at(label);
}

std::vector<weighted_answer> answers_in(const std::vector<weighted_answer>& answers, const json& table,
                                        const json& column) {
  const auto heading = text_at(column, "heading");
  const auto label = text_at(column, "label");
  const auto concept_id = text_at(table, "concept");
  std::vector<weighted_answer> members;
  std::ranges::copy_if(answers, std::back_inserter(members), [&](const weighted_answer& each) {
    return (concept_id.empty() || each.groups.at("Concept") == concept_id) &&
           (heading.empty() || each.groups.at(heading) == label);
  });
  return members;
}

sample_statistics statistics_of(const std::vector<weighted_answer>& answers, const json& row) {
  const auto kind = text_at(row, "kind");
  const auto label = text_at(row, "label");
  std::vector<std::pair<double, double>> values;
  double total = 0;
  double squares = 0;
  sample_statistics result;
  for (const auto& [answer, weight, groups] : answers) {
    if (const auto value = value_of(kind, label, answer)) {
      values.emplace_back(*value, weight);
      total += weight;
      squares += weight * weight;
      result.mean += weight * *value;
    }
  }
  result = {values.size(), result.mean / total, total * total / squares};
  double linearised = 0;
  double pooled = 0;
  for (const auto& [value, weight] : values) {
    linearised += std::pow(weight * (value - result.mean) / total, 2);
    pooled += weight * std::pow(value - result.mean, 2) / total / result.effective_n;
  }
  result.variance_of_mean = std::max(linearised, pooled) * result.effective_n / (result.effective_n - 1);
  return result;
}

double p_value_of(const sample_statistics& one, const sample_statistics& other, bool are_shares) {
  const auto gap = std::abs(one.mean - other.mean);
  if (gap < 1e-9) {
    return 1;
  }
  if (are_shares) {
    const auto share =
        (one.mean * one.effective_n + other.mean * other.effective_n) / (one.effective_n + other.effective_n);
    const auto error = std::sqrt(share * (1 - share) * (1 / one.effective_n + 1 / other.effective_n));
    return 2 * cdf(boost::math::normal{}, -gap / error);
  }
  const auto variance = one.variance_of_mean + other.variance_of_mean;
  const auto degrees = variance * variance /
                       (std::pow(one.variance_of_mean, 2) / (one.effective_n - 1) +
                        std::pow(other.variance_of_mean, 2) / (other.effective_n - 1));
  return 2 * cdf(boost::math::students_t{degrees}, -gap / std::sqrt(variance));
}

/// By column, the letters of those that it beats after Holm's step-down within its heading.
std::vector<std::set<std::string>> letters_of(const json& columns,
                                              const std::vector<sample_statistics>& cells, bool are_shares) {
  std::map<std::string, std::vector<std::tuple<double, std::size_t, std::size_t>>> families;
  for (std::size_t high = 0; high < cells.size(); ++high) {
    for (std::size_t low = 0; low < cells.size(); ++low) {
      if (columns.at(high).at("heading") == columns.at(low).at("heading") && cells[high].effective_n >= 30 &&
          cells[low].effective_n >= 30 &&
          std::pair{cells[high].mean, high} > std::pair{cells[low].mean, low}) {
        families[columns.at(high).at("heading")].emplace_back(p_value_of(cells[high], cells[low], are_shares),
                                                              high, low);
      }
    }
  }
  std::vector<std::set<std::string>> letters(cells.size());
  for (auto& [heading, tests] : families) {
    std::ranges::sort(tests);
    for (auto left = static_cast<double>(tests.size()); const auto& [p, high, low] : tests) {
      if (p * left-- >= 0.05) {
        break;
      }
      letters[high].insert(columns.at(low).at("letter"));
    }
  }
  return letters;
}

/// Returns how many letters the table has.
std::size_t check_table(const std::vector<weighted_answer>& answers, const json& table) {
  std::size_t count = 0;
  const auto& columns = table.at("columns");
  std::vector<std::vector<weighted_answer>> members(columns.size());
  std::ranges::transform(columns, members.begin(),
                         [&](const json& column) { return answers_in(answers, table, column); });
  for (const auto& row : table.at("rows")) {
    std::vector<sample_statistics> cells(columns.size());
    std::ranges::transform(members, cells.begin(),
                           [&](const auto& column) { return statistics_of(column, row); });
    const auto kind = text_at(row, "kind");
    const auto letters = letters_of(columns, cells, kind != "mean" && kind != "nps" && kind != "amount");
    for (std::size_t index = 0; index < cells.size(); ++index) {
      SCOPED_TRACE(to_text({table.at("concept"), row.at("label"), columns.at(index)}));
      const auto& value = row.at("values").at(index);
      EXPECT_EQ(columns.at(index).at(kind == "outside" ? "answered" : "n"), cells[index].n);
      EXPECT_TRUE(cells[index].n == 0 ? value.is_null()
                                      : std::abs(value.get<double>() - cells[index].mean) < 1e-9);
      EXPECT_THAT(split_trimmed(to_display_string(row.at("letters").at(index)), ' '),
                  ::testing::UnorderedElementsAreArray(letters[index]));
      count += letters[index].size();
    }
  }
  return count;
}

std::vector<weighted_answer> answers_to(const std::vector<json>& rows, const std::string& question) {
  std::map<std::string, std::string> drinks;
  std::vector<weighted_answer> answers;
  for (const auto& row : rows) {
    if (row.at("question") == "drinks") {
      drinks[row.at("user")] = row.at("answer");
    }
  }
  for (const auto& row : rows) {
    const auto user = text_at(row, "user");
    const auto number = std::stoi(user.substr(1));
    if (row.at("question") == question) {
      answers.push_back({row.at("answer"),
                         1 + number % 5 * 0.25,
                         {{"age", number % 3 == 0 ? "old" : "young"},
                          {"town", number % 2 == 0 ? "York" : "Bath"},
                          {"How often do you drink coffee?", drinks.at(user)},
                          {"Concept", text_at(row, "concept")}}});
    }
  }
  return answers;
}

TEST(banner, every_table_of_a_monadic_test_equals_an_independent_calculation) {
  lab env;
  write_concept_test(env, 520);
  env.provider.set_script(respondents_who(concept_test_answer));
  ASSERT_THAT(env.run(), exits(0));

  const auto rows = env.read_lines("out/results.jsonl");
  const auto questions = summary_of(env).at("questions");
  std::size_t tables = 0;
  std::size_t letters = 0;
  for (const auto& question : questions) {
    const auto answers = answers_to(rows, question.at("id"));
    for (const auto& table : question.at("tables")) {
      ++tables;
      letters += check_table(answers, table);
    }
  }
  EXPECT_EQ(tables, 2 + 3 * 5);
  EXPECT_GT(letters, 40);

  // What was planted is found, and what was not is not.
  const auto row_of = [&](const char* id, std::size_t table, const char* kind) {
    return entry_with(entry_with(questions, {{"id", id}}).at("tables").at(table).at("rows"),
                      {{"kind", kind}});
  };
  using ::testing::ElementsAre;
  EXPECT_THAT(row_of("is_useful", 0, "mean").at("letters"), ElementsAre("B C D", "", "", ""));
  EXPECT_THAT(row_of("score", 0, "nps").at("letters"), ElementsAre("B C D", "", "", ""));
  EXPECT_THAT(row_of("is_new", 0, "mean").at("letters"), ElementsAre("", "", "", ""));
  const auto flask = entry_with(questions, {{"id", "score"}}).at("results").at(0);
  EXPECT_EQ(flask.at("nps"), row_of("score", 0, "nps").at("values").at(0));
  EXPECT_LT(flask.at("ci95").at(0), 7.5);
  EXPECT_GT(flask.at("ci95").at(1), 7.5);
  EXPECT_EQ(entry_with(entry_with(questions, {{"id", "why"}}).at("themes"), {{"theme", "Cool"}}).at("share"),
            1);
}

}  // namespace
}  // namespace understudy::testing
