#pragma once

#include "studies/persona/settings.hpp"
#include "studies/persona/speaker.hpp"

namespace understudy::persona {

std::string annotation_id(const speaker& person, const std::string& dialogue_id);

/// The body of a unit that gets a dialogue's thoughts written, rated and put right. Its result has a thought,
/// or "", for each of the speaker's lines. It does not fail: a thought that cannot be had is counted as
/// missing. Only thoughts are taken from the annotator, so it cannot change the spoken words.
task<> annotate(simulation::context& ctx, const study_settings& settings,
                const simulation::prompt_set& prompts, const speaker& person, std::string dialogue_id);

/// The dialogue with the thoughts that it has.
dialogue load_annotated(simulation::context& ctx, const speaker& person, const std::string& dialogue_id);

}  // namespace understudy::persona
