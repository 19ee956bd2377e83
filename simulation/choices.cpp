#include "simulation/choices.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "core/json.hpp"
#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "metrics/rouge.hpp"
#include "simulation/reply_text.hpp"

namespace understudy::simulation {
namespace {

/// The least ROUGE-L at which a line matches a text. A long enough prefix of the text gets this score too.
constexpr double similarity_min = 0.6;
constexpr std::size_t prefix_bytes_min = 12;

std::vector<int> integers_in(std::string_view text) {
  static const RE2 integer{R"(\D(-1\b)|(\d{1,9})\d*)"};
  std::vector<int> numbers;
  const auto spaced = ' ' + std::string{text};
  re2::StringPiece rest{spaced};
  for (std::string none, digits; RE2::FindAndConsume(&rest, integer, &none, &digits);) {
    numbers.push_back(none.empty() ? std::stoi(digits) : -1);
  }
  return numbers;
}

/// One line of a reply.
struct reply_line {
  std::string whole;
  /// The line's leading number, or 0. `rest` is what follows that number or a bullet.
  int label = 0;
  std::string rest;

  explicit reply_line(std::string line) : whole{std::move(line)}, rest{whole} {
    static const RE2 numbered{R"([\s*#\[-]*(\d{1,9})(?:[.):]|\]|\s-)\**\s+(.*))"};
    static const RE2 bullet{R"(^[-*•]\s+)"};
    static const RE2 with_description{R"((\d{1,9}) \((.+)\)\.?)"};
    if (!RE2::FullMatch(whole, numbered, &label, &rest) &&
        !RE2::FullMatch(whole, with_description, &label, &rest)) {
      RE2::Replace(&rest, bullet, "");
    }
  }
};

std::vector<reply_line> lines_of(std::string_view reply) {
  auto lines = nonblank_lines(plain_digits(reply));
  if (const auto list = unwrapped_json(lines); list.is_array() && !list.empty()) {
    lines.resize(list.size());
    std::ranges::transform(list, lines.begin(), to_display_string);
  }
  return {lines.begin(), lines.end()};
}

class text_finder {
public:
  text_finder(std::span<const std::string> texts, matching mode) : texts_{texts}, mode_{mode} {
    std::ranges::transform(texts, std::back_inserter(forms_),
                           [](const auto& text) { return exact_form(plain_digits(text)); });
  }

  /// Returns the number of the text that matches the line, or 0. Ties go to the text with the line's number,
  /// and then to the first text that has not matched before.
  int find(const reply_line& line) {
    const auto form = exact_form(line.rest);
    // The model may have added the entry's description in brackets.
    const auto without_description = exact_form(line.rest.substr(0, line.rest.rfind(" (")));
    // Or it may have shortened the text and added a reason.
    const auto opening = exact_form(line.rest.substr(0, line.rest.rfind(" - ")));
    std::tuple<double, bool, bool> best_fit;
    int best = 0;
    for (int number = 1; number <= std::ssize(texts_); ++number) {
      const auto& entry_form = forms_[number - 1];
      double similarity = entry_form == form ? 3 : 2 * static_cast<double>(entry_form == without_description);
      if (similarity == 0 && mode_ == matching::closest) {
        const bool is_prefix = opening.size() >= prefix_bytes_min && entry_form.starts_with(opening);
        similarity =
            std::max(metrics::rouge_l(line.rest, texts_[number - 1]), is_prefix ? similarity_min : 0);
      }
      const std::tuple fit{similarity, number == line.label, std::ranges::count(matched_, number) == 0};
      if (similarity >= similarity_min && fit > best_fit) {
        best_fit = fit;
        best = number;
      }
    }
    matched_.push_back(best);
    return best;
  }

private:
  std::span<const std::string> texts_;
  matching mode_;
  std::vector<std::string> forms_;
  std::vector<int> matched_;
};

/// Whether the lines' numbers merely count the lines: 1, 2, 3.
bool are_counted(const std::vector<reply_line>& lines) {
  int count = 0;
  return std::ranges::all_of(
             lines, [&](const reply_line& line) { return line.label == 0 || line.label == ++count; }) &&
         count > 1;
}

/// The numbers in a text that has only numbers, and the punctuation and words that join a list. Otherwise
/// empty.
std::vector<int> listed_numbers(const std::string& text) {
  static const RE2 only_numbers{
      R"((?i)(?:[\d\pP\pS\s]|and|then|(?:candidate|option|item|product|shopper|number|no\.)s?)+)"};
  static const RE2 other_number{R"(\d\.\d|\d\s*[%/=+?])"};
  const auto bare = strip_decoration(text);
  return RE2::FullMatch(bare, only_numbers) && !RE2::PartialMatch(bare, other_number) ? integers_in(bare)
                                                                                      : std::vector<int>{};
}

/// The numbers of the texts that the line lists exactly. Empty if it has anything else.
std::vector<int> listed_texts(std::string line, std::span<const std::string> texts) {
  if (text_finder{texts, matching::exact}.find(reply_line{line}) > 0) {
    return {};
  }
  std::ranges::replace(line, ';', ',');
  text_finder finder{texts, matching::exact};
  std::vector<int> numbers;
  for (auto& part : split_trimmed(line, ',')) {
    numbers.push_back(finder.find(reply_line{std::move(part)}));
  }
  return std::ranges::count(numbers, 0) == 0 ? numbers : std::vector<int>{};
}

/// Reads a reply line by line, and gathers each run of lines that list entries.
class list_reader {
public:
  list_reader(std::span<const std::string> texts, matching mode, bool are_lines_counted)
      : texts_{texts}, mode_{mode}, are_lines_counted_{are_lines_counted}, finder_{texts, mode} {}

