#include "simulation/survey/shown_page.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "core/seeded_rng.hpp"
#include "core/text.hpp"
#include "simulation/reply_text.hpp"
#include "simulation/schema.hpp"
#include "simulation/survey/concepts.hpp"

namespace understudy::survey {
namespace {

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

/// Whether it is listed under the same options and instructions as `first`: as a row of the same grid, or as
/// a neighbour that has the same ones.
bool shares_block(const shown_question& asked, const shown_question& first, bool lists_concepts) {
  if (asked.source->grid || first.source->grid || &asked == &first) {
    return asked.source->key == first.source->key;
  }
  auto values = asked.template_values(lists_concepts);
  values["text"] = first.text;
  return !asked.texts.empty() && !contains(asked.text, "\n") &&
         values == first.template_values(lists_concepts);
}

}  // namespace

shown_page::shown_page(std::vector<posed_question> questions, const std::vector<stimulus>& concepts,
                       const display_order& order) {
  items_.reserve(questions.size());
  for (auto& posed : questions) {
    items_.emplace_back(std::move(posed), items_.size(), concepts, order);
  }
  for (auto first = items_.begin(); first != items_.end();) {
    const auto& grid = first->source->grid;
    const auto last = std::find_if(first + 1, items_.end(), [&](const shown_question& other) {
      return !grid || !other.source->grid || other.source->grid->id != grid->id;
    });
    if (grid && grid->shuffles) {
      std::ranges::sort(first, last, {}, [&](const shown_question& row) {
        return seeded_number(order.seed, {"rows", order.respondent, row.source->id});
      });
    }
    first = last;
  }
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
    for (; index < items_.size() && shares_block(items_[index], items_[first], lists_concepts); ++index) {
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
  return std::ranges::all_of(items_,
                             [](const shown_question& each) { return each.source->price.has_value(); });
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

bool shown_page::needs_schema() const {
  return std::ranges::any_of(items_,
                             [](const shown_question& each) { return survey::needs_schema(*each.source); });
}

std::string shown_page::read(const chat_reply& reply) {
  if (takes_json_back(reply.text) && !schema().empty()) {
    return "It must give one final answer, with nothing after it.";
  }
  if (auto& only = items_.front(); items_.size() == 1) {
    only.parsed.reset();
    return only.read(reply);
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
    } else if (const auto mistake = each.read({text}); !mistake.empty()) {
      mistakes.push_back(fmt::format("For {}: {}", name, mistake));
    }
  }
  return join(mistakes, " ");
}

void shown_page::fill_in(const chat_reply& placeholder_reply) {
  placeholder_kind_ = placeholder_reply.placeholder_kind;
  for (auto& each : items_) {
    each.fill_in(placeholder_reply);
  }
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
