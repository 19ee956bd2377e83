#include "studies/character/inputs.hpp"

#include "core/hash.hpp"
#include "core/text.hpp"
#include "datasets/card.hpp"
#include "datasets/cells.hpp"
#include "studies/character/character_reader.hpp"
#include "studies/character/marks.hpp"
#include "studies/character/tuning.hpp"

namespace understudy::character {
namespace {

constexpr std::size_t questions_per_rule_max = 1000;

struct listed_question {
  std::string text;
  /// Absent if the file does not say.
  std::optional<bool> is_test;
  bool is_outside = false;
};

bool is_outside_in(const datasets::row& row) {
  const auto flag = datasets::parse_flag(row.cells[3]);
  if (!flag) {
    refuse(row.file, row.line,
           fmt::format("outside is \"{}\". Make it yes or no.", abbreviate(row.cells[3], 40)));
  }
  return flag == true;
}

std::optional<bool> is_test_in(const datasets::row& row) {
  const auto split = ascii_lower(row.cells[2]);
  if (!split.empty() && split != "test" && split != "fitness" && split != "train") {
    refuse(row.file, row.line,
           fmt::format("the split is \"{}\". Make it fitness or test.", abbreviate(split, 40)));
  }
  return split.empty() ? std::nullopt : std::optional{split == "test"};
}

/// The ids of the rules that the row is for. One that names no rule is for all that it suits.
std::vector<std::string> rules_of_row(const datasets::row& row, const study_settings& settings) {
  const std::string named{row.cells[0]};
  std::vector<std::string> checked;
  std::vector<std::string> ids;
  for (const auto index : settings.checked()) {
    const auto& each = settings.rules[index];
    checked.push_back(each.id);
    if ((named.empty() || named == each.id) && (!is_outside_in(row) || each.is_tested_outside())) {
      ids.push_back(each.id);
    }
  }
  if (!named.empty() && std::ranges::count(checked, named) == 0) {
    refuse(row.file, row.line,
           fmt::format("no rule with a check has the id \"{}\". {}", abbreviate(named, 80),
                       suggest(named, checked)));
  }
  if (ids.empty()) {
    refuse(
        row.file, row.line,
        "the question is marked as outside, which needs a rule that has when or unless, and good or judge. "
        "Add those, or remove the row.");
  }
  return ids;
}

std::map<std::string, std::vector<listed_question>> read_listed(const datasets::data_file& file,
                                                                const study_settings& settings,
                                                                const datasets::column_map& columns) {
  std::map<std::string, std::vector<listed_question>> by_rule;
  read_table(file, question_layout(), columns, [&](const datasets::row& row) {
    const std::string text{row.cells[1]};
    for (const auto& id : rules_of_row(row, settings)) {
      if (!text.empty() && std::ranges::count(by_rule[id], text, &listed_question::text) == 0) {
        by_rule[id].push_back({text, is_test_in(row), is_outside_in(row)});
      }
      if (by_rule.contains(id) && by_rule[id].size() > questions_per_rule_max) {
        refuse(file, row.line,
               fmt::format("the rule {} has more than {} questions. Choose among them.", id,
                           questions_per_rule_max));
      }
    }
  });
  if (by_rule.empty()) {
    throw input_error{"{} has no question. Write some, or remove it from [data].", file.name};
  }
  return by_rule;
}

/// The questions on one side of the situation. Those whose split the file does not give are divided in half.
/// `character.questions` limits only those.
std::vector<question> with_splits(const std::vector<listed_question>& listed, bool outside,
                                  const study_settings& settings, std::uint64_t seed) {
  std::vector<question> assigned;
  std::vector<question> unassigned;
  for (const auto& [text, is_test, is_outside] : listed) {
    if (is_outside == outside) {
      (is_test ? assigned : unassigned).push_back({text, is_test == true, outside});
    }
  }
  const auto room = std::max(settings.questions.value_or(SIZE_MAX), assigned.size()) - assigned.size();
  unassigned.resize(std::min(unassigned.size(), room));
  split_in_half(unassigned, seed);
  std::ranges::move(unassigned, std::back_inserter(assigned));
  return assigned;
}

supplied_questions read_questions(const datasets::data_file& file, const study_settings& settings,
                                  const simulation::study_setup& setup, report::result_schema& schema) {
  supplied_questions supplied;
  for (const auto& [id, listed] : read_listed(file, settings, setup.columns)) {
    auto& questions = supplied[id] = with_splits(listed, false, settings, setup.seed);
    const std::size_t tests = std::ranges::count(questions, true, &question::is_test);
    if (tests == 0 || (tests == questions.size() && settings.has(arm::evolved))) {
      throw input_error{"{} has no {} question for the rule {}. Add one.", file.name,
                        tests == 0 ? "test" : "fitness", id};
    }
    schema.notes.push_back(fmt::format("The rule {} has {} from {}: {} for fitness and {} for the test.", id,
                                       counted(listed.size(), "question"), file.name,
                                       questions.size() - tests, tests));
    const auto outside = with_splits(listed, true, settings, setup.seed);
    questions.insert(questions.end(), outside.begin(), outside.end());
    if (std::ranges::find(settings.rules, id, &rule::id)->is_tested_outside()) {
      schema.notes.push_back(
          outside.empty()
              ? fmt::format(
                    "None is marked in a column outside, so nothing shows whether {} stays in its situation.",
                    id)
              : fmt::format("Another {} are from outside its situation.", outside.size()));
    }
  }
  return supplied;
}

void note_rules(const study_settings& settings, const supplied_questions& supplied,
                report::result_schema& schema) {
  for (const auto& each : settings.rules) {
    if (!each.is_checked()) {
      schema.notes.push_back(
          fmt::format("The rule {} has no check, so it is put in the prompt but not tested.", each.id));
    } else if (each.good && !each.bad) {
      schema.notes.push_back(
          fmt::format("The rule {} has no bad expression, so every reply has to match good.", each.id));
    }
    if (each.is_checked() && !supplied.contains(each.id)) {
      schema.notes.push_back(fmt::format("The teacher writes the questions for the rule {}.", each.id));
      schema.data["questions_to_write"][each.id] =
          settings.questions_to_write() + settings.outside_questions_to_write(each);
    }
  }
}

}  // namespace

void to_json(json& out, const question& item) {
  out = {{"text", item.text}, {"is_test", item.is_test}, {"is_outside", item.is_outside}};
}

void from_json(const json& in, question& item) {
  item = {in.at("text"), in.at("is_test"), member(in, "is_outside") == true};
}

const datasets::table_layout& question_layout() {
  static const datasets::table_layout layout{.fields = {{"rule", {"rule", "rule_id"}},
                                                        {"question", {"question", "prompt", "text"}, true},
                                                        {"split", {"split"}},
                                                        {"outside", {"outside"}}},
                                             .row_lists = {"questions", "data", "rows", "records"},
                                             .bare_column = "question"};
  return layout;
}

void split_in_half(std::vector<question>& questions, std::uint64_t seed) {
  std::map<std::pair<std::uint64_t, std::string>, question*> by_hash;
  for (auto& each : questions) {
    by_hash[{seeded_number(seed, {"split", each.text}), each.text}] = &each;
  }
  for (bool is_test = true; const auto& [order, each] : by_hash) {
    each->is_test = std::exchange(is_test, !is_test);
  }
}

supplied_questions import_character(const simulation::data_files& files, const study_settings& settings,
                                    const simulation::study_setup& setup, const simulation::input_sink& store,
                                    report::result_schema& schema) {
  const auto card = files.contains("card") ? datasets::read_card(files.at("card")) : json();
  const auto character = read_character(files, card, settings, setup.columns, schema);
  store("portrait", character);
  if (!card.is_null()) {
    store("card", card);
  }
  if (files.contains("marks")) {
    store("marks", read_marks(files.at("marks"), setup.columns));
  }
  if (settings.tune_epochs) {
    check_tuning_pairs(character, schema);
  }
  auto supplied = files.contains("questions") ? read_questions(files.at("questions"), settings, setup, schema)
                                              : supplied_questions{};
  store("questions", supplied);
  note_rules(settings, supplied, schema);
  return supplied;
}

simulation::character_file load_character(const std::function<json(std::string_view)>& input) {
  return simulation::character_file::parse(input("portrait"));
}

supplied_questions load_questions(simulation::context& ctx) {
  return ctx.input("questions");
}

}  // namespace understudy::character
