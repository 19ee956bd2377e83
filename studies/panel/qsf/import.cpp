#include "studies/panel/qsf/import.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "core/error.hpp"
#include "core/text.hpp"
#include "simulation/survey/questionnaire.hpp"
#include "studies/panel/qsf/flow.hpp"

namespace understudy::panel::qsf {
namespace {

constexpr std::size_t segment_groups_max = 50;
constexpr std::size_t line_width = 110;

constexpr std::string_view opening = R"(# Imported from the Qualtrics survey {name}.
# Edit the model and the people below, and read the comments that start with "Changed".
# Check it with: understudy estimate experiment.toml
{notes}study = "panel"

# This tiny model runs on your own machine and needs no key. It shows the method, but its opinions mean little.
model = "local/HuggingFaceTB/SmolLM2-135M-Instruct"
# For a hosted model, set its key (here OPENAI_API_KEY) and the most that the run may spend:
# model = "openai/gpt-6-luna"
# budget_usd = 1

seed = 1
max_tokens = {max_tokens}  # enough for the answers to the longest page
{language}
# [data]
# people = "people.csv"  # id, and any other columns

[panel]
size = {size}
# Placeholder people. Give your own shares and attributes, or remove these and name a people file above.
quotas.gender = {{ female = 50, male = 50 }}
quotas.age = {{ "18-34" = 30, "35-54" = 35, "55+" = 35 }}
)";

constexpr std::string_view about_arms = R"(
# Each of these is a randomiser of the survey. A respondent gets one of its arms, which `when` tests and no model
# is told. With a people file, give the file a column of this name with these values, assigned at random.
)";

/// JSON's escapes are TOML's, which also escapes the delete character.
std::string toml_string(const std::string& text) {
  auto quoted = to_text(text);
  RE2::GlobalReplace(&quoted, R"(\x7f)", R"(\\u007f)");
  return quoted;
}

std::string toml_key(const std::string& name) {
  static const RE2 bare{R"([\w-]+)"};
  return RE2::FullMatch(name, bare) ? name : toml_string(name);
}

std::string toml_value(const json& value) {
  if (value.is_primitive()) {
    return value.is_string() ? toml_string(value.get<std::string>()) : to_text(value);
  }
  std::vector<std::string> parts;
  parts.reserve(value.size());
  for (const auto& [key, each] : entries_of(value)) {
    parts.push_back(value.is_array() ? toml_value(*each)
                                     : fmt::format("{} = {}", toml_key(key), toml_value(*each)));
  }
  return value.is_array() ? fmt::format("[{}]", join(parts, ", "))
                          : fmt::format("{{ {} }}", join(parts, ", "));
}

/// A setting on one line, or on a line for each of its parts if it is long.
std::string toml_setting(const std::string& name, const json& value) {
  auto lines = fmt::format("{} = {}\n", name, toml_value(value));
  if (value.is_string() && contains(value.get<std::string>(), "\n")) {
    lines = name + R"( = """)";
    for (const auto line : split(value.get_ref<const std::string&>(), '\n')) {
      const auto quoted = toml_string(std::string{line});
      lines.append("\n").append(quoted, 1, quoted.size() - 2);
    }
    return lines + "\"\"\"\n";
  }
  if (lines.size() <= line_width || value.is_primitive()) {
    return lines;
  }
  lines.clear();
  for (const auto& [key, each] : entries_of(value)) {
    lines += value.is_array() ? fmt::format("  {},\n", toml_value(*each))
                              : fmt::format("{}.{} = {}\n", name, toml_key(key), toml_value(*each));
  }
  return value.is_array() ? fmt::format("{} = [\n{}]\n", name, lines) : lines;
}

/// Adds `column` and `codes`, where they are not the id and 1, 2, 3...
void add_export_columns(const drafted_question& question, json& table) {
  const auto& loop = question.source.loop;
  auto columns = json::array();
  bool is_default = true;
  for (const auto& row : question.rows) {
    columns.push_back(loop + row.code);
    is_default &= columns.back() == question.id_of(row);
  }
  if (question.rows.empty()) {
    columns = loop + (question.row.key.empty() ? question.source.tag : question.row.code);
    is_default = columns == question.id;
  }
  if (!is_default) {
    table["column"] = std::move(columns);
  }
  auto codes = json::array();
  is_default = true;
  for (const auto& option : question.options) {
    const auto number = number_at({{"code", option.code}}, "code");
    codes.push_back(number ? json_number(*number) : json(option.code));
    is_default &= codes.back() == codes.size();
  }
  if (!is_default && question.settings.at("type") != "nps") {
    table["codes"] = std::move(codes);
  }
}

/// The table of each question, in order.
json tables_of(draft& drafted) {
  std::map<int, int> page_sizes;
  for (const auto& question : drafted.questions) {
    ++page_sizes[question.page];
  }
  std::map<int, std::size_t> page_numbers;
  auto tables = json::array();
  for (const auto& question : drafted.questions) {
    json table{{"id", question.id}, {"text", question.text}};
    table.update(question.settings);
    if (page_sizes.at(question.page) > 1) {
      table["page"] = page_numbers.emplace(question.page, page_numbers.size() + 1).first->second;
    }
    bool is_exact = true;
    if (auto when = when_of(question.asked, is_exact); !when.is_null()) {
      table["when"] = std::move(when);
    }
    if (!is_exact) {
      drafted.note(
          question.source.tag,
          "It is asked of too many: its logic has several tests of one question, and `when` has the first.");
    }
    if (!question.screen_out.is_null()) {
      table["screen_out"] = question.screen_out;
    }
    tables.push_back(std::move(table));
  }
  return tables;
}

