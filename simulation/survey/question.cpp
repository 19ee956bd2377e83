#include "simulation/survey/question.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <cmath>
#include <set>

#include "core/language.hpp"
#include "core/settings_table.hpp"
#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "simulation/resources.hpp"

namespace understudy::survey {
namespace {

constexpr std::size_t questions_max = 100;
constexpr std::size_t options_max = 100;
constexpr std::int64_t points_max = 11;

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

/// Numbers, such as prices, are accepted as options.
std::vector<std::string> read_options(const settings_reader& values) {
  const auto& value = values.raw("options");
  std::vector<std::string> options;
  std::set<std::string> distinct;
  for (const auto& each : value) {
    const auto text = each.is_primitive() ? to_display_string(each) : "";
    options.emplace_back(trim(text));
    distinct.insert(datasets::folded(options.back()));
  }
  if (!value.is_array() || options.size() < 2 || options.size() > options_max ||
      distinct.size() < options.size() || distinct.contains("")) {
    values.refuse("options",
                  fmt::format(R"(must be a list of 2 to {} different texts, as in options = ["Yes", "No"], )"
                              R"(or for a choice, multi or rank "concepts".)",
                              options_max));
  }
  return options;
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

void read_scale(const settings_reader& values, std::string_view language, question& parsed) {
  parsed.anchors = read_anchors(values, language);
  if (values.has("options")) {
    parsed.options = read_options(values);
  }
  const auto best = values.choice("best", {"first", "last"});
  parsed.is_order_stated = best.has_value();
  if (best == "first") {
    std::ranges::reverse(parsed.options);
  }
  if (values.raw("anchors").is_string()) {
    parsed.probes = shipped_rows("survey/probes.tsv", to_display_string(values.raw("anchors")), language, 3);
    parsed.has_shipped_anchors = true;
  } else if (best == "first") {
    std::ranges::for_each(parsed.anchors, std::ranges::reverse);
  }
  const auto lowest = values.integer("min", -100, 100).value_or(1);
  const auto highest = values.integer("max", -100, 100);
  std::set<std::int64_t> counts{values.integer("points", 2, points_max).value_or(0),
                                std::ssize(parsed.options),
                                parsed.anchors.empty() ? 0 : std::ssize(parsed.anchors.front())};
  counts.erase(0);
  if (highest) {
    counts.insert(*highest - lowest + 1);
  }
  const auto count = counts.empty() ? 5 : *counts.begin();
  if (counts.size() > 1 || count < 2 || count > points_max) {
    values.refuse("type", fmt::format("is scale, which has 2 to {} points. Make points, min and max, options "
                                      "and anchors agree on how many.",
                                      points_max));
  }
  parsed.min = lowest;
  parsed.max = lowest + count - 1;
  parsed.is_reversed = best == "first" &&
                       (!parsed.options.empty() || (!parsed.anchors.empty() && !parsed.has_shipped_anchors));
  if (parsed.is_reversed) {
    renumber_labels(parsed);
  }
}

void refuse_settings_of_other_types(const settings_reader& values, const question& parsed) {
  static const std::vector<std::pair<std::string, std::vector<std::string>>> types_by_setting{
      {"options", {"choice", "multi", "rank", "scale"}},
      {"none", {"choice"}},
      {"shuffle", {"choice", "multi", "rank"}},
      {"max_choices", {"multi"}},
      {"min", {"number", "scale"}},
      {"max", {"number", "scale"}},
      {"points", {"scale"}},
      {"best", {"scale"}},
      {"anchors", {"scale"}}};
  for (const auto& [name, types] : types_by_setting) {
    const bool fits = std::ranges::count(types, question_type_names[parsed.type]) > 0 ||
                      (name == "options" && parsed.across_concepts);
    if (values.has(name) && !fits) {
      values.refuse(
          name, fmt::format("is only for the type {}. Remove it, or change the type.", join(types, " or ")));
    }
  }
}

question read_question(const settings_reader& values, std::string_view language) {
  for (const auto* name : {"id", "text", "type"}) {
    if (trim(values.text(name).value_or("")).empty()) {
      values.refuse(name, "is missing. Each question needs an id, a text and a type.");
    }
  }
  question parsed{values.text("id").value(), values.text("text").value(),
                  question_type_names.find(values.choice("type", question_type_names.all()).value()).value()};
  parsed.across_concepts = (parsed.has_options() || parsed.type == question_type::text) &&
                           values.raw("options") == json("concepts");
  refuse_settings_of_other_types(values, parsed);
  if (parsed.has_options()) {
    parsed.none = values.text("none").value_or("");
    parsed.options = parsed.across_concepts ? parsed.options : read_options(values);
    parsed.shuffles = values.flag("shuffle").value_or(true);
    parsed.choices_max = values.integer("max_choices", 1, options_max);
  } else if (parsed.type == question_type::scale) {
    read_scale(values, language, parsed);
  } else if (parsed.type == question_type::review) {
    parsed.min = 1;
    parsed.max = stars_max;
  } else if (parsed.type == question_type::number) {
    parsed.min = values.number("min", -number_max, number_max);
    parsed.max = values.number("max", -number_max, number_max);
    if (parsed.min && parsed.max && *parsed.min >= *parsed.max) {
      values.refuse("max", "must be above min.");
    }
  }
  return parsed;
}

}  // namespace

setting_declarations question_settings() {
  using namespace setting;
  return {
      {"id", type("string"), "The question's name in the results."},
      {"text", type("string"), "The question as it is asked."},
      {"type", one_of(question_type_names.all()), "The kind of answer."},
      {"options", type({"array", "string"}), R"(The options, a scale's labels, or "concepts".)"},
      {"none", type("string"), R"(A last option of a choice, such as "Neither".)"},
      {"shuffle", type("boolean"), "Whether the options are shuffled for each respondent."},
      {"max_choices", range("integer", 1, options_max), "The most options that a multi accepts."},
      {"min", type("number"), "The lowest number or point."},
      {"max", type("number"), "The highest number or point."},
      {"points", range("integer", 2, points_max), "How many points a scale has."},
      {"best", one_of({"first", "last"}), "Which end of a scale's labels is the best."},
      {"anchors", type({"array", "string"}), "A statement for each point, or the name of a shipped set."}};
}

std::vector<question> parse_questions(const settings_reader& table, std::string_view language) {
  std::vector<question> all;
  for (const auto& values : table.tables("questions", names_of(question_settings()))) {
    all.push_back(read_question(values, language));
    if (std::ranges::count(all, all.back().id, &question::id) > 1) {
      values.refuse("id", "is that of an earlier question. Give each its own.");
    }
  }
  if (all.size() > questions_max) {
    table.refuse("questions", fmt::format("has more than {}. Split the survey.", questions_max));
  }
  return all;
}

}  // namespace understudy::survey
