#include "studies/character/report/report.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "core/json.hpp"
#include "core/text.hpp"
#include "report/charts.hpp"
#include "report/comparison.hpp"
#include "report/conditions.hpp"
#include "report/format.hpp"

namespace understudy::report {
namespace {

constexpr std::size_t rules_in_finding_max = 3;
/// How much less often one rule may be kept, if the others gain more. A rule whose own wording has not
/// changed differs by chance.
constexpr double tolerated_loss = 0.1;
constexpr double rounding = 1e-9;
constexpr std::size_t drift_points_max = 12;
constexpr std::size_t drift_charts_max = 12;

/// The member of the list that has all these fields, or null.
const json& entry_with(const json& list, const json& fields, const char* under = nullptr) {
  static const json none;
  const auto found = std::ranges::find_if(
      list, [&](const json& entry) { return has_fields(under ? entry.at(under) : entry, fields); });
  return found == list.end() ? none : *found;
}

json with_method(json rule, const char* method) {
  rule["method"] = method;
  return rule;
}

const json& condition_of(const json& summary, const json& rule, const char* method) {
  return entry_with(summary.at("conditions"), with_method(rule.at("of"), method));
}

/// Of `together`, or of `evolved` if that is the only rule with a check; or null.
const json& test_of_new_wordings(const json& summary, const json& rule) {
  const auto& together = condition_of(summary, rule, "together");
  const auto& tested = together.is_null() ? condition_of(summary, rule, "evolved") : together;
  return tested.is_null() ? tested : test_of(summary, tested, "na");
}

/// How a rule's arms did, as a sentence; or "" if none has been tested.
std::string rule_in_words(const json& summary, const json& rule) {
  std::vector<std::string> parts;
  for (const auto& [method, words] : {std::pair{"rag", "without it"},
                                      {"rules", "as written"},
                                      {"evolved", "evolved"},
                                      {"together", "with all the rules' new wordings together"}}) {
    const auto& mean = member(member(member(condition_of(summary, rule, method), "scores"), "na"), "mean");
    if (!mean.is_null()) {
      parts.push_back(format_percent(mean) + (parts.empty() ? " of replies " : " ") + words);
    }
  }
  const auto& test = test_of_new_wordings(summary, rule);
  std::string verdict;
  std::string reason;
  if (!rule.at("evolved").is_null() && rule.at("evolved") == rule.at("written")) {
    const auto& fates = entry_with(summary.at("evolution"), rule.at("of"), "course").at("fates");
    verdict = count_at(fates, "kept") > 1 ? "; no wording beat the written one"
                                          : "; no other wording could be tried";
  } else if (member(test, "n") > 0) {
    constexpr std::array standings{"significantly worse than", "not significantly different from",
                                   "significantly better than"};
    verdict = fmt::format(
        ", which is {} {} (p = {:.2g})", standings.at(static_cast<std::size_t>(outcome_of(test))),
        text_at(test.at("against"), "method") == "rules" ? "as written" : "without it", p_value_in(test));
    reason = why_interval_differs(test, summary.at("significance"));
  }
  return parts.empty() ? ""
                       : fmt::format("The rule {} is kept in {}{}.{}", label_of(rule.at("of")),
                                     join(parts, ", "), verdict, reason);
}

/// Whether the new wordings of these rules did worse than the written ones: on average, or for any one rule
/// significantly or by much.
bool have_tested_worse(const json& summary, const std::vector<json*>& rules) {
  double total_gain = 0;
  for (const auto* rule : rules) {
    const auto& test = test_of_new_wordings(summary, *rule);
    if (member(test, "n") > 0 && text_at(test.at("against"), "method") == "rules") {
      const double gain = test.at("difference");
      if (outcome_of(test) == test_outcome::lower || gain < -tolerated_loss) {
        return true;
      }
      total_gain += gain;
    }
  }
  return total_gain < -rounding;
}

/// Only a set of wordings that was tested as a whole is exported, so at each point of a sweep either all the
/// new wordings stand or none does.
void withdraw_worse_wordings(json& summary) {
  std::map<std::string, std::vector<json*>> by_point;
  for (auto& rule : summary.at("rules")) {
    auto point = rule.at("of");
    point.erase("rule");
    by_point[to_text(point)].push_back(&rule);
  }
  for (const auto& [point, rules] : by_point) {
    if (have_tested_worse(summary, rules)) {
      std::ranges::for_each(rules, [](json* rule) { rule->at("exported") = rule->at("written"); });
    }
  }
}

/// Of the first point of a sweep, which is the one that is exported. "" if no wording has changed.
std::string export_in_words(const json& rules) {
  std::vector<std::string> adopted;
  std::vector<std::string> withdrawn;
  for (std::set<std::string> seen; const auto& rule : rules) {
    const auto id = text_at(rule.at("of"), "rule");
    if (seen.insert(id).second && rule.at("evolved").is_string() &&
        rule.at("evolved") != rule.at("written")) {
      (rule.at("exported") == rule.at("written") ? withdrawn : adopted).push_back(id);
    }
  }
  std::vector<std::string> parts;
  if (!adopted.empty()) {
    parts.push_back(fmt::format("has the new wording of {}", join(adopted, ", ")));
  }
  if (!withdrawn.empty()) {
    parts.push_back(fmt::format("keeps {} as written, since the change tested worse", join(withdrawn, ", ")));
  }
  return parts.empty() ? "" : fmt::format("character.json {}.", join(parts, ", and "));
}

class character_digest final : public summary_builder {
public:
  explicit character_digest(const summary_sources& run)
      : design_(run.design), settings_(run.experiment.at("character")) {}

