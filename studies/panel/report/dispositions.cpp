#include "studies/panel/report/dispositions.hpp"

#include <fmt/format.h>

#include <map>

#include "core/text.hpp"
#include "report/format.hpp"

namespace understudy::report::panel {
namespace {

constexpr std::size_t spoilt_figures_named_max = 5;

std::string group_in_words(const json& group) {
  return group.at("column").is_null()
             ? "everybody"
             : fmt::format("{}: {}", text_at(group, "column"), text_at(group, "group"));
}

/// Why the figures of one question about one concept cannot stand for the panel, or "".
std::string why_spoilt(const json& found, const json& response) {
  const auto about = text_at(found, "id") +
                     (response.at("concept").is_null() ? "" : " about " + text_at(response, "concept"));
  if (response.at("withheld") == true) {
    return fmt::format("Only {} of {} answered {}, so it has no figures.", to_text(response.at("answered")),
                       to_text(response.at("asked")), about);
  }
  for (const auto& group : response.at("groups")) {
    if (group.at("answered") == 0 && group.at("asked") > 0) {
      return fmt::format("Nobody with {} answered {}, so its figures are for the rest alone.",
                         group_in_words(group), about);
    }
  }
  return "";
}

}  // namespace

std::vector<std::string> warnings_on_missing_answers(const json& summary) {
  static const std::map<std::string, std::string_view> reason_words{{"cut_off", "cut off at max_tokens"},
                                                                    {"off_topic", "off the topic"},
                                                                    {"refused", "refused"},
                                                                    {"unreadable", "unreadable"}};
  std::map<std::string, std::size_t> by_reason;
  std::size_t missing = 0;
  std::vector<std::string> warnings;
  for (const auto& found : summary.at("questions")) {
    for (const auto& [reason, count] : found.at("missing").items()) {
      by_reason[reason] += count.get<std::size_t>();
    }
    for (const auto& response : found.at("dispositions")) {
      missing += response.at("asked").get<std::size_t>() - response.at("answered").get<std::size_t>();
      if (auto warning = why_spoilt(found, response);
          !warning.empty() && warnings.size() < spoilt_figures_named_max) {
        warnings.push_back(std::move(warning));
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
  std::vector<std::string> columns;
  for (const auto& stratum : member(summary.at("data"), "strata")) {
    columns.push_back(stratum.at("column"));
  }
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

std::vector<std::vector<std::string>> disposition_rows(const json& found) {
  std::vector<std::vector<std::string>> rows{{"concept", "who", "asked", "answered", "share"}};
  for (const auto& response : found.at("dispositions")) {
    for (const auto& group : response.at("groups")) {
      const double asked = group.at("asked");
      rows.push_back({response.at("concept").is_null() ? "all" : text_at(response, "concept"),
                      group_in_words(group), to_text(group.at("asked")), to_text(group.at("answered")),
                      format_percent(asked > 0 ? json(group.at("answered").get<double>() / asked) : json())});
    }
  }
  return rows;
}

}  // namespace understudy::report::panel
