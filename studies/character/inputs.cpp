#include "studies/character/inputs.hpp"

#include "core/hash.hpp"
#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "studies/character/character_reader.hpp"

namespace understudy::character {
namespace {

constexpr std::size_t questions_per_rule_max = 1000;

/// A question and, if the file says, whether it is for the test.
using listed_question = std::pair<std::string, std::optional<bool>>;

std::optional<bool> is_test_in(const datasets::row& row) {
  const auto split = ascii_lower(row.cells[2]);
  if (!split.empty() && split != "test" && split != "fitness" && split != "train") {
    refuse(row.file, row.line,
           fmt::format("the split is \"{}\". Make it fitness or test.", abbreviate(split, 40)));
  }
  return split.empty() ? std::nullopt : std::optional{split == "test"};
}

/// A row that names no rule is for all of them.
std::map<std::string, std::vector<listed_question>> read_listed(const datasets::data_file& file,
                                                                const study_settings& settings,
                                                                const datasets::column_map& columns) {
  std::vector<std::string> ids;
  std::ranges::transform(settings.checked(), std::back_inserter(ids),
                         [&](std::size_t index) { return settings.rules[index].id; });
  std::map<std::string, std::vector<listed_question>> by_rule;
  read_table(file, question_layout(), columns, [&](const datasets::row& row) {
    const std::string rule_id{row.cells[0]};
    const std::string text{row.cells[1]};
    if (!rule_id.empty() && std::ranges::count(ids, rule_id) == 0) {
      refuse(file, row.line,
             fmt::format("no rule with a check has the id \"{}\". {}", abbreviate(rule_id, 80),
                         suggest(rule_id, ids)));
    }
    for (const auto& id : rule_id.empty() ? ids : std::vector{rule_id}) {
      if (!text.empty() && std::ranges::count(by_rule[id], text, &listed_question::first) == 0) {
        by_rule[id].emplace_back(text, is_test_in(row));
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

/// Questions whose split the file does not give are divided in half. `character.questions` limits only those.
std::vector<question> with_splits(const std::vector<listed_question>& listed, const study_settings& settings,
                                  std::uint64_t seed) {
  std::vector<question> assigned;
  std::vector<question> unassigned;
  for (const auto& [text, is_test] : listed) {
    (is_test ? assigned : unassigned).push_back({text, is_test == true});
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
    const auto& questions = supplied[id] = with_splits(listed, settings, setup.seed);
    const std::size_t tests = std::ranges::count(questions, true, &question::is_test);
    if (tests == 0 || (tests == questions.size() && settings.has(arm::evolved))) {
      throw input_error{"{} has no {} question for the rule {}. Add one.", file.name,
                        tests == 0 ? "test" : "fitness", id};
    }
    schema.notes.push_back(fmt::format("The rule {} has {} from {}: {} for fitness and {} for the test.", id,
                                       counted(listed.size(), "question"), file.name,
                                       questions.size() - tests, tests));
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
      schema.data["questions_to_write"][each.id] = settings.questions_to_write();
    }
  }
}

}  // namespace

const datasets::table_layout& question_layout() {
  static const datasets::table_layout layout{.fields = {{"rule", {"rule", "rule_id"}},
                                                        {"question", {"question", "prompt", "text"}, true},
                                                        {"split", {"split"}}},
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
  store("portrait", read_character(files, settings, setup.columns, schema));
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
