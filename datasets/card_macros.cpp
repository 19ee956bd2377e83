#include "datasets/card_macros.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "core/error.hpp"
#include "core/seeded_rng.hpp"
#include "core/text.hpp"
#include "datasets/table.hpp"

namespace understudy::datasets {
namespace {

/// Braces that are opened further out than this are plain text.
constexpr std::size_t macro_depth_max = 16;
constexpr std::size_t unknown_macros_max = 8;

/// Comments, and macros that stand for a text which the prompt has elsewhere.
const std::set<std::string> silent_macros{"comment",     "hidden_key",  "noop",     "banned",  "original",
                                          "description", "personality", "scenario", "persona", "mesexamples"};

/// `list` is "a,b", in which "\," is a comma, or ":a::b", in which commas are text.
std::string drawn_option(std::string list, seeded_rng& rng) {
  static const RE2 option{R"(((?:\\,|[^,])*),)"};
  static const RE2 long_option{"(?s)(.*?)::"};
  const bool has_colons = list.starts_with(':') && contains(list, "::");
  list = list.substr(list.starts_with(':') ? 1 : 0) + (has_colons ? "::" : " ,");
  std::vector<std::string> options;
  re2::StringPiece rest{list};
  for (std::string next; RE2::Consume(&rest, has_colons ? long_option : option, &next);) {
    RE2::GlobalReplace(&next, R"(\\,)", ",");
    options.push_back(trimmed(std::move(next)));
  }
  return options.empty() ? "" : rng.one_of(options);
}

/// `formula` is as in "6", "d6" or "2d6+1".
std::optional<std::string> rolled_dice(const std::string& formula, seeded_rng& rng) {
  static const RE2 dice{R"((?i):?\s*(?:(\d{0,2})d)?([1-9]\d{0,8})\s*([+-]\d{1,8})?\s*)"};
  std::string count;
  std::size_t sides = 0;
  std::string offset;
  if (!RE2::FullMatch(formula, dice, &count, &sides, &offset)) {
    return std::nullopt;
  }
  auto sum = offset.empty() ? 0 : std::stoll(offset);
  for (auto left = count.empty() ? 1 : std::stoi(count); left > 0; --left) {
    sum += 1 + static_cast<long long>(rng.below(sides));
  }
  return std::to_string(sum);
}

std::string reversed_characters(std::string_view text) {
  std::string reversed;
  for (auto end = text.size(), start = end; start-- > 0;) {
    if ((text[start] & 0xC0) != 0x80) {
      reversed += text.substr(start, std::exchange(end, start) - start);
    }
  }
  return reversed;
}

}  // namespace

std::string macro_expander::value_of(const std::string& macro) {
  const auto end = std::min(macro.find_first_of(": "), macro.size());
  const auto name = ascii_lower(macro.substr(0, end));
  const auto argument = macro.substr(std::min(end + 1, macro.size()));
  if (name.starts_with("//") || silent_macros.contains(name)) {
    return "";
  }
  if (name == "char" || name == "charifnotgroup") {
    return name_;
  }
  if (name == "user" || name == "trim") {
    return "{{" + name + "}}";
  }
  if (name == "newline") {
    return "\n";
  }
  if (name == "reverse") {
    return reversed_characters(argument.substr(argument.starts_with(':') ? 1 : 0));
  }
  if (name == "random" || name == "pick" || name == "roll") {
    seeded_rng rng{draws_++, {macro}};
    if (const auto value = name == "roll" ? rolled_dice(argument, rng) : drawn_option(argument, rng)) {
      return *value;
    }
  }
  if (unknown_.size() < unknown_macros_max) {
    unknown_.insert(abbreviate(name, 40));
  }
  return "{{" + macro + "}}";
}

std::string macro_expander::expand(std::string text) {
  static const RE2 old_character{"(?i)<bot>|<char>"};
  static const RE2 old_user{"(?i)<user>"};
  static const RE2 trimmed_lines{R"(\n*\{\{trim\}\}\n*)"};
  std::erase(text, '\r');
  RE2::GlobalReplace(&text, old_character, "{{char}}");
  RE2::GlobalReplace(&text, old_user, "{{user}}");
  draws_ = 0;
  std::string expanded;
  std::vector<std::size_t> open;
  for (std::string_view rest = text; !rest.empty();) {
    if (rest.starts_with("}}") && !open.empty()) {
      const auto value = value_of(trimmed(expanded.substr(open.back() + 2)));
      expanded.replace(open.back(), std::string::npos, value);
      open.pop_back();
      rest.remove_prefix(2);
    } else {
      if (rest.starts_with("{{") && !rest.starts_with("{{{")) {
        open.erase(open.begin(), open.begin() + (open.size() == macro_depth_max ? 1 : 0));
        open.push_back(expanded.size());
      }
      expanded += rest.front();
      rest.remove_prefix(1);
    }
    if (bytes_ + expanded.size() > row_bytes_max) {
      throw input_error{"The card's macros make it longer than {} MiB. Shorten it.", row_bytes_max >> 20};
    }
  }
  bytes_ += expanded.size();
  RE2::GlobalReplace(&expanded, trimmed_lines, "");
  return trimmed(std::move(expanded));
}

}  // namespace understudy::datasets
