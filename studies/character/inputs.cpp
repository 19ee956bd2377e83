#include "studies/character/inputs.hpp"

#include "core/hash.hpp"
#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "studies/character/lore.hpp"

namespace understudy::character {
namespace {

constexpr std::size_t questions_per_rule_max = 1000;

/// A question and, if the file says, whether it is for the test.
using listed_question = std::pair<std::string, std::optional<bool>>;

std::optional<bool> is_test_in(const datasets::row& one) {
  const auto split = ascii_lower(one.cells[2]);
  if (!split.empty() && split != "test" && split != "fitness" && split != "train") {
    refuse(one.file, one.line,
           fmt::format("the split is \"{}\". Make it fitness or test.", abbreviate(split, 40)));
  }
  return split.empty() ? std::nullopt : std::optional{split == "test"};
}

/// A row that names no rule is for all of them.
std::map<std::string, std::vector<listed_question>> read_listed(const datasets::data_file& file,
                                                                const study_settings& chosen,
                                                                const datasets::column_map& columns) {
  std::vector<std::string> ids;
  std::ranges::transform(chosen.checked(), std::back_inserter(ids),
                         [&](std::size_t place) { return chosen.rules[place].id; });
  std::map<std::string, std::vector<listed_question>> by_rule;
  read_table(file, question_layout(), columns, [&](const datasets::row& one) {
    const std::string named{one.cells[0]};
    const std::string text{one.cells[1]};
    if (!named.empty() && std::ranges::count(ids, named) == 0) {
      refuse(file, one.line,
             fmt::format("no rule with a check has the id \"{}\". {}", abbreviate(named, 80),
                         suggest(named, ids)));
    }
    for (const auto& id : named.empty() ? ids : std::vector{named}) {
      if (!text.empty() && std::ranges::count(by_rule[id], text, &listed_question::first) == 0) {
        by_rule[id].emplace_back(text, is_test_in(one));
      }
      if (by_rule.contains(id) && by_rule[id].size() > questions_per_rule_max) {
        refuse(file, one.line,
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

/// Those that the file does not place are split in half, and only they give way to `character.questions`.
std::vector<question> with_splits(const std::vector<listed_question>& listed, const study_settings& chosen,
                                  std::uint64_t seed) {
  std::vector<question> placed;
  std::vector<question> unplaced;
  for (const auto& [text, is_test] : listed) {
    (is_test ? placed : unplaced).push_back({text, is_test == true});
  }
  const auto room = std::max(chosen.questions.value_or(SIZE_MAX), placed.size()) - placed.size();
  unplaced.resize(std::min(unplaced.size(), room));
  split_in_half(unplaced, seed);
  std::ranges::move(unplaced, std::back_inserter(placed));
  return placed;
}

supplied_questions read_questions(const datasets::data_file& file, const study_settings& chosen,
                                  const simulation::study_setup& given, report::result_schema& found) {
  supplied_questions supplied;
  for (const auto& [id, listed] : read_listed(file, chosen, given.columns)) {
    const auto& own = supplied[id] = with_splits(listed, chosen, given.seed);
    const std::size_t tests = std::ranges::count(own, true, &question::is_test);
    if (tests == 0 || (tests == own.size() && chosen.has(arm::evolved))) {
      throw input_error{"{} has no {} question for the rule {}. Add one.", file.name,
                        tests == 0 ? "test" : "fitness", id};
    }
    found.notes.push_back(fmt::format("The rule {} has {} from {}: {} for fitness and {} for the test.", id,
                                      counted(listed.size(), "question"), file.name, own.size() - tests,
                                      tests));
  }
  return supplied;
}

void note_rules(const study_settings& chosen, const supplied_questions& supplied,
                report::result_schema& found) {
  for (const auto& each : chosen.rules) {
    if (!each.is_checked()) {
      found.notes.push_back(
          fmt::format("The rule {} has no check, so it only stands in the prompt.", each.id));
    } else if (each.good && !each.bad) {
      found.notes.push_back(
          fmt::format("The rule {} has no bad expression, so every reply has to match good.", each.id));
    }
    if (each.is_checked() && !supplied.contains(each.id)) {
      found.notes.push_back(fmt::format("The teacher writes the questions for the rule {}.", each.id));
      found.data["questions_to_write"][each.id] = chosen.questions_to_write();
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
  std::map<std::pair<std::uint64_t, std::string>, question*> drawn;
  for (auto& each : questions) {
    drawn[{seeded_number(seed, {"split", each.text}), each.text}] = &each;
  }
  for (bool is_test = true; const auto& [order, each] : drawn) {
    each->is_test = std::exchange(is_test, !is_test);
  }
}

supplied_questions import_character(const simulation::data_files& files, const study_settings& chosen,
                                    const simulation::study_setup& given, const simulation::input_sink& store,
                                    report::result_schema& found) {
  store("portrait", read_lore(files, chosen, given.columns, found));
  auto supplied = files.contains("questions") ? read_questions(files.at("questions"), chosen, given, found)
                                              : supplied_questions{};
  store("questions", supplied);
  note_rules(chosen, supplied, found);
  return supplied;
}

simulation::character_file load_portrait(const std::function<json(std::string_view)>& input) {
  return simulation::character_file::parse(input("portrait"));
}

supplied_questions load_questions(simulation::context& ctx) {
  return ctx.input("questions");
}

}  // namespace understudy::character
