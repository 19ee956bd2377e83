#pragma once

#include "studies/character/inputs.hpp"
#include "studies/character/shared_state.hpp"

namespace understudy::character {

/// Has the teacher write questions until enough are kept, or the attempts are used up. A question is kept if
/// it is unlike the earlier ones, and the rule applies to the reply that the character gives without any
/// rules. Throws `unit_failure` if fewer than two are kept.
task<std::vector<question>> write_questions(simulation::context& ctx, const shared_state& state,
                                            const rule& target);

/// The questions in a teacher's reply: a line each, or a JSON list, without numbers, bullets and headings.
std::vector<std::string> questions_in(const chat_reply& reply);

}  // namespace understudy::character
