#pragma once

#include <re2/re2.h>

#include "simulation/schema.hpp"
#include "tests/programs/fixture.hpp"

namespace understudy::testing {

inline const words example_studies{"character", "evolve", "panel", "persona", "recommend", "reviews"};

/// Keeps to the form that a call asks for.
inline void answer_in_form(const received_call& call) {
  auto reply = usual_reply(call.asked);
  if (const auto format = member(call.asked.body, "response_format"); !format.is_null()) {
    reply.text = to_text(simulation::example_of(format.at("json_schema").at("schema"), reply.text));
  } else if (contains(call.asked.turns().back(), "Reply with their numbers")) {
    reply.text = "1";
  }
  call.answer(reply);
}

/// Changes nothing but the models in what `init` wrote, since the local ones take minutes.
inline void give_scripted_model(lab& here, const std::filesystem::path& folder) {
  here.provider.follow(answer_in_form);
  auto experiment = here.read(folder / "experiment.toml");
  ASSERT_TRUE(RE2::Replace(&experiment, R"((?m)^model = "local/.*$)",
                           "model = 'lab/model'\nembedding_model = 'lab/model'\nbudget_usd = 1"));
  here.folder.write(folder / "experiment.toml", experiment);
}

}  // namespace understudy::testing
