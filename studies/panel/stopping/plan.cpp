#include "studies/panel/stopping/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <tuple>

#include "core/text.hpp"
#include "report/estimates.hpp"
#include "studies/panel/interviews.hpp"

namespace understudy::panel {
namespace {

/// What the setting `measure` calls it.
std::string setting_name_of(const measure& row) {
  const bool is_named_by_kind = row.kind == measure_kind::mean || row.kind == measure_kind::nps ||
                                row.kind == measure_kind::top_two || row.kind == measure_kind::bottom_two;
  return is_named_by_kind ? std::string{measure_kind_names[row.kind]} : row.label;
}

std::size_t named_measure(const std::string& name, const stored_question& question,
                          const std::vector<measure>& measures) {
  std::vector<std::string> names(measures.size());
  std::ranges::transform(measures, names.begin(), setting_name_of);
  const auto match = std::ranges::find(names, name);
  if (match == names.end()) {
    stop_settings::refuse("measure", fmt::format("is \"{}\", which the question {} does not have. {}", name,
                                                 question.id, suggest(name, names)));
  }
  return match - names.begin();
}

/// For each candidate, the index of its measure. Those of the options come first, and then a ranking's mean
/// ranks.
std::vector<std::size_t> choose_measures(const std::string& name, const stored_question& question,
                                         const std::vector<measure>& measures, std::size_t concepts) {
  if (question.across_concepts && !name.empty()) {
    stop_settings::refuse(
        "measure",
        fmt::format("is not for the question {}, whose options are the concepts. Remove it.", question.id));
  }
  if (question.has_options() && !question.is_per_concept() && name.empty()) {
    std::vector<std::size_t> each(question.across_concepts ? concepts : question.options.size());
    std::iota(each.begin(), each.end(),
              question.is(survey::question_type::rank) ? question.options.size() : 0);
    return each;
  }
  const auto* const usual = question.is(survey::question_type::nps) ? "nps" : "mean";
  const auto index = name.empty() && question.has_options()
                         ? 0
                         : named_measure(name.empty() ? usual : name, question, measures);
  std::vector<std::size_t> same(question.is_per_concept() ? concepts : 1, index);
  return same;
}

}  // namespace

stop_plan stop_plan::make(const stop_settings& stop, const survey::survey_settings& settings,
                          const stored_panel& panel, const weight_spread& weights, double significance) {
  stop_plan plan{.question = panel.question_index_of(stop.question)};
  const auto& question = panel.questions.at(plan.question);
  const auto measures = measures_of(question);
  plan.measures = choose_measures(stop.measure, question, measures, panel.concepts.size());
  plan.are_concepts = question.is_per_concept() || question.across_concepts;
  // Otherwise later respondents would remember fewer concepts than earlier ones.
  plan.drops_concepts =
      stop.seeks_leader && std::ranges::none_of(settings.questions, &survey::question::recalls_concepts);
  plan.units = panel.everybody.size * count_interviews(settings, panel.concepts.size());

  const auto& followed = measures.at(plan.measures.front());
  auto& design = plan.design;
  std::tie(design.lowest, design.highest) = followed.range_in(question).value();
  design.people = panel.everybody.size;
  design.weight_max = weights.largest;
  design.mean_squared_weight = weights.squares / static_cast<double>(design.people);
  design.significance = significance;
  design.margin = stop.margin;
  design.candidates = plan.measures.size();
  design.seeks_leader = stop.seeks_leader;
  design.lowest_wins = stop.best.empty() ? followed.kind == measure_kind::mean_rank ||
                                               followed.kind == measure_kind::bottom_two
                                         : stop.best == "lowest";
  design.people_min = stop.min_size;
  design.growth = stop.growth;

  if (stop.seeks_leader && (!plan.are_concepts || design.candidates < 2)) {
    stop_settings::refuse("leader",
                          "needs a question about two or more concepts. Give a margin in its place.");
  }
  if (stop.margin >= (design.highest - design.lowest) / 2) {
    stop_settings::refuse(
        "margin",
        fmt::format("is too wide for a figure that runs from {:g} to {:g}. Give it in those units{}.",
                    design.lowest, design.highest, followed.is_share() ? ": 5 points are 0.05" : ""));
  }
  return plan;
}

void to_json(json& out, const stop_plan& plan) {
  const auto& design = plan.design;
  out = {{"question", plan.question},
         {"measures", plan.measures},
         {"are_concepts", plan.are_concepts},
         {"drops_concepts", plan.drops_concepts},
         {"units", plan.units},
         {"lowest", design.lowest},
         {"highest", design.highest},
         {"weight_max", design.weight_max},
         {"mean_squared_weight", design.mean_squared_weight},
         {"people", design.people},
         {"margin", report::or_null(design.margin)},
         {"seeks_leader", design.seeks_leader},
         {"lowest_wins", design.lowest_wins},
         {"significance", design.significance},
         {"people_min", design.people_min},
         {"growth", design.growth}};
}

void from_json(const json& stored, stop_plan& plan) {
  plan = {.question = stored.at("question"),
          .measures = stored.at("measures"),
          .are_concepts = stored.at("are_concepts"),
          .drops_concepts = stored.at("drops_concepts"),
          .design = {{.lowest = stored.at("lowest"),
                      .highest = stored.at("highest"),
                      .weight_max = stored.at("weight_max"),
                      .mean_squared_weight = stored.at("mean_squared_weight"),
                      .people = stored.at("people"),
                      .margin = report::unless_null<double>(stored.at("margin"))},
                     stored.at("measures").size(),
                     stored.at("seeks_leader"),
                     stored.at("lowest_wins"),
                     stored.at("significance"),
                     stored.at("people_min"),
                     stored.at("growth")},
          .units = stored.at("units")};
}

}  // namespace understudy::panel
