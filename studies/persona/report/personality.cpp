#include "studies/persona/report/personality.hpp"

#include <fmt/format.h>

#include <cmath>
#include <ranges>

#include "core/text.hpp"
#include "metrics/significance.hpp"
#include "report/charts.hpp"
#include "report/comparison.hpp"
#include "report/estimates.hpp"
#include "report/format.hpp"

namespace understudy::report {
namespace {

constexpr std::size_t radar_charts_max = 24;

/// The speakers who have an error in every arm that has any.
std::set<std::string> common_speakers(const json& speakers) {
  std::map<std::string, std::size_t> arms_by_speaker;
  std::set<std::string> arms;
  for (const auto& one : speakers) {
    if (one.at("mse").is_number()) {
      ++arms_by_speaker[one.at("speaker")];
      arms.insert(text_at(one, "method"));
    }
  }
  std::set<std::string> common;
  for (const auto& [speaker, count] : arms_by_speaker) {
    if (count == arms.size()) {
      common.insert(speaker);
    }
  }
  return common;
}

/// The error, over those speakers, of giving each of them the same scores. Null without any `guess`.
json error_of_guess(const json& design, const std::set<std::string>& counted, const json& guess) {
  metrics::running_mean error;
  for (const auto& speaker : design.at("data").at("speakers")) {
    for (const auto& [trait, real] : speaker.at("traits").items()) {
      if (counted.contains(speaker.at("id")) && !guess.is_null()) {
        error.add(
            std::pow((guess.is_object() ? guess.at(trait) : guess).get<double>() - real.get<double>(), 2));
      }
    }
  }
  return mean_or_null(error);
}

/// " Always answering 4 scores 1.32, and the corpus's mean 1.03.", or "".
std::string floors_in_words(const json& questionnaire) {
  const auto& [middle, mean] =
      std::tie(questionnaire.at("floors").at("midpoint"), questionnaire.at("floors").at("corpus_mean"));
  return middle.is_null() ? ""
                          : fmt::format(" Always answering 4 scores {}{}.", format_mean(middle),
                                        mean.is_null() ? "" : ", and the corpus's mean " + format_mean(mean));
}

/// Its errors are over the `counted` speakers.
json describe_arm(const json& speakers, const std::set<std::string>& counted, const json& method,
                  double level) {
  metrics::running_mean error;
  metrics::running_mean spread;
  std::map<std::string, metrics::running_mean> error_by_trait;
  json arm{{"method", method}, {"mse", nullptr}, {"mse_by_trait", json::object()}, {"spread", nullptr}};
  int asked = 0;
  int unreadable = 0;
  for (const auto& one : speakers) {
    if (one.at("method") != method) {
      continue;
    }
    asked += one.at("answers").get<int>();
    unreadable += one.at("unreadable").get<int>();
    const bool is_counted = counted.contains(one.at("speaker"));
    for (const auto& [trait, real] : one.at("real").items()) {
      if (const auto& score = one.at("traits").at(trait); score.is_number() && is_counted) {
        error_by_trait[trait].add(std::pow(score.get<double>() - real.get<double>(), 2));
      }
      if (const auto& deviation = one.at("spread").at(trait); deviation.is_number()) {
        spread.add(deviation);
      }
      arm["mse_by_trait"][trait] = mean_or_null(error_by_trait[trait]);
    }
    if (one.at("mse").is_number() && is_counted) {
      error.add(one.at("mse"));
    }
  }
  auto overall = error.estimate(level);
  if (overall.ci95) {
    overall.ci95->first = std::max(overall.ci95->first, 0.0);
    overall.ci->first = std::max(overall.ci->first, 0.0);
  }
  arm.update({{"mse", describe(overall)},
              {"spread", mean_or_null(spread)},
              {"answers", asked},
              {"unreadable", unreadable}});
  return arm;
}

/// Whether `method` has the lower error, on the speakers who have one in both.
json test_arms(const json& speakers, const json& method, const json& against, std::uint64_t seed) {
  std::vector<double> differences;
  metrics::running_mean gap;
  for (const auto& one : speakers) {
    const auto other = std::ranges::find_if(speakers, [&](const json& each) {
      return each.at("speaker") == one.at("speaker") && each.at("method") == against &&
             each.at("mse").is_number();
    });
    if (one.at("method") == method && one.at("mse").is_number() && other != speakers.end()) {
      gap.add(differences.emplace_back(one.at("mse").get<double>() - other->at("mse").get<double>()));
    }
  }
  return {{"method", method},
          {"against", against},
          {"n", differences.size()},
          {"difference", mean_or_null(gap)},
          {"p", metrics::paired_permutation(differences, seed, metrics::alternative::less).p_value},
          {"p_two_sided",
           metrics::paired_permutation(differences, seed, metrics::alternative::two_sided).p_value}};
}

section errors_section(const json& questionnaire) {
  section made{
      .table = {"personality",
                {{"method", "MSE", "O", "C", "E", "A", "N", "spread", "speakers", "unreadable"}},
                fmt::format("Squared error of the scores on {}, from 1 to 7: lower is better. Spread is the "
                            "standard deviation across the eight prompt forms.{}",
                            text_at(questionnaire, "scale"), floors_in_words(questionnaire))}};
  std::vector<measured> bars;
  for (const auto& arm : questionnaire.at("arms")) {
    const auto& error = arm.at("mse");
    auto& row = made.table.rows.emplace_back(
        std::vector<std::string>{arm.at("method"), format_score(error.at("mean"))});
    std::ranges::transform(arm.at("mse_by_trait"), std::back_inserter(row), format_mean);
    row.insert(row.end(),
               {format_mean(arm.at("spread")), to_text(error.at("n")),
                fmt::format("{} of {}", to_text(arm.at("unreadable")), to_text(arm.at("answers")))});
    if (error.at("n") > 0) {
      bars.push_back({arm.at("method"), error.at("mean"), interval_in(error), 0, bars.size()});
    }
  }
  const auto& floor = questionnaire.at("floors").at("corpus_mean");
  made.figures = {
      interval_chart("mean squared error", bars,
                     floor.is_null() ? std::nullopt : std::optional{measured{"corpus mean", floor}})};
  return made;
}

section scores_section(const json& questionnaire) {
  section made{.table = {"trait scores", {{"speaker", "method", "O", "C", "E", "A", "N", "MSE"}}},
               .in_terminal = false};
  const auto add_row = [&](const json& one, const std::string& method, const json& scores,
                           const json& error) {
    auto& row = made.table.rows.emplace_back(std::vector<std::string>{one.at("speaker"), method});
    std::ranges::transform(scores, std::back_inserter(row), format_mean);
    row.push_back(format_mean(error));
  };
  std::map<std::string, std::vector<outline>> outlines;
  std::vector<std::string> spokes;
  for (const auto& one : questionnaire.at("speakers")) {
    auto& own = outlines[one.at("speaker")];
    if (own.empty()) {
      add_row(one, "real", one.at("real"), nullptr);
      own.push_back({"real", {one.at("real").begin(), one.at("real").end()}});
      spokes = names_in(one.at("real"));
    }
    add_row(one, one.at("method"), one.at("traits"), one.at("mse"));
    if (one.at("mse").is_number()) {
      own.push_back({one.at("method"), {one.at("traits").begin(), one.at("traits").end()}});
    }
  }
  for (const auto& [speaker, series] : outlines) {
    made.figures.push_back(made.figures.size() < radar_charts_max ? radar_chart(speaker, spokes, series, 1, 7)
                                                                  : "");
  }
  return made;
}

}  // namespace

void personality_digest::add(const json& row) {
  auto& given = answers_[{row.at("speaker"), row.at("method")}];
  ++given.asked;
  if (!row.at("score").is_null()) {
    given.scores[{row.at("trait"), row.at("form"), row.at("item")}] = row.at("score");
  }
}

std::set<personality_digest::item_key> personality_digest::common_items(const std::string& speaker) const {
  std::optional<std::set<item_key>> common;
  for (const auto& [whose, given] : answers_) {
    if (whose.first == speaker && given.are_enough()) {
      const auto items = given.scores | std::views::keys;
      common = common.value_or(std::set(items.begin(), items.end()));
      std::erase_if(*common, [&](const item_key& item) { return !given.scores.contains(item); });
    }
  }
  return common.value_or(std::set<item_key>{});
}

/// A trait's score is the mean of its means in each form. Without all five there is no overall error.
json personality_digest::describe_speaker(const json& speaker, const std::string& method,
                                          const answers& given, const std::set<item_key>& counted) {
  std::map<std::string, std::map<std::string, metrics::running_mean>> by_trait;
  for (const auto& [item, score] : given.scores) {
    if (given.are_enough() && counted.contains(item)) {
      by_trait[std::get<0>(item)][std::get<1>(item)].add(score);
    }
  }
  json described{{"speaker", speaker.at("id")}, {"method", method}, {"real", speaker.at("traits")}};
  metrics::running_mean error;
  for (const auto& [trait, real] : speaker.at("traits").items()) {
    metrics::running_mean score;
    auto by_form = json::object();
    if (const auto answered = by_trait.find(trait); answered != by_trait.end()) {
      for (const auto& [form, mean] : answered->second) {
        score.add(by_form[form] = mean.estimate().mean);
      }
      error.add(std::pow(score.estimate().mean - real.get<double>(), 2));
    }
    described["traits"][trait] = mean_or_null(score);
    described["spread"][trait] = by_form.size() > 1 ? json(score.deviation()) : json();
    described["by_form"][trait] = std::move(by_form);
  }
  described.update({{"mse", error.estimate().n == speaker.at("traits").size() ? mean_or_null(error) : json()},
                    {"answers", given.asked},
                    {"unreadable", given.asked - std::ssize(given.scores)}});
  return described;
}

json personality_digest::document(const json& design, const inference& rules) const {
  if (answers_.empty()) {
    return nullptr;
  }
  json speakers;
  for (const auto& speaker : design.at("data").at("speakers")) {
    for (const auto& condition : design.at("conditions")) {
      if (const auto found = answers_.find({speaker.at("id"), condition.at("method")});
          found != answers_.end()) {
        speakers.push_back(
            describe_speaker(speaker, found->first.second, found->second, common_items(speaker.at("id"))));
      }
    }
  }
  json made{
      {"scale", design.at("data").at("questionnaire")}, {"arms", json::array()}, {"tests", json::array()}};
  const auto counted = common_speakers(speakers);
  for (const auto& condition : design.at("conditions")) {
    auto arm = describe_arm(speakers, counted, condition.at("method"), rules.level());
    if (arm.at("answers") == 0) {
      continue;
    }
    for (const auto& earlier : made.at("arms")) {
      made["tests"].push_back(test_arms(speakers, arm.at("method"), earlier.at("method"), rules.seed));
    }
    made["arms"].push_back(std::move(arm));
  }
  add_holm_correction(made.at("tests"), rules.significance);
  constexpr int midpoint = 4;
  made["floors"] = {
      {"midpoint", error_of_guess(design, counted, midpoint)},
      {"corpus_mean", error_of_guess(design, counted, member(design.at("data"), "mean_traits"))}};
  made["speakers"] = std::move(speakers);
  return made;
}

std::vector<section> personality_sections(const json& questionnaire) {
  if (questionnaire.is_null()) {
    return {};
  }
  section tests{.table = {"personality, arm against arm",
                          {{"method", "against", "MSE difference", "speakers", "p"}},
                          "p is for a two-sided permutation test, with Holm's correction."}};
  for (const auto& test : questionnaire.at("tests")) {
    tests.table.rows.push_back({test.at("method"), test.at("against"), format_score(test.at("difference")),
                                to_text(test.at("n")), fmt::format("{:.2g}", p_value_in(test))});
  }
  return {errors_section(questionnaire), tests.table.rows.size() > 1 ? tests : section{},
          scores_section(questionnaire)};
}

std::string personality_finding(const json& questionnaire) {
  std::multimap<double, std::string> by_error;
  for (const auto& arm : member(questionnaire, "arms")) {
    if (const auto& mean = arm.at("mse").at("mean"); mean.is_number()) {
      by_error.emplace(mean, fmt::format("{} for {}", format_mean(mean), text_at(arm, "method")));
    }
  }
  std::vector<std::string> parts;
  std::ranges::transform(by_error, std::back_inserter(parts), [](const auto& each) { return each.second; });
  auto finding = parts.empty() ? ""
                               : fmt::format("The squared error in personality is {}.{}", join(parts, ", "),
                                             floors_in_words(questionnaire));
  for (const auto& arm : member(questionnaire, "arms")) {
    if (arm.at("mse").at("mean").is_null()) {
      finding +=
          fmt::format(" On personality {} gets no score: {} of its {} answers are unreadable.",
                      text_at(arm, "method"), to_text(arm.at("unreadable")), to_text(arm.at("answers")));
    }
  }
  return trimmed(std::move(finding));
}

}  // namespace understudy::report
