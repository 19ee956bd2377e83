#include "simulation/survey/question_settings.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <functional>
#include <set>

#include "core/settings_table.hpp"
#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "simulation/survey/answers.hpp"
#include "simulation/survey/concepts.hpp"
#include "simulation/survey/scale_settings.hpp"

namespace understudy::survey {
namespace {

constexpr std::size_t options_max = 100;
constexpr std::int64_t total_max = 1'000'000;

std::vector<std::string> type_names() {
  auto names = question_type_names.all();
  names.emplace_back("grid");
  return names;
}

bool has_folded(const std::vector<std::string>& texts, std::string_view text) {
  return std::ranges::count(texts, datasets::folded(text), datasets::folded) > 0;
}

/// A list of different texts, among which numbers such as prices are accepted. If `allows_blanks`, any but
/// the first and the last may be "".
std::vector<std::string> read_list(const settings_reader& values, const char* name, std::size_t size_min,
                                   bool allows_blanks = false) {
  const auto& list = values.raw(name);
  std::vector<std::string> texts;
  bool is_valid = list.size() >= size_min && list.size() <= options_max &&
                  (list.is_array() || (size_min == 1 && !list.empty()));
  for (auto each = list.begin(); is_valid && each != list.end(); ++each) {
    auto text = each->is_primitive() ? trimmed(to_display_string(*each)) : "";
    const bool is_inner = !texts.empty() && texts.size() + 1 < list.size();
    is_valid = text.empty() ? allows_blanks && is_inner : !has_folded(texts, text);
    if (contains(text, "{{")) {
      values.refuse(name, "has a {{tag}}, which only a question's text may have. Move it there.");
    }
    texts.push_back(std::move(text));
  }
  if (!is_valid) {
    values.refuse(name, fmt::format(R"(must be a list of {} to {} different texts, as in {} = ["A", "B"]{}.)",
                                    size_min, options_max, name,
                                    name == std::string_view{"options"}
                                        ? R"(, or for a choice, multi, rank or sum "concepts")"
                                        : ""));
  }
  return texts;
}

/// The question's `options`, without those that are also its `none` or under `missing`.
std::vector<std::string> read_options(const settings_reader& values, const question& parsed) {
  auto options = read_list(values, "options", 2, parsed.is_scale());
  std::erase_if(options, [&](const std::string& option) {
    return has_folded(parsed.missing, option) || (!option.empty() && has_folded({parsed.none}, option));
  });
  if (options.size() + (parsed.none.empty() ? 0 : 1) < 2 || options.front().empty() ||
      options.back().empty()) {
    values.refuse("options", "needs two texts besides those under missing, at its start and at its end.");
  }
  return options;
}

/// Whether the options are amounts or bands, such as ages or prices, that rise or fall from first to last.
/// One option, such as "Never", may have no number.
bool are_ordered_amounts(const std::vector<std::string>& options) {
  static const RE2 amount{
      R"((?i)^(?:(?:under|over|below|above|less than|fewer than|more than|up to|at least) )?[^\pL\pN]*(\d+(?:[.,]\d+)*))"};
  std::vector<double> numbers;
  for (const auto& option : options) {
    if (std::string digits; RE2::PartialMatch(option, amount, &digits)) {
      numbers.push_back(datasets::parse_amount(digits).value_or(0));
    }
  }
  return numbers.size() >= 3 && numbers.size() + 1 >= options.size() &&
         (std::ranges::is_sorted(numbers) || std::ranges::is_sorted(numbers, std::greater{}));
}

void refuse_settings_of_other_types(const settings_reader& values, const question& parsed, bool is_grid) {
  static const std::vector<std::pair<std::string, std::vector<std::string>>> types_by_setting{
      {"options", {"choice", "multi", "rank", "scale", "sum"}},
      {"none", {"choice", "multi"}},
      {"missing", {"choice", "scale", "nps"}},
      {"shuffle", {"choice", "multi", "rank", "sum", "grid"}},
      {"max_choices", {"multi"}},
      {"min", {"number", "scale"}},
      {"max", {"number", "scale"}},
      {"points", {"scale"}},
      {"ends", {"scale", "nps"}},
      {"best", {"scale"}},
      {"anchors", {"scale"}},
      {"elicit", {"choice", "scale", "nps"}},
      {"codes", {"choice", "multi", "rank", "scale", "nps", "sum"}},
      {"total", {"sum"}},
      {"nets", {"choice", "multi", "scale", "nps"}},
      {"rows", {"grid"}},
      {"row_type", {"grid"}}};
  for (const auto& [name, types] : types_by_setting) {
    const bool fits = std::ranges::count(types, question_type_names[parsed.type]) > 0 ||
                      (is_grid && types.back() == "grid") || (name == "options" && parsed.across_concepts);
    if (values.has(name) && !fits) {
      values.refuse(
          name, fmt::format("is only for the type {}. Remove it, or change the type.", join(types, " or ")));
    }
  }
}

void read_wording(const settings_reader& values, const question_defaults& defaults, question& parsed) {
  const bool has_wordings = values.raw("text").is_object() && !values.raw("text").empty();
  if (!has_wordings) {
    parsed.text = values.text("text").value_or("");
  } else {
    parsed.wordings = values.raw("text");
    const settings_reader wordings{parsed.wordings, values.key("text")};
    for (const auto& name : wordings.names()) {
      const auto tags = piped_text::parse(wordings.text(name).value_or(""), wordings, name).tags;
      parsed.piped_references.insert(parsed.piped_references.end(), tags.begin(), tags.end());
    }
    const auto& wording = defaults.wording.value();
    if (!wordings.has(wording)) {
      values.refuse("text",
                    fmt::format("has no wording called \"{}\". Add one, or correct panel.wording.", wording));
    }
    parsed.text = wordings.text(wording).value();
  }
  if (trim(parsed.text).empty()) {
    values.refuse("text", "is missing. Each question needs an id, a text and a type.");
  }
  parsed.piped = piped_text::parse(parsed.text, values, "text");
  if (!has_wordings) {
    parsed.piped_references = parsed.piped.tags;
  }
}

void read_answers_offered(const settings_reader& values, std::string_view language, question& parsed) {
  parsed.none = values.text("none").value_or("");
  if (values.has("missing")) {
    parsed.missing = read_list(values, "missing", 1);
  }
  if (parsed.has_options()) {
    parsed.options = parsed.across_concepts ? parsed.options : read_options(values, parsed);
    parsed.shuffles = values.flag("shuffle").value_or(!are_ordered_amounts(parsed.options));
    parsed.choices_max = values.integer("max_choices", 1, options_max);
    parsed.total = values.integer("total", 2, total_max).value_or(parsed.total);
  } else if (parsed.is_scale()) {
    read_scale(values, values.has("options") ? read_options(values, parsed) : std::vector<std::string>{},
               language, parsed);
  } else if (parsed.is(question_type::review)) {
    parsed.min = 1;
    parsed.max = stars_max;
  } else if (parsed.is(question_type::number)) {
    parsed.min = values.number("min", -number_max, number_max);
    parsed.max = values.number("max", -number_max, number_max);
    if (parsed.min && parsed.max && *parsed.min >= *parsed.max) {
      values.refuse("max", "must be above min.");
    }
  }
}

void read_elicitation(const settings_reader& values, const question_defaults& defaults, question& parsed) {
  const auto own = elicitation_names.find(values.choice("elicit", elicitation_names.all()).value_or(""));
  if (parsed.has_one_answer()) {
    parsed.elicit = own.value_or(
        defaults.elicit.value_or(parsed.anchors.empty() ? elicitation::answer : elicitation::words));
  }
  if (!parsed.is_rated() && !parsed.anchors.empty()) {
    parsed.options = parsed.options.empty() ? parsed.anchors.front() : parsed.options;
    parsed.anchors.clear();
    parsed.probes.clear();
    parsed.has_shipped_anchors = false;
  }
}

/// The answers as the user listed them: the options or points, then `none`, then the other `missing` ones.
std::vector<json> answers_as_listed(const settings_reader& values, const question& parsed) {
  std::vector<std::string> texts(parsed.has_points() ? parsed.points() : 0);
  if (values.raw("options").is_array()) {
    texts = read_list(values, "options", 2, true);
  }
  std::vector<json> answers;
  for (int place = 0; const auto& text : texts) {
    if (parsed.has_points() && !has_folded(parsed.missing, text)) {
      answers.emplace_back(parsed.is_reversed ? parsed.highest() - place : parsed.lowest() + place);
      ++place;
    } else {
      answers.emplace_back(text);
    }
  }
  auto last_options = parsed.missing;
  last_options.insert(last_options.begin(), parsed.none);
  std::ranges::copy_if(last_options, std::back_inserter(answers),
                       [&](const std::string& text) { return !text.empty() && !has_folded(texts, text); });
  return answers;
}

void read_file_layout(const settings_reader& values, question& parsed) {
  if (values.has("column")) {
    parsed.columns = read_list(values, "column", 1);
  }
  if (!values.has("codes")) {
    return;
  }
  const auto answers = answers_as_listed(values, parsed);
  const auto codes = read_list(values, "codes", 2);
  for (std::size_t index = 0; codes.size() == answers.size() && index < codes.size(); ++index) {
    if (const auto code = datasets::parse_number(codes[index])) {
      parsed.codes[*code] = answers[index];
    }
  }
  if (parsed.codes.size() != answers.size() || parsed.across_concepts) {
    values.refuse("codes",
                  fmt::format("must be {} different numbers: one for each option or point as listed, "
                              "then for none and each missing option. Concepts have no codes.",
                              answers.size()));
  }
}

void read_nets(const settings_reader& values, question& parsed) {
  const settings_reader nets{values.raw("nets"), values.key("nets")};
  for (const auto& name : nets.names()) {
    if (parsed.across_concepts) {
      values.refuse("nets", "cannot group concepts. Remove it.");
    }
    auto& added = parsed.nets.emplace_back(net{name});
    for (const auto& text : read_list(nets, name.c_str(), 1)) {
      added.members.push_back(option_index(parsed, text, nets, name));
    }
  }
}

void read_timing(const settings_reader& values, bool has_concepts, question& parsed) {
  const auto stated = timing_names.find(values.choice("ask", timing_names.all()).value_or(""));
  if (!has_concepts && (stated == timing::each || parsed.across_concepts)) {
    values.refuse(parsed.across_concepts ? "options" : "ask",
                  R"(needs concepts. Under [data], add concepts = "FILE": a table of id and text.)");
  }
  if (parsed.across_concepts && stated && stated != timing::after) {
    values.refuse("ask", R"(must be "after" for a question whose options are the concepts. Remove it.)");
  }
  const auto usual = has_concepts ? timing::each : timing::before;
  parsed.ask = stated.value_or(parsed.across_concepts ? timing::after : usual);
  parsed.recalls_concepts = has_concepts && stated == timing::after;

  if (values.has("screen_out") && parsed.ask != timing::before) {
    values.refuse("screen_out",
                  R"(is only for a question that comes before the concepts. Add ask = "before".)");
  }
  if (values.has("screen_out")) {
    parsed.screen_out = read_answer_test(parsed, values, "screen_out");
    const auto options = parsed.has_points() ? labels_for(parsed, {}) : options_of(parsed, {});
    const auto ends_survey = [&](const std::string& option) {
      return parsed.screen_out->passes({&option, 1});
    };
    if (parsed.has_one_answer() && std::ranges::all_of(options, ends_survey)) {
      values.refuse("screen_out", "would end every respondent's survey. List only the answers that are to.");
    }
  }
  if (const auto& page = values.raw("page"); !page.is_null()) {
    parsed.page = page.is_number() ? to_text(page) : values.text("page");
  }
}

/// A list of rows is numbered from 1. A table of rows names them.
std::vector<question> rows_of_grid(const settings_reader& values, const question& grid) {
  if (grid.screen_out || grid.across_concepts) {
    values.refuse(grid.screen_out ? "screen_out" : "options",
                  "cannot be so in a grid. Ask a separate question.");
  }
  const auto names = names_in(values.raw("rows"));
  const auto texts = read_list(values, "rows", 1);
  if (!grid.columns.empty() && grid.columns.size() != texts.size()) {
    values.refuse("column", fmt::format("must list one for each of the grid's {} rows.", texts.size()));
  }
  std::vector<question> rows;
  for (const auto& text : texts) {
    const auto name =
        values.raw("rows").is_object() ? names.at(rows.size()) : std::to_string(rows.size() + 1);
    auto& row = rows.emplace_back(grid);
    row.id = fmt::format("{}_{}", grid.id, name);
    if (!grid.columns.empty()) {
      row.columns = {grid.columns[rows.size() - 1]};
    }
    row.grid = {grid.id, text, values.flag("shuffle").value_or(true)};
    // The columns of a grid keep their order.
    row.shuffles = false;
    row.page = grid.page.value_or("grid " + grid.id);
  }
  return rows;
}

}  // namespace

setting_declarations question_settings() {
  using namespace setting;
  return {
      {"id", type("string"), "The question's name in the results."},
      {"text", type({"string", "object"}), "The question as it is asked, or a table of its wordings."},
      {"type", one_of(type_names()), "The kind of answer."},
      {"options", type({"array", "string"}), R"(The options, a scale's labels, or "concepts".)"},
      {"none", type("string"), R"(A last option of a choice or a multi, such as "Neither".)"},
      {"missing", list_of(type("string")), R"(Options outside the scale, such as "Don't know".)"},
      {"shuffle", type("boolean"),
       "Whether the options, or a grid's rows, are shuffled for each respondent."},
      {"max_choices", range("integer", 1, options_max), "The most options that a multi accepts."},
      {"min", type("number"), "The lowest number or point."},
      {"max", type("number"), "The highest number or point."},
      {"points", range("integer", 2, points_max), "How many points a scale has."},
      {"ends", type("array"), "Labels for only the first and the last point of a scale."},
      {"best", one_of({"first", "last"}), "Which end of a scale's labels is the best."},
      {"anchors", type({"array", "string"}), "A statement for each point, or the name of a shipped set."},
      {"elicit", one_of(elicitation_names.all()), "How the model gives its answer to this question."},
      {"column", list_of(type("string")), "Its column in a wide file of answers, or each row's or option's."},
      {"codes", type("array"), "The number that stands for each option in a file of answers."},
      {"total", range("integer", 2, total_max), "What the amounts of a sum add up to."},
      {"rows", type({"array", "object"}), "The rows of a grid."},
      {"row_type", one_of({"scale", "choice", "multi"}), "How each row of a grid is answered."},
      {"nets", type("object"), "Groups of options or points that are also counted together."},
      {"ask", one_of(timing_names.all()), "Whether it is asked before, about each, or after the concepts."},
      {"page", type({"string", "integer"}), "Neighbouring questions with the same page share a call."},
      {"when", type({"object", "array"}), "The earlier answers or columns that a respondent must have."},
      {"screen_out", type({"array", "string", "object"}), "The answers that end a respondent's survey."}};
}

std::vector<question> read_questions(const settings_reader& values, const question_defaults& defaults) {
  for (const auto* name : {"id", "type"}) {
    if (trim(values.text(name).value_or("")).empty()) {
      values.refuse(name, "is missing. Each question needs an id, a text and a type.");
    }
  }
  const auto type = question_type_names.find(values.choice("type", type_names()).value());
  const auto row_type = values.choice("row_type", {"scale", "choice", "multi"}).value_or("scale");
  question parsed{.id = values.text("id").value(),
                  .type = type.value_or(question_type_names.find(row_type).value())};
  parsed.key = values.key("");
  parsed.key.pop_back();
  parsed.across_concepts =
      (parsed.has_options() || parsed.is(question_type::text)) && values.raw("options") == json("concepts");
  read_wording(values, defaults, parsed);
  refuse_settings_of_other_types(values, parsed, !type);
  read_answers_offered(values, defaults.language, parsed);
  read_elicitation(values, defaults, parsed);
  read_file_layout(values, parsed);
  read_nets(values, parsed);
  read_timing(values, defaults.has_concepts, parsed);
  const auto option_count = parsed.options.size() + (parsed.none.empty() ? 0 : 1);
  if (type && parsed.columns.size() > 1 &&
      (parsed.has_one_answer() || !parsed.has_options() || parsed.columns.size() != option_count)) {
    values.refuse("column", "must be one name; or for a multi, rank or sum, one for each option.");
  }
  return type ? std::vector{parsed} : rows_of_grid(values, parsed);
}

std::size_t option_index(const question& question, const std::string& text, const settings_reader& table,
                         std::string_view name) {
  auto options = question.options;
  if (!question.none.empty()) {
    options.push_back(question.none);
  }
  if (const auto match = std::ranges::find(options, datasets::folded(text), datasets::folded);
      match != options.end()) {
    return match - options.begin();
  }
  for (std::size_t index = 0; question.has_points() && index < question.points(); ++index) {
    if (text == std::to_string(question.lowest() + static_cast<int>(index))) {
      return index;
    }
  }
  std::erase(options, "");
  table.refuse(
      name, fmt::format("has \"{}\", which is no answer to {}. {}", abbreviate(text, 60), question.id,
                        options.empty()
                            ? fmt::format("Use a point from {} to {}.", question.lowest(), question.highest())
                            : suggest(text, options)));
}

value_test read_answer_test(const question& question, const settings_reader& table, const std::string& name) {
  auto test = value_test::parse(table, name);
  if (question.is(question_type::text) || question.is(question_type::sum)) {
    table.refuse(name, fmt::format("cannot test the answer to {}, which is a {}. Use a closed question.",
                                   question.id, question_type_names[question.type]));
  }
  if (test.values.empty() && !question.is_numeric()) {
    table.refuse(name, fmt::format("gives a range, but the answer to {} is no number. List its options.",
                                   question.id));
  }
  if ((test.min && question.max && *test.min > *question.max) ||
      (test.max && question.min && *test.max < *question.min)) {
    table.refuse(name, fmt::format("gives a range that no answer to {} lies in. Correct it.", question.id));
  }
  // The concepts' ids are checked once their file is read.
  for (auto& value : test.values) {
    if (question.is(question_type::number) && !datasets::parse_amount(value)) {
      table.refuse(name, fmt::format("has \"{}\", but the answer to {} is a number. Use min and max.",
                                     abbreviate(value, 60), question.id));
    }
    if (!question.is(question_type::number) && !question.across_concepts &&
        !has_folded(question.missing, value)) {
      const auto index = static_cast<int>(option_index(question, value, table, name));
      value = question.has_points() ? std::to_string(question.lowest() + index) : value;
    }
  }
  return test;
}

}  // namespace understudy::survey
