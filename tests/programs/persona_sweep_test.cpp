#include "tests/programs/persona_setup.hpp"

namespace understudy::testing {
namespace {

TEST(persona_sweep, each_base_model_is_tuned_and_one_that_cannot_be_is_refused) {
  lab env;
  write_persona_experiment(env, "speakers = ['ann']\nsteps = ['tune']\narms = ['plain']");
  install_scripted_trainer(env);
  models::write_files(env.folder, "other", models::tiny_model{"qwen2"}.files());
  EXPECT_THAT(env.run({"--set", "sweep.model=['local/tiny', 'lab/model']"}).err,
              HasSubstr("lab/model cannot be tuned"));
  ASSERT_THAT(env.run({"--set", "sweep.model=['local/tiny', 'local/other']"}), exits(0));
  const auto tuned = env.read_lines("out/models.jsonl");
  ASSERT_EQ(tuned.size(), 2);
  EXPECT_NE(tuned[0].at("model"), tuned[1].at("model"));
  for (const auto& row : tuned) {
    EXPECT_EQ("local/" + text_at(row, "base"), text_at(row.at("sweep"), "model"));
  }
}

}  // namespace
}  // namespace understudy::testing
