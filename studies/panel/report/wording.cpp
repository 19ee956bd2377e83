#include "studies/panel/report/wording.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <vector>

#include "core/json.hpp"
#include "core/text.hpp"

namespace understudy::panel {
namespace {

std::string name_in(const survey::stimulus& about) {
  for (const auto& [column, value] : about.details.items()) {
    if (is_name_column(column)) {
      return short_label(trim(to_display_string(value)));
    }
  }
  return "";
}

}  // namespace

report_wording::report_wording(const stored_panel& panel) : panel_{panel} {
  std::size_t count = 0;
  std::size_t row = 0;
  std::string grid;
  for (const auto& question : panel.questions) {
    if (!question.grid || question.grid->id != grid) {
      ++count;
      row = 0;
    }
    if (question.is_literal) {
      literal_texts_.insert(question.text);
    }
    grid = question.grid ? question.grid->id : "";
    numbers_[question.id] = question.grid ? fmt::format("Q{}.{}", count, ++row) : fmt::format("Q{}", count);
  }
  std::map<std::string, std::size_t> uses;
  for (const auto& about : panel.concepts) {
    ++uses[concept_names_[about.id] = name_in(about)];
  }
  for (auto& [id, name] : concept_names_) {
    if (name.empty()) {
      name = short_label(id);
    } else if (uses.at(name) > 1) {
      name += fmt::format(" ({})", short_label(id));
    }
  }
}

std::string report_wording::readable(std::string_view text, std::size_t bytes_max) const {
  static const RE2 tag{R"((?s)(.*?)\{\{\s*(answers|person|concept)\.(.+?)\s*\}\})"};
  std::string words;
  re2::StringPiece rest{text.data(), text.size()};
  const bool has_tags = !literal_texts_.contains(text);
  for (std::string before, source, name; has_tags && RE2::Consume(&rest, tag, &before, &source, &name);) {
    words += before;
    if (source == "answers") {
      words += fmt::format("[their answer to {}]", numbers_.contains(name) ? numbers_.at(name) : name);
    } else {
      words += fmt::format("[{} {}]", source == "person" ? "their" : "the concept's", name);
    }
  }
  auto shown = trim(words.append(rest.data(), rest.size()));
  // A long text is an introduction and then the question, so its first lines give way.
  while (shown.size() > bytes_max && contains(shown, "\n")) {
    shown = trim(shown.substr(shown.find('\n')));
  }
  return abbreviate(shown, bytes_max);
}

std::string report_wording::title(const stored_question& question, std::size_t bytes_max) const {
  if (!question.grid) {
    return readable(question.text, bytes_max);
  }
  // The row is what tells it from its neighbours, so the grid's text gives way.
  const auto row = readable(question.grid->row, bytes_max * 2 / 3);
  return fmt::format("{} – {}", readable(question.text, bytes_max - row.size()), row);
}

std::string report_wording::quoted(const stored_question& question) const {
  return fmt::format("“{}”", title(question, 160));
}

std::string report_wording::contest_opening(const stored_question& question, const std::string& first,
                                            std::string_view verb) const {
  return verb.empty()
             ? fmt::format("No concept is clearly ahead on {}: {} has", quoted(question), concept_name(first))
             : fmt::format("{} {} on {}, with", concept_name(first), verb, quoted(question));
}

std::string report_wording::condition(const stored_question& question) const {
  static const RE2 clause{R"((?s)(.+?) is (.*?(?: and |, or |$)))"};
  const auto stored = question.asked_if.value_or("");
  std::string words;
  re2::StringPiece rest{stored};
  for (std::string subject, test; RE2::Consume(&rest, clause, &subject, &test);) {
    // An option with "and" in it leaves its end before the next subject.
    const auto joint = subject.rfind(" and ");
    const auto start = joint == std::string::npos ? 0 : joint + 5;
    const auto number = numbers_.find(subject.substr(start));
    words += number == numbers_.end()
                 ? fmt::format("{} is {}", subject, test)
                 : fmt::format("{}their answer to {} is {}", subject.substr(0, start), number->second, test);
  }
  return abbreviate(words.append(rest.data(), rest.size()), 400);
}

std::string report_wording::option(const stored_question& question, const std::string& text) const {
  return question.across_concepts && concept_names_.contains(text) ? concept_name(text) : short_label(text);
}

std::string report_wording::segment_name(const std::string& column) const {
  const auto segment = std::ranges::find(panel_.segments, column, &stored_segment::column);
  return short_label(segment != panel_.segments.end() && segment->question_text
                         ? title(panel_.questions.at(panel_.question_index_of(column)), 100)
                         : column);
}

std::string describe_who_is_asked(const stored_question& question, const stored_panel& panel,
                                  std::string_view condition) {
  std::vector<std::string> clauses;
  if (question.screeners_before > 0) {
    clauses.push_back(
        question.screeners_before == panel.count_screeners()
            ? "passed the screening"
            : fmt::format("passed {}", counted(question.screeners_before, "screening question")));
  }
  if (question.is_per_concept() && (!panel.cells.empty() || panel.concepts_dropped_before)) {
    clauses.emplace_back("were shown the concept");
  }
  const auto who = clauses.empty() ? "All respondents" : "Respondents who " + join(clauses, " and ");
  return condition.empty() ? who : fmt::format("{}, if {}", who, condition);
}

std::string short_label(std::string_view text) {
  return abbreviate(text, 120);
}

std::string with_point(const json& point) {
  std::vector<std::string> settings;
  settings.reserve(point.size());
  for (const auto& [name, value] : point.items()) {
    settings.push_back(fmt::format("{} {}", name, short_label(to_display_string(value))));
  }
  return "With " + join(settings, " and ");
}

bool is_name_column(std::string_view column) {
  return ascii_lower(trim(column)) == "name";
}

}  // namespace understudy::panel
