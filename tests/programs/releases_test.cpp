#include "core/files.hpp"
#include "core/tar.hpp"
#include "core/version.hpp"
#include "tests/programs/examples.hpp"

// releases/ has a backup from each release, and what that release said of it. Never edit them.
namespace understudy::testing {
namespace {

/// Later releases may add fields.
void expect_kept(const json& now, const json& then) {
  const auto fields = now.flatten();
  for (const auto& [place, value] : then.flatten().get<std::map<std::string, json>>()) {
    EXPECT_EQ(member(fields, place), value) << place;
  }
}

json contents_of(const lab& here) {
  auto runs = json::object();
  for (auto run : here.query({"ls"})) {
    const std::string id = run.at("id");
    here.query({"export", id, "--out", "of-" + id, "--calls"});
    const auto rows = here.read_lines("of-" + id + "/results.jsonl");
    for (const auto* to_display_string : {"message", "warning", "notes"}) {
      run.erase(to_display_string);
    }
    runs[id] = {{"status", run},
                {"rows", rows.size()},
                {"last_row", rows.back()},
                {"calls", here.read_lines("of-" + id + "/calls.jsonl").size()}};
    if (run.at("study") == "character") {
      runs[id]["chat"] = chat_with(here, {id, "--json"}, "").document().at("messages");
    }
  }
  return runs;
}

TEST(releases, the_store_of_each_opens_whole_and_its_paused_run_buys_only_what_it_lacked) {
  std::size_t opened = 0;
  for (const auto& release : std::filesystem::directory_iterator{source_file("tests/programs/releases")}) {
    SCOPED_TRACE(release.path());
    const lab here;
    for (tar_reader tar{release.path() / "backup.tar.gz"}; const auto name = tar.next();) {
      std::string bytes;
      tar.read([&](auto piece) { bytes += piece; });
      here.folder.write("home/" + *name, bytes);
    }
    const auto then = json::parse(read_file(release.path() / "contents.json"));
    expect_kept(contents_of(here), then);

    const auto paused = here.query({"ls"}).back();
    here.query({"resume", paused.at("id"), "--max-calls", "20"});
    final_results(here, paused.at("id"));
    EXPECT_EQ(here.read_lines("out/results.jsonl").size(), 20);
    EXPECT_EQ(here.provider.calls(), 20 - paused.at("calls").at("sent").get<int>());

    EXPECT_EQ(lab{}.query({"restore", release.path() / "backup.tar.gz"}).at("runs"), then.size());
    ++opened;
  }
  EXPECT_GT(opened, 0);
}

TEST(releases, DISABLED_add_this_one) {
  const auto folder = source_file("tests/programs/releases") / version();
  ASSERT_TRUE(create_directories(folder)) << "this release has its store";
  lab here;
  for (const auto& study : example_studies) {
    here.query({"init", study});
    give_scripted_model(here, study);
    here.query({"run", study, "--out", study + "/out"});
  }
  EXPECT_THAT(chat_with(here, {here.query({"ls"}).front().at("id")}, "Good evening.\n"), exits(0));
  EXPECT_THAT(here.command({"run", "reviews", "--set", "seed=2", "--set", "max_calls=7"}), exits(3));
  write_file(folder / "contents.json", contents_of(here).dump(1) + '\n');

  // It has the paths of this machine.
  remove(here.home / "config.toml");
  here.query({"backup", folder / "backup.tar"});
  EXPECT_THAT(running_command({{"gzip", "-9n", folder / "backup.tar"}}).finish(), exits(0));
}

}  // namespace
}  // namespace understudy::testing
