#include "studies/persona/report/blind_test.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <ranges>
#include <set>

#include "core/text_template.hpp"
#include "metrics/significance.hpp"
#include "report/format.hpp"
#include "studies/persona/report/radar.hpp"
#include "studies/persona/resources.hpp"

namespace understudy::persona {
namespace {

/// By rater and speaker: whether the rater picked the speaker's own chart.
using match_map = std::map<std::pair<std::string, std::string>, bool>;
using matches_by_arm = std::map<std::string, match_map>;

/// All raters judge the same answers of a speaker, so the test is over speakers, each with the mean
/// difference of their raters. With one rater this is McNemar's test.
match_test test_matches(matches_by_arm& matches, const std::string& method, const std::string& against,
                        std::uint64_t seed) {
  match_test test{method, against};
  std::map<std::string, metrics::running_mean> gap_by_speaker;
  for (const auto& [rating, is_match] : matches[method]) {
    if (const auto other = matches[against].find(rating); other != matches[against].end()) {
      gap_by_speaker[rating.second].add((is_match ? 1 : 0) - (other->second ? 1 : 0));
      test.only_method += is_match && !other->second ? 1 : 0;
      test.only_against += other->second && !is_match ? 1 : 0;
    }
  }
  std::vector<double> gaps;
  std::ranges::transform(gap_by_speaker, std::back_inserter(gaps),
                         [](const auto& entry) { return entry.second.estimate().mean; });
  test.n = gaps.size();
  test.p.one_sided =
      test.p.two_sided = {metrics::paired_permutation(gaps, seed, metrics::alternative::two_sided).p_value};
  return test;
}

std::optional<match_results> summarise_matches(matches_by_arm matches,
                                               const report::summary_sources& sources) {
  if (matches.empty()) {
    return std::nullopt;
  }
  match_results results;
  for (const auto& condition : sources.schema.conditions) {
    const auto method = text_at(condition, "method");
    for (const auto& earlier : results.arms) {
      results.tests.push_back(test_matches(matches, method, earlier.method, sources.inference.seed));
    }
    const std::size_t count = std::ranges::count(matches[method] | std::views::values, true);
    results.arms.push_back({method, count, matches[method].size()});
  }
  report::correct_family(results.tests, sources.inference.significance);
  return results;
}

report::section matches_section(const std::optional<match_results>& results, std::string subject,
                                const std::string& source) {
  if (!results) {
    return {};
  }
  report::result_table table{std::move(subject),
                             {{"method", "matches", "ratings", "share"}},
                             source +
                                 " By chance, half would match. p is for a two-sided permutation test over "
                                 "speakers, with Holm's correction."};
  const auto& arms = results->arms;
  for (std::size_t i = 0; i + 1 < arms.size(); ++i) {
    table.rows.front().push_back(fmt::format("p against {}", arms[i].method));
  }
  for (const auto& [method, matches, ratings] : arms) {
    auto& row = table.rows.emplace_back(report::table_row{
        method, std::to_string(matches), std::to_string(ratings),
        ratings > 0 ? report::format_percent(static_cast<double>(matches) / static_cast<double>(ratings))
                    : "-"});
    for (const auto& test : results->tests) {
      if (test.method == method) {
        row.push_back(fmt::format("{:.2g}", test.p.two_sided.holm));
      }
    }
    row.resize(table.rows.front().size(), "-");
  }
  return {std::move(table)};
}

}  // namespace

blind_test_results blind_test_results::of(const std::vector<interview_row>& cases,
                                          const report::summary_sources& sources) {
  matches_by_arm people_matches;
  matches_by_arm model_matches;
  std::set<std::string> rater_names;
  sources.for_each_row(ratings_file, [&](const rating_row& rating) {
    if (const auto rated = std::ranges::find(cases, rating.case_id, &interview_row::case_id);
        rated != cases.end()) {
      rater_names.insert(rating.rater);
      people_matches[rated->method][{rating.rater, rated->speaker}] = rating.choice == rated->right;
    }
  });
  for (const auto& row : cases) {
    if (row.judges_choice) {
      model_matches[row.method][{"judge", row.speaker}] = row.judges_choice == row.right;
    }
  }
  return {cases.size(), rater_names.size(), 0, summarise_matches(std::move(people_matches), sources),
          summarise_matches(std::move(model_matches), sources)};
}

std::vector<report::section> blind_test_results::sections() const {
  return {matches_section(by_people, "blind test", fmt::format("Raters: {}.", raters)),
          matches_section(by_model, "blind test, model-labelled",
                          "These choices are model-labelled: a judge model made them, and no person.")};
}

void to_json(json& out, const match_test& test) {
  out = {{"method", test.method},
         {"against", test.against},
         {"n", test.n},
         {"only_method", test.only_method},
         {"only_against", test.only_against}};
  to_json(out, test.p);
}

void to_json(json& out, const match_results& results) {
  out = {{"arms", results.arms}, {"tests", results.tests}};
}

void to_json(json& out, const blind_test_results& results) {
  out = {{"cases", results.cases},
         {"raters", results.raters},
         {"unmatched", results.unmatched},
         {"people", report::or_null(results.by_people)},
         {"model_labelled", report::or_null(results.by_model)}};
}

std::string render_rating_sheet(std::vector<interview_row> cases, bool in_japanese) {
  static const text_template sheet{resources().at("report/rating_sheet.mustache"),
                                   text_template::escaping::html};
  const auto spokes = in_japanese
                          ? std::vector<std::string>{"開放性", "誠実性", "外向性", "協調性", "神経症傾向"}
                          : names_in(named_traits{});
  std::ranges::sort(cases, {}, &interview_row::case_id);
  // Two points of a sweep that answer alike make the same case.
  cases.erase(std::ranges::unique(cases, {}, &interview_row::case_id).begin(), cases.end());
  json values{{"japanese", in_japanese}, {"count", cases.size()}};
  for (std::size_t number = 0; const auto& row : cases) {
    json entry{{"id", row.case_id}, {"number", ++number}, {"answers", row.answers}};
    for (const auto& [letter, traits] : row.charts) {
      entry["charts"].push_back(
          {{"letter", letter},
           {"picture",
            radar_chart(letter, spokes, {{"", {traits.scores.begin(), traits.scores.end()}}}, 1, 7)}});
    }
    values["choices"] = row.choices;
    values["cases"].push_back(std::move(entry));
  }
  return sheet.render(values);
}

}  // namespace understudy::persona
