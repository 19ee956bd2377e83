#pragma once

#include "studies/character/inputs.hpp"
#include "studies/character/stage.hpp"

namespace understudy::character {

/// Has the teacher write questions until enough are kept, or the attempts are used up. One is kept if it is
/// unlike those kept before, and the reply to it without any rule touches this one. Fails the unit if there
/// are fewer than two.
task<std::vector<question>> write_questions(simulation::context& ctx, const stage& on, const rule& about);

/// The questions in a teacher's reply: a line each, or a JSON list, without numbers, bullets and headings.
std::vector<std::string> questions_in(const chat_reply& reply);

}  // namespace understudy::character
