#include "daemon/runs/search_projection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "metrics/statistics.hpp"

namespace understudy::daemon {
namespace {

constexpr std::string_view generation_prefix = "generation/";
constexpr std::size_t generation_digits = 6;
/// A status is asked for often, so it reads back only about this many calls.
constexpr std::size_t calls_sampled_max = 3000;

/// Some units' calls.
struct call_sample {
  std::size_t calls = 0;
  /// Calls that put questions to a model, and what they and their judging cost, whoever paid.
  std::size_t questions = 0;
  double questions_usd = 0;

  /// Returns what the run paid for the unit, or nothing if it only repeated what the teacher had written.
  std::optional<double> add(const store::reader& journal, const std::string& run, const std::string& unit) {
    double paid = 0;
    bool is_repeat = false;
    for (const auto& use : journal.calls(run, unit)) {
      const auto cost = journal.answer(use.key).value().cost.usd();
      const bool is_teachers = use.step.starts_with("teach");
      ++calls;
      questions += use.step == "answer" ? 1 : 0;
      questions_usd += is_teachers ? 0 : cost;
      paid += use.reused ? 0 : cost;
      is_repeat = is_repeat || (is_teachers && use.reused);
    }
    return is_repeat && paid == 0 ? std::nullopt : std::optional{paid};
  }

  double usd_per_question() const {
    return questions_usd / static_cast<double>(std::max<std::size_t>(questions, 1));
  }
};

/// `population` is what follows the number in the ids of one island's units at one point of a sweep.
std::string generation_unit(std::size_t generation, const std::string& population) {
  return fmt::format("{}{:0{}}{}", generation_prefix, generation, generation_digits, population);
}

/// The mean cost of the later half of the generations up to `last`: the earlier ones had more to learn.
std::optional<double> usd_per_generation(const store::reader& journal, const std::string& run,
                                         const std::string& population, std::size_t last,
                                         std::size_t calls_max, call_sample& sample) {
  metrics::running_mean paid;
  calls_max += sample.calls;
  for (auto generation = last; generation > last / 2 && sample.calls < calls_max; --generation) {
    if (const auto usd = sample.add(journal, run, generation_unit(generation, population))) {
      paid.add(*usd);
    }
  }
  return paid.count() == 0 ? std::nullopt : std::optional{paid.mean()};
}

}  // namespace

bool is_prompt_search(const store::run_record& run) {
  return count_at(member(run.design, "lineage"), "generations") > 0;
}

std::optional<double> cost_left_in_search(const store::reader& journal, const store::run_record& run) {
  const auto& lineage = run.design.at("lineage");
  const std::size_t generations = lineage.at("generations");
  std::map<std::string, std::size_t> last_by_population;
  call_sample baseline;
  auto units_left = run.units_total;
  journal.for_each_unit(run.id, [&](std::string_view id, const store::unit_record& unit) {
    const bool has_ended = unit.state != store::unit_state::pending;
    units_left -= has_ended ? 1 : 0;
    if (id.starts_with(generation_prefix) && has_ended) {
      id.remove_prefix(generation_prefix.size());
      last_by_population[std::string{id.substr(generation_digits)}] =
          std::stoul(std::string{id.substr(0, generation_digits)});
    } else if (id.starts_with("baseline") && baseline.questions == 0) {
      baseline.add(journal, run.id, std::string{id});
    }
  });

  call_sample sample;
  double left = 0;
  bool is_known = false;
  for (const auto& [population, last] : last_by_population) {
    const auto rate = usd_per_generation(journal, run.id, population, last,
                                         calls_sampled_max / last_by_population.size() + 1, sample);
    if (last == 0) {
      return std::nullopt;
    }
    is_known = is_known || rate;
    units_left -= static_cast<std::int64_t>(generations - last);
    const auto under_way = sample.add(journal, run.id, generation_unit(last + 1, population)).value_or(0);
    left += std::max(rate.value_or(0) * static_cast<double>(generations - last) - under_way, 0.0);
  }
  if (sample.questions == 0 && is_known) {
    sample.add(journal, run.id, generation_unit(0, last_by_population.begin()->first));
  }
  // The test asks the first prompt, the winner and any baseline. On rows that selection used, it asks
  // nothing.
  const auto usd_per_test_unit = baseline.questions == 0
                                     ? sample.usd_per_question()
                                     : (2 * sample.usd_per_question() + baseline.usd_per_question()) / 3;
  left += lineage.at("held_out") == true
              ? static_cast<double>(std::max<std::int64_t>(units_left, 0)) * usd_per_test_unit
              : 0;
  return is_known ? std::optional{left} : std::nullopt;
}

}  // namespace understudy::daemon
