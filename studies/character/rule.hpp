#pragma once

#include <memory>
#include <optional>

#include "core/json.hpp"
#include "core/settings.hpp"
#include "simulation/context.hpp"
#include "simulation/prompts.hpp"

namespace re2 {
class RE2;
}

namespace understudy::character {

/// The result of checking one reply against one rule.
struct rule_check {
  /// Whether the rule applies to the reply.
  bool on_target = false;
  bool breaks = false;
  /// How often `good` matches.
  int uses = 0;

  /// `na`, `ta` and `usage`, which docs/character.md defines.
  json scores() const;
};
UNDERSTUDY_JSON_MEMBERS(rule_check, on_target, breaks, uses)

/// An instruction for the character, and the check of whether a reply follows it. Safe to share among
/// threads.
struct rule {
  std::string id;
  std::string text;
  std::shared_ptr<const re2::RE2> good;
  std::shared_ptr<const re2::RE2> bad;
  /// What the judge checks, in place of `good` and `bad`.
  std::optional<std::string> judge;
  /// The situation in which alone it holds, or the one in which it does not. At most one is set.
  std::optional<std::string> when;
  std::optional<std::string> unless;

  /// Reads all of `[[character.rules]]`, each of which may have only these `fields`. Throws `setting_error`.
  static std::vector<rule> parse_all(const settings_reader& character,
                                     const std::vector<std::string>& fields);

  /// An unchecked rule is put in the prompt, but is neither scored nor evolved.
  bool is_checked() const { return good || bad || judge; }
  /// Whether a reply can keep it by using an expression, and not only by avoiding one.
  bool asks_for_something() const { return good || judge; }
  bool has_situation() const { return when || unless; }
  /// Whether it is also tested where it does not hold. A rule that only forbids would leave no trace there.
  bool is_tested_outside() const { return has_situation() && asks_for_something(); }

  /// Asks the judge whether the rule holds for a reply to this message. Without a situation it always does.
  task<bool> holds_for(simulation::context& ctx, const simulation::prompt_set& prompts,
                       std::string question) const;
  /// How often the reply touches the rule's subject, rightly or not.
  int mentions(std::string_view reply, const rule_check& checked) const;

  rule_check match(std::string_view reply) const;
  /// Checks a reply by the regular expressions or by the judge. A dry run's placeholder reply is on target.
  task<rule_check> check(simulation::context& ctx, const simulation::prompt_set& prompts,
                         std::string question, chat_reply reply) const;
};

void to_json(json& out, const rule& item);

/// A wording as the prompt has it, with the situation of its rule, which is given as JSON. The situation is
/// not part of the wording, so evolution cannot lose it.
std::string with_situation(const simulation::prompt_set& prompts, json rule_fields, std::string wording);

/// The variables of the template that `with_situation` renders.
simulation::prompt_variables situation_template();

}  // namespace understudy::character
