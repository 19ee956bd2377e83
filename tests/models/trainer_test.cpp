#include "models/trainer.hpp"

#include "core/files.hpp"
#include "tests/model_fixtures/fixtures.hpp"
#include "tests/support/environment.hpp"

namespace understudy::models {
namespace {

/// A job whose trainer is a script that logs each start, and then runs `work`.
struct fake_trainer {
  explicit fake_trainer(const std::string& work)
      : python{"UNDERSTUDY_TRAINER_PYTHON",
               write_script(scratch, "python", "echo \"start$SOME_KEY\" >>starts\n" + work)} {
    write_files(scratch, "weights", tiny_model{}.files());
  }

  testing::scratch_folder scratch;
  testing::scoped_variable key{"SOME_KEY", "secret"};
  testing::scoped_variable python;
  training_job job{scratch / "tuned/one", "owner/base", {.training = "{}\n", .options = "{}"}};
};

TEST(trainer, runs_once_without_our_keys_and_leaves_a_model_to_serve) {
  const fake_trainer trainer{R"(cp -r ../../weights merged; echo '{"learning_rate": 0.5}' >trained.json)"};
  EXPECT_TRUE(trainer.job.result().is_null());
  for (int times = 0; times < 2; ++times) {
    EXPECT_EQ(trainer.job.run(ignore_progress).at("learning_rate"), 0.5);
  }
  EXPECT_EQ(read_file(trainer.job.folder / "starts"), "start\n");
  EXPECT_TRUE(read_file(trainer.job.model_file()).starts_with("GGUF"));
  EXPECT_FALSE(exists(trainer.job.folder / "merged"));
}

TEST(trainer, quotes_its_log_on_failure_and_is_killed_on_cancellation) {
  const fake_trainer trainer{
      "[ -e checkpoint ] || { touch checkpoint; exec sleep 600; }\necho Out of memory.; exit 1"};
  EXPECT_THROW(trainer.job.run([&](const progress&) {
    if (exists(trainer.job.folder / "checkpoint")) {
      throw abandoned{};
    }
  }),
               abandoned);
  EXPECT_THAT([&] { trainer.job.run(ignore_progress); }, fails_with<training_failure>("Out of memory."));
}

}  // namespace
}  // namespace understudy::models