  std::vector<std::string> files() const override { return {"", "questions.jsonl", "drift.jsonl"}; }

  void add_row(std::string_view file, const json& row) override {
    if (file.empty()) {
      if (text_at(row, "method") == "together" && row.contains("wording")) {
        wordings_together_[to_text(rule_of(row))] = row.at("wording");
      }
      return;
    }
    if (file == "questions.jsonl") {
      ++questions_[{to_text(rule_of(row)), text_at(row, "split")}];
      return;
    }
    auto& counts = turns_[to_text(with_method(rule_of(row), text_at(row, "method").c_str()))][row.at("turn")];
    ++counts.replies;
    counts.on_target += row.at("on_target") == true ? 1 : 0;
    counts.breaks += row.at("breaks") == true ? 1 : 0;
  }

  void finish(json& summary) override {
    summary["rules"] = summary["drift"] = json::array();
    for (const auto& condition : design_.at("conditions")) {
      if (entry_with(summary.at("rules"), rule_of(condition), "of").is_null()) {
        add_rule(summary, rule_of(condition));
      }
      const auto key = to_text(with_method(rule_of(condition), text_at(condition, "method").c_str()));
      if (turns_.contains(key)) {
        summary["drift"].push_back(
            {{"of", rule_of(condition)}, {"method", condition.at("method")}, {"turns", turns_of(key)}});
      }
    }
    withdraw_worse_wordings(summary);
    summary["finding"] = finding(summary);
  }

private:
  struct turn_counts {
    int replies = 0;
    int on_target = 0;
    int breaks = 0;
  };

  /// A rule's id, and the point of the sweep.
  json rule_of(const json& row) const {
    json fields{{"rule", row.at("rule")}};
    for (const std::string field : design_.at("swept")) {
      fields[field] = row.at(field);
    }
    return fields;
  }

  void add_rule(json& summary, const json& fields) {
    const auto fitness = questions_[{to_text(fields), "fitness"}];
    const auto tests = questions_[{to_text(fields), "test"}];
    summary["rules"].push_back(
        {{"of", fields},
         {"written", entry_with(settings_.at("rules"), {{"id", fields.at("rule")}}).at("text")},
         {"evolved",
          member(member(entry_with(member(summary, "evolution"), fields, "course"), "best"), "prompt")},
         {"fitness_questions", fitness},
         {"test_questions", tests}});
    auto& rule = summary["rules"].back();
    const auto best = rule.at(rule.at("evolved").is_string() ? "evolved" : "written");
    rule["exported"] =
        wordings_together_.contains(to_text(fields)) ? json(wordings_together_.at(to_text(fields))) : best;
    const auto wanted = count_at(member(design_.at("data"), "questions_to_write"), text_at(fields, "rule"));
    if (tests > 0 && std::cmp_less(fitness + tests, wanted.value_or(0))) {
      summary["warnings"].push_back(fmt::format(
          "The rule {} has only {} of {} questions. Raise question_attempts, or add to questions.jsonl "
          "and supply it.",
          label_of(fields), fitness + tests, *wanted));
    }
  }

