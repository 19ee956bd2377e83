#pragma once

#include <re2/re2.h>

#include "simulation/schema.hpp"
#include "tests/programs/fixture.hpp"
#include "tests/provider/formats.hpp"

namespace understudy::testing {

inline const strings example_studies{"character", "conjoint", "evolve",    "focus_group", "market",
                                     "panel",     "persona",  "recommend", "reviews"};

inline void answer_in_requested_format(const received_call& call) {
  call.answer(reply_in_requested_format(call.request));
}

/// Replaces the local models, which take minutes, in the experiment that `init` wrote.
inline void use_scripted_model(lab& env, const std::filesystem::path& folder) {
  env.provider.set_script(answer_in_requested_format);
  auto experiment = env.read(folder / "experiment.toml");
  ASSERT_TRUE(RE2::Replace(&experiment, R"((?m)^model = "local/.*$)",
                           "model = 'lab/model'\nembedding_model = 'lab/model'\nbudget_usd = 1"));
  env.folder.write(folder / "experiment.toml", experiment);
}

}  // namespace understudy::testing
