#include "tests/programs/view_client.hpp"

namespace understudy::testing {
namespace {

/// The system's daemon and its users are all unprivileged, so only root can set this up.
class shared_daemon : public ::testing::Test {
protected:
  static constexpr uid_t service = 61000;
  static constexpr uid_t ada = 61001;
  static constexpr uid_t ben = 61002;
  static constexpr uid_t outsider = 61003;

  void SetUp() override {
    if (geteuid() != 0 || chown(env.home.c_str(), service, service) != 0) {
      GTEST_SKIP() << "only root can be several users";
    }
    // The build may lie where these users cannot look.
    for (const std::string program : {"understudy", "understudyd"}) {
      std::filesystem::copy_file(env.options_for(program, {}).command.front(), env.folder / program);
    }
    for (const auto& path : {env.folder.path(), env.home, env.home / "config.toml", env.folder / "tls",
                             env.certificate.ca_file}) {
      permissions(path, std::filesystem::perms{0755});
    }
    env.environment.erase("LAB_KEY");
    env.environment["UNDERSTUDY_CACHE"] = env.home / "cache";
    env.environment["CREDENTIALS_DIRECTORY"] = env.home / "credentials";
    daemon = std::make_unique<running_command>(as(service, "understudyd", {}));
    wait_until([&] { return contains(daemon->stderr_so_far(), "is listening"); });
  }

  void TearDown() override {
    if (daemon) {
      daemon->signal(SIGTERM);
      EXPECT_THAT(daemon->finish(), exits(0));
    }
  }

  process_options as(uid_t user, const std::string& program, const strings& arguments) const {
    auto options = env.options_for(program, arguments);
    options.command.front() = env.folder / program;
    options.command.emplace_back("--system");
    const auto group = std::to_string(user == outsider ? outsider : service);
    return with_launcher({"setpriv", "--reuid", std::to_string(user), "--regid", group, "--clear-groups"},
                         std::move(options));
  }

  /// In a folder that only this user can enter, with the lab's experiment in it.
  process_result command(uid_t user, const strings& arguments, bool has_key = false) const {
    auto options = as(user, "understudy", arguments);
    options.folder = env.folder / std::to_string(user);
    if (create_directory(options.folder)) {
      for (const auto* name : {"experiment.toml", "reviews.jsonl"}) {
        permissions(env.folder.write(options.folder / name, env.read(name)), std::filesystem::perms{0644});
      }
      permissions(options.folder, std::filesystem::perms::owner_all);
      EXPECT_EQ(chown(options.folder.c_str(), user, user), 0);
    }
    if (has_key) {
      options.environment["LAB_KEY"] = scripted_provider::key;
    }
    return running_command{std::move(options)}.finish();
  }

