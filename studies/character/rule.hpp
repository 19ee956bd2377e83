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

  /// Reads all of `[[character.rules]]`, each of which may have only these `fields`. Throws `setting_error`.
  static std::vector<rule> parse_all(const settings_reader& character,
                                     const std::vector<std::string>& fields);

  /// An unchecked rule is put in the prompt, but is neither scored nor evolved.
  bool is_checked() const { return good || bad || judge; }
  /// Whether a reply can keep it by using an expression, and not only by avoiding one.
  bool asks_for_something() const { return good || judge; }

  rule_check match(std::string_view reply) const;
  /// Checks a reply by the regular expressions or by the judge. A dry run's placeholder reply is on target.
  task<rule_check> check(simulation::context& ctx, const simulation::prompt_set& prompts,
                         std::string question, chat_reply reply) const;
};

void to_json(json& out, const rule& item);

}  // namespace understudy::character
