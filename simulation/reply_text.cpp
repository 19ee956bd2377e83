#include "simulation/reply_text.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "core/case_folding.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "datasets/cells.hpp"

namespace understudy::simulation {

namespace {

/// Rewrites "1½" and "1\frac{1}{2}" as "1 1/2".
std::string plain_fractions(std::string text) {
  static const RE2 latex{R"(\\[dt]?frac\{(\d+)\}\{(\d+)\})"};
  static const RE2 one_character{"([¼-¾⅐-⅞])"};
  static const RE2 detached_sign{R"(- (\d+/))"};
  RE2::GlobalReplace(&text, latex, R"( \1/\2)");
  // Unicode's compatibility form spells each out, with a slash of its own.
  for (std::string fraction; RE2::PartialMatch(text, one_character, &fraction);) {
    RE2::Replace(&text, one_character, ' ' + fold_case(fraction));
  }
  RE2::GlobalReplace(&text, "⁄", "/");
  RE2::GlobalReplace(&text, detached_sign, R"(-\1)");
  return text;
}

}  // namespace

std::optional<std::string_view> marked_answer(std::string_view reply) {
  static const RE2 by_word{R"((?is).*(?:answer|回答|解答|答え)\**\s*[:：]\**(.*))"};
  static const RE2 by_hashes{R"((?s:.*)####(.*)\s*)"};
  const re2::StringPiece whole{reply.data(), reply.size()};
  re2::StringPiece match;
  if (!RE2::FullMatch(whole, by_word, &match) && !RE2::FullMatch(whole, by_hashes, &match)) {
    return std::nullopt;
  }
  const auto answer = trim({match.data(), match.size()});
  return trim(answer.substr(0, answer.find("\n\n")));
}

std::optional<std::string> offered_answer(std::string_view reply, std::string_view field) {
  const auto object = object_within(reply);
  if (!object) {
    return join(nonblank_lines(marked_answer(reply).value_or(reply)), "\n");
  }
  const auto names = names_in(*object);
  const auto name = std::ranges::find(names, field, ascii_lower);
  const auto& value = member(*object, name == names.end() ? field : *name);
  std::vector<std::string> lines;
  std::ranges::transform(value, std::back_inserter(lines), to_display_string);
  if (value.is_null() || value.is_object()) {
    return std::nullopt;
  }
  return lines.empty() ? "none" : join(lines, "\n");
}

std::string strip_decoration(std::string_view answer) {
  static const RE2 latex{
      R"([*\s]*(?:\$+([^$]+)\$+|\\[(\[](.+)\\[)\]]|\\(?:boxed|text|textbf|mathrm|mathbf)\{(.+)\})[*.。\s]*)"};
  static const RE2 marks_around{R"(^[\s*_`"'“‘「(\[]+|[\s*_`"'”’」)\].。!]+$)"};
  std::string text{answer};
  for (std::array<std::string, 3> inner; RE2::FullMatch(text, latex, inner.data(), &inner[1], &inner[2]);) {
    text = join(inner, "");
  }
  auto bare = text;
  RE2::GlobalReplace(&bare, marks_around, "");
  return bare.empty() ? text : bare;
}

std::string exact_form(std::string_view answer) {
  return datasets::folded(strip_decoration(fold_case(answer)));
}

std::string plain_digits(std::string_view text) {
  std::string plain{text};
  if (!datasets::is_ascii(text)) {
    static const RE2 minus{"[−－–]"};
    RE2::GlobalReplace(&plain, minus, "-");
    for (char digit = 0; digit < 10; ++digit) {
      RE2::GlobalReplace(&plain, std::string{'\xEF', '\xBC', static_cast<char>(0x90 + digit)},
                         std::to_string(digit));
    }
  }
  return plain;
}

std::vector<std::string> nonblank_lines(std::string_view text) {
  std::vector<std::string> lines;
  for (const auto line : split(text, '\n')) {
    if (!trim(line).empty() && !trim(line).starts_with("```")) {
      lines.emplace_back(trim(line));
    }
  }
  return lines;
}

json unwrapped_json(std::span<const std::string> lines) {
  const auto whole = parse_json(join(lines, " ")).value_or(nullptr);
  return whole.is_object() && whole.size() == 1 ? whole.front() : whole;
}

std::optional<json> object_within(std::string_view reply) {
  reply.remove_prefix(std::min(reply.find('{'), reply.size()));
  return parse_json(reply.substr(0, reply.rfind('}') + 1));
}

std::optional<double> stated_number(std::string_view text) {
  static const RE2 thousands{R"(((?:^|[^\d.,])[1-9]\d{0,2}(?:\x01\d{3})*)(?:,|\{,\})(\d{3})(\D|$))"};
  static const RE2 number{R"((?:[^\w)](-)[$€£¥]?)?)"
                          R"((?:(\d+)(?: +| and )(\d+)/([1-9]\d*))"
                          R"(|(\d*\.\d+(?:[eE][-+]?\d+)?|\d+(?:,\d+|[eE][-+]?\d+)?)(?:/([1-9]\d*))?))"};
  const auto marked = marked_answer(text);
  auto stated = marked.value_or(text);
  // An answer may show its working, as in "9 * 2 = 18".
  if (const auto equals = stated.substr(0, stated.find('\n')).rfind('=');
      marked && equals != std::string_view::npos) {
    stated.remove_prefix(equals + 1);
  }
  auto plain = ' ' + plain_fractions(plain_digits(stated));
  while (RE2::Replace(&plain, thousands, "\\1\x01\\2\\3")) {
  }
  std::erase(plain, '\x01');

  std::vector<double> numbers;
  re2::StringPiece rest{plain};
  for (std::string sign, whole, numerator, denominator, digits, divisor;
       RE2::FindAndConsume(&rest, number, &sign, &whole, &numerator, &denominator, &digits, &divisor);) {
    if (const auto match = datasets::parse_number(numerator + digits)) {
      const auto size = datasets::parse_number(whole).value_or(0) +
                        *match / datasets::parse_number(denominator + divisor).value_or(1);
      numbers.push_back(sign.empty() ? size : -size);
    }
  }
  // In "Answer: After 7 days she has 109", either could be meant.
  static const RE2 opens_with_words{R"(^[^\pL\d\\]*\pL[^\d]*\s[^\d]*\d)"};
  if (numbers.empty() || (marked && RE2::PartialMatch(plain, opens_with_words) &&
                          std::ranges::count(numbers, numbers.front()) < std::ssize(numbers))) {
    return std::nullopt;
  }
  return marked ? numbers.front() : numbers.back();
}

std::optional<std::size_t> parse_label(std::string_view reply, std::span<const std::string> labels) {
  static const RE2 heading{R"((?i)^\W*label\W*[:：])"};
  auto answer = offered_answer(reply, "label").value_or("");
  RE2::Replace(&answer, heading, "");
  const auto match =
      std::ranges::find(labels, datasets::column_key(strip_decoration(answer)), datasets::column_key);
  return match == labels.end() ? std::nullopt : std::optional<std::size_t>{match - labels.begin()};
}

}  // namespace understudy::simulation
