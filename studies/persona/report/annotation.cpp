#include "studies/persona/report/annotation.hpp"

#include <numeric>
#include <ranges>

#include "core/text.hpp"
#include "report/format.hpp"

namespace understudy::persona {
namespace {

std::size_t sum_of(const auto& counts) {
  return std::accumulate(counts.begin(), counts.end(), std::size_t{0});
}

json counts_by_name(const auto& counts, const auto& names) {
  json named;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    named[names.names.at(i)] = counts.at(i);
  }
  return named;
}

std::string judge_note(const annotation_results& results) {
  const auto rated = sum_of(results.ratings);
  if (rated == 0) {
    return "No judge has rated them.";
  }
  std::vector<std::string> parts;
  parts.reserve(results.ratings.size());
  for (std::size_t i = 0; i < results.ratings.size(); ++i) {
    parts.push_back(fmt::format("{} {}", results.ratings.at(i), verdict_names.names.at(i)));
  }
  const auto share = [](std::size_t part, std::size_t whole) {
    return report::format_percent(static_cast<double>(part) / static_cast<double>(whole));
  };
  return fmt::format("The ratings are model-labelled: {}. The judge passed {} of the first thoughts{}.",
                     join(parts, ", "), share(results.ratings.front(), rated),
                     results.decoys == 0
                         ? ""
                         : fmt::format(", and {} of {} that were moved to the wrong line",
                                       share(results.decoys_passed, results.decoys), results.decoys));
}

}  // namespace

annotation_results annotation_results::of(const report::summary_sources& sources) {
  annotation_results results;
  const bool has_judge = !text_at(member(sources.experiment, "persona"), "thought_judge").empty();
  std::map<std::pair<std::string, std::string>, bool> has_thoughts;
  sources.for_each_row(thoughts_file, [&](const thought_row& row) {
    results.thoughts += row.thought.empty() ? 0 : 1;
    results.one_by_one += row.one_by_one ? 1 : 0;
    ++results.fates.at(static_cast<std::size_t>(row.fate));
    if (row.rating) {
      ++results.ratings.at(static_cast<std::size_t>(*row.rating));
    } else if (has_judge && row.fate == thought_fate::kept) {
      ++results.unrated;
    }
    results.decoys += row.decoy_rating ? 1 : 0;
    results.decoys_passed += row.decoy_rating == verdict::good ? 1 : 0;
    results.problem = results.problem.empty() ? row.problem : results.problem;
    has_thoughts[{row.speaker, row.dialogue}] |= !row.thought.empty();
  });
  results.dialogues_without_thoughts = std::ranges::count(has_thoughts | std::views::values, false);
  return results;
}

report::section annotation_results::section() const {
  if (sum_of(fates) == 0) {
    return {};
  }
  report::result_table table{"thoughts", {{"lines"}, {std::to_string(sum_of(fates))}}, judge_note(*this)};
  for (std::size_t i = 0; i < fates.size(); ++i) {
    table.rows[0].emplace_back(thought_fate_names.names.at(i));
    table.rows[1].push_back(std::to_string(fates.at(i)));
  }
  return {.table = std::move(table), .is_titled = true};
}

std::vector<std::string> annotation_results::warnings() const {
  std::vector<std::string> all;
  if (const auto missing = fates.at(static_cast<std::size_t>(thought_fate::missing)); missing > 0) {
    all.push_back(fmt::format("The annotator gave no thought for {}. {}", counted(missing, "line"), problem));
  }
  if (dialogues_without_thoughts > 0) {
    all.push_back(fmt::format("The arm thinking skips {} with no thought at all, which plain keeps.",
                              counted(dialogues_without_thoughts, "dialogue")));
  }
  if (unrated > 0) {
    all.push_back(
        fmt::format("Kept {} for which the judge gave no usable rating.", counted(unrated, "thought")));
  }
  return all;
}

void to_json(json& out, const annotation_results& results) {
  out = {{"thoughts", results.thoughts}, {"one_by_one", results.one_by_one}};
  out.update(counts_by_name(results.fates, thought_fate_names));
  out.update({{"dialogues_without_thoughts", results.dialogues_without_thoughts},
              {"ratings", counts_by_name(results.ratings, verdict_names)},
              {"unrated", results.unrated},
              {"decoys", results.decoys},
              {"decoys_passed", results.decoys_passed}});
}

}  // namespace understudy::persona
