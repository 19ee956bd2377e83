#include "cli/experiment_file.hpp"

#include <unistd.h>

#include "cli/examples.hpp"
#include "cli/paths.hpp"
#include "core/text.hpp"

namespace understudy::cli {
namespace {

std::filesystem::path experiment_at(const std::filesystem::path& given) {
  std::error_code absent;
  if (given.empty() && !std::filesystem::exists(experiment_file_name, absent)) {
    throw input_error{"There is no {} here. Name the experiment or its folder, as in: understudy run reviews",
                      experiment_file_name};
  }
  return given.empty() || is_directory(given, absent) ? given / experiment_file_name : given;
}

}  // namespace

experiment_file::experiment_file(const arguments& given)
    : folder_{experiment_at(given.file).parent_path()},
      document_{config::document::read(experiment_at(given.file))} {
  for (const auto& assignment : given.assignments) {
    document_.set(assignment);
  }
}

std::filesystem::path experiment_file::file_at(const settings_reader& table, const std::string& name,
                                               bool may_be_folder) const {
  auto path = resolved(folder_, table.text(name).value());
  // Not opened here, because it may be a pipe.
  const bool is_readable = access(path.c_str(), R_OK) == 0;
  if (const int cause = is_readable ? EISDIR : errno;
      !is_readable || (is_directory(path) && !may_be_folder)) {
    table.refuse(name,
                 fmt::format("names {}, which cannot be read: {}. Paths are relative to the experiment.",
                             path.string(), std::generic_category().message(cause)));
  }
  return path;
}

std::string experiment_file::text_in(const settings_reader& table, const std::string& name) const {
  const auto file = file_at(table, name);
  auto text = config::read_edited_text(file);
  if (trim(text).empty()) {
    table.refuse(name, fmt::format("names {}, which is empty. Write the text in it.", file.string()));
  }
  return text;
}

void experiment_file::read_in_texts(const settings_reader& table, json& into) const {
  for (const std::string name : {"start", "rubric", "description"}) {
    const auto given = text_at(into, name);
    const auto words = split(given, ' ').size();
    const bool looks_like_file = (words <= 3 && (given.ends_with(".txt") || given.ends_with(".md"))) ||
                                 (words == 1 && contains(given, "/") && lead_of_ascii(given) > 0);
    if (std::error_code too_long; (looks_like_file && (name != "description" || contains(given, "."))) ||
                                  is_regular_file(resolved(folder_, given), too_long)) {
      into[name] = trim(text_in(table, name));
    }
  }
}

void experiment_file::move_files_to_data(const settings_reader& table, json& values) const {
  for (const std::string name : {"questionnaire", "tipi"}) {
    const auto& given = table.raw(name);
    if (given.is_string() && to_display_string(given).find_first_of("./") != std::string::npos &&
        (member(values, "data").is_object() || !values.contains("data"))) {
      file_at(table, name);
      values["data"][name] = given;
      values.at(text_at(values, "study")).erase(name);
    }
  }
}

json experiment_file::portable_values() const {
  auto values = document_.values();
  const settings_reader prompts{member(document_.values(), "prompts"), "prompts"};
  for (const auto& name : prompts.names()) {
    if (prompts.raw(name).is_string()) {
      values["prompts"][name] = text_in(prompts, name);
    }
  }
  make_models_portable(values, folder_);
  for (const auto& table : {text_at(values, "study"), std::string{"sweep"}, std::string{"panel"}}) {
    if (values.contains(table)) {
      make_models_portable(values.at(table), folder_);
    }
  }
  if (member(values, "roles").is_object()) {
    for (auto& role : values.at("roles")) {
      make_models_portable(role, folder_);
    }
  }
  if (const auto study = text_at(values, "study"); member(values, study).is_object()) {
    const settings_reader own{document_.values().at(study), study};
    read_in_texts(own, values.at(study));
    move_files_to_data(own, values);
    if (values.at(study).contains("models")) {
      make_models_portable(values.at(study).at("models"), folder_);
    }
    anchor_command(own, folder_, values.at(study));
  }
  return values;
}

json experiment_file::submit(session& cli, const std::string& target) const try {
  json order{{"experiment", portable_values()}};
  const auto needs = cli.daemon().post("/v1/check", order);

  const auto named = member(order.at("experiment"), "data");
  const settings_reader data{named, "data"};
  std::map<std::string, std::filesystem::path> files;
  for (const auto& name : data.names()) {
    if (name != "columns") {
      files[name] = file_at(data, name, std::ranges::count(member(needs, "folders"), json(name)) > 0);
    }
  }
  for (const auto& [name, file] : files) {
    order["uploads"][name] =
        cli.daemon().upload(file, [&](const progress& made) { cli.out.show_progress(made); });
  }
  order["keys"] = keys_for(needs);
  return cli.daemon().post(target, order, cli.progress_lines());
} catch (const setting_error& error) {
  throw document_.locate(error);
}

}  // namespace understudy::cli