  lab env;
  std::unique_ptr<running_command> daemon;
};

TEST_F(shared_daemon, users_have_their_own_runs_keys_and_answers) {
  env.write_experiment(2);
  const auto ada_result = command(ada, {"run", "--out", "out", "--json"}, true);
  ASSERT_THAT(ada_result, exits(0));
  EXPECT_EQ(env.read_lines("61001/out/results.jsonl").size(), 4);

  const std::string run = ada_result.document().at("id");
  EXPECT_THAT(command(ben, {"ls", "--json"}).document(), IsEmpty());
  for (const std::string verb : {"status", "watch", "show", "pause", "resume", "cancel", "rm", "chat"}) {
    EXPECT_THAT(command(ben, {verb, run}).err, HasSubstr("There is no run")) << verb;
  }
  EXPECT_THAT(command(ben, {"export", run, "--out", "taken"}).err, HasSubstr("There is no run"));
  const auto get_as = [&](uid_t user, const std::string& target) {
    auto options = as(user, "understudy", {});
    options.command.resize(options.command.size() - 2);
    options.command.insert(options.command.end(),
                           {"curl", "--silent", "--max-time", "2", "--unix-socket", env.home / "daemon.sock",
                            "http://understudy/v1/" + target});
    return running_command{std::move(options)}.finish().out;
  };
  // Ada's figures are in the cache by now.
  for (const auto* part : {"summary", "report", "page", "live", "rows", "events"}) {
    EXPECT_THAT(get_as(ben, fmt::format("runs/{}/{}", run, part)), HasSubstr("There is no run")) << part;
  }
  EXPECT_EQ(get_as(ben, "events"), "{\"runs\":[]}\n");

  EXPECT_THAT(command(ben, {"run"}).err, HasSubstr("needs a key"));
  permissions(env.folder.write("home/credentials/keys_LAB_KEY.61002", scripted_provider::key),
              std::filesystem::perms{0644});
  EXPECT_THAT(command(ben, {"run"}), exits(0));
  EXPECT_EQ(env.provider.calls(), 8);
  EXPECT_THAT(command(service, {"run"}).err, HasSubstr("needs a key"));
  EXPECT_THAT(command(outsider, {"ls"}).err, HasSubstr("usermod -aG understudy"));
}

TEST_F(shared_daemon, a_web_view_acts_as_its_user_and_takes_no_other_users_token) {
  env.write_experiment(1);
  const auto run = "v1/runs/" + text_at(command(ada, {"run", "--json"}, true).document(), "id");
  const view_client adas{command(ada, {"view", "--json"}).document()};
  const view_client bens{command(ben, {"view", "--json"}).document()};
  for (const auto* part : {"/rows", "/units", "/live", "/page"}) {
    EXPECT_EQ(adas.get(run + part).status, 200) << part;
    EXPECT_EQ(bens.get(run + part).status, 404) << part;
    EXPECT_EQ(adas.send({"GET", bens.root + run + part}).status, 403) << part;
  }
  EXPECT_EQ(bens.post(run + "/pause").status, 404);
  EXPECT_THAT(command(ben, {"view", "--stop"}), exits(0));
  EXPECT_EQ(adas.get("").status, 200);
}

TEST_F(shared_daemon, a_character_remembers_each_user_apart) {
  const auto card = env.folder.write("card.json", R"({"name": "Marit"})");
  permissions(card, std::filesystem::perms{0644});
  const auto chat = [&](uid_t user, std::string_view input) {
    auto options = as(user, "understudy", {"chat", card, "--model", "lab/model", "--budget", "1", "--new"});
    options.environment["LAB_KEY"] = scripted_provider::key;
    options.input_file = env.folder.write("typed.txt", input);
    return running_command{std::move(options)}.finish().out;
  };
  EXPECT_THAT(chat(ada, "My dog is called Biscuit.\n/memory\n"), HasSubstr("remembers 1 fact"));
  EXPECT_THAT(chat(ben, "/memory\n/forget all\nWhat is my dog called?\n"),
              ::testing::StartsWith("Marit remembers 0 facts"));
  EXPECT_THAT(env.provider.chat_requests().back().turns().front(), Not(HasSubstr("Biscuit")));
  chat(ada, "What is my dog called?\n");
  EXPECT_THAT(env.provider.chat_requests().back().turns().front(), HasSubstr("Biscuit"));
}

TEST_F(shared_daemon, commands_that_affect_all_users_need_an_administrator) {
  env.write_experiment(1);
  for (const auto& arguments : std::vector<strings>{
           {"daemon", "stop"}, {"daemon", "metrics"}, {"cache", "prune"}, {"backup", "all.tar"}}) {
    EXPECT_THAT(command(ada, arguments).err, HasSubstr("for an administrator")) << arguments.back();
  }
  EXPECT_FALSE(exists(env.folder / "61001/all.tar"));
  EXPECT_THAT(env.command({"--system", "backup", "all.tar"}), exits(0));
}

TEST_F(shared_daemon, a_users_programs_and_model_files_are_refused) {
  env.write_experiment(1);
  const std::string user_model = env.folder / "61001/model";
  for (const auto& [metric, setting] : std::vector<std::pair<std::string, std::string>>{
           {"rouge-l", "model=local/" + user_model},
           {"rouge-l", "model=local/" + (env.home / "models/../store").string()},
           {"bertscore", "reviews.bertscore_model=" + user_model},
           {"cosine", "reviews.embedding_model=local/" + user_model}}) {
    const auto result = command(
        ada,
        {"run", "--set", "reviews.metrics=" + metric, "--set", "reviews.bertscore_layer=1", "--set", setting},
        true);
    EXPECT_THAT(result, exits(2));
    EXPECT_THAT(result.err, HasSubstr("A shared daemon does not open")) << setting;
  }

  EXPECT_THAT(
      command(ada, {"run", "--set", "model=local/" + (env.home / "tuned/61002-ab/model.gguf").string()}).err,
      HasSubstr("was not tuned for you"));

  command(ada, {"init", "evolve"});
  const auto result = command(
      ada, {"run", "evolve", "--set", "evolve.metric=command", "--set", "evolve.command=['touch','ran']"},
      true);
  EXPECT_THAT(result, exits(2));
  EXPECT_THAT(result.err, HasSubstr("runs no programs"));
  EXPECT_EQ(env.provider.connections(), 0);
}

}  // namespace
}  // namespace understudy::testing
