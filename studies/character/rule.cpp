#include "studies/character/rule.hpp"

#include <re2/re2.h>

#include "core/text.hpp"
#include "simulation/ask.hpp"

namespace understudy::character {
namespace {

std::shared_ptr<const RE2> expression_at(const settings_reader& table, std::string_view name) {
  const auto pattern = table.text(name);
  if (!pattern) {
    return nullptr;
  }
  if (contains(*pattern, "\b")) {
    table.refuse(name, R"(holds a backspace, which is what \b means in double quotes. Use single quotes.)");
  }
  auto compiled = std::make_shared<RE2>(*pattern, RE2::Quiet);
  if (!compiled->ok()) {
    table.refuse(name,
                 fmt::format("is not a regular expression in RE2's syntax, which has no look-around and no "
                             "back-references: {}. Rewrite it, or use a judge.",
                             compiled->error()));
  }
  if (RE2::PartialMatch("", *compiled)) {
    table.refuse(name, "matches even an empty reply. Look for a stray | or *.");
  }
  return compiled;
}

rule parse_rule(const settings_reader& table) {
  for (const auto* name : {"id", "text"}) {
    if (trim(table.text(name).value_or("")).empty()) {
      table.refuse(name, "is missing. Each rule has an id and a text.");
    }
  }
  rule parsed{std::string{trim(*table.text("id"))},
              std::string{trim(*table.text("text"))},
              expression_at(table, "good"),
              expression_at(table, "bad"),
              table.text("judge"),
              table.text("when"),
              table.text("unless")};
  if (contains(parsed.id, "/")) {
    table.refuse("id", "may not hold a slash. Rename it.");
  }
  if (parsed.judge && (parsed.good || parsed.bad)) {
    table.refuse("judge", "cannot be used with good or bad. A rule has one kind of check: remove the other.");
  }
  if (parsed.when && parsed.unless) {
    table.refuse("unless", "cannot be used with when. Describe the whole situation in one of them.");
  }
  return parsed;
}

int count_matches(const RE2* expression, std::string_view reply) {
  int count = 0;
  re2::StringPiece use;
  for (std::size_t from = 0; expression != nullptr && from <= reply.size() &&
                             expression->Match(reply, from, reply.size(), RE2::UNANCHORED, &use, 1);
       from = use.data() - reply.data() + std::max<std::size_t>(use.size(), 1)) {
    ++count;
  }
  return count;
}

}  // namespace

json rule_check::scores() const {
  const double keeps = breaks ? 0 : 1;
  return {{"na", keeps}, {"ta", on_target ? json(keeps) : json()}, {"usage", on_target ? 1.0 : 0.0}};
}

std::vector<rule> rule::parse_all(const settings_reader& character, const std::vector<std::string>& fields) {
  std::vector<rule> rules;
  for (const auto& table : character.tables("rules", fields)) {
    rules.push_back(parse_rule(table));
    if (std::ranges::count(rules, rules.back().id, &rule::id) > 1) {
      table.refuse("id", "is that of an earlier rule too. Rename one.");
    }
  }
  return rules;
}

task<bool> rule::holds_for(simulation::context& ctx, const simulation::prompt_set& prompts,
                           std::string question) const {
  if (!has_situation()) {
    co_return true;
  }
  const json values{{"situation", when.value_or(unless.value_or(""))}, {"question", question}};
  const auto label = co_await simulation::ask_for_label(ctx, prompts.render("in_situation", values),
                                                        {"situation"}, {"yes", "no"});
  co_return (label == 0) == when.has_value();
}

int rule::mentions(std::string_view reply, const rule_check& checked) const {
  return judge ? static_cast<int>(checked.on_target) : checked.uses + count_matches(bad.get(), reply);
}

rule_check rule::match(std::string_view reply) const {
  rule_check result{.breaks = bad && RE2::PartialMatch(reply, *bad),
                    .uses = count_matches(good.get(), reply)};
  // With nothing to avoid, the rule is to use the expression always.
  result.breaks = result.breaks || (!bad && result.uses == 0);
  result.on_target = result.breaks || result.uses > 0;
  return result;
}

task<rule_check> rule::check(simulation::context& ctx, const simulation::prompt_set& prompts,
                             std::string question, chat_reply reply) const {
  if (!judge) {
    co_return reply.placeholder_kind == placeholder::no ? match(reply.text) : rule_check{true};
  }
  const json values{{"rule", text}, {"check", *judge}, {"question", question}, {"reply", reply.text}};
  const auto label = co_await simulation::ask_for_label(ctx, prompts.render("judge", values), {"judge"},
                                                        {"keeps", "breaks", "irrelevant"});
  co_return rule_check{label < 2, label == 1, label == 0 ? 1 : 0};
}

void to_json(json& out, const rule& item) {
  out = {{"id", item.id}, {"text", item.text}};
  for (const auto& [name, expression] : {std::pair{"good", item.good}, {"bad", item.bad}}) {
    if (expression) {
      out[name] = expression->pattern();
    }
  }
  for (const auto& [name, text] :
       {std::pair{"judge", item.judge}, {"when", item.when}, {"unless", item.unless}}) {
    if (text) {
      out[name] = *text;
    }
  }
}

std::string with_situation(const simulation::prompt_set& prompts, json rule_fields, std::string wording) {
  if (!rule_fields.contains("when") && !rule_fields.contains("unless")) {
    return wording;
  }
  rule_fields["text"] = std::move(wording);
  return prompts.render("situation", std::move(rule_fields));
}

simulation::prompt_variables situation_template() {
  return {{"situation", simulation::shape_of({"text", "when", "unless"})}};
}

}  // namespace understudy::character
