#include "simulation/survey/shown_question.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/seeded_rng.hpp"
#include "core/text.hpp"
#include "simulation/survey/concepts.hpp"

namespace understudy::survey {
namespace {

/// Limits an option's text when the conversation repeats it as an earlier answer.
constexpr std::size_t recalled_option_bytes_max = 120;

json whole_if_possible(double number) {
  return number == std::round(number) ? json(std::llround(number)) : json(number);
}

}  // namespace

shown_question::shown_question(posed_question posed, std::size_t place, const std::vector<stimulus>& concepts,
                               const display_order& order)
    : source{posed.source}, text{std::move(posed.text)}, number{place} {
  if (source->elicit == elicitation::probabilities) {
    draw_seed_ = seeded_number(order.seed, {"draw", order.respondent, order.concept_id, source->id});
  }
  if (source->has_points()) {
    arrange_points(order);
  } else {
    arrange_options(concepts, order);
  }
}

// One person sees a question's options in the same order for every concept and price, and the concepts in one
// order.
void shown_question::arrange_options(const std::vector<stimulus>& concepts, const display_order& order) {
  const auto& question = *source;
  auto options = options_of(question, concepts);
  indices_.resize(options.size() - (question.none.empty() ? 0 : 1));
  std::iota(indices_.begin(), indices_.end(), 0);
  const bool shuffles = indices_.size() > 1 && question.shuffles;
  if (shuffles) {
    const auto& id = question.price ? question.grid.value().id : question.id;
    seeded_rng{order.seed, {"options", order.respondent, question.across_concepts ? "" : id}}.shuffle(
        indices_);
  }
  for (const auto index : indices_) {
    names.push_back(options[index]);
    texts.push_back(question.across_concepts ? concepts[index].text : options[index]);
  }
  options.insert(options.end(), question.missing.begin(), question.missing.end());
  for (const auto& last_option : std::span{options}.subspan(indices_.size())) {
    names.push_back(last_option);
    texts.push_back(last_option);
  }
  if (!question.none.empty()) {
    indices_.push_back(indices_.size());
  }
  labels = labels_for(question, texts);
  if (shuffles && question.has_options()) {
    shown_ = names;
  }
}

// One person sees every scale from the same end.
void shown_question::arrange_points(const display_order& order) {
  const auto& question = *source;
  labels = labels_for(question, {});
  texts = question.options;
  indices_.resize(labels.size());
  std::iota(indices_.begin(), indices_.end(), 0);
  if (order.reverses_scales && !texts.empty() && !question.is_free_text()) {
    if (seeded_number(order.seed, {"reversed", order.respondent}) % 2 == 1) {
      std::ranges::reverse(labels);
      std::ranges::reverse(texts);
      std::ranges::reverse(indices_);
    }
    std::ranges::transform(labels, std::back_inserter(shown_),
                           [](const std::string& point) { return std::stoi(point); });
  }
  if (!question.missing.empty()) {
    texts.resize(labels.size());
    texts.insert(texts.end(), question.missing.begin(), question.missing.end());
    std::ranges::move(outside_labels(question), std::back_inserter(labels));
  }
}

json shown_question::template_values(bool lists_concepts) const {
  const auto& question = *source;
  json values;
  values["text"] = text;
  const auto type = question.is_scale() ? question_type::scale : question.type;
  const auto form = question.is(question_type::text) ? elicitation::words : question.elicit;
  values[fmt::format(
      "wants_{}", form == elicitation::answer ? question_type_names[type] : elicitation_names[form])] = true;
  for (const auto& [name, limit] :
       {std::pair{"min", question.min}, {"max", question.max}, {"max_choices", question.choices_max}}) {
    values[name] = limit ? fmt::format("{}", *limit) : "";
  }
  if (question.is(question_type::sum)) {
    values["total"] = question.total;
  }
  if (question.is_scale()) {
    values["is_unlabelled"] = question.options.empty();
    values["has_other_options"] = !question.missing.empty();
  }
  for (std::size_t index = 0; lists_options(lists_concepts) && index < texts.size(); ++index) {
    values["options"].push_back({{"number", labels[index]}, {"option", texts[index]}});
  }
  values["label"] = label_kind(labels);
  return values;
}

std::string shown_question::read(const chat_reply& reply) {
  auto result = source->elicit == elicitation::probabilities ? read_probabilities(labels, texts, reply)
                                                             : read_answer(*source, texts, reply);
  if (!result) {
    return result.error();
  }
  parsed = std::move(*result);
  return "";
}

void shown_question::fill_in(const chat_reply& placeholder_reply) {
  const auto& question = *source;
  answer given{question.min.value_or(question.max.value_or(0)),
               {0},
               placeholder_reply.text,
               std::vector<double>(labels.size(), 1)};
  // Later prompts repeat every option that was chosen.
  if (placeholder_reply.placeholder_kind == placeholder::expensive && question.has_options() &&
      !question.has_one_answer()) {
    given.selected.resize(names.size());
    std::iota(given.selected.begin(), given.selected.end(), 0);
  }
  parsed = std::move(given);
}

// The distribution is over the scale alone. An option outside it counts when it is drawn.
answer shown_question::draw_answer(response& row) const {
  const auto& probabilities = parsed.value().amounts;
  const auto inside = labels.size() - source->missing.size();
  const auto drawn = seeded_rng{draw_seed_, {}}.by_weight(probabilities);
  if (drawn >= inside) {
    return {.selected = {source->has_points() ? drawn - inside : drawn}};
  }
  const auto total = std::reduce(probabilities.begin(), probabilities.begin() + static_cast<int>(inside));
  row.distribution.resize(inside);
  for (std::size_t place = 0; place < inside; ++place) {
    row.distribution[indices_[place]] = probabilities[place] / total;
  }
  return source->has_points() ? answer{source->lowest() + static_cast<double>(indices_[drawn])}
                              : answer{.selected = {drawn}};
}

response shown_question::row() const {
  const auto& question = *source;
  response row{.question_id = question.id, .shown = shown_};
  if (!question.piped.tags.empty()) {
    row.asked_as = text;
  }
  if (!parsed) {
    return row;
  }
  const auto given = question.elicit == elicitation::probabilities ? draw_answer(row) : *parsed;
  if (question.is_open()) {
    row.answer = given.words;
    row.text = given.words;
  }
  if (question.is(question_type::sum)) {
    // In the questionnaire's order, so that every row has the same columns.
    for (const auto& name : question.options) {
      row.answer[name] = 0;
    }
    for (std::size_t index = 0; index < names.size(); ++index) {
      row.answer[names[index]] = whole_if_possible(given.amounts[index]);
    }
  } else if (question.has_options() && !question.is_rated()) {
    auto selected = json::array();
    for (const auto index : given.selected) {
      selected.push_back(names[index]);
    }
    row.answer = question.is(question_type::choice) ? selected.front() : selected;
  } else if (!question.is_free_text() && !given.number) {
    row.answer = question.missing.at(given.selected.front());
  } else if (!question.is_free_text()) {
    row.value = given.number;
    const auto value = row.value_as_json();
    row.answer = question.is(question_type::review) ? json{{"stars", value}, {"text", given.words}} : value;
  }
  return row;
}

std::vector<std::string> shown_question::recalled_lines(const response& row) const {
  const auto& question = *source;
  std::vector<std::string> lines;
  const auto line_for = [&](const std::string& name) {
    const auto index = std::ranges::find(names, name) - names.begin();
    return fmt::format("{}. {}", labels.at(index), abbreviate(texts.at(index), recalled_option_bytes_max));
  };
  if (question.is(question_type::sum)) {
    std::ranges::transform(names, std::back_inserter(lines), [&](const std::string& name) {
      return fmt::format("{}: {}", line_for(name), to_text(row.answer.at(name)));
    });
  } else if (question.has_options() && !question.is_rated()) {
    std::ranges::transform(row.answer, std::back_inserter(lines),
                           [&](const json& name) { return line_for(name); });
  } else if (!question.is_free_text()) {
    lines.push_back(row.value
                        ? to_text(row.value_as_json()) + (question.is(question_type::review) ? "/5" : "")
                        : to_display_string(row.answer));
  }
  if (question.is_open()) {
    lines.push_back(row.text.value());
  }
  return lines.empty() ? std::vector<std::string>{"none"} : lines;
}

}  // namespace understudy::survey
