#include "studies/panel/report/page/sample.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "report/format.hpp"
#include "studies/panel/report/page/stopping.hpp"

namespace understudy::panel {
namespace {

/// The first page has room for no more.
constexpr std::size_t make_up_segments_max = 4;
constexpr std::size_t make_up_groups_max = 6;

std::string fieldwork_text(const panel_results& results, const report::run_details& run) {
  const auto& fieldwork = results.fieldwork;
  auto text =
      fmt::format("{} drawn, and {}.",
                  fieldwork.invited == 1 ? "1 simulated respondent was"
                                         : fmt::format("{} simulated respondents were", fieldwork.invited),
                  results.panel.is_imported ? "their answers were read from a file"
                                            : "played by the language model " + text_at(run.status, "model"));
  if (fieldwork.incidence) {
    text += fmt::format(
        " Of those, {} screened out and {} qualified",
        fmt::format("{} {}", fieldwork.screened_out, fieldwork.screened_out == 1 ? "was" : "were"),
        fieldwork.qualified);
    const auto& incidence = fieldwork.incidence.value().share;
    text += incidence ? fmt::format(", an incidence of {}.", report::format_percent(incidence)) : ".";
  } else if (fieldwork.qualified < fieldwork.invited && !results.questions.empty()) {
    text += fmt::format(" {} answered.", fieldwork.qualified);
  }
  if (results.card && results.card.value().real_people > 0) {
    text +=
        fmt::format(" {} of the panel's people also gave real answers.", results.card.value().real_people);
  }
  return text;
}

std::string cells_text(const stored_panel& panel) {
  if (panel.cells.empty() || panel.everybody.size == 0) {
    return "";
  }
  std::size_t places = 0;
  for (const auto& cell : panel.cells) {
    places += cell.size;
  }
  const auto [smallest, largest] =
      std::ranges::minmax_element(panel.cells, {}, &survey::sample_profile::size);
  return fmt::format("Each was given {}{} of the {} concepts, in cells of {}{}{}.",
                     places % panel.everybody.size == 0 ? "" : "about ",
                     (places + panel.everybody.size / 2) / panel.everybody.size, panel.concepts.size(),
                     smallest->size,
                     largest->size > smallest->size ? fmt::format(" to {}", largest->size) : "",
                     panel.count_screeners() > 0 ? " before screening" : "");
}

std::string weighting_text(const panel_results& results, const report::run_details& run) {
  const auto& settings = member(run.experiment, "panel");
  if (!results.panel.is_weighted) {
    const bool is_raked =
        !results.panel.everybody.strata.empty() &&
        std::ranges::any_of(results.questions, [](const auto& each) { return !each.dispositions.empty(); });
    return is_raked ? "The sample is weighted only to make up for missing answers."
                    : "The sample is not weighted.";
  }
  std::vector<std::string> sources;
  if (const auto& column = member(settings, "weights"); column.is_string()) {
    sources.push_back(fmt::format("by the column “{}”", short_label(to_display_string(column))));
  }
  if (const auto& quotas = member(settings, "quotas"); !quotas.empty()) {
    sources.push_back("to the quotas of " + short_label(join(names_in(quotas), ", ")));
  }
  return trimmed("The figures are weighted " + join(sources, " and ")) + '.';
}

/// Such as "age: young 66%, old 34%", for each of the first segments.
std::vector<std::string> make_up_lines(const panel_view& view) {
  std::vector<std::string> lines;
  for (const auto& segment : view.results.panel.segments) {
    std::vector<std::string> groups;
    for (const auto& [group, count, share] : view.results.fieldwork.groups) {
      if (group.column == segment.column) {
        groups.push_back(fmt::format("{} {}", abbreviate(group.name, 40), report::format_percent(share)));
      }
    }
    if (groups.size() > make_up_groups_max) {
      groups[make_up_groups_max - 1] = fmt::format("and {} more", groups.size() - make_up_groups_max + 1);
      groups.resize(make_up_groups_max);
    }
    if (!groups.empty() && lines.size() < make_up_segments_max) {
      const auto name = view.words.segment_name(segment.column);
      lines.push_back(fmt::format("{}{} {}", name, name.ends_with('?') ? "" : ":", join(groups, ", ")));
    }
  }
  return lines;
}

}  // namespace

report::chapter sample_overview(const panel_view& view, const report::run_details& run) {
  const auto& results = view.results;
  std::vector sentences{fieldwork_text(results, run), results.stopping ? stopping_statement(results) : "",
                        cells_text(results.panel), weighting_text(results, run)};
  std::erase(sentences, "");
  report::chapter chapter{
      .title = "Who was asked", .blocks = {report::paragraph{join(sentences, " ")}}, .is_half_width = true};
  for (const auto& line : make_up_lines(view)) {
    chapter.blocks.emplace_back(report::paragraph{line, report::paragraph::style::quiet});
  }
  return chapter;
}

}  // namespace understudy::panel
