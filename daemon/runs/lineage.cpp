#include "daemon/runs/lineage.hpp"

#include <functional>
#include <map>
#include <unordered_set>
#include <utility>

#include "simulation/evolution/report/lineage.hpp"
#include "simulation/evolution/report/verdict.hpp"

namespace understudy::daemon {
namespace {

/// Sums the cost of the distinct answers that some units used.
class cost_counter {
public:
  /// Adding the same unit twice in a row changes nothing.
  void add_unit(const store::reader& journal, const std::string& run, std::string_view unit) {
    if (std::exchange(last_unit_, unit) == unit) {
      return;
    }
    for (const auto& use : journal.calls(run, unit)) {
      if (counted_.insert(std::hash<std::string>{}(use.key)).second) {
        const auto answer = journal.answer(use.key).value();
        const auto usage = answer.usage.value_or(token_usage{});
        tokens_ += usage.all_input() + usage.output;
        cost_ += answer.cost;
      }
    }
  }

  evolution::population_cost total() const { return {counted_.size(), tokens_, cost_.usd()}; }

private:
  std::string last_unit_;
  std::unordered_set<std::size_t> counted_;
  std::int64_t tokens_ = 0;
  money cost_;
};

void for_each_costed_row(const store::reader& journal, const std::string& run,
                         const evolution::lineage_builder& builder,
                         const std::function<void(const json&, const evolution::population_cost&)>& visit) {
  std::map<std::string, cost_counter> by_course;
  journal.for_each_row(run, builder.lineage().file, [&](std::string_view unit, const json& row) {
    auto& counter = by_course[to_text(builder.population_of(row))];
    counter.add_unit(journal, run, unit);
    visit(row, counter.total());
  });
}

}  // namespace

void for_each_candidate(const store::reader& journal, const std::string& run,
                        const report::result_schema& schema, const std::function<void(const json&)>& visit) {
  for_each_costed_row(journal, run, evolution::lineage_builder{schema}, [&](json row, const auto& cost) {
    row.update(json(cost));
    visit(row);
  });
}

void add_lineage(const store::reader& journal, const std::string& run, const report::result_schema& schema,
                 report::run_summary& summary) {
  evolution::lineage_builder builder{schema};
  journal.for_each_row(run, builder.lineage().notes, [&](std::string_view unit, const json& note) {
    cost_counter counter;
    if (note.contains("baseline")) {
      counter.add_unit(journal, run, unit);
    }
    builder.add_note(note, counter.total());
  });
  for_each_costed_row(journal, run, builder,
                      [&](const json& row, const auto& cost) { builder.add_candidate(row, cost); });
  evolution::add_evolution(summary, builder.populations(), builder.lineage());
}

}  // namespace understudy::daemon
