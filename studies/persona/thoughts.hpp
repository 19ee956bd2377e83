#pragma once

#include "core/expected.hpp"
#include "simulation/prompts.hpp"
#include "studies/persona/speaker.hpp"

namespace understudy::persona {

inline constexpr std::string_view thoughts_file = "thoughts.jsonl";

/// A reply in its two parts. Either may be empty, and neither holds a tag.
struct voiced {
  std::string thought;
  std::string spoken;

  explicit voiced(std::string_view reply);
};

/// A line as a model learns to write it: its thought in tags, if it has one, and then its words.
std::string with_thought(const line& said);

/// What templates are told of a speaker: `gender`, and each trait.
json describe(const speaker& who);

/// The body of a unit that concludes with a thought for each of the speaker's lines. Only thoughts are taken
/// from the annotator, so whatever it does to the spoken words changes none.
task<> annotate(simulation::context& ctx, const simulation::prompt_set& prompts, const speaker& who,
                std::string dialogue_id);

std::string annotation_id(const speaker& who, const std::string& dialogue_id);

/// The dialogue with its thoughts. Fails the unit if its annotation has failed.
dialogue load_annotated(simulation::context& ctx, const speaker& who, const std::string& dialogue_id);

/// From lines of "NUMBER: thought": one for each of the speaker's lines in their order, or what is wrong.
expected<std::vector<std::string>, std::string> thoughts_in(std::string_view reply, const dialogue& lines);

}  // namespace understudy::persona
