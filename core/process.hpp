#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

namespace understudy {

/// The absolute path of a program: `name` itself if it has a slash, else the first of that name on `PATH`.
/// Nothing if there is no such executable file.
std::optional<std::filesystem::path> find_program(const std::string& name);

/// From now on `is_inheritable` is false for the variable. Safe to call from any thread.
void mark_as_secret(const std::string& variable);

/// For `process_options::inherits`: whether the variable is not marked as a secret, nor named like one.
bool is_inheritable(const std::string& variable);

struct process_options {
  /// The program, as `find_program` takes it, and then its arguments. No shell is involved.
  std::vector<std::string> command;
  /// Variables to set, or with `std::nullopt` to remove.
  std::map<std::string, std::optional<std::string>> environment;
  /// If set, only those of the parent's variables whose names it accepts are passed on.
  std::function<bool(const std::string& name)> inherits;
  /// The working directory. By default, the parent's.
  std::filesystem::path folder;
  /// Standard input is this file, or else empty.
  std::filesystem::path input_file;
  /// Standard output is appended to this file, or else discarded.
  std::filesystem::path output_file;
  /// Standard error is appended to this file, or else goes with standard output.
  std::filesystem::path error_file;
  /// A detached program outlives its `process` object and the parent process. Any other is killed when either
  /// ends.
  bool detached = false;
  /// Called on another thread once the program has ended. It must not destroy the `process`.
  std::function<void()> on_exit;
};

/// A child program, in a session of its own. It inherits no descriptor and no
/// blocked or ignored signal. Safe to use from any thread.
/// A status is the exit code, or 128 plus the number of the signal that ended the program.
class process {
public:
  /// Throws `std::system_error` if the program cannot be started.
  explicit process(const process_options& options);
  process(const process&) = delete;
  process& operator=(const process&) = delete;
  /// Unless it is detached, kills a program that still runs, with its process group, and waits.
  ~process();

  pid_t pid() const;
  /// The status, or nothing while it runs.
  std::optional<int> poll() const { return wait_for({}); }
  std::optional<int> wait_for(std::chrono::milliseconds timeout) const;
  int wait() const;
  /// Does nothing once the program has ended, so it never signals a process that has reused the id.
  void signal(int number) const;

private:
  struct state;

  std::shared_ptr<state> state_;
  std::thread watcher_;
  bool detached_;
};

}  // namespace understudy
