#include "studies/character/report/comparisons.hpp"

#include "core/text.hpp"
#include "report/conditions.hpp"
#include "report/format.hpp"
#include "studies/character/report/results.hpp"

namespace understudy::character {
namespace {

json point_fields(const json& row, const report::result_schema& schema) {
  auto fields = rule_fields(row, schema);
  fields.erase("rule");
  return fields;
}

json point_of_test(const report::paired_test& test) {
  auto point = test.condition;
  point.erase("method");
  return point;
}

void add_test(std::vector<report::paired_test>& tests, std::optional<report::paired_test> test) {
  if (test) {
    tests.push_back(std::move(*test));
  }
}

std::string claim_sentence(const report::paired_test& test) {
  const auto shares =
      fmt::format("{} against {} over {} ({})", report::format_percent(test.mean),
                  report::format_percent(test.against_mean), counted(test.difference.n, "question"),
                  report::format_p(test.p.two_sided.holm, "p "));
  if (test.metric == "usage") {
    return test.outcome() == report::test_outcome::higher
               ? fmt::format("As in the paper, rules draw their subject into more replies: {}.", shares)
               : "";
  }
  constexpr std::array verdicts{"is contradicted", "is not shown", "holds"};
  return fmt::format("The paper's claim that {} {}: {}.",
                     test.condition.at("method") == "rules" ? "rules beat retrieval alone"
                                                            : "evolved rules beat written ones",
                     verdicts.at(static_cast<std::size_t>(test.outcome())), shares);
}

}  // namespace

void arm_scores::add(const test_row& row, double score) {
  const auto question = questions_.emplace(row.question, questions_.size()).first->second;
  const auto item = items_.emplace(std::pair{row.rule, row.question}, items_.size()).first->second;
  means_[arm_names[row.method]][{question, item}].add(score);
}

std::vector<report::person_score> arm_scores::scores_of(std::string_view method) const {
  std::vector<report::person_score> scores;
  if (const auto found = means_.find(method); found != means_.end()) {
    for (const auto& [place, mean] : found->second) {
      // Rounded, so that equal shares tie whatever the order of their replies.
      scores.push_back(
          {place.first, place.second, std::round(mean.mean() * 1e12) / 1e12, static_cast<int>(mean.count())});
    }
  }
  return scores;
}

report::estimate arm_scores::mean(std::string_view method,
                                  const report::inference_settings& inference) const {
  return report::pooled_estimate_of(report::by_person(scores_of(method)), inference);
}

std::optional<report::paired_test> arm_scores::compare(std::string_view method, std::string_view against,
                                                       const json& fields, const std::string& metric,
                                                       const report::inference_settings& inference) const {
  auto test = report::compare(scores_of(method), scores_of(against), false, inference);
  for (auto* ends : {&test.difference.bounds.ci95, &test.difference.bounds.ci}) {
    if (*ends) {  // Two shares differ by at most 1.
      *ends = {std::max((*ends)->first, -1.0), std::min((*ends)->second, 1.0)};
    }
  }
  test.metric = metric;
  test.condition = {{"method", method}};
  test.against = {{"method", against}};
  test.condition.update(fields);
  test.against.update(fields);
  return test.difference.n > 0 ? std::optional{test} : std::nullopt;
}

std::vector<report::paired_test> test_claims(const report::summary_sources& sources) {
  std::map<std::string, arm_scores> adherence;
  std::map<std::string, arm_scores> usage;
  sources.for_each_row("", [&](const json& stored) {
    const auto row = stored.get<test_row>();
    const auto point = to_text(point_fields(stored, sources.schema));
    adherence[point].add(row, row.check.breaks ? 0 : 1);
    usage[point].add(row, row.check.on_target ? 1 : 0);
  });
  std::vector<report::paired_test> claims;
  for (std::set<std::string> seen; const auto& condition : sources.schema.conditions) {
    const auto point = point_fields(condition, sources.schema);
    if (const auto key = to_text(point); seen.insert(key).second) {
      add_test(claims, adherence[key].compare("rules", "rag", point, "na", sources.inference));
      add_test(claims, adherence[key].compare("evolved", "rules", point, "na", sources.inference));
      const auto evolved = usage[key].compare("evolved", "rag", point, "usage", sources.inference);
      add_test(claims,
               evolved ? evolved : usage[key].compare("rules", "rag", point, "usage", sources.inference));
    }
  }
  report::correct_family(claims, sources.inference.significance);
  return claims;
}

std::vector<report::paired_test> test_outside_use(const report::summary_sources& sources) {
  std::map<std::string, arm_scores> use;
  sources.for_each_row(outside_file, [&](const json& stored) {
    const auto row = stored.get<test_row>();
    use[to_text(rule_fields(stored, sources.schema))].add(row, row.check.uses > 0 ? 1 : 0);
  });
  std::vector<report::paired_test> tests;
  for (const auto& condition : sources.schema.conditions) {
    const auto fields = rule_fields(condition, sources.schema);
    const auto method = text_at(condition, "method");
    if (const auto control = text_at(sources.schema.conditions.front(), "method"); method != control) {
      add_test(tests,
               use[to_text(fields)].compare(method, control, fields, "outside_use", sources.inference));
    }
  }
  report::correct_family(tests, sources.inference.significance);
  return tests;
}

std::string claim_sentences(const std::vector<report::paired_test>& claims) {
  std::vector<std::string> sentences;
  for (const auto& test : claims) {
    if (const auto point = point_of_test(test); point == point_of_test(claims.front())) {
      if (sentences.empty() && !point.empty()) {
        sentences.push_back(
            fmt::format("These claims are for the sweep's first point ({}).", report::label_of(point)));
      }
      sentences.push_back(claim_sentence(test));
    }
  }
  std::erase(sentences, "");
  return join(sentences, " ");
}

std::string outside_use_sentence(const std::vector<report::paired_test>& tests) {
  const auto worst =
      std::ranges::max_element(tests, {}, [](const auto& test) { return test.difference.mean; });
  if (worst == tests.end() || worst->difference.mean <= 0) {
    return "";
  }
  return fmt::format(
      "Outside its situation, the rule {} is still followed in {} of the replies of {}, against {} of "
      "those of {} ({}).",
      text_at(worst->condition, "rule"), report::format_percent(worst->mean),
      text_at(worst->condition, "method"), report::format_percent(worst->against_mean),
      text_at(worst->against, "method"), report::format_p(worst->p.two_sided.holm, "p "));
}

report::result_table table_of_comparisons(const report::run_summary& summary, std::string subject,
                                          const std::vector<report::paired_test>& tests) {
  report::result_table table{std::move(subject)};
  for (const auto& test : tests) {
    report::add_row(table, test.condition,
                    {{"score", test.metric},
                     {"mean", report::format_score(test.mean)},
                     {"against", fmt::format("{} {}", text_at(test.against, "method"),
                                             report::format_score(test.against_mean))},
                     {"difference", report::format_score(test.difference.mean)},
                     {summary.interval_name(), report::format_interval(test.difference.bounds.shown())},
                     {"p", report::format_p(test.p.two_sided.holm)},
                     {"n", std::to_string(test.difference.n)}});
  }
  return table;
}

}  // namespace understudy::character
