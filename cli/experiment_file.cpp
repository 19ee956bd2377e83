#include "cli/experiment_file.hpp"

#include <unistd.h>

#include <set>

#include "cli/examples.hpp"
#include "cli/paths.hpp"
#include "core/picture.hpp"
#include "core/text.hpp"

namespace understudy::cli {
namespace {

std::filesystem::path experiment_at(const std::filesystem::path& path) {
  std::error_code absent;
  if (path.empty() && !std::filesystem::exists(experiment_file_name, absent)) {
    throw input_error{"There is no {} here. Name the experiment or its folder, as in: understudy run DIR",
                      experiment_file_name};
  }
  return path.empty() || is_directory(path, absent) ? path / experiment_file_name : path;
}

config::document read_experiment(const std::filesystem::path& path) {
  return path == "-" ? config::document::parse(config::read_edited_text("/dev/stdin"), "standard input")
                     : config::document::read(experiment_at(path));
}

}  // namespace

experiment_file::experiment_file(const arguments& args)
    : folder_{experiment_at(args.file).parent_path()}, document_{read_experiment(args.file)} {
  for (const auto& assignment : args.assignments) {
    document_.set(assignment);
  }
  for (const auto& upload : args.uploads) {
    const auto equals = upload.find('=');
    if (equals == std::string::npos) {
      throw input_error{"--upload {}: write NAME=FILE, as in --upload people=today.csv.", upload};
    }
    uploads_[upload.substr(0, equals)] = upload.substr(equals + 1);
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

bool experiment_file::names_file(const std::string& value) const {
  // A sentence may end in a file's name.
  constexpr std::size_t words_max = 3;
  static const std::set<std::string> extensions{".txt", ".text", ".md", ".markdown", ".prompt", ".mustache"};
  std::error_code too_long;
  return is_regular_file(resolved(folder_, value), too_long) ||
         (split(value, ' ').size() <= words_max &&
          extensions.contains(ascii_lower(std::filesystem::path{value}.extension().string())));
}

void experiment_file::resolve_paths(const setting_declarations& settings, const std::string& path,
                                    json& table, json& data) const {
  if (!table.is_object()) {
    return;
  }
  const settings_reader values{table, path};
  for (const auto& setting : settings) {
    const auto& name = setting.name;
    const auto text = text_at(table, name);
    if (setting.kind == setting_kind::model || setting.kind == setting_kind::encoder_model) {
      make_model_portable(table, name, folder_, setting.kind);
    } else if (setting.kind == setting_kind::text_or_file && names_file(text)) {
      table[name] = trim(text_in(values, name));
    } else if (setting.kind == setting_kind::file && text.find_first_of("./") != std::string::npos) {
      file_at(values, name);
      data[name] = text;
      table.erase(name);
    } else if (setting.kind == setting_kind::command) {
      anchor_command(values, name, folder_, table);
    } else if (!setting.members.empty() && table.contains(name)) {
      resolve_paths(setting.members, values.key(name), table.at(name), data);
    }
  }
}

void experiment_file::read_swept_files(const std::string& study, const setting_declaration& setting,
                                       json& values) const {
  const auto key = fmt::format("{}.{}", study, setting.name);
  const auto texts_name = setting.name + "_texts";
  const auto& sweep = member(document_.values(), "sweep");
  const auto& table = member(document_.values(), study);
  const auto& texts = member(table, texts_name);
  if ((!table.is_null() && !table.is_object()) || (!texts.is_null() && !texts.is_object())) {
    return;
  }
  for (const auto& entry : sweep.contains(key) ? sweep.at(key) : member(member(sweep, study), setting.name)) {
    if (const auto name = to_display_string(entry); !texts.contains(name) && names_file(name)) {
      const json one{{key, name}};
      values[study][texts_name][name] = trim(text_in({one, "sweep"}, key));
    }
  }
}

json experiment_file::portable_values(const api::study_list& studies) const {
  auto values = document_.values();
  const settings_reader prompts{member(document_.values(), "prompts"), "prompts"};
  for (const auto& name : prompts.names()) {
    if (prompts.raw(name).is_string()) {
      values["prompts"][name] = text_in(prompts, name);
    }
  }
  auto data = json::object();
  const auto resolve_table = [&](const setting_declarations& settings, const std::string& name) {
    if (values.contains(name)) {
      resolve_paths(settings, name, values.at(name), data);
    }
  };
  resolve_paths(studies.shared_settings, "", values, data);
  resolve_table(studies.shared_settings, "sweep");
  if (member(values, "roles").is_object()) {
    for (auto& role : values.at("roles")) {
      make_model_portable(role, "model", folder_);
    }
  }
  if (const auto* study = studies.find(text_at(values, "study"))) {
    auto settings = study->all_settings();
    resolve_table(settings, study->name);
    for (const auto& setting : settings) {
      if (setting.sweeps && setting.kind == setting_kind::text_or_file) {
        read_swept_files(study->name, setting, values);
      }
    }
    std::erase_if(settings, [](const auto& setting) { return !setting.top_level; });
    resolve_paths(settings, "", values, data);
  }
  // The daemon refuses a `data` that is no table.
  if (!data.empty() && (member(values, "data").is_object() || !values.contains("data"))) {
    values["data"].update(data);
  }
  return values;
}

std::map<std::string, std::filesystem::path> experiment_file::data_files(
    const json& data, const std::vector<std::string>& folders) const {
  std::map<std::string, std::filesystem::path> files;
  const auto add_files = [&](const settings_reader& table) {
    for (const auto& name : table.names()) {
      if (table.raw(name).is_string()) {
        const auto key = table.key(name).substr(std::string_view{"data."}.size());
        files[key] = uploads_.contains(key) ? resolved(folder_, table.text(name).value())
                                            : file_at(table, name, std::ranges::count(folders, name) > 0);
      }
    }
  };
  add_files({data, "data"});
  for (const auto& [set, table] : member(data, "sets").items()) {
    add_files({table, "data.sets." + set});
  }
  for (const auto& [name, file] : uploads_) {
    if (!files.contains(name)) {
      throw input_error{"--upload {0}: the experiment has no data.{0}. Name a file under [data].", name};
    }
  }
  return files;
}

json experiment_file::submit(session& cli, const std::string& target, json request) const try {
  request["experiment"] = portable_values(cli.daemon().get("/v1/studies"));
  const api::check_reply needs = cli.daemon().post("/v1/check", request);

  const auto files = data_files(member(request.at("experiment"), "data"), needs.folders);
  const auto upload = [&](const std::string& name, const std::filesystem::path& file) {
    request["uploads"][name] =
        cli.daemon().upload(file, [&](const progress& update) { cli.out.show_progress(update); });
  };
  for (const auto& [name, file] : files) {
    upload(name, uploads_.contains(name) ? uploads_.at(name) : file);
  }
  request["keys"] = keys_for(needs);
  try {
    return cli.daemon().post(target, request, cli.progress_lines());
  } catch (const pictures_needed& missing) {
    for (const auto& named_picture : missing.pictures) {
      const auto file = files.at(named_picture.data).parent_path() / named_picture.path;
      // A data file may come from anybody, so a file that it names is sent only if it is a picture.
      read_picture(file, named_picture);
      upload(named_picture.upload_name(), file);
    }
  }
  return cli.daemon().post(target, request, cli.progress_lines());
} catch (const setting_error& error) {
  throw setting_error{error.key(), document_.locate(error).what()};
}

}  // namespace understudy::cli
