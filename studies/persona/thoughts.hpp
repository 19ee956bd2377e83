#pragma once

#include "core/expected.hpp"
#include "simulation/prompts.hpp"
#include "studies/persona/speaker.hpp"

namespace understudy::persona {

/// A reply, split into the thought in <thinking> tags and the spoken words. Either may be empty, and neither
/// holds a tag.
struct reply_parts {
  std::string thought;
  std::string spoken;

  explicit reply_parts(std::string_view reply);
};

/// A line as a model learns to write it: its thought in tags, if it has one, and then its words.
std::string with_thought(const line& utterance);

/// Template values for a person: each trait, and `gender`.
json person_values(const datasets::trait_scores& traits, const std::string& gender);

/// The body of a unit whose result is a thought for each of the speaker's lines. Only thoughts are taken
/// from the annotator, so it cannot change the spoken words.
task<> annotate(simulation::context& ctx, const simulation::prompt_set& prompts, const speaker& person,
                std::string dialogue_id);

std::string annotation_id(const speaker& person, const std::string& dialogue_id);

/// The dialogue with its thoughts. Fails the unit if its annotation has failed.
dialogue load_annotated(simulation::context& ctx, const speaker& person, const std::string& dialogue_id);

/// Parses lines of "NUMBER: thought" into a thought for each of the speaker's lines, or says what is wrong.
expected<std::vector<std::string>, std::string> thoughts_in(std::string_view reply, const dialogue& lines);

}  // namespace understudy::persona
