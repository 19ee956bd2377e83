#include "studies/panel/report/layout.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/text.hpp"
#include "report/estimates.hpp"
#include "report/format.hpp"

namespace understudy::report::panel {
namespace {

constexpr std::size_t charted_rows_max = 40;
constexpr std::size_t option_columns_max = 8;

std::string base_of(const json& result) {
  return to_text(result.at("n")) + (result.at("effective_n") < firm_base_min ? "*" : "");
}

/// The names of a question's points or options.
cells kinds_of(const question& asked) {
  if (!asked.has_points()) {
    return asked.options;
  }
  cells kinds;
  for (int point = asked.min; point <= asked.max; ++point) {
    kinds.push_back(std::to_string(point) + (asked.options.empty() ? "" : ' ' + asked.options[kinds.size()]));
  }
  return kinds;
}

class result_layout {
public:
  result_layout(const question& asked, std::vector<json> results, std::string column)
      : asked_{asked}, results_{std::move(results)}, column_{std::move(column)} {}

  std::vector<cells> rows() const {
    std::vector<cells> all{lead_in(nullptr)};
    if (asked_.has_options() && (column_.empty() || asked_.options.size() > option_columns_max)) {
      add_row_for_each_option(all);
      return all;
    }
    for (const auto& result : results_) {
      all.push_back(lead_in(result));
      for (const auto& [heading, cell] : figures_of(result)) {
        all.back().push_back(cell);
        if (all.size() == 2) {
          all.front().push_back(heading);
        }
      }
    }
    return all;
  }

  std::string figure() const {
    std::vector<counted_row> bars;
    std::vector<measured> means;
    for (const auto& result : results_) {
      const auto about = text_at(result, "concept");
      const auto group = text_at(result, "group");
      counted_row bar{about.empty() ? group : about, about.empty() ? "" : group};
      if (result.at("n") == 0) {
        continue;
      }
      for (const auto& entry : member(result, "distribution")) {
        bar.counts.push_back(entry.at("share"));
        if (asked_.type == "multi") {
          means.push_back(
              point_for(to_display_string(entry.at("answer")), entry, "share", join(lead_in(result), ", ")));
        }
      }
      if (asked_.type == "number") {
        means.push_back(point_for(bar.label, result, "mean", bar.group));
      }
      bars.push_back(std::move(bar));
    }
    return means.empty() || means.size() > charted_rows_max ? stacked_chart(asked_, bars)
                                                            : interval_chart(asked_.id, means, std::nullopt);
  }

private:
  static measured point_for(std::string label, const json& entry, const char* value, std::string group) {
    return {std::move(label), entry.at(value), interval_in(entry), 0, 0, std::move(group)};
  }

  /// The cells that say whose result it is. For null, their headings.
  cells lead_in(const json& result) const {
    cells row;
    if (!column_.empty()) {
      row.push_back(result.is_null() ? column_ : text_at(result, "group"));
    }
    if (!asked_.across_concepts) {
      row.push_back(result.is_null() ? "concept" : text_at(result, "concept"));
    }
    return row;
  }

  std::vector<std::pair<std::string, std::string>> figures_of(const json& result) const {
    std::vector<std::pair<std::string, std::string>> figures{{"n", base_of(result)}};
    if (asked_.is_numeric()) {
      figures.emplace_back("mean", with_interval(result.at("mean"), shown_interval(result), format_mean));
    }
    if (const auto& top = member(result, "top_two_box"); !top.is_null()) {
      figures.emplace_back("top two", share_in_words(top));
    }
    if (asked_.type == "number") {
      cells quartiles;
      std::ranges::transform(result.at("quartiles"), std::back_inserter(quartiles),
                             [](double each) { return fmt::format("{}", each); });
      figures.emplace_back("quartiles", join(quartiles, ", "));
    }
    const auto headings = kinds_of(asked_);
    for (std::size_t place = 0; place < member(result, "distribution").size(); ++place) {
      const auto& entry = result.at("distribution").at(place);
      if (column_.empty() || asked_.has_options() || member(result, "top_two_box").is_null()) {
        figures.emplace_back(headings.at(place), asked_.has_options() ? share_in_words(entry)
                                                                      : format_percent(entry.at("share")));
      }
    }
    return figures;
  }

  void add_row_for_each_option(std::vector<cells>& all) const {
    const bool ranks = asked_.type == "rank";
    all.front().insert(all.front().end(), {asked_.across_concepts ? "concept" : "answer", "n",
                                           ranks ? "ranked first" : "share"});
    if (ranks) {
      all.front().emplace_back("mean rank");
    }
    for (const auto& result : results_) {
      for (const auto& entry : result.at("distribution")) {
        auto& row = all.emplace_back(lead_in(result));
        row.insert(row.end(),
                   {to_display_string(entry.at("answer")), base_of(result), share_in_words(entry)});
        if (ranks) {
          row.push_back(format_mean(entry.at("mean_rank")));
        }
      }
    }
  }

  const question& asked_;
  std::vector<json> results_;
  std::string column_;
};

}  // namespace

std::string share_in_words(const json& entry) {
  return with_interval(member(entry, "share"), shown_interval(entry), format_percent);
}

std::string stacked_chart(const question& asked, std::vector<counted_row> rows) {
  if (rows.empty() || rows.size() > charted_rows_max || asked.type == "multi" || asked.type == "text") {
    return "";
  }
  for (auto& row : rows) {
    std::ranges::transform(row.counts, row.counts.begin(),
                           [](double share) { return std::round(1000 * share) / 10; });
  }
  auto kinds = kinds_of(asked);
  std::ranges::transform(kinds, kinds.begin(), [](const std::string& kind) { return abbreviate(kind, 50); });
  return share_chart("answer to " + asked.id, kinds, rows, asked.has_points());
}

laid_out lay_out(const question& asked, std::vector<json> results, std::string column) {
  const result_layout layout{asked, std::move(results), std::move(column)};
  return {layout.rows(), layout.figure()};
}

}  // namespace understudy::report::panel
