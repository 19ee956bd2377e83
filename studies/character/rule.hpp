#pragma once

#include <memory>

#include "core/settings.hpp"
#include "simulation/context.hpp"
#include "simulation/prompts.hpp"

namespace re2 {
class RE2;
}

namespace understudy::character {

/// How one reply stands to one rule.
struct conduct {
  bool on_target = false;
  bool breaks = false;
  /// How often `good` matches.
  int uses = 0;

  /// The fields of a row: those three, and the `scores` that follow from them.
  json fields() const;
};

/// A setting instruction, and the way to tell whether a reply follows it. Safe to share among threads.
struct rule {
  std::string id;
  std::string text;
  std::shared_ptr<const re2::RE2> good;
  std::shared_ptr<const re2::RE2> bad;
  std::string judge;

  /// All of `[[character.rules]]`. Throws `setting_error`.
  static std::vector<rule> parse_all(const settings_reader& character);

  /// A rule that is not stands in the prompt, and is neither scored nor evolved.
  bool is_checked() const { return good || bad || !judge.empty(); }
  /// Whether a reply can keep it by using an expression, and not only by avoiding one.
  bool asks_for_something() const { return good || !judge.empty(); }

  conduct match(std::string_view reply) const;
  /// By its expressions or by the judge. An estimate's made-up reply is on target.
  task<conduct> check(simulation::context& ctx, const simulation::prompt_set& prompts, std::string question,
                      chat_reply reply) const;
};

void to_json(json& out, const rule& one);

}  // namespace understudy::character
