#include "config/document.hpp"

#include <toml++/toml.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <sstream>

#include "core/files.hpp"
#include "core/text.hpp"

namespace understudy::config {
namespace {

constexpr std::size_t depth_max = 64;
constexpr std::size_t key_bytes_max = 512;
constexpr std::size_t values_max = 200'000;

/// The length of the string or the comment that `text` starts with.
std::size_t length_of_literal(std::string_view text) {
  const char quote = text.front();
  if (quote == '#') {
    return std::min(text.find('\n'), text.size());
  }
  const auto mark = text.substr(0, text.starts_with(std::string(3, quote)) ? 3 : 1);
  auto end = mark.size();
  while (end < text.size() && !text.substr(end).starts_with(mark)) {
    end += quote == '"' && text[end] == '\\' ? 2 : 1;
  }
  // A long string may end in quotes of its own.
  return std::min(mark.size() == 1 ? end + 1 : text.find_first_not_of(quote, end), text.size());
}

/// The library recurses on each part of a key and bounds neither those nor the values, so they are counted
/// before it sees the text.
void check_size(std::string_view text, std::string_view name) {
  std::size_t parts = 1;
  std::size_t values = 0;
  for (auto rest = text; !rest.empty();) {
    const char c = rest.front();
    const bool starts_value = c == '=' || c == ',' || c == '[';
    parts = starts_value || c == '\n' ? 1 : parts + (c == '.' ? 1 : 0);
    values += starts_value || c == '.' ? 1 : 0;
    if (parts > depth_max || values > values_max) {
      throw input_error{
          "{}:{}: {}", name, std::count(text.begin(), rest.begin(), '\n') + 1,
          parts > depth_max
              ? fmt::format("the key has more than {} parts. If it is text, put it in quotes.", depth_max)
              : fmt::format("there are more than {} values. Put data in a file of its own.", values_max)};
    }
    rest.remove_prefix(c == '"' || c == '\'' || c == '#' ? length_of_literal(rest) : 1);
  }
}

/// Keys are sorted, so that moving a setting does not make another experiment. But a table within a list's
/// element, such as a question's rows, keeps the order in which it was written.
std::vector<toml::key> keys_in_order(const toml::table& table, std::string_view path) {
  std::vector<toml::key> keys;
  keys.reserve(table.size());
  for (const auto& [name, value] : table) {
    keys.push_back(name);
  }
  if (contains(path, "].")) {
    std::ranges::sort(keys, {}, [](const toml::key& key) {
      return std::pair{key.source().begin.line, key.source().begin.column};
    });
  }
  return keys;
}

/// Converts TOML to JSON, and notes the line of every key on the way.
struct converter {
  std::string_view file;
  std::function<void(const std::string& key, std::size_t line)> note;

  json operator()(const toml::node& node, const std::string& path = "", std::size_t depth = 0) const {
    if (depth > depth_max || path.size() > key_bytes_max) {
      throw input_error{"{}:{}: {} is more than {} levels deep or {} bytes long. Correct the key.",
                        file,
                        node.source().begin.line,
                        printable(abbreviate(path, 40)),
                        depth_max,
                        key_bytes_max};
    }
    if (const auto* table = node.as_table()) {
      json::object_t object;
      object.reserve(table->size());
      for (const auto& name : keys_in_order(*table, path)) {
        const auto key = (path.empty() ? "" : path + '.') + std::string{name.str()};
        note(key, name.source().begin.line);
        // TOML keys are unique, so there is no need to search for duplicates.
        object.emplace_back(name.str(), (*this)(table->at(name), key, depth + 1));
      }
      return object;
    }
    if (const auto* array = node.as_array()) {
      auto list = json::array();
      for (const auto& element : *array) {
        const auto key = fmt::format("{}[{}]", path, list.size());
        note(key, element.source().begin.line);
        list.push_back((*this)(element, key, depth + 1));
      }
      return list;
    }
    return scalar(node);
  }

