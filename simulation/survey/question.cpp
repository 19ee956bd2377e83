#include "simulation/survey/question.hpp"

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

constexpr std::size_t questions_max = 100;
constexpr std::size_t options_max = 100;
constexpr std::int64_t points_max = 11;

using anchor_sets = std::vector<std::vector<std::string>>;

/// The statements of each row of a shipped table that is for that name and language.
anchor_sets shipped_rows(const char* table, std::string_view name, std::string_view language,
                         std::ptrdiff_t first_statement) {
  anchor_sets rows;
  for (const auto& line : filled_parts(simulation::resources().at(table), '\n')) {
    if (const auto cells = filled_parts(line, '\t');
        datasets::column_key(cells[0]) == datasets::column_key(name) && cells[1] == language_code(language)) {
      rows.emplace_back(cells.begin() + first_statement, cells.end());
    }
  }
  return rows;
}

/// Those in English, unless there are some in the language.
anchor_sets shipped_anchors(std::string_view name, std::string_view language) {
  const auto own = shipped_rows("survey/anchors.tsv", name, language, 2);
  return own.empty() ? shipped_rows("survey/anchors.tsv", name, "en", 2) : own;
}

anchor_sets read_anchors(const settings_reader& own, std::string_view language) {
  const auto& given = own.raw("anchors");
  anchor_sets sets;
  if (given.is_string()) {
    sets = shipped_anchors(to_display_string(given), language);
  } else if (given.is_array()) {
    for (const auto& set : first_of(given).is_array() ? given : json::array({given})) {
      const auto is_text = [](const json& each) {
        return each.is_string() && !trim(to_display_string(each)).empty();
      };
      sets.push_back(std::ranges::all_of(set, is_text) ? std::vector<std::string>{set.begin(), set.end()}
                                                       : std::vector<std::string>{});
    }
  }
  const auto is_odd = [&](const auto& set) { return set.size() < 2 || set.size() != sets.front().size(); };
  if (!given.is_null() && (sets.empty() || std::ranges::any_of(sets, is_odd))) {
    own.refuse("anchors",
               R"(must be "purchase-intent", "liking", a list of a statement for each point from the )"
               "lowest, or several such lists of one length.");
  }
  return sets;
}

/// Numbers, such as prices, will do as options.
std::vector<std::string> read_options(const settings_reader& own) {
  const auto& given = own.raw("options");
  std::vector<std::string> options;
  std::set<std::string> distinct;
  for (const auto& each : given) {
    const auto text = each.is_primitive() ? to_display_string(each) : "";
    options.emplace_back(trim(text));
    distinct.insert(datasets::folded(options.back()));
  }
  if (!given.is_array() || options.size() < 2 || options.size() > options_max ||
      distinct.size() < options.size() || distinct.contains("")) {
    own.refuse("options",
               fmt::format(R"(must be a list of 2 to {} different texts, as in options = ["Yes", "No"], )"
                           R"(or for a choice, multi or rank "concepts".)",
                           options_max));
  }
  return options;
}

/// Turns "1 - Very likely" into "5 - Very likely", if all the labels of a reversed scale were so numbered.
void renumber_labels(question& asked) {
  auto labels = asked.options;
  for (auto point = std::lround(asked.min.value()); auto& label : labels) {
    const auto listed_as = std::lround(asked.min.value() + asked.max.value()) - point;
    if (!RE2::Replace(&label, fmt::format(R"(^{}(\s*[-–=:.)(]\s*\pL|$))", listed_as),
                      fmt::format(R"({}\1)", point++))) {
      return;
    }
  }
  asked.is_renumbered = !labels.empty();
  asked.options = std::move(labels);
}

