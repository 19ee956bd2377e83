#include "studies/panel/report/validity/scorecard.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "report/estimates.hpp"

namespace understudy::panel {
namespace {

using report::or_null;

std::vector<std::string> uses_that_are(const validity_scorecard& card, fitness state) {
  std::vector<std::string> uses;
  for (const auto& [name, its_state] :
       {std::pair{"levels", card.levels}, {"ranking", card.ranking}, {"segments", card.segments}}) {
    if (its_state == state) {
      uses.emplace_back(name);
    }
  }
  return uses;
}

std::string listed(std::span<const std::string> words, std::string_view conjunction) {
  return words.size() == 1
             ? words.front()
             : fmt::format("{} {} {}", join(words.first(words.size() - 1), ", "), conjunction, words.back());
}

json contenders_as_json(const closeness_by_contender& table, bool is_overall) {
  json out;
  for (std::size_t index = 0; const auto& figures : table) {
    auto& entry = out[std::string{contender_names.names.at(index++)}] = {
        {"gap", or_null(figures.gap)},
        {"total_variation", or_null(figures.total_variation)},
        {"correlation", or_null(figures.correlation)},
        {"spread", or_null(figures.spread)}};
    if (is_overall) {
      entry["ranking"] = or_null(figures.ranking);
      entry["segments"] = or_null(figures.segments);
    }
  }
  return out;
}

json cell_as_json(const cell_score& cell) {
  auto groups = json::array();
  for (const auto& group : cell.groups) {
    groups.push_back({{"column", group.column},
                      {"group", group.group},
                      {"real_n", group.real_n},
                      {"real", group.real},
                      {"simulated", group.simulated}});
  }
  return {{"question", cell.question_id},
          {"concept", or_null(cell.concept_id)},
          {"same_people", cell.same_people},
          {"real_n", cell.real_n},
          {"real", cell.real},
          {"simulated", cell.simulated},
          {"methods", contenders_as_json(cell.contenders, false)},
          {"transfer", or_null(cell.transfer)},
          {"transfer_without_siblings", or_null(cell.transfer_without_siblings)},
          {"segments", std::move(groups)}};
}

}  // namespace

std::string validity_scorecard::verdict() const {
  const auto fit = uses_that_are(*this, fitness::fit);
  const auto unfit = uses_that_are(*this, fitness::unfit);
  const auto unknown = uses_that_are(*this, fitness::unknown);
  std::vector<std::string> sentences;
  if (!fit.empty()) {
    sentences.push_back(fmt::format("The panel is fit for {}{}.", listed(fit, "and"),
                                    unfit.empty() ? "" : ", but unfit for " + listed(unfit, "and")));
  } else if (!unfit.empty()) {
    sentences.push_back(fmt::format("The panel is unfit for {}{}.", listed(unfit, "and"),
                                    unknown.empty() ? ": on its own it is fit for nothing" : ""));
  }
  if (!unknown.empty()) {
    sentences.push_back(fmt::format("The real answers cannot tell whether {} good for {}.",
                                    sentences.empty() ? "the panel is" : "it is", listed(unknown, "or")));
  }
  return join(sentences, " ");
}

void to_json(json& out, const validity_scorecard& card) {
  out = {{"verdict", card.verdict()},
         {"fit_for", uses_that_are(card, fitness::fit)},
         {"levels", fitness_names[card.levels]},
         {"ranking", fitness_names[card.ranking]},
         {"segments", fitness_names[card.segments]},
         {"worth", or_null(card.worth)},
         {"clear_pairs", card.clear_pairs},
         {"pairs_in_order", card.pairs_in_order},
         {"methods", contenders_as_json(card.contenders, true)},
         {"transfer", or_null(card.transfer)},
         {"transfer_without_siblings", or_null(card.transfer_without_siblings)},
         {"real_people", card.real_people},
         {"prediction_correlation", or_null(card.prediction_correlation)},
         {"imbalances", card.imbalances},
         {"questions", json::array()}};
  for (const auto& cell : card.cells) {
    out["questions"].push_back(cell_as_json(cell));
  }
}

}  // namespace understudy::panel
