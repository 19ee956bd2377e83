#include "studies/panel/qsf/draft.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/text.hpp"
#include "studies/panel/qsf/document.hpp"

namespace understudy::panel::qsf {
namespace {

constexpr std::size_t drafted_questions_max = 500;
constexpr std::size_t question_bytes_max = 100'000;
constexpr std::size_t page_tokens_max = 600;

bool depends_on(const drafted_question& later, const drafted_question& earlier) {
  std::set<std::string> ids{earlier.id};
  for (const auto& row : earlier.rows) {
    ids.insert(earlier.id_of(row));
  }
  const auto is_tested = [&](const alternative& tests) {
    return std::ranges::any_of(tests,
                               [&](const variable_test& test) { return ids.contains(test.subject->id); });
  };
  const auto is_piped = [&](const std::string& id) {
    return contains(later.text, fmt::format("{{{{answers.{}}}}}", id));
  };
  return !earlier.screen_out.is_null() || std::ranges::any_of(later.asked, is_tested) ||
         std::ranges::any_of(ids, is_piped);
}

bool may_overlap(const audience& first, const audience& second) try {
  return !both(first, second).empty();
} catch (const unsupported&) {
  return true;
}

}  // namespace

std::string drafted_question::id_of(const choice& grid_row) const {
  return fmt::format("{}_{}", id, identifier(grid_row.key));
}

std::size_t drafted_question::reply_tokens() const {
  const auto type = text_at(settings, rows.empty() ? "type" : "row_type");
  const bool lists_options = type == "multi" || type == "rank" || type == "sum";
  return type == "text"
             ? 150
             : std::max<std::size_t>(rows.size(), 1) * (16 + (lists_options ? 8 * options.size() : 0));
}

void draft::note(const std::string& place, const std::string& text) {
  // A note has one line, and may become a comment.
  const auto line = [](const std::string& words) { return join(split_trimmed(printable(words), '\n'), " "); };
  import_note added{line(abbreviate(place, 80)), line(abbreviate(text, 600))};
  if (std::ranges::count(notes, added) == 0) {
    notes.push_back(std::move(added));
  }
}

std::string draft::new_id(const std::string& wanted, const std::vector<choice>& rows) {
  for (int number = 1;; ++number) {
    const auto id = number == 1 ? wanted : fmt::format("{}_v{}", wanted, number);
    std::set<std::string> names{ascii_lower(id)};
    for (const auto& row : rows) {
      names.insert(ascii_lower(fmt::format("{}_{}", id, identifier(row.key))));
    }
    if (std::ranges::none_of(names, [&](const std::string& name) { return ids_.contains(name); })) {
      ids_.merge(names);
      return id;
    }
  }
}

void draft::break_page() {
  ++page_;
}

void draft::add(drafted_question question) {
  if (question.text.size() > question_bytes_max) {
    throw unsupported{fmt::format("its text has more than {} bytes", question_bytes_max)};
  }
  const auto asked_here = question.asked;
  const auto same = std::ranges::find_if(questions, [&](const drafted_question& earlier) {
    return earlier.source == question.source && earlier.row.key == question.row.key &&
           earlier.text == question.text && earlier.settings == question.settings &&
           !earlier.is_referred_to && !may_overlap(earlier.asked, question.asked);
  });
  if (same != questions.end()) {
    question.asked = either(same->asked, question.asked);
    question.id = same->id;
    questions.erase(same);
  } else {
    const auto added = std::max<std::size_t>(question.rows.size(), 1);
    if (count_ + added > drafted_questions_max) {
      throw unsupported{fmt::format("a survey can have only {} questions", drafted_questions_max)};
    }
    count_ += added;
    const auto name = identifier(question.row.key.empty() ? question.source.tag : question.row.code);
    question.id = new_id(identifier(question.source.loop + (name.empty() ? "Q" : name)), question.rows);
  }

  auto tokens = question.reply_tokens();
  for (auto each = questions.rbegin(); each != questions.rend() && each->page == page_; ++each) {
    tokens += each->reply_tokens();
    if (tokens > page_tokens_max || depends_on(question, *each)) {
      break_page();
    }
  }
  question.page = page_;
  flow_order_.emplace_back(question.id, asked_here);
  questions.push_back(std::move(question));
}

void draft::note_changes_of_order() {
  std::map<std::string, std::size_t> positions;
  for (const auto& question : questions) {
    positions.emplace(question.id, positions.size());
  }
  std::set<std::string> moved;
  for (auto first = flow_order_.begin(); first != flow_order_.end(); ++first) {
    const auto position = positions.at(first->first);
    if (std::any_of(first, flow_order_.end(), [&](const auto& second) {
          return positions.at(second.first) < position && may_overlap(first->second, second.second);
        })) {
      moved.insert(first->first);
    }
  }
  for (const auto& question : questions) {
    if (moved.contains(question.id)) {
      note(question.source.tag,
           "It has one place for all respondents, so some get it later than in Qualtrics.");
    }
  }
}

}  // namespace understudy::panel::qsf
