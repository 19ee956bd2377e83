#include "studies/reviews/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "report/format.hpp"

namespace understudy::reviews {
namespace {

/// Of the number of other users who reviewed a user's held-out item.
struct reviewer_counts {
  double median = 0;
  double mean = 0;
  double sd = 0;

  static reviewer_counts of(std::vector<double> counts) {
    if (counts.empty()) {
      return {};
    }
    std::ranges::sort(counts);
    metrics::running_mean spread;
    std::ranges::for_each(counts, [&](double count) { spread.add(count); });
    return {(counts[(counts.size() - 1) / 2] + counts[counts.size() / 2]) / 2, spread.mean(),
            spread.deviation()};
  }
};
UNDERSTUDY_JSON_MEMBERS(reviewer_counts, median, mean, sd)

class other_users final : public report::summary_part {
public:
  /// By data set, and under "" for all of them.
  explicit other_users(const std::map<std::string, std::vector<double>>& counts) {
    for (const auto& [set, own] : counts) {
      counts_[set] = reviewer_counts::of(own);
    }
  }

  void write(json& document) const override {
    document["other_reviewers"] = counts_.at("");
    if (document.contains("data_sets")) {
      for (auto& set : document.at("data_sets")) {
        set["other_reviewers"] = counts_.at(set.at("name"));
      }
    }
  }

  void add_sections(const report::run_summary& summary,
                    std::vector<report::section>& sections) const override {
    report::result_table table{"other users"};
    const auto add = [&](const std::string& figure, const auto& cell_of) {
      report::headed_cells cells;
      for (const auto& [name, figures] : summary.data_sets) {
        cells.emplace_back(name, cell_of(*figures, name));
      }
      cells.emplace_back(summary.data_sets.empty() ? "value" : "pooled", cell_of(summary, ""));
      report::add_row(table, {{"figure", figure}}, cells);
    };
    using report::yardstick;
    for (const auto& [metric, pooled] : summary.yardsticks) {
      for (const auto& [name, figure] : {std::pair{"closest", &yardstick::max},
                                         {"mean", &yardstick::mean},
                                         {"farthest", &yardstick::min}}) {
        if (pooled.*figure) {
          add(fmt::format("{}, {}", metric, name),
              [&](const report::run_summary& figures, const std::string&) {
                return report::format_score(figures.yardstick_for(metric).*figure);
              });
        }
      }
    }
    for (const auto& [name, figure] : {std::pair{"median", &reviewer_counts::median},
                                       {"mean", &reviewer_counts::mean},
                                       {"standard deviation", &reviewer_counts::sd}}) {
      add(fmt::format("reviewers, {}", name), [&](const report::run_summary&, const std::string& set) {
        return fmt::format("{:.1f}", counts_.at(set).*figure);
      });
    }
    sections.push_back({.table = std::move(table),
                        .explanation = "What other users' reviews of the held-out item score against the "
                                       "real one, and how many other users reviewed it.",
                        .is_titled = true});
  }

private:
  std::map<std::string, reviewer_counts> counts_;
};

std::shared_ptr<const report::summary_part> count_other_users(const report::summary_sources& sources,
                                                              report::run_summary& /*summary*/) {
  std::map<std::string, std::vector<double>> counts;
  for (const auto& name : sources.schema.data_sets) {
    counts.try_emplace(name);
  }
  std::set<std::string> seen;
  sources.for_each_row("", [&](const json& row) {
    if (row.contains("other_reviewers") && seen.insert(report::person_key(sources.schema, row)).second) {
      for (const auto& set : std::set<std::string>{"", text_at(row, report::data_set_field)}) {
        counts[set].push_back(row.at("other_reviewers"));
      }
    }
  });
  return seen.empty() ? nullptr : std::make_shared<other_users>(counts);
}

}  // namespace

report::study_report define_report() {
  return {count_other_users,
          {{"hit@5",
            "How often the simulated text is among the five closest to the real one, beside other people's."},
           {"mrr", "One over the simulated text's rank beside other people's, by closeness to the real one."},
           {"sentiment",
            "How a classifier reads the texts. The lower the KL divergence, the more like the real ones they "
            "are as a whole."}}};
}

}  // namespace understudy::reviews
