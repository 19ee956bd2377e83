#pragma once

#include "core/names.hpp"
#include "datasets/big_five.hpp"
#include "simulation/context.hpp"
#include "studies/persona/rows.hpp"

// The records that the import stores for a run.
namespace understudy::persona {

/// One utterance of a dialogue.
struct line {
  /// Whether the speaker says it, and not a partner.
  bool is_own = false;
  std::string text;
  /// The thought before the line, or "". It is stored in the annotation unit's result.
  std::string thought;
};

UNDERSTUDY_JSON_MEMBERS(line, is_own, text)

using dialogue = std::vector<line>;

enum class split_part { train, validation, test };
inline constexpr enum_names<split_part, 3> split_names{{"train", "validation", "test"}};

/// A person from the corpus whom the models imitate.
struct speaker {
  std::string id;
  /// The id, made safe for a unit's id and a folder's name.
  std::string slug;
  std::string gender;
  datasets::trait_scores traits{};
  /// Another person's scores, shown as the wrong chart in the blind test.
  datasets::trait_scores distractor{};
  /// The ids of their dialogues, by `split_part`.
  std::array<std::vector<std::string>, 3> splits;
  /// The test utterances to generate: a dialogue's id, and a place in it.
  std::vector<std::pair<std::string, std::size_t>> targets;

  const std::vector<std::string>& part(split_part which) const {
    return splits.at(static_cast<std::size_t>(which));
  }
  std::string input_name(const std::string& dialogue_id) const {
    return "dialogue/" + slug + '/' + dialogue_id;
  }
  /// The input that holds a dialogue's thoughts from `[data] thoughts`, by the line's number.
  std::string imported_thoughts_name(const std::string& dialogue_id) const {
    return "thoughts/" + slug + '/' + dialogue_id;
  }
  dialogue load(simulation::context& ctx, const std::string& dialogue_id) const {
    return ctx.input(input_name(dialogue_id));
  }
};

inline void to_json(json& out, const speaker& person) {
  out = {{"id", person.id},          {"slug", person.slug},        {"gender", person.gender},
         {"traits", person.traits},  {"rival", person.distractor}, {"splits", person.splits},
         {"targets", person.targets}};
}

inline void from_json(const json& in, speaker& person) {
  person = {in.at("id"),    in.at("slug"),   in.at("gender"), in.at("traits"),
            in.at("rival"), in.at("splits"), in.at("targets")};
}

}  // namespace understudy::persona
