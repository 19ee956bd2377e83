#include "studies/panel/report/dispositions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/text.hpp"
#include "report/format.hpp"

namespace understudy::panel {
namespace {

constexpr std::size_t unreliable_figures_named_max = 5;

std::string group_label(const group_response& response) {
  return response.group ? fmt::format("{}: {}", response.group->column, response.group->name) : "everybody";
}

/// Why the figures of one question about one concept cannot stand for the panel, if they cannot.
std::optional<std::string> why_unreliable(const stored_question& question, const disposition& response,
                                          const report_wording& words) {
  const auto subject = words.quoted(question) +
                       (response.concept_id ? " about " + words.concept_name(*response.concept_id) : "");
  if (response.withheld) {
    return fmt::format("Only {} of {} answered {}, so it has no figures.", response.answered,
                       response.invited, subject);
  }
  for (const auto& group : response.groups) {
    if (group.answered == 0 && group.invited > 0) {
      return fmt::format("Nobody with {} answered {}, so its figures are for the rest alone.",
                         group_label(group), subject);
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> warnings_on_missing_answers(const std::vector<question_summary>& questions,
                                                     const stored_panel& panel) {
  static const std::map<std::string, std::string_view> reason_words{{"cut_off", "cut off at max_tokens"},
                                                                    {"off_topic", "off the topic"},
                                                                    {"refused", "refused"},
                                                                    {"unreadable", "unreadable"}};
  const report_wording words{panel};
  std::map<std::string, std::size_t> by_reason;
  std::size_t missing = 0;
  std::vector<std::string> warnings;
  for (const auto& summary : questions) {
    for (const auto& [reason, count] : summary.missing) {
      by_reason[reason] += count;
    }
    for (const auto& response : summary.dispositions) {
      missing += response.invited - response.answered;
      if (auto warning = why_unreliable(summary.question, response, words);
          warning && warnings.size() < unreliable_figures_named_max) {
        warnings.push_back(std::move(*warning));
      }
    }
  }

  std::vector<std::string> reasons;
  std::size_t explained = 0;
  for (const auto& [reason, count] : by_reason) {
    reasons.push_back(fmt::format("{} {}", count, reason_words.at(reason)));
    explained += count;
  }
  if (missing > explained) {
    reasons.push_back(fmt::format("{} in interviews that failed", missing - explained));
  }
  std::vector<std::string> columns(panel.everybody.strata.size());
  std::ranges::transform(panel.everybody.strata, columns.begin(), &survey::stratum::column);
  if (!reasons.empty()) {
    warnings.insert(
        warnings.begin(),
        fmt::format("The panel lacks {}: {}.{}", counted(std::max(missing, explained), "answer"),
                    join(reasons, ", "),
                    columns.empty() ? ""
                                    : fmt::format(" Those who answered are weighted to stand for it by {}.",
                                                  join(columns, ", "))));
  }
  return warnings;
}

std::vector<report::table_row> disposition_rows(const question_summary& summary,
                                                const report_wording& words) {
  std::vector<report::table_row> rows{{"Concept", "Who", "Asked", "Answered", "Share"}};
  for (const auto& response : summary.dispositions) {
    for (const auto& group : response.groups) {
      rows.push_back({response.concept_id ? words.concept_name(*response.concept_id) : "-",
                      group_label(group), std::to_string(group.invited), std::to_string(group.answered),
                      group.invited > 0 ? report::format_percent(static_cast<double>(group.answered) /
                                                                 static_cast<double>(group.invited))
                                        : "-"});
    }
  }
  return rows;
}

}  // namespace understudy::panel