  json turns_of(const std::string& key) const {
    auto turns = json::array();
    for (const auto& [turn, counts] : turns_.at(key)) {
      turns.push_back({{"turn", turn},
                       {"replies", counts.replies},
                       {"on_target", counts.on_target},
                       {"breaks", counts.breaks}});
    }
    return turns;
  }

  std::string finding(const json& summary) const {
    const auto& rules = summary.at("rules");
    if (rules.empty()) {
      return text_at(design_.at("data"), "name") +
             " is ready to talk. No rule has a check, so nothing was tested.";
    }
    std::vector<std::string> sentences;
    for (const auto& rule : rules) {
      sentences.push_back(rule_in_words(summary, rule));
    }
    std::erase(sentences, "");
    if (sentences.size() > rules_in_finding_max) {
      sentences.resize(rules_in_finding_max);
      sentences.emplace_back("The tables have the rest.");
    }
    return sentences.empty() ? text_at(summary, "finding")
                             : trimmed(join(sentences, " ") + ' ' + export_in_words(rules));
  }

  json design_;
  json settings_;
  /// By rule.
  std::map<std::string, std::string> wordings_together_;
  /// By rule and split.
  std::map<std::pair<std::string, std::string>, std::size_t> questions_;
  /// By condition and turn.
  std::map<std::string, std::map<int, turn_counts>> turns_;
};

section wordings_section(const json& summary) {
  section made{.table = {"wordings", {{"rule", "as written", "evolved", "exported"}}}, .in_terminal = false};
  for (const auto& rule : summary.at("rules")) {
    if (rule.at("evolved").is_string()) {
      made.table.rows.push_back({label_of(rule.at("of")), rule.at("written"), rule.at("evolved"),
                                 rule.at("exported") == rule.at("written") ? "as written" : "evolved"});
    }
  }
  return made.table.rows.size() > 1 ? made : section{};
}

/// The share of replies that keep the rule, in the turns from `first` to before `end`.
double kept_in(const json& turns, std::size_t first, std::size_t end) {
  double replies = 0;
  double breaks = 0;
  for (auto i = first; i < std::min(end, turns.size()); ++i) {
    replies += turns[i].at("replies").get<double>();
    breaks += turns[i].at("breaks").get<double>();
  }
  return 1 - breaks / replies;
}

section drift_section(const json& summary) {
  section made{
      .table = {"drift"},
      .explanation = "The share of replies that keep each rule, along conversations with a simulated user."};
  std::map<std::string, plot> plots;
  for (const auto& line : summary.at("drift")) {
    const auto& turns = line.at("turns");
    const auto rule = label_of(line.at("of"));
    const auto third = (turns.size() + 2) / 3;
    made.table.rows.push_back({line.at("method"), rule, std::to_string(turns.size()),
                               format_score(kept_in(turns, 0, third)),
                               format_score(kept_in(turns, turns.size() - third, turns.size()))});

    auto& shown = plots.try_emplace(rule, plot{.measure = "na: " + rule, .x_title = "turn", .joined = true})
                      .first->second;
    const auto width = (turns.size() + drift_points_max - 1) / drift_points_max;
    for (std::size_t first = 0; first < turns.size(); first += width) {
      const auto last = std::min(first + width, turns.size());
      const auto label = width == 1 ? std::to_string(last) : fmt::format("{}–{}", first + 1, last);
      shown.points.push_back({line.at("method"), kept_in(turns, first, last), std::nullopt,
                              static_cast<double>(last), shown.series_names.size(), "turn " + label});
      if (shown.series_names.empty()) {
        shown.x_ticks.emplace_back(last, std::to_string(last));
      }
    }
    shown.series_names.push_back(line.at("method"));
  }
  if (!plots.empty()) {
    made.table.rows.insert(made.table.rows.begin(),
                           {"method", "rule", "turns", "na, first third", "na, last third"});
  }
  for (const auto& [rule, shown] : plots) {
    made.figures.push_back(made.figures.size() < drift_charts_max ? plot_chart(shown) : "");
  }
  return made;
}

}  // namespace

study_report character_chapter() {
  return {make_builder<character_digest>, [](const json& summary, std::vector<section> usual) {
            usual.insert(usual.begin(), wordings_section(summary));
            usual.push_back(drift_section(summary));
            return usual;
          }};
}

}  // namespace understudy::report

understudy::report::study_report understudy::character::define_report() {
  return report::character_chapter();
}
