#include "studies/persona/report/personality.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <map>
#include <ranges>
#include <set>
#include <tuple>

#include "core/text.hpp"
#include "metrics/significance.hpp"
#include "report/charts.hpp"
#include "report/format.hpp"
#include "studies/persona/report/radar.hpp"
#include "studies/persona/rows.hpp"

namespace understudy::persona {
namespace {

constexpr std::size_t radar_charts_max = 24;
constexpr int scale_midpoint = 4;

/// A trait, a prompt form and an item's number.
using form_item = std::tuple<std::string, std::string, std::size_t>;

/// One speaker's answers in one arm.
struct answer_sheet {
  std::map<form_item, double> scores;
  std::size_t questions = 0;

  /// A sheet with more than half of its answers unreadable gets no score.
  bool is_usable() const { return 2 * scores.size() >= questions; }
};

/// By arm.
using speaker_sheets = std::map<std::string, answer_sheet>;

/// A trait's score is the mean of its means in each form, over the items that all usable sheets have.
speaker_personality score_sheet(const json& person, const std::string& method, const speaker_sheets& sheets) {
  const auto& sheet = sheets.at(method);
  std::map<std::string, std::map<std::string, metrics::running_mean>> by_trait;
  for (const auto& entry : sheet.scores) {
    const bool is_common = std::ranges::all_of(sheets | std::views::values, [&](const answer_sheet& other) {
      return !other.is_usable() || other.scores.contains(entry.first);
    });
    if (sheet.is_usable() && is_common) {
      by_trait[std::get<0>(entry.first)][std::get<1>(entry.first)].add(entry.second);
    }
  }
  speaker_personality result{.speaker_id = text_at(person, "id"),
                             .method = method,
                             .answers = sheet.questions,
                             .unreadable = sheet.questions - sheet.scores.size()};
  metrics::running_mean error;
  for (const auto& [name, real] : person.at("traits").items()) {
    auto& trait = result.traits.emplace_back(trait_result{name, real});
    metrics::running_mean score;
    for (const auto& [form, mean] : by_trait[name]) {
      score.add(trait.by_form[form] = mean.estimate().mean);
    }
    trait.score = report::mean_of(score);
    if (trait.score) {
      error.add(std::pow(*trait.score - trait.real, 2));
    }
    if (trait.by_form.size() > 1) {
      trait.spread = score.deviation();
    }
  }
  if (error.estimate().n == result.traits.size()) {
    result.mse = report::mean_of(error);
  }
  return result;
}

/// The speakers who have an error in every arm that has any.
std::set<std::string> common_speakers(const std::vector<speaker_personality>& speakers) {
  std::map<std::string, std::size_t> arms_by_speaker;
  std::set<std::string> arms;
  for (const auto& result : speakers) {
    if (result.mse) {
      ++arms_by_speaker[result.speaker_id];
      arms.insert(result.method);
    }
  }
  std::set<std::string> common;
  for (const auto& [id, count] : arms_by_speaker) {
    if (count == arms.size()) {
      common.insert(id);
    }
  }
  return common;
}

/// The error, over the `common` speakers, of giving each of them the same score for a trait.
std::optional<double> error_of_guess(const json& speakers, const std::set<std::string>& common,
                                     const std::function<double(const std::string& trait)>& guess) {
  metrics::running_mean error;
  for (const auto& person : speakers) {
    for (const auto& [trait, real] : person.at("traits").items()) {
      if (common.contains(text_at(person, "id"))) {
        error.add(std::pow(guess(trait) - real.get<double>(), 2));
      }
    }
  }
  return report::mean_of(error);
}

arm_personality summarise_arm(const std::vector<speaker_personality>& speakers,
                              const std::set<std::string>& common, const std::string& method, double level) {
  arm_personality total{method};
  metrics::running_mean error;
  metrics::running_mean spread;
  std::map<std::string, metrics::running_mean> error_by_trait;
  for (const auto& result : speakers) {
    if (result.method != method) {
      continue;
    }
    total.answers += result.answers;
    total.unreadable += result.unreadable;
    total.mse_by_trait.clear();
    const bool is_common = common.contains(result.speaker_id);
    for (const auto& trait : result.traits) {
      if (trait.score && is_common) {
        error_by_trait[trait.name].add(std::pow(*trait.score - trait.real, 2));
      }
      if (trait.spread) {
        spread.add(*trait.spread);
      }
      total.mse_by_trait.emplace_back(trait.name, report::mean_of(error_by_trait[trait.name]));
    }
    if (result.mse && is_common) {
      error.add(*result.mse);
    }
  }
  total.mse = report::estimate::of(error.estimate(level));
  for (auto* ends : {&total.mse.bounds.ci95, &total.mse.bounds.ci}) {
    if (*ends) {
      (*ends)->first = std::max((*ends)->first, 0.0);
    }
  }
  total.spread = report::mean_of(spread);
  return total;
}

personality_test test_arms(const std::vector<speaker_personality>& speakers, const std::string& method,
                           const std::string& against, std::uint64_t seed) {
  std::vector<double> differences;
  metrics::running_mean gap;
  for (const auto& result : speakers) {
    const auto other = std::ranges::find_if(speakers, [&](const speaker_personality& entry) {
      return entry.speaker_id == result.speaker_id && entry.method == against;
    });
    if (result.method == method && result.mse && other != speakers.end() && other->mse) {
      gap.add(differences.emplace_back(*result.mse - *other->mse));
    }
  }
  return {method,
          against,
          differences.size(),
          report::mean_of(gap),
          {{metrics::paired_permutation(differences, seed, metrics::alternative::less).p_value},
           {metrics::paired_permutation(differences, seed, metrics::alternative::two_sided).p_value}}};
}

report::section errors_section(const personality_results& results) {
  report::result_table table{"personality",
                             {{"method", "MSE", "O", "C", "E", "A", "N", "spread", "speakers", "unreadable"}},
                             fmt::format("Squared error of the scores on {}, from 1 to 7: lower is better. "
                                         "Spread is the standard deviation across the eight prompt forms.{}",
                                         results.scale, results.guesses_sentence())};
  std::vector<report::chart_point> errors;
  for (const auto& total : results.arms) {
    auto& row =
        table.rows.emplace_back(report::table_row{total.method, report::format_score(total.mse.mean)});
    std::ranges::transform(total.mse_by_trait | std::views::values, std::back_inserter(row),
                           report::format_mean);
    row.insert(row.end(), {report::format_mean(total.spread), std::to_string(total.mse.n),
                           fmt::format("{} of {}", total.unreadable, total.answers)});
    if (total.mse.mean) {
      errors.push_back({total.method, *total.mse.mean, total.mse.bounds.shown(), 0, errors.size()});
    }
  }
  std::optional<report::chart_point> reference;
  if (results.corpus_mean_error) {
    reference = {"corpus mean", *results.corpus_mean_error};
  }
  return {std::move(table), {report::interval_chart("mean squared error", errors, reference)}};
}

report::section trait_scores_section(const std::vector<speaker_personality>& speakers) {
  report::section scores{.table = {"trait scores", {{"speaker", "method", "O", "C", "E", "A", "N", "MSE"}}},
                         .in_terminal = false};
  std::map<std::string, std::vector<radar_series>> series_by_speaker;
  std::vector<std::string> spokes;
  for (const auto& result : speakers) {
    auto& series = series_by_speaker[result.speaker_id];
    const auto add = [&](const std::string& name, auto value, std::optional<double> error, bool is_charted) {
      auto& row = scores.table.rows.emplace_back(report::table_row{result.speaker_id, name});
      std::ranges::transform(result.traits, std::back_inserter(row), report::format_mean, value);
      row.push_back(report::format_mean(error));
      if (is_charted) {
        std::ranges::transform(
            result.traits, std::back_inserter(series.emplace_back(radar_series{name}).values),
            [](std::optional<double> score) { return score.value(); }, value);
      }
    };
    if (series.empty()) {
      add("real", &trait_result::real, std::nullopt, true);
      spokes.resize(result.traits.size());
      std::ranges::transform(result.traits, spokes.begin(), &trait_result::name);
    }
    add(result.method, &trait_result::score, result.mse, result.mse.has_value());
  }
  for (const auto& [id, series] : series_by_speaker) {
    if (scores.figures.size() < radar_charts_max) {
      scores.figures.push_back(radar_chart(id, spokes, series, 1, 7));
    }
  }
  return scores;
}

}  // namespace

std::optional<personality_results> personality_results::of(const report::summary_sources& sources) {
  std::map<std::string, speaker_sheets> sheets;
  sources.for_each_row(questionnaire_file, [&](const answer_row& row) {
    auto& sheet = sheets[row.speaker][row.method];
    ++sheet.questions;
    if (row.score) {
      sheet.scores[{row.trait, row.form, row.item}] = *row.score;
    }
  });
  if (sheets.empty()) {
    return std::nullopt;
  }

  const auto& data = sources.schema.data;
  personality_results results{text_at(data, "questionnaire")};
  for (const auto& person : data.at("speakers")) {
    const auto& by_arm = sheets[text_at(person, "id")];
    for (const auto& condition : sources.schema.conditions) {
      if (const auto method = text_at(condition, "method"); by_arm.contains(method)) {
        results.speakers.push_back(score_sheet(person, method, by_arm));
      }
    }
  }
  const auto common = common_speakers(results.speakers);
  for (const auto& condition : sources.schema.conditions) {
    auto total =
        summarise_arm(results.speakers, common, text_at(condition, "method"), sources.inference.level());
    if (total.answers == 0) {
      continue;
    }
    for (const auto& earlier : results.arms) {
      results.tests.push_back(
          test_arms(results.speakers, total.method, earlier.method, sources.inference.seed));
    }
    results.arms.push_back(std::move(total));
  }
  report::correct_family(results.tests, sources.inference.significance);
  results.midpoint_error =
      error_of_guess(data.at("speakers"), common, [](const auto&) { return scale_midpoint; });
  if (const auto& means = member(data, "mean_traits"); !means.is_null()) {
    results.corpus_mean_error = error_of_guess(
        data.at("speakers"), common, [&](const std::string& trait) { return means.at(trait).get<double>(); });
  }
  return results;
}

std::vector<report::section> personality_results::sections() const {
  report::result_table table{"personality, arm against arm",
                             {{"method", "against", "MSE difference", "speakers", "p"}},
                             "p is for a two-sided permutation test, with Holm's correction."};
  for (const auto& test : tests) {
    table.rows.push_back({test.method, test.against, report::format_score(test.difference),
                          std::to_string(test.n), fmt::format("{:.2g}", test.p.two_sided.holm)});
  }
  return {errors_section(*this), tests.empty() ? report::section{} : report::section{table},
          trait_scores_section(speakers)};
}

std::string personality_results::guesses_sentence() const {
  if (!midpoint_error) {
    return "";
  }
  return fmt::format(
      " Always answering {} scores {}{}.", scale_midpoint, report::format_mean(midpoint_error),
      corpus_mean_error ? ", and the corpus's mean " + report::format_mean(corpus_mean_error) : "");
}

std::string personality_results::finding() const {
  std::multimap<double, std::string> by_error;
  std::string unscored;
  for (const auto& total : arms) {
    if (total.mse.mean) {
      by_error.emplace(*total.mse.mean,
                       fmt::format("{} for {}", report::format_mean(total.mse.mean), total.method));
    } else {
      unscored += fmt::format(" On personality {} gets no score: {} of its {} answers are unreadable.",
                              total.method, total.unreadable, total.answers);
    }
  }
  const auto parts = by_error | std::views::values;
  return by_error.empty()
             ? trimmed(std::move(unscored))
             : fmt::format("The squared error in personality is {}.{}{}",
                           join(std::vector(parts.begin(), parts.end()), ", "), guesses_sentence(), unscored);
}

void to_json(json& out, const speaker_personality& result) {
  out = {{"speaker", result.speaker_id}, {"method", result.method}};
  for (const auto& trait : result.traits) {
    out["real"][trait.name] = trait.real;
    out["traits"][trait.name] = report::or_null(trait.score);
    out["spread"][trait.name] = report::or_null(trait.spread);
    out["by_form"][trait.name] = trait.by_form;
  }
  out.update(
      {{"mse", report::or_null(result.mse)}, {"answers", result.answers}, {"unreadable", result.unreadable}});
}

void to_json(json& out, const arm_personality& result) {
  out = {{"method", result.method},        {"mse", result.mse},
         {"mse_by_trait", json::object()}, {"spread", report::or_null(result.spread)},
         {"answers", result.answers},      {"unreadable", result.unreadable}};
  for (const auto& [trait, error] : result.mse_by_trait) {
    out["mse_by_trait"][trait] = report::or_null(error);
  }
}

void to_json(json& out, const personality_test& test) {
  out = {{"method", test.method},
         {"against", test.against},
         {"n", test.n},
         {"difference", report::or_null(test.difference)}};
  to_json(out, test.p);
}

void to_json(json& out, const personality_results& results) {
  out = {{"scale", results.scale},
         {"arms", results.arms},
         {"tests", results.tests},
         {"floors",
          {{"midpoint", report::or_null(results.midpoint_error)},
           {"corpus_mean", report::or_null(results.corpus_mean_error)}}},
         {"speakers", results.speakers}};
}

}  // namespace understudy::persona
