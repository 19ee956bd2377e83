#include "studies/evolve/command.hpp"

#include <fmt/format.h>
#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "core/capture.hpp"
#include "core/files.hpp"
#include "core/hash.hpp"
#include "core/json.hpp"
#include "core/text.hpp"

namespace understudy::evolve {
namespace {

constexpr std::uintmax_t bare_script_bytes_max = 1 << 20;

bool is_source_file(const std::filesystem::path& file) {
  static const std::set<std::string> extensions{".awk", ".bash", ".jl", ".jq", ".js", ".lua", ".mjs",
                                                ".php", ".pl",   ".py", ".r",  ".rb", ".sh",  ".ts"};
  return extensions.contains(ascii_lower(file.extension().string()));
}

/// The possible file names in one argument: itself and, if it is a shell line, its words except output
/// redirections.
std::vector<std::string> names_in_word(const std::string& word) {
  static const RE2 token{R"re((>*)\s*((?:"[^"]*"|'[^']*'|\\.|[^\s"'\\|&;<>()`=])+))re"};
  static const RE2 quoting{R"(["']|\\(.))"};
  std::vector<std::string> names{word};
  re2::StringPiece rest{word};
  for (std::string redirection, name; RE2::FindAndConsume(&rest, token, &redirection, &name);) {
    RE2::GlobalReplace(&name, quoting, R"(\1)");
    if (redirection.empty()) {
      names.push_back(name);
    }
  }
  return names;
}

/// Adds each `nearby` file whose name, without its extension, appears in `scripts` or in a file added
/// earlier.
void add_imports(std::set<std::filesystem::path>& files, std::set<std::filesystem::path> nearby,
                 std::string scripts) {
  for (auto file = nearby.begin(); file != nearby.end();) {
    if (!files.contains(*file) && !contains(scripts, file->stem().string())) {
      ++file;
      continue;
    }
    scripts += read_file(*file);
    files.insert(nearby.extract(file));
    file = nearby.begin();
  }
}

/// The files that the words name, and the source files that those may import from the working folder or from
/// their own.
std::set<std::filesystem::path> files_used(const std::vector<std::string>& words,
                                           const std::filesystem::path& folder) {
  std::set<std::filesystem::path> files;
  std::set<std::filesystem::path> folders{folder};
  std::error_code no_file;
  for (const auto& word : words) {
    for (const auto& name : names_in_word(word)) {
      if (const auto file = (folder / name).lexically_normal(); is_regular_file(file, no_file)) {
        files.insert(file);
        folders.insert(is_source_file(file) ? file.parent_path() : folder);
      }
    }
  }
  const auto is_unreadable = [](const auto& file) { return access(file.c_str(), R_OK) != 0; };
  std::erase_if(files, is_unreadable);
  std::set<std::filesystem::path> nearby;
  for (const auto& each : folders) {
    for (const auto& entry : std::filesystem::directory_iterator{each, no_file}) {
      if (is_source_file(entry) && entry.is_regular_file(no_file) && !is_unreadable(entry.path())) {
        nearby.insert(entry.path().lexically_normal());
      }
    }
  }
  auto scripts = join(words, " ");
  for (const auto& file : files) {
    // A script need have no extension, but a program that has none is seldom small.
    if (!file.has_extension() && file_size(file) <= bare_script_bytes_max) {
      scripts += read_file(file);
    }
  }
  add_imports(files, std::move(nearby), std::move(scripts));
  return files;
}

std::string last_line_of(std::string_view text) {
  return abbreviate(valid_utf8(split(trim(text), '\n').back()), 300);
}

std::vector<std::string> read_command_words(const settings_reader& values, const setting_declaration& row) {
  const auto& words = values.raw(row.name);
  if (!words.is_array() || words.empty() || !std::ranges::all_of(words, &json::is_string)) {
    values.refuse(row.name, R"(must be a program and its arguments, such as ["python3", "score.py"].)");
  }
  return words;
}

}  // namespace

const settings_table<scoring_command>& scoring_command::table() {
  using namespace setting;
  using self = scoring_command;
  static const settings_table<self> rows{
      custom(
          {"command", list_of(type("string")), "Your program that scores an answer.", setting_kind::command},
          &self::words_, read_command_words),
      text("command_folder", &self::folder_, "The folder that the command runs in.")
          .default_text("the experiment's"),
      number("command_timeout_s", &self::timeout_s_, 0.01, 3600,
             "The most seconds that the command may take.")};
  return rows;
}

std::optional<scoring_command> scoring_command::parse(const settings_reader& values) {
  if (!values.has("command")) {
    return std::nullopt;
  }
  scoring_command command;
  table().read(values, command);
  sha256 hash;
  hash.add_field(command.folder_).add_field(to_text(command.words_));
  for (const auto& file : files_used(command.words_, command.folder_)) {
    hash.add_field(digest_of_file(file));
  }
  command.digest_ = hash.finish();
  return command;
}

expected<json, std::string> scoring_command::score(const json& attempt) const try {
  const auto [status, out, err] =
      capture({.command = words_, .inherits = is_inheritable, .folder = folder_}, to_text(attempt) + '\n',
              std::chrono::milliseconds{std::llround(1000 * timeout_s_)});
  if (!status) {
    return unexpected{
        fmt::format("The command took longer than command_timeout_s, which is {}.", timeout_s_)};
  }
  if (*status != 0) {
    return unexpected{
        std::string{trim(fmt::format("The command exited with {}. {}", *status, last_line_of(err)))}};
  }
  const auto printed = parse_json(out).value_or(parse_json(split(trim(out), '\n').back()).value_or(nullptr));
  const auto& score = printed.is_object() ? member(printed, "score") : printed;
  if (!score.is_number() || score < 0 || score > 1) {
    return unexpected{
        fmt::format(R"(The command printed "{}". It must print a number from 0 to 1, or {{"score": 0.5}}.)",
                    last_line_of(out))};
  }
  return json{{"score", score.get<double>()}, {"feedback", text_at(printed, "feedback")}};
} catch (const std::system_error& error) {
  return unexpected{std::string{error.what()} + '.'};
}

}  // namespace understudy::evolve
