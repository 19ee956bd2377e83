#include "core/files.hpp"
#include "core/tar.hpp"
#include "core/version.hpp"
#include "tests/programs/examples.hpp"

// releases/ has a backup from each release, and the contents that the release reported for it. Never edit
// them.
namespace understudy::testing {
namespace {

/// Later releases may add fields.
void expect_fields_kept(const json& actual, const json& recorded) {
  const auto fields = actual.flatten();
  for (const auto& [pointer, value] : recorded.flatten().get<std::map<std::string, json>>()) {
    EXPECT_EQ(member(fields, pointer), value) << pointer;
  }
}

json contents_of(const lab& env) {
  auto runs = json::object();
  for (auto run : env.query({"ls"})) {
    const std::string id = run.at("id");
    env.query({"export", id, "--out", "of-" + id, "--calls"});
    const auto rows = env.read_lines("of-" + id + "/results.jsonl");
    for (const auto* field : {"message", "warning", "notes"}) {
      run.erase(field);
    }
    runs[id] = {{"status", run},
                {"rows", rows.size()},
                {"last_row", rows.back()},
                {"calls", env.read_lines("of-" + id + "/calls.jsonl").size()}};
    if (run.at("study") == "character") {
      runs[id]["chat"] = chat_with(env, {id, "--json"}, "").document().at("messages");
    }
  }
  return runs;
}

TEST(releases, each_releases_store_opens_and_its_paused_run_buys_only_the_missing_answers) {
  std::size_t opened = 0;
  for (const auto& release : std::filesystem::directory_iterator{source_file("tests/programs/releases")}) {
    SCOPED_TRACE(release.path());
    const lab env;
    for (tar_reader tar{release.path() / "backup.tar.gz"}; const auto name = tar.next();) {
      std::string bytes;
      tar.read([&](auto piece) { bytes += piece; });
      env.folder.write("home/" + *name, bytes);
    }
    const auto recorded = json::parse(read_file(release.path() / "contents.json"));
    expect_fields_kept(contents_of(env), recorded);

    const auto paused = env.query({"ls"}).back();
    env.query({"resume", paused.at("id"), "--max-calls", "20"});
    final_results(env, paused.at("id"));
    EXPECT_EQ(env.read_lines("out/results.jsonl").size(), 20);
    EXPECT_EQ(env.provider.calls(), 20 - paused.at("calls").at("sent").get<int>());

    EXPECT_EQ(lab{}.query({"restore", release.path() / "backup.tar.gz"}).at("runs"), recorded.size());
    ++opened;
  }
  EXPECT_GT(opened, 0);
}

TEST(releases, DISABLED_add_this_one) {
  const auto folder = source_file("tests/programs/releases") / version();
  ASSERT_TRUE(create_directories(folder)) << "this release has its store";
  lab env;
  for (const auto& study : example_studies) {
    env.query({"init", study});
    use_scripted_model(env, study);
    env.query({"run", study, "--out", study + "/out"});
  }
  EXPECT_THAT(chat_with(env, {env.query({"ls"}).front().at("id")}, "Good evening.\n"), exits(0));
  EXPECT_THAT(env.command({"run", "reviews", "--set", "seed=2", "--set", "max_calls=7"}), exits(3));
  write_file(folder / "contents.json", contents_of(env).dump(1) + '\n');

  // config.toml holds temporary paths, so it stays out of the backup.
  remove(env.home / "config.toml");
  env.query({"backup", folder / "backup.tar"});
  EXPECT_THAT(running_command({{"gzip", "-9n", folder / "backup.tar"}}).finish(), exits(0));
}

}  // namespace
}  // namespace understudy::testing
