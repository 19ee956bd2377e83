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

/// Puts the thought on one line, and removes tags that would end it early.
std::string clean_thought(std::string thought);

/// Template values for a person in a dialogue: `person_values`, the `lines` and their `own_numbers`.
json dialogue_values(const speaker& person, std::span<const line> lines);

/// Asks the annotator for all of the speaker's thoughts in one call. Nothing if no reply had the right
/// format.
task<std::optional<std::vector<std::string>>> annotate_dialogue(simulation::context& ctx,
                                                                const simulation::prompt_set& prompts,
                                                                const speaker& person, const dialogue& lines);

/// Asks the annotator for the last line's thought. Given a `fault`, it asks for a better one than that line
/// has. Throws as `simulation::ask` does.
task<std::string> annotate_last_line(simulation::context& ctx, const simulation::prompt_set& prompts,
                                     const speaker& person, std::span<const line> lines,
                                     std::optional<verdict> fault);

/// Parses lines of "NUMBER: thought" into a thought for each of the speaker's lines, or says what is wrong.
expected<std::vector<std::string>, std::string> thoughts_in(std::string_view reply, const dialogue& lines);

}  // namespace understudy::persona
