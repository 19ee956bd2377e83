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
  rule parsed{std::string{trim(*table.text("id"))}, std::string{trim(*table.text("text"))},
              expression_at(table, "good"), expression_at(table, "bad"), table.text("judge")};
  if (contains(parsed.id, "/")) {
    table.refuse("id", "may not hold a slash. Rename it.");
  }
  if (parsed.judge && (parsed.good || parsed.bad)) {
    table.refuse("judge", "cannot be used with good or bad. A rule has one kind of check: remove the other.");
  }
  return parsed;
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

rule_check rule::match(std::string_view reply) const {
  rule_check result{.breaks = bad && RE2::PartialMatch(reply, *bad)};
  re2::StringPiece use;
  for (std::size_t from = 0;
       good && from <= reply.size() && good->Match(reply, from, reply.size(), RE2::UNANCHORED, &use, 1);
       from = use.data() - reply.data() + std::max<std::size_t>(use.size(), 1)) {
    ++result.uses;
  }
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
  if (item.judge) {
    out["judge"] = *item.judge;
  }
}

}  // namespace understudy::character