/// Names a Qualtrics question that has become several, and what concerns the whole survey.
void add_last_notes(const document& survey, draft& drafted) {
  std::map<std::string, std::vector<std::string>> versions;
  for (const auto& question : drafted.questions) {
    versions[fmt::format("{} {} {}", question.source.question, question.source.loop, question.row.key)]
        .push_back(question.id);
  }
  for (const auto& question : drafted.questions) {
    const auto& ids = versions.at(
        fmt::format("{} {} {}", question.source.question, question.source.loop, question.row.key));
    if (ids.size() > 1) {
      drafted.note(question.source.tag,
                   fmt::format("Its text or its place varies, so it is counted as {} questions: {}.",
                               ids.size(), join(ids, ", ")));
    }
  }
  if (survey.has_quotas) {
    drafted.note("Survey", "Its quotas are left out. Set the shares under [panel] quotas.");
  }
  if (survey.has_scoring) {
    drafted.note("Survey", "Its scoring is left out.");
  }
  if (std::ranges::any_of(drafted.questions, [&](const drafted_question& each) {
        return has_entries(survey.questions.at(each.source.question), "Language");
      })) {
    drafted.note("Survey", "Its translations are left out.");
  }
}

std::string comments_on(const draft& drafted, const std::function<bool(const std::string&)>& is_place) {
  std::string lines;
  for (const auto& [place, text] : drafted.notes) {
    lines += is_place(place) ? fmt::format("# Changed, {}: {}\n", place, text) : "";
  }
  return lines;
}

std::string arms_text(const draft& drafted) {
  if (drafted.arms.empty()) {
    return "";
  }
  std::string text{about_arms};
  auto hidden = json::array();
  auto segments = json::array();
  for (const auto& arm : drafted.arms) {
    json shares;
    for (const auto& value : arm->values) {
      shares[value] = json_number(std::round(1e4 / static_cast<double>(arm->values.size())) / 100);
    }
    text += toml_setting("quotas." + arm->id, shares);
    hidden.push_back(arm->id);
    if (arm->values.size() <= segment_groups_max) {
      segments.push_back(arm->id);
    }
  }
  segments.insert(segments.end(), {"gender", "age"});
  return text + toml_setting("hide", hidden) + toml_setting("segments", segments);
}

std::string experiment_text(const document& survey, const draft& drafted, const json& tables) {
  std::set<std::string> tags;
  std::map<int, std::size_t> page_tokens;
  std::size_t max_tokens = 400;
  for (const auto& question : drafted.questions) {
    tags.insert(question.source.tag);
    max_tokens = std::max(max_tokens, page_tokens[question.page] += question.reply_tokens());
  }
  std::size_t size = 200;
  for (const auto& arm : drafted.arms) {
    size = std::max(size, 4 * arm->values.size());
  }
  std::string language;
  RE2::PartialMatch(survey.language, R"(^([a-z]{2})\b)", &language);
  auto text = fmt::format(
      opening, fmt::arg("name", toml_string(abbreviate(survey.name, 80))),
      fmt::arg("notes",
               comments_on(drafted, [&](const std::string& place) { return !tags.contains(place); })),
      fmt::arg("max_tokens", max_tokens), fmt::arg("size", size),
      fmt::arg("language", language.empty() || language == "en" ? "" : toml_setting("language", language)));
  text += arms_text(drafted);

  for (auto table = tables.begin(); const auto& question : drafted.questions) {
    text += '\n';
    if (tags.erase(question.source.tag) > 0) {
      text += comments_on(drafted, [&](const std::string& place) { return place == question.source.tag; });
    }
    auto settings = *table++;
    add_export_columns(question, settings);
    text += "[[panel.questions]]\n";
    for (const auto& [name, value] : entries_of(settings)) {
      text += toml_setting(name, *value);
    }
  }
  return text;
}

simulation::imported_experiment convert_survey(const document& survey) {
  auto drafted = follow_flow(survey);
  const auto tables = tables_of(drafted);
  add_last_notes(survey, drafted);
  simulation::imported_experiment imported;
  imported.notes.reserve(drafted.notes.size());
  for (const auto& [place, text] : drafted.notes) {
    imported.notes.push_back(fmt::format("{}: {}", place, text));
  }
  if (tables.empty()) {
    throw input_error{"Its survey flow has no question that a panel can ask. Add one.\n{}",
                      abbreviate(join(imported.notes, "\n"), 2000)};
  }
  const json panel{{"questions", tables}};
  survey::parse_questions({panel, "panel"}, "", false);
  imported.text = experiment_text(survey, drafted, tables);
  return imported;
}

}  // namespace

simulation::imported_experiment import_survey(const datasets::data_file& file) {
  const auto survey = read_document(file);
  try {
    return convert_survey(survey);
  } catch (const input_error& error) {
    throw input_error{"{} cannot be imported. {}", file.name, error.what()};
  }
}

}  // namespace understudy::panel::qsf
