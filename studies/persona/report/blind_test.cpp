#include "studies/persona/report/blind_test.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "core/text_template.hpp"
#include "metrics/significance.hpp"
#include "report/charts.hpp"
#include "report/comparison.hpp"
#include "report/format.hpp"
#include "studies/persona/resources.hpp"

namespace understudy::report {
namespace {

/// By arm, and then by rater and speaker: whether the chart that was chosen is the speaker's.
using matches = std::map<std::string, std::map<std::pair<std::string, std::string>, bool>>;

/// All raters judge the same answers of a speaker, so it is speakers that are counted: each has one
/// difference, their raters' mean. With one rater this is McNemar's test.
json test_between(matches& found, const std::string& method, const std::string& against, std::uint64_t seed) {
  std::map<std::string, metrics::running_mean> gap_by_speaker;
  std::uint64_t only_first = 0;
  std::uint64_t only_second = 0;
  for (const auto& [by, is_match] : found[method]) {
    if (const auto other = found[against].find(by); other != found[against].end()) {
      gap_by_speaker[by.second].add((is_match ? 1 : 0) - (other->second ? 1 : 0));
      only_first += is_match && !other->second ? 1 : 0;
      only_second += other->second && !is_match ? 1 : 0;
    }
  }
  std::vector<double> gaps;
  std::ranges::transform(gap_by_speaker, std::back_inserter(gaps),
                         [](const auto& each) { return each.second.estimate().mean; });
  const auto p = metrics::paired_permutation(gaps, seed, metrics::alternative::two_sided).p_value;
  return {{"method", method},          {"against", against},          {"n", gaps.size()},
          {"only_method", only_first}, {"only_against", only_second}, {"p", p},
          {"p_two_sided", p}};
}

json describe_matches(matches found, const json& design, const inference& rules) {
  if (found.empty()) {
    return nullptr;
  }
  json made{{"arms", json::array()}, {"tests", json::array()}};
  for (const auto& condition : design.at("conditions")) {
    const auto method = text_at(condition, "method");
    for (const auto& earlier : made.at("arms")) {
      made["tests"].push_back(test_between(found, method, earlier.at("method"), rules.seed));
    }
    made["arms"].push_back(
        {{"method", method},
         {"matches", std::ranges::count_if(found[method], [](const auto& each) { return each.second; })},
         {"ratings", found[method].size()}});
  }
  add_holm_correction(made.at("tests"), rules.significance);
  return made;
}

section matches_section(const json& rated, std::string subject, const std::string& source) {
  if (rated.is_null()) {
    return {};
  }
  section made{.table = {std::move(subject),
                         {{"method", "matches", "ratings", "share"}},
                         source + " By chance, half would match. p is for a two-sided permutation test over "
                                  "speakers, with Holm's correction."}};
  const auto& arms = rated.at("arms");
  for (std::size_t i = 0; i + 1 < arms.size(); ++i) {
    made.table.rows.front().push_back("p against " + text_at(arms[i], "method"));
  }
  for (const auto& arm : arms) {
    const double count = arm.at("ratings");
    auto& row = made.table.rows.emplace_back(std::vector<std::string>{
        arm.at("method"), to_text(arm.at("matches")), to_text(arm.at("ratings")),
        format_percent(count > 0 ? json(arm.at("matches").get<double>() / count) : json())});
    for (const auto& test : rated.at("tests")) {
      if (test.at("method") == arm.at("method")) {
        row.push_back(fmt::format("{:.2g}", p_value_in(test)));
      }
    }
    row.resize(made.table.rows.front().size(), "-");
  }
  return made;
}

}  // namespace

std::string render_rating_sheet(std::vector<json> cases, bool in_japanese) {
  static const text_template sheet{persona::resources().at("report/rating_sheet.mustache"),
                                   text_template::escaping::html};
  const std::vector<std::string> japanese_traits{"開放性", "誠実性", "外向性", "協調性", "神経症傾向"};
  std::ranges::sort(cases, {}, [](const json& each) { return text_at(each, "case"); });
  json values{{"japanese", in_japanese}, {"count", cases.size()}};
  for (const auto& each : cases) {
    json shown{{"id", each.at("case")},
               {"number", member(values, "cases").size() + 1},
               {"answers", each.at("answers")}};
    for (const auto& [letter, traits] : each.at("charts").items()) {
      shown["charts"].push_back(
          {{"letter", letter},
           {"picture", radar_chart(letter, in_japanese ? japanese_traits : names_in(traits),
                                   {{"", {traits.begin(), traits.end()}}}, 1, 7)}});
    }
    values["choices"] = each.at("choices");
    values["cases"].push_back(std::move(shown));
  }
  return sheet.render(values);
}

json digest_ratings(const std::vector<json>& cases, const std::vector<json>& ratings, const json& design,
                    const inference& rules) {
  if (cases.empty()) {
    return nullptr;
  }
  matches by_people;
  matches by_model;
  const auto note = [](matches& into, const json& rated, const std::string& rater, const json& choice) {
    into[rated.at("method")][{rater, rated.at("speaker")}] = choice == rated.at("right");
  };
  std::set<std::string> raters;
  std::size_t unmatched = 0;
  for (const auto& rating : ratings) {
    const auto rated =
        std::ranges::find(cases, rating.at("case"), [](const json& each) { return each.at("case"); });
    if (rated == cases.end()) {
      ++unmatched;
    } else {
      note(by_people, *rated, *raters.insert(rating.at("rater")).first, rating.at("choice"));
    }
  }
  for (const auto& each : cases) {
    if (!each.at("judges_choice").is_null()) {
      note(by_model, each, "judge", each.at("judges_choice"));
    }
  }
  return {{"cases", cases.size()},
          {"raters", raters.size()},
          {"unmatched", unmatched},
          {"people", describe_matches(std::move(by_people), design, rules)},
          {"model_labelled", describe_matches(std::move(by_model), design, rules)}};
}

std::vector<section> rating_sections(const json& digested) {
  return {matches_section(member(digested, "people"), "blind test",
                          fmt::format("Raters: {}.", to_text(member(digested, "raters")))),
          matches_section(member(digested, "model_labelled"), "blind test, model-labelled",
                          "These choices are model-labelled: a judge model made them, and no person.")};
}

}  // namespace understudy::report
