#include "studies/panel/report/measures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace understudy::panel {
namespace {

constexpr double lowest_promoter = 9;
constexpr double lowest_passive = 7;

/// Rounds, so that a distribution of free numbers has a bounded size.
double to_three_digits(double number) {
  return std::strtod(fmt::format("{:.3g}", number).c_str(), nullptr);
}

numeric_answer of_number(const stored_question& question, double number,
                         std::span<const double> distribution) {
  numeric_answer result{number};
  result.shares.reserve(std::max<std::size_t>(distribution.size(), 1));
  for (const double share : distribution) {
    result.shares.emplace_back(question.min.value() + static_cast<double>(result.shares.size()), share);
  }
  if (result.shares.empty()) {
    result.shares.emplace_back(question.has_points() ? std::round(number) : to_three_digits(number), 1);
  } else {
    result.value = question.min.value();
    for (std::size_t point = 0; point < distribution.size(); ++point) {
      result.value += static_cast<double>(point) * distribution[point];
    }
  }
  return result;
}

numeric_answer of_options(const stored_question& question, const json& answer,
                          std::span<const double> distribution) {
  const auto index_of = [&](const std::string& name) {
    return std::ranges::find(question.options, name) - question.options.begin();
  };
  numeric_answer result;
  if (!distribution.empty()) {
    for (const double share : distribution) {
      result.shares.emplace_back(result.shares.size(), share);
    }
  } else if (question.is(survey::question_type::sum)) {
    for (const auto& [name, amount] : answer.items()) {
      result.shares.emplace_back(index_of(name), amount.get<double>() / static_cast<double>(question.total));
    }
  } else {
    result.ranks.resize(question.is(survey::question_type::rank) ? question.options.size() : 0);
    for (double rank = 1; const auto& name : answer) {
      const auto index = index_of(name.get_ref<const std::string&>());
      if (result.ranks.empty() || rank == 1) {
        result.shares.emplace_back(index, 1);
      }
      if (!result.ranks.empty()) {
        result.ranks.at(index) = rank++;
      }
    }
  }
  result.value = result.share_at(0);
  return result;
}

void add_scale_summaries(std::vector<measure>& measures, const stored_question& question) {
  const auto lowest = question.min.value();
  const auto highest = question.max.value();
  if (question.is(survey::question_type::nps)) {
    measures.push_back({measure_kind::net, "Promoters (9-10)", {9, 10}});
    measures.push_back({measure_kind::net, "Passives (7-8)", {7, 8}});
    measures.push_back({measure_kind::net, "Detractors (0-6)", {0, 1, 2, 3, 4, 5, 6}});
    measures.push_back({measure_kind::nps, "Net Promoter Score"});
  } else if (question.points() > 3) {
    measures.push_back({measure_kind::top_two, "Top two", {highest - 1, highest}});
    measures.push_back({measure_kind::bottom_two, "Bottom two", {lowest, lowest + 1}});
  }
}

}  // namespace

numeric_answer numeric_answer::of(const stored_question& question, const json& answer,
                                  std::span<const double> distribution) {
  if (answer.is_string()) {
    if (const auto match = std::ranges::find(question.missing, answer.get_ref<const std::string&>());
        match != question.missing.end()) {
      return {.outside = match - question.missing.begin()};
    }
  }
  if (question.is_numeric()) {
    return of_number(question, answer, distribution);
  }
  return question.has_options() ? of_options(question, answer, distribution) : numeric_answer{};
}

double numeric_answer::share_at(double key) const {
  const auto entry = std::ranges::find(shares, key, &std::pair<double, double>::first);
  return entry == shares.end() ? 0 : entry->second;
}

std::optional<std::pair<double, double>> measure::range_in(const stored_question& question) const {
  switch (kind) {
    case measure_kind::mean:
      return question.min && question.max ? std::optional{std::pair{*question.min, *question.max}}
                                          : std::nullopt;
    case measure_kind::nps:
      return std::pair{-100, 100};
    case measure_kind::mean_rank:
      return std::pair{1, question.options.size()};
    default:
      return std::pair{0, scale};
  }
}

std::optional<double> measure::value_in(const numeric_answer& answer) const {
  if (kind == measure_kind::outside) {
    return answer.outside == static_cast<std::size_t>(keys.front()) ? 1 : 0;
  }
  if (answer.outside) {
    return std::nullopt;
  }
  if (kind == measure_kind::mean || kind == measure_kind::mean_rank) {
    return kind == measure_kind::mean ? answer.value
                                      : answer.ranks.at(static_cast<std::size_t>(keys.front()));
  }
  double sum = 0;
  for (const auto& [key, share] : answer.shares) {
    if (kind == measure_kind::nps) {
      sum +=
          100 * share * (static_cast<int>(key >= lowest_promoter) - static_cast<int>(key < lowest_passive));
    } else if (std::ranges::count(keys, key) > 0) {
      sum += share;
    }
  }
  // A net of a multi counts a person once, however many of its options they chose.
  return kind == measure_kind::nps ? sum : scale * std::min(sum, 1.0);
}

std::vector<measure> measures_of(const stored_question& question) {
  const double first_key = question.has_points() ? question.min.value() : 0;
  const bool is_sum = question.is(survey::question_type::sum);
  const auto names =
      question.is(survey::question_type::text) ? std::vector<std::string>{} : question.answer_names();
  std::vector<measure> measures;
  measures.reserve(2 * names.size());
  for (double key = first_key; const auto& name : names) {
    measures.push_back({is_sum ? measure_kind::amount : measure_kind::option,
                        name,
                        {key++},
                        is_sum ? static_cast<double>(question.total) : 1});
  }
  for (std::size_t option = 0; question.is(survey::question_type::rank) && option < names.size(); ++option) {
    measures.push_back({measure_kind::mean_rank, names[option], {static_cast<double>(option)}});
  }
  for (const auto& [name, members] : question.nets) {
    std::ranges::transform(members,
                           std::back_inserter(measures.emplace_back(measure{measure_kind::net, name}).keys),
                           [&](std::size_t index) { return first_key + static_cast<double>(index); });
  }
  if (question.has_points()) {
    add_scale_summaries(measures, question);
  }
  if (question.is_numeric()) {
    measures.push_back({measure_kind::mean, "Mean"});
  }
  for (double index = 0; const auto& name : question.missing) {
    measures.push_back({measure_kind::outside, name, {index++}});
  }
  return measures;
}

}  // namespace understudy::panel
