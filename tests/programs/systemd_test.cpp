#include <sys/socket.h>
#include <sys/un.h>

#include "core/files.hpp"
#include "tests/programs/fixture.hpp"

namespace understudy::testing {
namespace {

/// systemd's end of `NOTIFY_SOCKET`.
class notice_board {
public:
  explicit notice_board(lab& here) {
    sockaddr_un address{.sun_family = AF_UNIX};
    const std::string path = here.folder / "notify";
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    const timeval patience{.tv_sec = 60};
    setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    EXPECT_EQ(bind(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
    here.environment["NOTIFY_SOCKET"] = path;
  }
  notice_board(const notice_board&) = delete;
  notice_board& operator=(const notice_board&) = delete;
  ~notice_board() { close(socket_); }

  /// Its first line, or "" if none comes.
  std::string next() const {
    std::array<char, 256> notice{};
    recv(socket_, notice.data(), notice.size() - 1, 0);
    return std::string{split(notice.data(), '\n').front()};
  }

private:
  int socket_ = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
};

TEST(systemd, hears_when_the_daemon_is_ready_reloads_and_stops) {
  lab here;
  const notice_board board{here};
  const running_command daemon{here.options_for("understudyd", {})};
  ASSERT_EQ(board.next(), "READY=1");
  EXPECT_EQ(here.query({"daemon", "status"}).at("systemd"), true);
  daemon.signal(SIGHUP);
  EXPECT_EQ(board.next(), "RELOADING=1");
  EXPECT_EQ(board.next(), "READY=1");
  daemon.signal(SIGTERM);
  EXPECT_EQ(board.next(), "STOPPING=1");
  EXPECT_THAT(daemon.finish(), exits(0));
}

TEST(systemd, the_watchdog_is_fed_while_calls_hang) {
  lab here;
  here.write_experiment(1);
  const auto held = hold_after(here, 0);
  here.run_detached();
  wait_until([&] { return here.provider.calls() == 2; });
  kill(here.query({"daemon", "status"}).at("pid"), SIGKILL);

  const notice_board board{here};
  here.environment["WATCHDOG_USEC"] = "60000";
  const running_command daemon{here.options_for("understudyd", {})};
  ASSERT_EQ(board.next(), "READY=1");
  for (int beat = 0; beat < 3 || here.provider.calls() < 4; ++beat) {
    ASSERT_EQ(board.next(), "WATCHDOG=1");
  }
  EXPECT_EQ(board.next(), "WATCHDOG=1");
  held->open();
}

TEST(systemd, the_first_command_on_its_socket_starts_the_daemon) {
  if (!find_program("systemd-socket-activate")) {
    GTEST_SKIP() << "systemd is not installed";
  }
  const lab here;
  here.write_experiment(2);
  const std::string socket = here.home / "daemon.sock";
  const running_command unit{through({"systemd-socket-activate", "-l", socket, "-E", "UNDERSTUDY_HOME"},
                                     here.options_for("understudyd", {}))};
  wait_until([&] { return contains(unit.err_so_far(), "Listening on"); });
  EXPECT_FALSE(exists(here.home / "store"));

  EXPECT_THAT(here.run(), exits(0));
  EXPECT_FALSE(exists(here.home / "daemon.log")) << "the command started a daemon of its own";
  EXPECT_THAT(here.command({"daemon", "stop"}).err, HasSubstr("systemctl --user stop"));
  unit.signal(SIGTERM);
  EXPECT_THAT(unit.finish(), exits(0));
  EXPECT_TRUE(std::filesystem::exists(socket)) << "it is systemd's to remove";
}

TEST(systemd, a_credential_is_the_key_and_the_journal_gets_priorities) {
  lab here;
  here.write_experiment(1);
  here.environment.erase("LAB_KEY");
  here.environment["CREDENTIALS_DIRECTORY"] =
      here.folder.write("credentials/keys_LAB_KEY", std::string{scripted_provider::key} + '\n').parent_path();
  const running_command daemon{
      through({"sh", "-c", R"(JOURNAL_STREAM=$(stat -Lc %d:%i /proc/self/fd/2) exec "$0")"},
              here.options_for("understudyd", {}))};
  wait_until([&] { return contains(daemon.err_so_far(), "is listening"); });
  EXPECT_THAT(here.run(), exits(0));

  here.folder.write("home/config.toml", "[budget\n");
  daemon.signal(SIGHUP);
  wait_until([&] { return contains(daemon.err_so_far(), "<3>the settings stay as they were"); });
  daemon.signal(SIGTERM);
  const auto log = daemon.finish().err;
  EXPECT_THAT(split_trimmed(log, '\n'), ::testing::Each(::testing::StartsWith("<")));
}

TEST(systemd, a_reload_gives_a_running_run_the_new_settings) {
  lab here;
  here.configure({{"max_in_flight", "1"}});
  here.write_experiment(6, "methods = 'scp'");
  const auto daemon = here.start_daemon();
  const auto first = hold_after(here, 0);
  const auto run = here.run_detached();
  const auto paused = here.run_detached({"--set", "seed=2"});
  here.query({"pause", paused});
  here.query({"resume", run, "--budget", "7"});
  wait_until([&] { return here.provider.calls() == 1; });

  here.configure({{"max_in_flight", "4"}});
  daemon->signal(SIGHUP);
  wait_until([&] { return contains(daemon->err_so_far(), "read the settings again"); });
  here.configure({{"api_key_file", "'mistyped'"}});
  daemon->signal(SIGHUP);
  wait_until([&] { return contains(daemon->err_so_far(), "keeps its old settings"); });
  const auto later = hold_after(here, 1);
  first->open();
  wait_until([&] { return here.provider.calls() > 2; });
  later->open();
  EXPECT_EQ(final_results(here, run), calm_results(here));
  EXPECT_EQ(here.query({"status", run}).at("budget_usd"), 7);
  EXPECT_EQ(here.query({"status", paused}).at("state"), "paused");
}

TEST(systemd, the_units_are_sound_and_the_systems_is_hardened) {
  if (!find_program("systemd-analyze")) {
    GTEST_SKIP() << "systemd is not installed";
  }
  const lab here;
  const auto analyse = [&](const words& arguments) {
    return running_command{
        through({"systemd-analyze", "--man=no"}, {.command = arguments,
                                                  .environment = {{"XDG_RUNTIME_DIR", here.folder.path()}},
                                                  .folder = here.folder.path()})}
        .finish();
  };
  for (const std::string scope : {"system", "user"}) {
    for (const auto& unit : std::filesystem::directory_iterator{source_file("systemd/" + scope)}) {
      here.folder.write(scope / unit.path().filename(), read_file(unit));
    }
    // The program is not installed here.
    here.folder.write(
        scope + "/understudy.service.d/program.conf",
        "[Service]\nExecStart=\nExecStart=" + here.options_for("understudyd", {}).command.front());
    const auto verified =
        analyse({"--" + scope, "verify", scope + "/understudy.service", scope + "/understudy.socket"});
    EXPECT_THAT(verified, exits(0));
    EXPECT_THAT(verified.err, Not(HasSubstr("understudy")));
  }
  // In tenths.
  EXPECT_THAT(analyse({"security", "--offline=true", "--threshold=29", "system/understudy.service"}),
              exits(0));
}

}  // namespace
}  // namespace understudy::testing
