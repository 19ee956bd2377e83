#include "cli/paths.hpp"

#include "core/files.hpp"
#include "core/json.hpp"
#include "core/local_name.hpp"
#include "core/process.hpp"
#include "core/text.hpp"

namespace understudy::cli {
namespace {

/// A model that only ever runs here may leave out "local/". Whatever is no file or folder is on the hub.
std::string portable_model(const std::string& model, bool is_always_local,
                           const std::filesystem::path& folder) {
  const std::string name{without_local_prefix(model)};
  if (name.empty() || (name == model && !is_always_local)) {
    return model;
  }
  const auto path = resolved(folder, name);
  const bool is_meant_as_path = name.starts_with('.') || name.starts_with('~') ||
                                (name.ends_with(".gguf") && split(name, '/').size() < 3);
  std::error_code ignored;
  const bool is_in_folder = contains(name, "{speaker}") && exists(folder / split(name, '/').front(), ignored);
  return is_meant_as_path || is_in_folder || exists(path, ignored)
             ? std::string{local_prefix} + absolute(path).lexically_normal().string()
             : model;
}

}  // namespace

std::filesystem::path resolved(const std::filesystem::path& folder, const std::string& path) {
  const auto home = environment_value("HOME");
  return home && path.starts_with("~/") ? std::filesystem::path{*home} / path.substr(2) : folder / path;
}

void make_model_portable(json& table, const std::string& name, const std::filesystem::path& folder,
                         setting_kind kind) {
  if (!table.contains(name)) {
    return;
  }
  // A lone value is a list of itself.
  for (auto& model : table.at(name)) {
    if (model.is_string()) {
      model = portable_model(model, kind == setting_kind::encoder_model, folder);
    }
  }
}

void anchor_command(const settings_reader& table, const std::string& name,
                    const std::filesystem::path& folder, json& into) {
  const auto& command = table.raw(name);
  std::vector<std::string> words;
  if (command.is_string() &&
      to_display_string(command).find_first_of("|&;<>()$`\\\"'*?~=\n") != std::string::npos) {
    words = {"sh", "-c", command};
  } else if (command.is_string()) {
    for (const auto word : split(command.get_ref<const std::string&>(), ' ')) {
      words.emplace_back(word);
    }
    std::erase(words, "");
  } else if (command.is_array() && std::ranges::all_of(command, &json::is_string)) {
    words = command;
  }
  if (words.empty()) {
    return;
  }
  const auto folder_setting = name + "_folder";
  const auto runs_in =
      absolute(resolved(folder, table.text(folder_setting).value_or("."))).lexically_normal();
  const auto& first = words.front();
  auto program = find_program(resolved(runs_in, first).lexically_normal());
  program = program || contains(first, "/") ? program : find_program(first);
  if (!program) {
    table.refuse(name,
                 fmt::format("names {}, which is no program beside the experiment or on PATH. A script needs "
                             "its interpreter before it, or chmod +x.",
                             first));
  }
  words.front() = *program;
  into[name] = words;
  into[folder_setting] = runs_in.string();
}

}  // namespace understudy::cli
