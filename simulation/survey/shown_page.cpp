#include "simulation/survey/shown_page.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/seeded_rng.hpp"
#include "core/text.hpp"
#include "simulation/reply_text.hpp"
#include "simulation/schema.hpp"
#include "simulation/survey/concepts.hpp"

namespace understudy::survey {
namespace {

/// Limits an option's text when the conversation repeats it as an earlier answer.
constexpr std::size_t recalled_option_bytes_max = 120;

/// What a page's prompt and reply call the question. Its id might hint at the answer.
std::string name_on_page(std::size_t index) {
  return fmt::format("q{}", index + 1);
}

/// The reply's JSON object, or else its lines such as "q2: 4". A name with two such lines gets neither.
json members_of(const std::string& reply) {
  static const RE2 named_line{R"((?i)\W*(q\d+)\W*?[:=.)]\s*(.+))"};
  if (const auto object = simulation::object_within(reply)) {
    return *object;
  }
  json members;
  for (const auto& line : simulation::nonblank_lines(reply)) {
    if (std::string name, value; RE2::FullMatch(line, named_line, &name, &value)) {
      name = ascii_lower(name);
      members[name] = members.contains(name) ? json() : json(value);
    }
  }
  return members;
}

/// One member of the reply to a page, as the reply that its question would have had alone.
std::string as_lone_reply(const question& question, const json& value) {
  if (question.is_free_text()) {
    return value.is_string() ? trimmed(value) : "";
  }
  return question.is(question_type::review) ? to_display_string(value) : to_text({{"answer", value}});
}

/// If every answer has the same form, the first two stand for all.
std::string page_outline(const json& schema) {
  const auto& properties = schema.at("properties");
  const auto form = simulation::outline_of(properties.front());
  if (properties.size() <= 3 ||
      std::ranges::count(properties, form, simulation::outline_of) < std::ssize(properties)) {
    return simulation::outline_of(schema);
  }
  return fmt::format(R"({{"q1": {0}, "q2": {0}, and so on to "{1}"}})", form,
                     name_on_page(properties.size() - 1));
}

/// Unless it is told that the price is random, a model takes it as a sign of the quality and of rivals'
/// prices.
std::string with_price(const simulation::prompt_set& prompts, const question& question,
                       const std::string& text) {
  const auto& price = question.price.value();
  return prompts.render("price", {{"text", text},
                                  {"price", question.grid.value().row},
                                  {"lowest", price.lowest},
                                  {"highest", price.highest}});
}

/// Whether an answer would be unclear without the instruction, which gives a scale's range or a list's order.
bool instruction_explains_answer(const question& question) {
  if (question.is_free_text()) {
    return false;
  }
  return question.is_scale() ? question.options.empty()
                             : question.has_options() && !question.has_one_answer();
}

json whole_if_possible(double number) {
  return number == std::round(number) ? json(std::llround(number)) : json(number);
}

}  // namespace

shown_page::shown_page(std::vector<posed_question> questions, const std::vector<stimulus>& concepts,
                       const display_order& order) {
  items_.reserve(questions.size());
  for (auto& [source, text] : questions) {
    auto& added = items_.emplace_back(item{source, std::move(text), items_.size()});
    if (source->elicit == elicitation::probabilities) {
      added.draw_seed = seeded_number(order.seed, {"draw", order.respondent, order.concept_id, source->id});
    }
    if (source->has_points()) {
      added.arrange_points(order);
    } else {
      added.arrange_options(concepts, order);
    }
  }
  for (auto first = items_.begin(); first != items_.end();) {
    const auto& grid = first->source->grid;
    const auto last = std::find_if(first + 1, items_.end(), [&](const item& other) {
      return !grid || !other.source->grid || other.source->grid->id != grid->id;
    });
    if (grid && grid->shuffles) {
      std::ranges::sort(first, last, {}, [&](const item& row) {
        return seeded_number(order.seed, {"rows", order.respondent, row.source->id});
      });
    }
    first = last;
  }
}

// One person sees a question's options in the same order for every concept and price, and the concepts in one
// order.
void shown_page::item::arrange_options(const std::vector<stimulus>& concepts, const display_order& order) {
  const auto& question = *source;
  auto options = options_of(question, concepts);
  indices.resize(options.size() - (question.none.empty() ? 0 : 1));
  std::iota(indices.begin(), indices.end(), 0);
  const bool shuffles = indices.size() > 1 && question.shuffles;
  if (shuffles) {
    const auto& id = question.price ? question.grid.value().id : question.id;
    seeded_rng{order.seed, {"options", order.respondent, question.across_concepts ? "" : id}}.shuffle(
        indices);
  }
  for (const auto index : indices) {
    names.push_back(options[index]);
    texts.push_back(question.across_concepts ? concepts[index].text : options[index]);
  }
  options.insert(options.end(), question.missing.begin(), question.missing.end());
  for (const auto& last_option : std::span{options}.subspan(indices.size())) {
    names.push_back(last_option);
    texts.push_back(last_option);
  }
  if (!question.none.empty()) {
    indices.push_back(indices.size());
  }
  labels = labels_for(question, texts);
  if (shuffles && question.has_options()) {
    shown = names;
  }
}

// One person sees every scale from the same end.
void shown_page::item::arrange_points(const display_order& order) {
  const auto& question = *source;
  labels = labels_for(question, {});
  texts = question.options;
  indices.resize(labels.size());
  std::iota(indices.begin(), indices.end(), 0);
  if (order.reverses_scales && !texts.empty() && !question.is_free_text()) {
    if (seeded_number(order.seed, {"reversed", order.respondent}) % 2 == 1) {
      std::ranges::reverse(labels);
      std::ranges::reverse(texts);
      std::ranges::reverse(indices);
    }
    std::ranges::transform(labels, std::back_inserter(shown),
                           [](const std::string& point) { return std::stoi(point); });
  }
  if (!question.missing.empty()) {
    texts.resize(labels.size());
    texts.insert(texts.end(), question.missing.begin(), question.missing.end());
    std::ranges::move(outside_labels(question), std::back_inserter(labels));
  }
}

json shown_page::item::template_values(bool lists_concepts) const {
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

bool shown_page::item::shares_block_with(const item& first, bool lists_concepts) const {
  if (source->grid || first.source->grid || this == &first) {
    return source->key == first.source->key;
  }
  auto values = template_values(lists_concepts);
  values["text"] = first.text;
  return !texts.empty() && !contains(text, "\n") && values == first.template_values(lists_concepts);
}

shown_page::page_prompt shown_page::lone_prompt(const simulation::prompt_set& prompts,
                                                std::string_view concept_text, bool lists_concepts) const {
  const auto& only = items_.front();
  const auto& question = *only.source;
  auto values = only.template_values(lists_concepts);
  if (const auto& grid = question.grid) {
    values["text"] = question.is(price_method::gabor_granger) ? with_price(prompts, question, only.text)
                                                              : only.text + '\n' + grid->row;
  }
  values["concept"] = concept_text;
  const auto& outline = form_for(question, only.labels).outline;
  values["json_form"] = outline;
  auto text = prompts.render("question", values);
  const bool has_json_form = !outline.empty() && contains(text, outline);

  values["json_form"] = "";
  values["omits_instruction"] = !instruction_explains_answer(question);
  const auto remembered = prompts.render("question", std::move(values));
  // A user's template may not have the instruction at its end.
  const auto bytes = text.starts_with(remembered) ? remembered.size() : text.size();
  return {std::move(text), bytes, has_json_form};
}

shown_page::page_prompt shown_page::prompt(const simulation::prompt_set& prompts,
                                           std::string_view concept_text, bool lists_concepts) const {
  if (items_.size() == 1) {
    return lone_prompt(prompts, concept_text, lists_concepts);
  }

  json blocks;
  for (std::size_t index = 0; index < items_.size();) {
    const auto first = index;
    const auto& grid = items_[first].source->grid;
    std::vector<std::string> lines(grid ? 1 : 0, items_[first].text);
    for (; index < items_.size() && items_[index].shares_block_with(items_[first], lists_concepts); ++index) {
      const auto& each = items_[index];
      lines.push_back(
          fmt::format("{}: {}", name_on_page(index), grid ? each.source->grid.value().row : each.text));
    }
    auto values = items_[first].template_values(lists_concepts);
    values["concept"] = first == 0 ? concept_text : "";
    values["text"] = join(lines, "\n");
    values["is_grid"] = index - first > 1;
    blocks.push_back({{"text", prompts.render("question", std::move(values))}});
  }
  const auto outline = page_outline(page_schema());
  const auto text = prompts.render("page", {{"questions", std::move(blocks)}, {"json_form", outline}});
  return {text, text.size(), contains(text, outline)};
}

bool shown_page::is_forgotten() const {
  return std::ranges::all_of(items_, [](const item& each) { return each.source->price.has_value(); });
}

void shown_page::show_pictures(chat_request& request, const std::vector<stimulus>& concepts,
                               bool lists_concepts) const {
  for (const auto& each : items_) {
    const bool lists_them = each.source->across_concepts && each.lists_options(lists_concepts);
    for (std::size_t index = 0; lists_them && index < concepts.size(); ++index) {
      show_picture(request, *std::ranges::find(concepts, each.names[index], &stimulus::id),
                   each.labels[index]);
    }
  }
}

json shown_page::page_schema() const {
  json properties;
  for (const auto& each : items_) {
    properties[name_on_page(properties.size())] = page_member_schema(*each.source, each.labels);
  }
  return simulation::closed_object(properties);
}

std::string shown_page::schema() const {
  const auto& first = items_.front();
  return items_.size() == 1 ? form_for(*first.source, first.labels).schema : to_text(page_schema());
}

expected<answer, std::string> shown_page::item::read(const chat_reply& reply) const {
  return source->elicit == elicitation::probabilities ? read_probabilities(labels, texts, reply)
                                                      : read_answer(*source, texts, reply);
}

bool shown_page::needs_schema() const {
  return std::ranges::any_of(items_, [](const item& each) { return survey::needs_schema(*each.source); });
}

std::string shown_page::read(const chat_reply& reply) {
  if (takes_json_back(reply.text) && !schema().empty()) {
    return "It must give one final answer, with nothing after it.";
  }
  if (auto& only = items_.front(); items_.size() == 1) {
    auto result = only.read(reply);
    only.parsed = result ? std::optional{std::move(*result)} : std::nullopt;
    return result ? "" : result.error();
  }
  if (reply.end == ending::cut_off) {
    return "It is incomplete.";
  }
  const auto members = members_of(reply.text);
  std::vector<std::string> mistakes;
  for (std::size_t index = 0; auto& each : items_) {
    const auto name = name_on_page(index++);
    const auto& value = member(members, name);
    const auto text = value.is_null() ? "" : as_lone_reply(*each.source, value);
    if (text.empty()) {
      mistakes.push_back(fmt::format("It has no answer to {}.", name));
    } else if (auto result = each.read({text})) {
      each.parsed = std::move(*result);
    } else {
      mistakes.push_back(fmt::format("For {}: {}", name, result.error()));
    }
  }
  return join(mistakes, " ");
}

void shown_page::fill_in(const chat_reply& placeholder_reply) {
  placeholder_kind_ = placeholder_reply.placeholder_kind;
  for (auto& each : items_) {
    const auto& question = *each.source;
    each.parsed = {question.min.value_or(question.max.value_or(0)),
                   {0},
                   placeholder_reply.text,
                   std::vector<double>(each.labels.size(), 1)};
    // Later prompts repeat every option that was chosen.
    if (placeholder_kind_ == placeholder::expensive && question.has_options() && !question.has_one_answer()) {
      auto& selected = each.parsed.value().selected;
      selected.resize(each.names.size());
      std::iota(selected.begin(), selected.end(), 0);
    }
  }
}

// The distribution is over the scale alone. An option outside it counts when it is drawn.
answer shown_page::item::draw_answer(response& row) const {
  const auto& probabilities = parsed.value().amounts;
  const auto inside = labels.size() - source->missing.size();
  const auto drawn = seeded_rng{draw_seed, {}}.by_weight(probabilities);
  if (drawn >= inside) {
    return {.selected = {source->has_points() ? drawn - inside : drawn}};
  }
  const auto total = std::reduce(probabilities.begin(), probabilities.begin() + static_cast<int>(inside));
  row.distribution.resize(inside);
  for (std::size_t place = 0; place < inside; ++place) {
    row.distribution[indices[place]] = probabilities[place] / total;
  }
  return source->has_points() ? answer{source->lowest() + static_cast<double>(indices[drawn])}
                              : answer{.selected = {drawn}};
}

response shown_page::item::row() const {
  const auto& question = *source;
  response row{.question_id = question.id, .shown = shown};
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

std::vector<response> shown_page::rows() const {
  std::vector<response> all(items_.size());
  for (std::size_t position = 1; const auto& each : items_) {
    auto& row = all[each.number] = each.row();
    row.placeholder_kind = placeholder_kind_;
    if (items_.size() > 1) {
      row.position = position++;
    }
  }
  return all;
}

std::vector<std::string> shown_page::item::recalled_lines(const response& row) const {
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

std::string shown_page::transcript(std::span<const response> answers) const {
  std::vector<std::string> lines;
  for (std::size_t index = 0; index < items_.size(); ++index) {
    const auto& each = items_[index];
    if (const auto& row = answers[each.number]; row.has_answer() && !each.source->price) {
      const auto parts = each.recalled_lines(row);
      lines.push_back(items_.size() == 1 ? join(parts, "\n")
                                         : fmt::format("{}: {}", name_on_page(index), join(parts, "; ")));
    }
  }
  return join(lines, "\n");
}

}  // namespace understudy::survey
