#include "report/verdict.hpp"

#include <fmt/format.h>

#include "core/money.hpp"
#include "core/text.hpp"
#include "report/comparison.hpp"
#include "report/conditions.hpp"
#include "report/format.hpp"
#include "report/lineage.hpp"

namespace understudy::report {
namespace {

bool has_tested_worse(const json& course) {
  const auto& gain = member(course, "gain");
  return !gain.is_null() && gain.at("mean") < 0;
}

json condition_in(const json& course, json fields) {
  fields.update(course.at("course"));
  return fields;
}

const json& score_in(const json& summary, const json& course, const json& fields) {
  const auto& condition =
      *std::ranges::find(summary.at("conditions"), condition_in(course, fields), fields_of);
  return member(condition.at("scores"), text_at(course, "metric"));
}

/// How much better the winner is than the first prompt on the test rows. Null until both have some.
json gain_of(const json& summary, const json& course, const json& tested) {
  const auto metric = text_at(course, "metric");
  const auto& test = test_of(summary, condition_in(course, tested.at("winner")), metric);
  if (test.is_null() || test.at("n") == 0) {
    return nullptr;
  }
  const bool falls = is_listed(summary, "lower_is_better", metric);
  // From 0, so that no gain is a negative zero.
  const auto as_gain = [&](double difference) { return falls ? 0 - difference : difference; };
  const auto stands = outcome_of(test);
  std::string verdict = "level";
  if (stands != test_outcome::level) {
    verdict = (stands == test_outcome::lower) == falls ? "better" : "worse";
  }
  json gain{{"mean", as_gain(test.at("difference"))}};
  for (const auto* name : {"ci95", "ci"}) {
    if (const auto& ends = member(test, name); test.contains(name)) {
      gain[name] =
          ends.is_null() ? json() : json{as_gain(ends.at(falls ? 1 : 0)), as_gain(ends.at(falls ? 0 : 1))};
    }
  }
  if (test.contains("ci_level")) {
    gain["ci_level"] = test.at("ci_level");
  }
  gain.update({{"n", test.at("n")},
               {"p", std::min(test.at("p_holm"), test.at("p_lower_holm"))},
               {"p_two_sided", p_value_in(test)},
               {"verdict", verdict}});
  return gain;
}

std::string applied_in_words(const json& summary, const json& course, const json& tested) {
  const auto& score = score_in(summary, course, tested.at("winner"));
  if (score.is_null()) {
    return "The prompt's answers are in the results. To score them, name the column of true ones as answer "
           "under [data.columns].";
  }
  return score.at("n") == 0
             ? "There are no results yet."
             : fmt::format("On {}, the prompt scored {} over {} ({} {}).", text_at(course, "metric"),
                           format_score(score.at("mean")), counted(score.at("n"), "row"),
                           interval_name(summary), format_interval(shown_interval(score)));
}

std::string gain_in_words(const json& summary, const json& course, const json& lineage) {
  const auto& [best, gain] = std::tie(course.at("best"), course.at("gain"));
  const auto metric = text_at(course, "metric");
  const std::string prompt = lineage.value("evolves", "prompt");
  if (!best.contains("id")) {
    return fmt::format("No {} has been scored yet.", prompt);
  }
  if (gain.is_null()) {
    return fmt::format("After {}, the best {} so far has {} {} in selection. It is not yet tested.",
                       counted(course.at("generations"), "generation"), prompt, metric,
                       format_score(best.at("score")));
  }
  const auto mean_of = [&](const char* which) {
    return format_score(score_in(summary, course, lineage.at("tested").at(which)).at("mean"));
  };
  const auto rows =
      counted(gain.at("n"), lineage.value("tested_on", lineage.at("held_out") == true ? "test row" : "row"));
  if (best.at("parents").empty()) {
    return fmt::format("No {} did better than the first, which has {} {} on {}.", prompt, metric,
                       mean_of("first"), rows);
  }
  static const std::map<std::string, std::string_view> verbs{
      {"better", "beats"}, {"level", "is not significantly different from"}, {"worse", "is worse than"}};
  const auto& test = test_of(summary, condition_in(course, lineage.at("tested").at("winner")), metric);
  return fmt::format(
      "The winner {} the first {} on {}: {} {} against {}, a gain of {} ({} {}, p = {:.2g}).{}{}",
      verbs.at(gain.at("verdict")), prompt, rows, metric, format_score(test.at("mean")),
      format_score(test.at("against_mean")), format_score(gain.at("mean")), interval_name(summary),
      format_interval(shown_interval(gain)), p_value_in(test),
      why_interval_differs(test, summary.at("significance")),
      has_tested_worse(course) ? fmt::format(" So best_prompt.txt has the first {}.", prompt) : "");
}

std::string passing_in_words(const json& course) {
  const auto& baseline = course.at("baseline");
  if (member(baseline, "score").is_null()) {
    return "";
  }
  const auto& passed = baseline.at("passed");
  const auto rival = fmt::format("the first prompt of {} ({})", text_at(baseline, "model"),
                                 format_score(baseline.at("score")));
  if (passed.is_null()) {
    return fmt::format(" In selection, no prompt has passed {}.", rival);
  }
  const auto cost_of = [&](const json& bill) {
    return baseline.at("cost_usd") > 0 ? format_usd(bill.at("cost_usd"))
                                       : counted(bill.at("tokens"), "token");
  };
  return fmt::format(" In selection, generation {} passed {}, having cost {} against its {}.",
                     to_text(passed.at("generation")), rival, cost_of(passed), cost_of(baseline));
}

std::string baseline_in_words(const json& summary, const json& course) {
  const auto passing = passing_in_words(course);
  const auto tested =
      passing.empty() ? json() : member(score_in(summary, course, {{"method", "baseline"}}), "mean");
  return passing +
         (tested.is_null() ? "" : fmt::format(" In the test that prompt scored {}.", format_score(tested)));
}

void add_warnings(json& warnings, const json& course, const json& lineage) {
  const auto label = label_of(course.at("course"));
  const auto warn = [&](const std::string& sentence) {
    warnings.push_back(label.empty() ? sentence : label + ": " + sentence);
  };
  if (const auto copied = count_at(course.at("best"), "copied").value_or(0); copied > 0) {
    warn(fmt::format("The best prompt has copied {}, so its training scores flatter it.",
                     counted(copied, "training example")));
  }
  if (const std::size_t unscored = course.at("unscored"); unscored > 0) {
    warn(fmt::format("Selection had to count {} as wrong, because a provider or a marker gave nothing.",
                     counted(unscored, "answer")));
  }
  if (const auto rejected = count_at(course.at("fates"), "rejected").value_or(0);
      rejected > 0 && lineage.contains("on_rejection")) {
    warn(fmt::format("The judge rejected every draft of {}. {}", counted(rejected, "candidate"),
                     text_at(lineage, "on_rejection")));
  }
  if (const auto failed = count_at(course.at("fates"), "failed").value_or(0); failed > 0) {
    warn(fmt::format("{} came to nothing. The last: {}", counted(failed, "candidate"),
                     text_at(course, "problem")));
  }
}

}  // namespace

std::string prompt_to_export(const json& summary) {
  const auto& leader = leading_course(summary);
  return text_at(has_tested_worse(leader) ? first_of(leader.at("ancestry")) : member(leader, "best"),
                 "prompt");
}

void add_verdict(json& summary, const json& lineage) {
  const auto& tested = member(lineage, "tested");
  const bool only_applies = member(tested, "first") == member(tested, "winner");
  for (auto& course : summary.at("evolution")) {
    add_warnings(summary.at("warnings"), course, lineage);
    course["gain"] = tested.is_null() ? json() : gain_of(summary, course, tested);
  }
  const auto& leader = leading_course(summary);
  if (tested.is_null() || leader.is_null()) {
    return;
  }
  if (lineage.at("held_out") == false && !only_applies) {
    summary.at("warnings")
        .push_back(
            "The prompts were scored on the rows that they were learnt from. New rows may do far worse.");
  }
  const auto label = label_of(leader.at("course"));
  summary["finding"] =
      (label.empty() ? "" : fmt::format("Selection favours {}. ", label)) +
      (only_applies ? applied_in_words(summary, leader, tested)
                    : gain_in_words(summary, leader, lineage) + baseline_in_words(summary, leader));
}

}  // namespace understudy::report