void read_scale(const settings_reader& own, std::string_view language, question& asked) {
  asked.anchors = read_anchors(own, language);
  if (!own.raw("options").is_null()) {
    asked.options = read_options(own);
  }
  const auto best = own.choice("best", {"first", "last"});
  asked.is_order_stated = best.has_value();
  if (best == "first") {
    std::ranges::reverse(asked.options);
  }
  if (own.raw("anchors").is_string()) {
    asked.probes = shipped_rows("survey/probes.tsv", to_display_string(own.raw("anchors")), language, 3);
    asked.has_shipped_anchors = true;
  } else if (best == "first") {
    std::ranges::for_each(asked.anchors, std::ranges::reverse);
  }
  const auto lowest = own.integer("min", -100, 100).value_or(1);
  const auto highest = own.integer("max", -100, 100);
  std::set<std::int64_t> counts{own.integer("points", 2, points_max).value_or(0), std::ssize(asked.options),
                                asked.anchors.empty() ? 0 : std::ssize(asked.anchors.front())};
  counts.erase(0);
  if (highest) {
    counts.insert(*highest - lowest + 1);
  }
  const auto count = counts.empty() ? 5 : *counts.begin();
  if (counts.size() > 1 || count < 2 || count > points_max) {
    own.refuse("type", fmt::format("is scale, which has 2 to {} points. Make points, min and max, options "
                                   "and anchors agree on how many.",
                                   points_max));
  }
  asked.min = lowest;
  asked.max = lowest + count - 1;
  asked.is_reversed =
      best == "first" && (!asked.options.empty() || (!asked.anchors.empty() && !asked.has_shipped_anchors));
  if (asked.is_reversed) {
    renumber_labels(asked);
  }
}

void refuse_what_does_not_fit(const settings_reader& own, const question& asked) {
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
  for (const auto& [setting, types] : types_by_setting) {
    const bool fits = std::ranges::count(types, question_type_names[asked.type]) > 0 ||
                      (setting == "options" && asked.across_concepts);
    if (!own.raw(setting).is_null() && !fits) {
      own.refuse(setting,
                 fmt::format("is only for the type {}. Remove it, or change the type.", join(types, " or ")));
    }
  }
}

question read_question(const settings_reader& own, std::string_view language) {
  for (const auto* name : {"id", "text", "type"}) {
    if (trim(own.text(name).value_or("")).empty()) {
      own.refuse(name, "is missing. Each question needs an id, a text and a type.");
    }
  }
  question asked{own.text("id").value(), own.text("text").value(),
                 question_type_names.find(own.choice("type", question_type_names.all()).value()).value()};
  asked.across_concepts =
      (asked.has_options() || asked.type == question_type::text) && own.raw("options") == json("concepts");
  refuse_what_does_not_fit(own, asked);
  if (asked.has_options()) {
    asked.none = own.text("none").value_or("");
    asked.options = asked.across_concepts ? asked.options : read_options(own);
    asked.shuffles = own.flag("shuffle").value_or(true);
    asked.choices_max = own.integer("max_choices", 1, options_max);
  } else if (asked.type == question_type::scale) {
    read_scale(own, language, asked);
  } else if (asked.type == question_type::review) {
    asked.min = 1;
    asked.max = stars_max;
  } else if (asked.type == question_type::number) {
    asked.min = own.number("min", -number_max, number_max);
    asked.max = own.number("max", -number_max, number_max);
    if (asked.min && asked.max && *asked.min >= *asked.max) {
      own.refuse("max", "must be above min.");
    }
  }
  return asked;
}

}  // namespace

std::vector<question> parse_questions(const settings_reader& table, std::string_view language) {
  std::vector<question> all;
  for (const auto& own :
       table.tables("questions", {"id", "text", "type", "options", "none", "shuffle", "max_choices", "min",
                                  "max", "points", "best", "anchors"})) {
    all.push_back(read_question(own, language));
    if (std::ranges::count(all, all.back().id, &question::id) > 1) {
      own.refuse("id", "is that of an earlier question. Give each its own.");
    }
  }
  if (all.size() > questions_max) {
    table.refuse("questions", fmt::format("has more than {}. Split the survey.", questions_max));
  }
  return all;
}

}  // namespace understudy::survey
