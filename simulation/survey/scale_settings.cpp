#include "simulation/survey/scale_settings.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <cmath>
#include <set>

#include "core/language.hpp"
#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "simulation/resources.hpp"

namespace understudy::survey {
namespace {

using anchor_sets = std::vector<std::vector<std::string>>;

/// The statements of each row of a shipped table that is for that name and language.
anchor_sets shipped_rows(const char* table, std::string_view name, std::string_view language,
                         std::ptrdiff_t first_statement) {
  anchor_sets rows;
  for (const auto& line : split_trimmed(simulation::resources().at(table), '\n')) {
    if (const auto cells = split_trimmed(line, '\t');
        datasets::column_key(cells[0]) == datasets::column_key(name) && cells[1] == language_code(language)) {
      rows.emplace_back(cells.begin() + first_statement, cells.end());
    }
  }
  return rows;
}

/// The shipped anchors in the language, or else in English.
anchor_sets shipped_anchors(std::string_view name, std::string_view language) {
  const auto translated = shipped_rows("survey/anchors.tsv", name, language, 2);
  return translated.empty() ? shipped_rows("survey/anchors.tsv", name, "en", 2) : translated;
}

anchor_sets read_anchors(const settings_reader& values, std::string_view language) {
  const auto& value = values.raw("anchors");
  anchor_sets sets;
  if (value.is_string()) {
    sets = shipped_anchors(to_display_string(value), language);
  } else if (value.is_array()) {
    for (const auto& set : first_of(value).is_array() ? value : json::array({value})) {
      const auto is_text = [](const json& each) {
        return each.is_string() && !trim(to_display_string(each)).empty();
      };
      sets.push_back(std::ranges::all_of(set, is_text) ? std::vector<std::string>{set.begin(), set.end()}
                                                       : std::vector<std::string>{});
    }
  }
  const auto is_odd = [&](const auto& set) { return set.size() < 2 || set.size() != sets.front().size(); };
  if (!value.is_null() && (sets.empty() || std::ranges::any_of(sets, is_odd))) {
    values.refuse("anchors",
                  R"(must be "purchase-intent", "liking", a list of a statement for each point from the )"
                  "lowest, or several such lists of one length.");
  }
  return sets;
}

/// Turns "1 - Very likely" into "5 - Very likely", if all the labels of a reversed scale were so numbered.
void renumber_labels(question& parsed) {
  auto labels = parsed.options;
  for (auto point = std::lround(parsed.min.value()); auto& label : labels) {
    const auto listed_as = std::lround(parsed.min.value() + parsed.max.value()) - point;
    if (!RE2::Replace(&label, fmt::format(R"(^{}(\s*[-–=:.)(]\s*\pL|$))", listed_as),
                      fmt::format(R"({}\1)", point++))) {
      return;
    }
  }
  parsed.is_renumbered = !labels.empty();
  parsed.options = std::move(labels);
}

/// Sets `min` and `max`, from whichever settings say how many points there are.
void read_points(const settings_reader& values, question& parsed) {
  const bool is_nps = parsed.is(question_type::nps);
  const auto lowest = values.integer("min", -100, 100).value_or(is_nps ? 0 : 1);
  std::set<std::int64_t> counts{values.integer("points", 2, points_max).value_or(is_nps ? points_max : 0),
                                std::ssize(parsed.options),
                                parsed.anchors.empty() ? 0 : std::ssize(parsed.anchors.front())};
  counts.erase(0);
  if (const auto highest = values.integer("max", -100, 100)) {
    counts.insert(*highest - lowest + 1);
  }
  const auto count = counts.empty() ? 5 : *counts.begin();
  if (counts.size() > 1 || count < 2 || count > points_max) {
    values.refuse("type", fmt::format("is scale, which has 2 to {} points. Make points, min and max, options "
                                      "and anchors agree on how many. To label only the two ends, use ends.",
                                      points_max));
  }
  parsed.min = lowest;
  parsed.max = lowest + count - 1;
}

void read_ends(const settings_reader& values, std::string_view language, question& parsed) {
  auto ends = values.texts("ends");
  if (ends && (ends->size() != 2 || !parsed.options.empty())) {
    values.refuse("ends", R"(must be two labels, as in ["Not at all", "Very much"], and replaces options.)");
  }
  if (!ends && parsed.is(question_type::nps) && (language.empty() || language_code(language) == "en")) {
    ends = {"Not at all likely", "Extremely likely"};
  }
  if (ends) {
    parsed.options.resize(parsed.points());
    parsed.options.front() = ends->front();
    parsed.options.back() = ends->back();
  }
}

}  // namespace

void read_scale(const settings_reader& values, std::vector<std::string> labels, std::string_view language,
                question& parsed) {
  parsed.options = std::move(labels);
  parsed.anchors = read_anchors(values, language);
  if (!parsed.anchors.empty() && !parsed.missing.empty()) {
    values.refuse("missing", "cannot be offered for an answer in words. Remove it, or remove anchors.");
  }
  read_points(values, parsed);
  read_ends(values, language, parsed);

  const auto best = values.choice("best", {"first", "last"});
  parsed.is_order_stated = best.has_value() || parsed.is(question_type::nps);
  if (values.raw("anchors").is_string()) {
    parsed.probes = shipped_rows("survey/probes.tsv", to_display_string(values.raw("anchors")), language, 3);
    parsed.has_shipped_anchors = true;
  } else if (best == "first") {
    std::ranges::for_each(parsed.anchors, std::ranges::reverse);
  }
  parsed.is_reversed = best == "first" &&
                       (!parsed.options.empty() || (!parsed.anchors.empty() && !parsed.has_shipped_anchors));
  if (parsed.is_reversed) {
    std::ranges::reverse(parsed.options);
    renumber_labels(parsed);
  }
}

}  // namespace understudy::survey