  static json scalar(const toml::node& node) {
    switch (node.type()) {
      case toml::node_type::string:
        return node.as_string()->get();
      case toml::node_type::integer:
        return node.as_integer()->get();
      case toml::node_type::boolean:
        return node.as_boolean()->get();
      case toml::node_type::floating_point:
        // JSON would turn inf and nan into null, which means "not set".
        if (const double number = node.as_floating_point()->get(); std::isfinite(number)) {
          return number;
        }
        [[fallthrough]];
      default:
        std::ostringstream text;
        text << toml::toml_formatter{node};
        return text.str();
    }
  }
};

json parse_value(std::string_view text) {
  try {
    return document::parse("value = " + std::string{text}, "--set").values().at("value");
  } catch (const input_error&) {
    return valid_utf8(text);
  }
}

std::string from_utf16(std::string_view bytes) {
  std::string text;
  return icu::UnicodeString{bytes.data(), static_cast<int>(bytes.size()), "UTF-16"}.toUTF8String(text);
}

}  // namespace

std::string read_edited_text(const std::filesystem::path& file, std::uintmax_t bytes_max) {
  std::string bytes;
  read_pieces(file, [&](std::string_view piece) {
    bytes += piece;
    if (bytes.size() > bytes_max) {
      throw input_error{"{} is over {} MB, which is too large. Check the path.", file.string(),
                        bytes_max >> 20};
    }
  });
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    bytes = from_utf16(bytes);
  } else if (bytes.starts_with("\xEF\xBB\xBF")) {
    bytes.erase(0, 3);
  }

  std::string text;
  std::size_t number = 0;
  for (auto line : split(bytes, '\n')) {
    if (valid_utf8(line) != line) {
      throw input_error{"{}:{}: this is not UTF-8 text. Save the file as UTF-8.", file.string(), number + 1};
    }
    line.remove_suffix(line.ends_with('\r') ? 1 : 0);
    text.append(number++ == 0 ? "" : "\n").append(line);
  }
  std::ranges::replace(text, '\r', '\n');
  return text;
}

document document::read(const std::filesystem::path& file) {
  return parse(read_edited_text(file), file.string());
}

document document::parse(std::string_view text, std::string name) {
  document parsed;
  parsed.name_ = std::move(name);
  const auto note = [&](const std::string& key, std::size_t line) {
    parsed.location_of_key_[key] = fmt::format("{}:{}", parsed.name_, line);
  };
  check_size(text, parsed.name_);
  try {
    parsed.values_ = converter{parsed.name_, note}(toml::parse(text));
  } catch (const toml::parse_error& error) {
    throw input_error{
        "{}:{}:{}: this is not valid TOML. {}. Text needs straight quotes, as in name = \"value\".",
        parsed.name_, error.source().begin.line, error.source().begin.column, error.description()};
  }
  return parsed;
}

void document::set(std::string_view assignment) {
  const auto equals = assignment.find('=');
  const auto key = trim(assignment.substr(0, equals));
  if (equals == std::string_view::npos || key.empty()) {
    throw input_error{"--set {}: write KEY=VALUE, as in --set reviews.users=50.", assignment};
  }
  if (key.size() > key_bytes_max) {
    throw input_error{"--set {}: the key is more than {} bytes long. Correct it.",
                      abbreviate(valid_utf8(key), 40), key_bytes_max};
  }
  auto* target = &values_;
  std::string path;
  for (const auto part : split(key, '.')) {
    if (!target->is_object() && !target->is_null()) {
      throw input_error{"--set {}: {} is not a table.", assignment, path};
    }
    path.append(path.empty() ? "" : ".").append(part);
    location_of_key_.try_emplace(path, "--set");
    target = &(*target)[valid_utf8(part)];
  }
  *target = parse_value(trim(assignment.substr(equals + 1)));
  location_of_key_[path] = "--set";

  // One value was asked for, so the setting is no longer swept.
  if (values_.contains("sweep") && values_["sweep"].is_object() && !path.starts_with("sweep")) {
    auto& sweep = values_["sweep"];
    sweep.erase(path);
    if (const auto dot = path.find('.');
        dot != std::string::npos && member(sweep, path.substr(0, dot)).is_object()) {
      sweep[path.substr(0, dot)].erase(path.substr(dot + 1));
    }
  }
}

input_error document::locate(const setting_error& error) const {
  auto location = location_of_key_.find(error.key());
  if (const auto end = error.key().rfind("].");
      location == location_of_key_.end() && end != std::string::npos) {
    // A setting that is missing from a [[table]] is reported at that table's heading.
    location = location_of_key_.find(error.key().substr(0, end + 1));
  }
  return {"{}: {}", location == location_of_key_.end() ? name_ : location->second, error.what()};
}

}  // namespace understudy::config
