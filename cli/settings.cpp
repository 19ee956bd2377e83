// The command `understudy settings`.

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "api/studies.hpp"
#include "cli/commands.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace understudy::cli {
namespace {

/// The range or the type. Choices are too long for the column, and go with the meaning.
std::string describe_type(const setting_declaration& setting) {
  static const std::map<setting_kind, std::string> by_kind{{setting_kind::model, "model"},
                                                           {setting_kind::encoder_model, "model"},
                                                           {setting_kind::file, "file"},
                                                           {setting_kind::text_or_file, "text or file"},
                                                           {setting_kind::command, "command"}};
  static const std::map<std::string, std::string> by_type{
      {"boolean", "true, false"}, {"string", "text"}, {"array", "list"}, {"object", "table"}};
  const auto& schema = setting.schema;
  if (by_kind.contains(setting.kind)) {
    return by_kind.at(setting.kind);
  }
  if (schema.contains("minimum")) {
    const double max = schema.at("maximum");
    // A larger limit only guards against overflow.
    constexpr double shown_max = 100'000;
    const double min = schema.at("minimum");
    return max > shown_max ? fmt::format("{} or more", min) : fmt::format("{} to {}", min, max);
  }
  // A lone type is a list of itself.
  const std::string type = schema.at("type").front();
  return by_type.contains(type) ? by_type.at(type) : type;
}

std::string describe_meaning(const setting_declaration& setting) {
  const auto& items = member(setting.schema, "items");
  const auto& choices = member(items.is_null() ? setting.schema : items, "enum");
  if (choices.is_null()) {
    return setting.help;
  }
  return fmt::format("{} {} of {}.", setting.help, items.is_null() ? "One" : "Any",
                     join(choices.get<std::vector<std::string>>(), ", "));
}

/// Adds a section for the table, and one for each table within it.
void add_sections(const std::string& heading, const std::string& path, const setting_declarations& settings,
                  bool can_sweep, std::vector<std::string>& sections) {
  text_table table{{heading, "takes", "default", "sweeps", "meaning"}};
  table.reserve(1 + settings.size());
  for (const auto& setting : settings) {
    const auto& value = setting.default_value;
    table.push_back({setting.name, describe_type(setting),
                     value.is_null() ? setting.default_text : to_text(value),
                     can_sweep && setting.sweeps ? "yes" : "", describe_meaning(setting)});
  }
  sections.push_back(format_table(table));
  for (const auto& setting : settings) {
    if (!setting.members.empty()) {
      const auto inner = setting.top_level ? setting.name : fmt::format("{}.{}", path, setting.name);
      const bool is_list = text_at(setting.schema, "type") == "array";
      add_sections(is_list ? fmt::format("[[{}]]", inner) : fmt::format("[{}]", inner), inner,
                   setting.members, can_sweep, sections);
    }
  }
}

void add_study_sections(const api::study_description& study, std::vector<std::string>& sections) {
  for (const auto& [name, value] : study.selected_by.items()) {
    sections.push_back(fmt::format("With {} = {}:", name, to_text(value)));
  }
  add_sections('[' + study.name + ']', study.name, study.settings, study.can_sweep, sections);
  text_table data{{"[data]", "takes", "always required"}};
  data.reserve(1 + study.data.size());
  for (const auto& file : study.data) {
    data.push_back({file.name, file.may_be_folder ? "file or folder" : "file", file.required ? "yes" : "no"});
  }
  sections.push_back(format_table(data));
  text_table roles{{"[roles.NAME]", "model", "max_tokens"}};
  roles.reserve(1 + study.roles.size());
  for (const auto& role : study.roles) {
    roles.push_back(
        {role.name, fmt::format("{}.{}", study.name, role.setting), std::to_string(role.max_tokens)});
  }
  if (!study.roles.empty()) {
    sections.push_back(format_table(roles));
  }
  for (const auto& variant : study.variants) {
    add_study_sections(variant, sections);
  }
}

}  // namespace

exit_status list_settings(session& cli, const arguments& args) {
  const api::study_list list = cli.daemon().get("/v1/studies");
  const auto* study = list.find(args.study);
  if (study == nullptr) {
    std::vector<std::string> names(list.studies.size());
    std::ranges::transform(list.studies, names.begin(), &api::study_description::name);
    throw input_error{"There is no study \"{}\". {}", args.study, suggest(args.study, names)};
  }
  if (args.wants_schema) {
    const auto schema = api::experiment_schema(list, *study);
    cli.out.result(schema, to_text(schema, 2));
    return exit_status::done;
  }
  std::vector<std::string> sections;
  add_sections("top level", "", list.shared_settings, study->can_sweep, sections);
  add_study_sections(*study, sections);
  json document = *study;
  document.update({{"shared_settings", list.shared_settings}, {"role_settings", list.role_settings}});
  cli.out.result(document, join(sections, "\n\n"));
  return exit_status::done;
}

}  // namespace understudy::cli
