#include "core/files.hpp"
#include "tests/programs/view_client.hpp"

namespace understudy::testing {
namespace {

/// A lab with a run that is paused after one call, and an open view.
class view_access : public ::testing::Test {
protected:
  std::string start_paused_run() const {
    env.write_experiment(2);
    return env.run({"--set", "max_calls=1"}).document().at("id");
  }

  int status_with_host(const std::string& host) const {
    return view.send({"GET", view.root, {{"Host", host}}}).status;
  }

  lab env;
  std::string run = start_paused_run();
  view_client view{env.query({"view"})};
  std::string rows = "v1/runs/" + run + "/rows";
  std::string pause = "v1/runs/" + run + "/pause";
};

TEST_F(view_access, a_request_without_the_token_gets_nothing) {
  auto near_miss = view.root;
  near_miss[near_miss.size() - 2] ^= 1;
  for (const auto& path : strings{"", "main.js", "base.css", rows}) {
    EXPECT_EQ(view.get(path).status, 200) << path;
    for (const auto& root : strings{"/", "//", near_miss, view.root.substr(0, 20) + '/'}) {
      const auto reply = view.send({"GET", root + path});
      EXPECT_EQ(reply.status, 403) << root << path;
      EXPECT_EQ(reply.body, "To open the view, run: understudy view\n");
    }
  }
  EXPECT_EQ(view.send({"POST", '/' + pause, {{"Origin", view.origin}}}).status, 403);
  EXPECT_THAT(env.files_with(view.root.substr(1, 40)), IsEmpty());
}

TEST_F(view_access, a_foreign_host_or_origin_gets_nothing_even_with_the_token) {
  const auto port = view.host.substr(view.host.find(':'));
  EXPECT_EQ(status_with_host(view.host), 200);
  EXPECT_EQ(status_with_host("localhost" + port), 200);
  for (const auto& host : strings{"example.test" + port, "127.0.0.1.example.test" + port, "127.0.0.1"}) {
    EXPECT_EQ(status_with_host(host), 403) << host;
  }
  for (const auto& origin : strings{"http://example.test", "null", "http://127.0.0.1:1", view.origin + '0'}) {
    for (const auto& [method, path] : {std::pair{"GET", rows}, {"POST", pause}, {"OPTIONS", pause}}) {
      EXPECT_EQ(view.send({method, view.root + path, {{"Origin", origin}}}).status, 403) << origin << method;
    }
  }
  EXPECT_EQ(view.send({"POST", view.root + pause}).status, 403);
  EXPECT_EQ(view.post(pause).status, 200);
}

TEST_F(view_access, the_token_opens_only_the_routes_that_the_view_needs) {
  for (const auto& path : strings{"v1/backup", "v1/daemon", "v1/runs/" + run + "/export",
                                  rows + "/../../../backup", "../resources.hpp", "%zz"}) {
    EXPECT_EQ(view.get(path).status, 404) << path;
  }
  for (const auto& path : strings{"v1/runs", "v1/view", "v1/daemon/stop", "v1/runs/" + run + "/cancel", ""}) {
    EXPECT_EQ(view.post(path).status, 404) << path;
  }
  EXPECT_EQ(view.send({"DELETE", view.root + "v1/runs/" + run, {{"Origin", view.origin}}}).status, 404);
  EXPECT_EQ(env.query({"status", run}).at("state"), "paused");
}

TEST_F(view_access, every_reply_forbids_inline_scripts_referrers_and_foreign_frames) {
  for (const auto& path : strings{"", rows, "v1/runs/none/rows", "none"}) {
    const auto headers = view.get(path).headers;
    EXPECT_THAT(std::string{header_value(headers, "Content-Security-Policy")},
                AllOf(HasSubstr("default-src 'none'"), HasSubstr("frame-ancestors 'none'"),
                      Not(HasSubstr("unsafe"))));
    EXPECT_EQ(header_value(headers, "Referrer-Policy"), "no-referrer");
    EXPECT_EQ(header_value(headers, "Set-Cookie"), "");
  }
  const auto report = view.get("v1/runs/" + run + "/page");
  EXPECT_THAT(std::string{header_value(report.headers, "Content-Security-Policy")},
              AllOf(HasSubstr("sandbox"), HasSubstr("frame-ancestors 'self'"), Not(HasSubstr("script"))));
}

TEST_F(view_access, it_keeps_its_address_until_it_is_stopped) {
  EXPECT_EQ(env.query({"view", run.substr(0, 4)}).at("url"), view.origin + view.root + "#/runs/" + run);
  EXPECT_THAT(env.command({"view", "none"}), exits(2));
  EXPECT_EQ(env.query({"view", "--stop"}).at("was_open"), true);
  EXPECT_FALSE(view.try_send({"GET", view.root}));
  EXPECT_EQ(env.query({"view", "--stop"}).at("was_open"), false);

  const view_client second{env.query({"view"})};
  EXPECT_EQ(second.send({"GET", view.root}).status, 403);
  env.query({"daemon", "stop"});
  env.query({"daemon", "start"});
  EXPECT_FALSE(second.try_send({"GET", second.root}));
}

TEST_F(view_access, the_command_passes_on_the_key_that_a_resume_needs) {
  env.query({"daemon", "stop"});
  env.environment.erase("LAB_KEY");
  const auto resume = "v1/runs/" + run + "/resume";
  EXPECT_THAT(view_client{env.query({"view"})}.post(resume).body, HasSubstr("needs a key"));
  env.environment["LAB_KEY"] = scripted_provider::key;
  EXPECT_EQ(view_client{env.query({"view"})}.post(resume).status, 200);
}

TEST_F(view_access, the_browser_gets_the_address_in_a_private_file_and_not_as_an_argument) {
  const auto browser =
      env.folder.write("browser.sh", "#!/bin/sh\necho \"$@\" >opening && mv opening opened\n");
  permissions(browser, std::filesystem::perms::owner_all);
  env.environment["BROWSER"] = browser;
  env.environment["XDG_RUNTIME_DIR"] = std::nullopt;
  env.environment["TMPDIR"] = env.folder.path();
  EXPECT_THAT(env.command({"view"}).out, HasSubstr(view.origin + view.root));
  wait_until([&] { return exists(env.folder / "opened"); });
  const std::filesystem::path page{trim(env.read("opened"))};
  EXPECT_THAT(read_file(page), HasSubstr(view.origin + view.root));
  EXPECT_EQ(status(page.parent_path()).permissions(), std::filesystem::perms::owner_all);
}

}  // namespace
}  // namespace understudy::testing
