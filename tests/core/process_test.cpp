#include "core/process.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <future>

#include "core/files.hpp"
#include "tests/support/files.hpp"

namespace understudy {
namespace {

std::string child_output(process_options options) {
  const testing::scratch_folder folder;
  options.output_file = folder / "out";
  EXPECT_EQ(process{options}.wait(), 0);
  return read_file(folder / "out");
}

TEST(process, passes_arguments_and_folder_and_keeps_the_streams_apart) {
  const testing::scratch_folder folder;
  folder.write("out", "earlier\n");
  const process child{{.command = {"sh", "-c", R"(echo "$0"; ls; echo oops >&2; exit 3)", "a $b"},
                       .folder = folder.path(),
                       .output_file = folder / "out",
                       .error_file = folder / "err"}};
  EXPECT_EQ(child.wait(), 3);
  EXPECT_EQ(read_file(folder / "out"), "earlier\na $b\nerr\nout\n");
  EXPECT_EQ(read_file(folder / "err"), "oops\n");
}

TEST(process, changes_and_filters_the_environment) {
  const auto only_path = [](const std::string& name) { return name == "PATH"; };
  EXPECT_EQ(child_output({.command = {"env"}, .environment = {{"A", "1=2"}}, .inherits = only_path}),
            "PATH=" + *environment_value("PATH") + "\nA=1=2\n");
  EXPECT_EQ(
      child_output({.command = {"env"}, .environment = {{"PATH", std::nullopt}}, .inherits = only_path}), "");
}

TEST(process, inherits_no_descriptor_and_no_blocked_or_ignored_signal) {
  const int inheritable = open("/dev/null", O_RDONLY);
  const auto previous = std::signal(SIGPIPE, SIG_IGN);
  EXPECT_EQ(child_output({.command = {"sh", "-c", "ls /proc/$$/fd; true"}}), "0\n1\n2\n");
  EXPECT_THAT(child_output({.command = {"grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"}}),
              ::testing::MatchesRegex("SigBlk:\t0+\nSigIgn:\t.*0000000\n"));
  std::signal(SIGPIPE, previous);
  close(inheritable);
}

TEST(process, says_why_a_program_cannot_start) {
  const auto failure = [](const char* text) {
    return ::testing::ThrowsMessage<std::system_error>(::testing::HasSubstr(text));
  };
  EXPECT_THAT([] { process({.command = {"no-such-program"}}); }, failure("Cannot run no-such-program"));
  EXPECT_THAT([] { process({.command = {"true"}, .folder = "/no/such"}); }, failure("Cannot run true"));
  EXPECT_THAT([] { process({.command = {"true"}, .output_file = "/no/such"}); }, failure("open /no/such"));
}

TEST(process, outlives_the_thread_that_started_it_and_takes_signals) {
  std::promise<void> ended;
  std::optional<process> child;
  std::thread{[&] {
    child.emplace(process_options{.command = {"sleep", "600"}, .on_exit = [&] { ended.set_value(); }});
  }}.join();
  EXPECT_EQ(child->wait_for(std::chrono::milliseconds{50}), std::nullopt);
  child->signal(SIGTERM);
  ended.get_future().wait();
  EXPECT_EQ(child->poll(), 128 + SIGTERM);
}

TEST(process, ends_with_its_object) {
  const auto pid = process{{.command = {"sleep", "600"}}}.pid();
  EXPECT_NE(kill(pid, 0), 0);
}

/// The signal that ends a program whose parent is killed, when SIGTERM follows.
int signal_that_ends_an_orphan(bool detached) {
  const testing::scratch_folder folder;
  prctl(PR_SET_CHILD_SUBREAPER, 1);  // The orphan becomes ours to wait for.
  const auto parent = fork();
  if (parent == 0) {
    const process child{{.command = {"sleep", "600"}, .detached = detached}};
    write_file(folder / "pid", std::to_string(child.pid()));
    raise(SIGKILL);
  }
  waitpid(parent, nullptr, 0);
  const auto orphan = std::stoi(read_file(folder / "pid"));
  kill(orphan, SIGTERM);
  int status = 0;
  waitpid(orphan, &status, 0);
  prctl(PR_SET_CHILD_SUBREAPER, 0);
  return WTERMSIG(status);
}

TEST(process, dies_with_a_killed_parent_unless_detached) {
  EXPECT_EQ(signal_that_ends_an_orphan(false), SIGKILL);
  EXPECT_EQ(signal_that_ends_an_orphan(true), SIGTERM);
}

TEST(process, finds_only_executable_files) {
  const testing::scratch_folder folder;
  EXPECT_TRUE(find_program("sh")->is_absolute());
  EXPECT_EQ(find_program("/bin/sh"), "/bin/sh");
  EXPECT_EQ(find_program(folder.write("text", "")), std::nullopt);
  EXPECT_EQ(find_program(folder.path()), std::nullopt);
}

}  // namespace
}  // namespace understudy
