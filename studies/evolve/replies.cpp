#include "studies/evolve/replies.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "core/text.hpp"
#include "simulation/choices.hpp"
#include "simulation/reply_text.hpp"

namespace understudy::evolve {

using simulation::exact_form;

namespace {

/// Whether the truth is a plain number, and the answer is that number with a currency or a unit.
bool is_same_amount(std::string_view answer, std::string_view truth) {
  static const RE2 plain{R"(-?(?:0|[1-9]\d*|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d*[1-9])?)"};
  static const RE2 amount{R"(\\?\p{Sc}? ?-?\d[\d,]*(?:\.\d+)?\**(?:%|\p{Han}|(?: \pL+){1,3})?)"};
  static const RE2 changes_size{R"( (?:k|m|hundred|thousand|[mb]illion|dozen|or|and)s?\b|[百千万億])"};
  const auto form = ascii_lower(simulation::strip_decoration(answer));
  return RE2::FullMatch(exact_form(truth), plain) && RE2::FullMatch(form, amount) &&
         !RE2::PartialMatch(form, changes_size) &&
         simulation::stated_number(form) == simulation::stated_number(truth);
}

}  // namespace

std::optional<std::vector<int>> selected_options(std::string_view reply,
                                                 std::span<const std::string> options) {
  const auto numbers = simulation::parse_choices(reply, options, simulation::matching::exact);
  std::vector<int> selected;
  for (const auto number : numbers) {
    if (number >= 1 && number <= std::ssize(options) && std::ranges::count(selected, number) == 0) {
      selected.push_back(number);
    }
  }
  return selected.empty() && std::ranges::count(numbers, -1) == 0 ? std::nullopt : std::optional{selected};
}

bool is_exact(std::string_view answer, std::string_view truth) {
  static const RE2 letter_and_text{R"(^\**\(?([A-Z])[).:]\**\s)"};
  std::string letter;
  RE2::PartialMatch(std::string{answer}, letter_and_text, &letter);
  return exact_form(answer) == exact_form(truth) || is_same_amount(answer, truth) ||
         (!letter.empty() && exact_form(letter) == exact_form(truth));
}

std::vector<std::string> parts_by_question(std::string_view reply, std::size_t questions) {
  static const RE2 question_label{
      R"((?i)[\s*#]*(?:Q|Question\s*|問\s*|質問\s*)(\d{1,6})\**\s*[:.)：]?\**\s*(.*))"};
  static const RE2 list_label{R"([\s*#]*(\d{1,6})\**(?:[:)]|\.\s)\**\s*(.*))"};
  auto lines = simulation::nonblank_lines(simulation::plain_digits(reply));
  const auto all_have = [&](const RE2& label) {
    return std::ranges::all_of(lines, [&](const auto& line) { return RE2::FullMatch(line, label); });
  };
  const auto& label = all_have(list_label) ? list_label : question_label;

  std::vector<std::string> parts(questions);
  std::size_t current = 0;
  for (auto line : lines) {
    if (std::string rest; RE2::FullMatch(line, label, &current, &rest)) {
      line = rest;
    }
    if (current >= 1 && current <= questions) {
      parts[current - 1] += (parts[current - 1].empty() ? "" : "\n") + line;
    }
  }
  return current == 0 && lines.size() == questions ? lines : parts;
}

}  // namespace understudy::evolve
