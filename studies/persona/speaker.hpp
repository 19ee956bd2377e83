#pragma once

#include "core/names.hpp"
#include "datasets/big_five.hpp"
#include "simulation/context.hpp"

// What the import stores.
namespace understudy::persona {

struct line {
  /// Whether the speaker says it, and not a partner.
  bool is_own = false;
  std::string text;
  /// What the annotator has them think before it. It is stored apart.
  std::string thought;
};

UNDERSTUDY_JSON_MEMBERS(line, is_own, text)

using dialogue = std::vector<line>;

enum class split_part { train, validation, test };
inline constexpr enum_names<split_part, 3> split_names{{"train", "validation", "test"}};

struct speaker {
  std::string id;
  /// The id, made safe for a unit's id and a folder's name.
  std::string slug;
  std::string gender;
  datasets::trait_scores traits{};
  /// Whom a rater has to tell them from.
  datasets::trait_scores rival{};
  /// The ids of their dialogues, by `split_part`.
  std::array<std::vector<std::string>, 3> splits;
  /// The test utterances that are generated: a dialogue's id, and a place in it.
  std::vector<std::pair<std::string, std::size_t>> targets;

  const std::vector<std::string>& part(split_part which) const {
    return splits.at(static_cast<std::size_t>(which));
  }
  std::string input_name(const std::string& dialogue_id) const {
    return "dialogue/" + slug + '/' + dialogue_id;
  }
  dialogue load(simulation::context& ctx, const std::string& dialogue_id) const {
    return ctx.input(input_name(dialogue_id));
  }
};

UNDERSTUDY_JSON_MEMBERS(speaker, id, slug, gender, traits, rival, splits, targets)

/// By the traits' names.
inline json named(const datasets::trait_scores& traits) {
  json scores;
  for (std::size_t trait = 0; trait < traits.size(); ++trait) {
    scores[datasets::trait_names.at(trait)] = traits.at(trait);
  }
  return scores;
}

}  // namespace understudy::persona