  void read(const reply_line& line) {
    auto numbers = numbers_in(line);
    if (numbers.empty()) {
      is_in_list_ = false;
      numbers = numbers_after_heading(line.whole);
    }
    if (!numbers.empty()) {
      auto& list = std::exchange(is_in_list_, true) ? lists_.back() : lists_.emplace_back();
      list.insert(list.end(), numbers.begin(), numbers.end());
    }
  }

  const std::vector<std::vector<int>>& lists() const { return lists_; }

private:
  std::vector<int> numbers_in(const reply_line& line) {
    const bool is_counted = are_lines_counted_ && line.label > 0;
    auto numbers = listed_numbers(is_counted ? line.rest : line.whole);
    // A lone number that is past the list's end may itself be a text, such as "1984".
    if (numbers.size() > 1 || (numbers.size() == 1 && numbers.front() <= std::ssize(texts_))) {
      return numbers;
    }
    if (auto listed = listed_texts(line.whole, texts_); listed.size() > 1) {
      return listed;
    }
    if (const auto named = finder_.find(line); named > 0) {
      return {named};
    }
    if (numbers.empty() && exact_form(line.whole) == "none") {
      return {-1};
    }
    return numbers.empty() && line.label > 0 && mode_ == matching::closest ? std::vector{0} : numbers;
  }

  /// The heading may hold numbers of its own. After one, a lone number could be anything.
  std::vector<int> numbers_after_heading(const std::string& line) const {
    static const RE2 headed{R"([^:：]*[:：](.+))"};
    std::string rest;
    if (!RE2::FullMatch(line, headed, &rest)) {
      return {};
    }
    auto numbers = listed_numbers(rest);
    numbers = numbers.empty() ? listed_texts(rest, texts_) : numbers;
    return numbers.size() > 1 ? numbers : std::vector<int>{};
  }

  std::span<const std::string> texts_;
  matching mode_;
  bool are_lines_counted_;
  text_finder finder_;
  std::vector<std::vector<int>> lists_;
  bool is_in_list_ = false;
};

}  // namespace

std::vector<int> parse_choices(std::string_view reply, std::span<const std::string> texts, matching mode) {
  const auto marked = marked_answer(reply);
  const auto lines = lines_of(marked.value_or(reply));
  list_reader reader{texts, mode, are_counted(lines)};
  for (const auto& line : lines) {
    reader.read(line);
    // A marked answer starts at its mark.
    if (marked && reader.lists().empty()) {
      return {};
    }
  }
  const auto& lists = reader.lists();
  const bool are_alike = std::ranges::adjacent_find(lists, std::not_equal_to{}) == lists.end();
  return !lists.empty() && (marked || are_alike) ? lists.front() : std::vector<int>{};
}

}  // namespace understudy::simulation
