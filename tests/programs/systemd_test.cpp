#include <sys/socket.h>
#include <sys/un.h>

#include "core/files.hpp"
#include "tests/programs/fixture.hpp"

namespace understudy::testing {
namespace {

/// systemd's end of `NOTIFY_SOCKET`.
class notify_socket {
public:
  explicit notify_socket(lab& env) {
    sockaddr_un address{.sun_family = AF_UNIX};
    const std::string path = env.folder / "notify";
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    const timeval timeout{.tv_sec = 60};
    setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    EXPECT_EQ(bind(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
    env.environment["NOTIFY_SOCKET"] = path;
  }
  notify_socket(const notify_socket&) = delete;
  notify_socket& operator=(const notify_socket&) = delete;
  ~notify_socket() { close(socket_); }

  /// Returns the first line of the next message, or "" on a timeout.
  std::string next() const {
    std::array<char, 256> message{};
    recv(socket_, message.data(), message.size() - 1, 0);
    return std::string{split(message.data(), '\n').front()};
  }

private:
  int socket_ = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
};

TEST(systemd, is_notified_when_the_daemon_is_ready_reloads_and_stops) {
  lab env;
  const notify_socket notifications{env};
  const running_command daemon{env.options_for("understudyd", {})};
  ASSERT_EQ(notifications.next(), "READY=1");
  EXPECT_EQ(env.query({"daemon", "status"}).at("systemd"), true);
  daemon.signal(SIGHUP);
  EXPECT_EQ(notifications.next(), "RELOADING=1");
  EXPECT_EQ(notifications.next(), "READY=1");
  daemon.signal(SIGTERM);
  EXPECT_EQ(notifications.next(), "STOPPING=1");
  EXPECT_THAT(daemon.finish(), exits(0));
}

TEST(systemd, the_watchdog_is_fed_while_calls_hang) {
  lab env;
  env.write_experiment(1);
  const auto call_gate = hold_after(env, 0);
  env.run_detached();
  wait_until([&] { return env.provider.calls() == 2; });
  kill(env.query({"daemon", "status"}).at("pid"), SIGKILL);

  const notify_socket notifications{env};
  env.environment["WATCHDOG_USEC"] = "60000";
  const running_command daemon{env.options_for("understudyd", {})};
  ASSERT_EQ(notifications.next(), "READY=1");
  for (int beat = 0; beat < 3 || env.provider.calls() < 4; ++beat) {
    ASSERT_EQ(notifications.next(), "WATCHDOG=1");
  }
  EXPECT_EQ(notifications.next(), "WATCHDOG=1");
  call_gate->open();
}

TEST(systemd, the_first_command_on_its_socket_starts_the_daemon) {
  if (!find_program("systemd-socket-activate")) {
    GTEST_SKIP() << "systemd is not installed";
  }
  const lab env;
  env.write_experiment(2);
  const std::string socket = env.home / "daemon.sock";
  const running_command unit{
      with_launcher({"systemd-socket-activate", "-l", socket, "-E", "UNDERSTUDY_HOME", "-E", "TSAN_OPTIONS"},
                    env.options_for("understudyd", {}))};
  wait_until([&] { return contains(unit.stderr_so_far(), "Listening on"); });
  EXPECT_FALSE(exists(env.home / "store"));

  EXPECT_THAT(env.run(), exits(0));
  EXPECT_FALSE(exists(env.home / "daemon.log")) << "the command started a daemon of its own";
  EXPECT_THAT(env.command({"daemon", "stop"}).err, HasSubstr("systemctl --user stop"));
  unit.signal(SIGTERM);
  EXPECT_THAT(unit.finish(), exits(0));
  EXPECT_TRUE(std::filesystem::exists(socket)) << "it is systemd's to remove";
}

TEST(systemd, a_credential_is_the_key_and_the_journal_gets_priorities) {
  lab env;
  env.write_experiment(1);
  env.environment.erase("LAB_KEY");
  env.environment["CREDENTIALS_DIRECTORY"] =
      env.folder.write("credentials/keys_LAB_KEY", std::string{scripted_provider::key} + '\n').parent_path();
  const running_command daemon{
      with_launcher({"sh", "-c", R"(JOURNAL_STREAM=$(stat -Lc %d:%i /proc/self/fd/2) exec "$0")"},
                    env.options_for("understudyd", {}))};
  wait_until([&] { return contains(daemon.stderr_so_far(), "is listening"); });
  EXPECT_THAT(env.run(), exits(0));

  env.folder.write("home/config.toml", "[budget\n");
  daemon.signal(SIGHUP);
  wait_until([&] { return contains(daemon.stderr_so_far(), "<3>the settings stay as they were"); });
  daemon.signal(SIGTERM);
  const auto log = daemon.finish().err;
  EXPECT_THAT(split_trimmed(log, '\n'), ::testing::Each(::testing::StartsWith("<")));
}

TEST(systemd, a_reload_gives_a_running_run_the_new_settings) {
  lab env;
  env.configure({{"max_in_flight", "1"}});
  env.write_experiment(6, "methods = 'scp'");
  const auto daemon = env.start_daemon();
  const auto first = hold_after(env, 0);
  const auto run = env.run_detached();
  const auto paused = env.run_detached({"--set", "seed=2"});
  env.query({"pause", paused});
  env.query({"resume", run, "--budget", "7"});
  wait_until([&] { return env.provider.calls() == 1; });

  env.configure({{"max_in_flight", "4"}});
  daemon->signal(SIGHUP);
  wait_until([&] { return contains(daemon->stderr_so_far(), "read the settings again"); });
  env.configure({{"api_key_file", "'mistyped'"}});
  daemon->signal(SIGHUP);
  wait_until([&] { return contains(daemon->stderr_so_far(), "keeps its old settings"); });
  const auto later = hold_after(env, 1);
  first->open();
  wait_until([&] { return env.provider.calls() > 2; });
  later->open();
  EXPECT_EQ(final_results(env, run), fault_free_results(env));
  EXPECT_EQ(env.query({"status", run}).at("budget_usd"), 7);
  EXPECT_EQ(env.query({"status", paused}).at("state"), "paused");
}

TEST(systemd, the_units_verify_and_the_system_unit_is_hardened) {
  if (!find_program("systemd-analyze")) {
    GTEST_SKIP() << "systemd is not installed";
  }
  const lab env;
  const auto analyse = [&](const strings& arguments) {
    return running_command{with_launcher({"systemd-analyze", "--man=no"},
                                         {.command = arguments,
                                          .environment = {{"XDG_RUNTIME_DIR", env.folder.path()}},
                                          .folder = env.folder.path()})}
        .finish();
  };
  for (const std::string scope : {"system", "user"}) {
    for (const auto& unit : std::filesystem::directory_iterator{source_file("systemd/" + scope)}) {
      env.folder.write(scope / unit.path().filename(), read_file(unit));
    }
    // The program is not installed here.
    env.folder.write(
        scope + "/understudy.service.d/program.conf",
        "[Service]\nExecStart=\nExecStart=" + env.options_for("understudyd", {}).command.front());
    const auto verified =
        analyse({"--" + scope, "verify", scope + "/understudy.service", scope + "/understudy.socket"});
    EXPECT_THAT(verified, exits(0));
    EXPECT_THAT(verified.err, Not(HasSubstr("understudy")));
  }
  // The threshold is in tenths.
  EXPECT_THAT(analyse({"security", "--offline=true", "--threshold=29", "system/understudy.service"}),
              exits(0));
}

}  // namespace
}  // namespace understudy::testing
