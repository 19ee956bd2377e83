#pragma once

#include <chrono>
#include <condition_variable>

#include "core/process.hpp"
#include "tests/provider/provider.hpp"
#include "tests/support/files.hpp"

namespace understudy::testing {

using strings = std::vector<std::string>;

/// A finished command's exit status and output.
struct process_result {
  int status = 0;
  std::string out;
  std::string err;

  json document() const { return json::parse(out); }
};

/// A child process whose standard output and standard error are captured.
class running_command {
public:
  explicit running_command(process_options options);

  void signal(int number) const { child_.signal(number); }
  std::string stderr_so_far() const;
  /// Waits for the process to exit.
  process_result finish() const;
  /// Sends SIGKILL and waits for the process to exit.
  void kill() const;

private:
  scratch_folder streams_;
  process child_;
};

/// An isolated environment for running the real programs: a temporary folder, an Understudy home, and a
/// scripted provider "lab" with the model "lab/model". The programs see none of the caller's keys or proxies.
class lab {
public:
  lab();
  /// Stops the daemon, and aborts if its log holds a sanitizer's report.
  ~lab();

  /// Rewrites config.toml. `settings` add to or replace those of `[providers.lab]`, and `more` is appended.
  void configure(const std::map<std::string, std::string>& settings = {}, std::string_view more = "") const;
  /// Writes reviews.jsonl and experiment.toml. `top` goes before the tables and `study` under `[reviews]`.
  void write_experiment(std::size_t users, std::string_view study = "",
                        std::string_view top = "budget_usd = 100") const;

  std::unique_ptr<running_command> start(const strings& arguments) const;
  process_result command(const strings& arguments) const;
  /// Runs the command with --json and returns its output. Throws unless it exits 0.
  json query(strings arguments) const;
  /// Runs `run experiment.toml --out out --json`, followed by `more`.
  process_result run(const strings& more = {}) const;
  /// Starts the run and returns its id.
  std::string run_detached(const strings& more = {}) const;
  /// Starts the daemon as a child of the test, and returns once it is listening.
  std::unique_ptr<running_command> start_daemon(const std::string& program = "understudyd") const;
  process_options options_for(const std::string& program, const strings& arguments) const;

  std::string read(const std::filesystem::path& name) const;
  std::vector<json> read_lines(const std::filesystem::path& name) const;
  /// The files under the lab's folder that hold this text.
  strings files_with(std::string_view text) const;

  scratch_folder folder;
  std::filesystem::path home = folder / "home";
  test_certificate certificate = make_certificate(folder / "tls");
  scripted_provider provider{certificate};
  std::map<std::string, std::optional<std::string>> environment;
  /// Set this for local models, which need the caller's cache and proxy settings.
  bool inherits_environment = false;
};

/// Generates reviews by `users` eligible users. Only user N's latest review contains "heldoutN."
std::string synthetic_reviews(std::size_t users);

/// Polls the condition until it is true. Throws after a minute.
void wait_until(const std::function<bool()>& condition);

/// Blocks a script's calls until the test opens it.
class gate {
public:
  void open();
  /// Waits for `open`, but at most a minute, so that a failed test still ends.
  void wait();

private:
  std::mutex mutex_;
  std::condition_variable opened_;
  bool is_open_ = false;
};

}  // namespace understudy::testing
