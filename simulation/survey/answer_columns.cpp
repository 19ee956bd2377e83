#include "simulation/survey/answer_columns.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "simulation/survey/answer_cells.hpp"
#include "simulation/survey/concepts.hpp"

namespace understudy::survey {
namespace {

constexpr std::string_view concept_tag = "{concept}";

/// Looks a heading up by its name or its label.
class heading_index {
public:
  explicit heading_index(const wide_headings& headings) : file_name_{headings.file_name} {
    for (const auto& name : headings.names) {
      by_name_.emplace(datasets::folded(name), name);
      add_key(name, name);
    }
    for (const auto& [name, label] : headings.labels) {
      add_key(label, name);
    }
  }

  /// The reader calls a repeated heading "Q1 (2)". The first of them is then "Q1 (1)".
  std::optional<std::string> find(std::string_view name) const {
    constexpr std::string_view first_mark = " (1)";
    if (by_name_.contains(datasets::folded(fmt::format("{} (2)", name))) &&
        by_name_.contains(datasets::folded(name))) {
      throw input_error{
          R"msg({0} has several columns called "{1}". Set the question's column to "{1} (1)" for the )msg"
          R"msg(first of them, "{1} (2)" for the second, and so on.)msg",
          file_name_, name};
    }
    if (name.ends_with(first_mark) && !by_name_.contains(datasets::folded(name))) {
      name.remove_suffix(first_mark.size());
    }
    if (const auto exact = by_name_.find(datasets::folded(name)); exact != by_name_.end()) {
      return exact->second;
    }
    const auto similar = by_key_.find(key_of(name));
    return similar == by_key_.end() ? std::nullopt : similar->second;
  }

private:
  /// Punctuation is ignored, except between digits: Q1_1 is not Q11.
  static std::string key_of(std::string_view name) {
    static const RE2 between_digits{R"((\d)[\W_]+(\d))"};
    std::string text{name};
    RE2::GlobalReplace(&text, between_digits, R"(\1x\2)");
    return datasets::column_key(text);
  }

  void add_key(std::string_view text, const std::string& name) {
    auto& entry = by_key_.try_emplace(key_of(text), name).first->second;
    entry = entry == name ? entry : std::nullopt;
  }

  std::string file_name_;
  std::map<std::string, std::string> by_name_;
  /// Absent if several columns have the key.
  std::map<std::string, std::optional<std::string>> by_key_;
};

std::string with_concept(std::string name, std::string_view concept_id) {
  const auto tag = name.find(concept_tag);
  return tag == std::string::npos ? name : name.replace(tag, concept_tag.size(), concept_id);
}

/// A column for each option, named by the stem and then the option's text or code; or none.
std::vector<std::string> option_columns(const heading_index& index, const answer_columns& place,
                                        const std::string& stem) {
  std::vector<std::string> names;
  for (std::size_t option = 0; option < place.options.size(); ++option) {
    auto name = index.find(fmt::format("{} {}", stem, place.options[option]));
    name =
        name ? name : index.find(fmt::format("{}_{}", stem, code_of(*place.source, place.options, option)));
    if (!name) {
      return {};
    }
    names.push_back(std::move(*name));
  }
  return names;
}

/// Sets the place's `names` to the question's own column for each option, if it lists such and the file has
/// all.
bool find_listed_names(const heading_index& index, bool name_concept, answer_columns& place) {
  const auto& columns = place.source->columns;
  if (columns.size() < 2 || contains(columns.front(), concept_tag) != name_concept) {
    return false;
  }
  for (const auto& column : columns) {
    const auto name = index.find(with_concept(column, place.concept_id.value_or("")));
    if (!name) {
      place.names.clear();
      return false;
    }
    place.names.push_back(*name);
  }
  return true;
}

/// Sets the place's `names` from the first of the patterns that the file has. False if it has none.
bool find_names(const heading_index& index, const std::vector<std::string>& patterns, answer_columns& place) {
  const auto& question = *place.source;
  const auto concept_id = place.concept_id.value_or("");
  for (auto pattern = patterns.begin(); pattern != patterns.end() && place.names.empty(); ++pattern) {
    const auto stem = with_concept(*pattern, concept_id);
    if (question.has_options() && !question.has_one_answer()) {
      place.names = option_columns(index, place, stem);
    }
    if (const auto name = index.find(stem); name && place.names.empty() && !question.is(question_type::sum)) {
      place.names = {*name};
    }
  }
  return !place.names.empty();
}

/// The names that the question's column may have, which do or do not say which concept it is about.
std::vector<std::string> patterns_of(const question& question, bool name_concept) {
  auto patterns = name_concept ? std::vector{fmt::format("{}_{}", question.id, concept_tag),
                                             fmt::format("{}_{}", concept_tag, question.id)}
                               : std::vector{question.id, question.full_text()};
  if (question.columns.size() == 1 && contains(question.columns.front(), concept_tag) == name_concept) {
    patterns.insert(patterns.begin(), question.columns.front());
  }
  return patterns;
}

}  // namespace

std::vector<answer_columns> find_answer_columns(const wide_headings& headings,
                                                const std::vector<question>& questions,
                                                const std::vector<stimulus>& concepts,
                                                bool rows_name_concepts) {
  const heading_index index{headings};
  std::vector<answer_columns> places;
  for (const auto& question : questions) {
    const auto count_before = places.size();
    const auto try_to_add = [&](std::optional<std::string> concept_id, bool names_concept) {
      answer_columns place{&question, std::move(concept_id), options_of(question, concepts)};
      if (find_listed_names(index, names_concept, place) ||
          find_names(index, patterns_of(question, names_concept), place)) {
        places.push_back(std::move(place));
      }
    };
    for (const auto& each : question.is_per_concept() ? std::span{concepts} : std::span<const stimulus>{}) {
      try_to_add(each.id, true);
    }
    if (places.size() > count_before) {
      continue;
    }
    if (!question.is_per_concept() || rows_name_concepts) {
      try_to_add(std::nullopt, false);
    } else if (concepts.size() == 1) {
      try_to_add(concepts.front().id, false);
    }
  }
  return places;
}

}  // namespace understudy::survey
