#include "core/process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <condition_variable>
#include <csignal>
#include <future>
#include <mutex>
#include <set>
#include <system_error>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace understudy {
namespace {

std::mutex secrets_mutex;
std::set<std::string> secret_variables;

constexpr int standard_stream_count = 3;

/// Owns a descriptor, and keeps its number above those of the standard streams, which the child overwrites.
class owned_descriptor {
public:
  owned_descriptor(int opened, const std::string& purpose)
      : number_{opened < 0 ? opened : fcntl(opened, F_DUPFD_CLOEXEC, standard_stream_count)} {
    const int cause = errno;
    if (opened >= 0) {
      close(opened);
    }
    if (number_ < 0) {
      throw std::system_error{cause, std::generic_category(), "Cannot open " + purpose};
    }
  }
  owned_descriptor(const owned_descriptor&) = delete;
  owned_descriptor& operator=(const owned_descriptor&) = delete;
  ~owned_descriptor() { close(number_); }

  int number() const { return number_; }

private:
  int number_;
};

owned_descriptor open_stream(const std::filesystem::path& file, int mode) {
  const std::string name = file.empty() ? "/dev/null" : file.string();
  return {open(name.c_str(), mode | O_CLOEXEC, 0600), name};
}

std::vector<std::string> child_environment(const process_options& options) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name{split(*entry, '=').front()};
    if (!options.environment.contains(name) && (!options.inherits || options.inherits(name))) {
      entries.emplace_back(*entry);
    }
  }
  for (const auto& [name, value] : options.environment) {
    if (value) {
      entries.push_back(name + '=' + *value);
    }
  }
  return entries;
}

std::vector<char*> null_terminated(const std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  for (std::size_t i = 0; i < texts.size(); ++i) {
    pointers[i] = const_cast<char*>(texts[i].c_str());
  }
  return pointers;
}

// The next two functions run between fork and exec, where nothing may allocate or lock.

void reset_signals() {
  for (int number = 1; number < NSIG; ++number) {
    std::signal(number, SIG_DFL);
  }
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

bool prepare_child(const process_options& options, const std::array<int, 3>& streams, pid_t parent) {
  setsid();
  if (!options.detached && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)) {
    return false;
  }
  for (int number = 0; number < standard_stream_count; ++number) {
    dup2(streams[number], number);
  }
  reset_signals();
  return close_range(standard_stream_count, ~0U, CLOSE_RANGE_CLOEXEC) == 0 &&
         (options.folder.empty() || chdir(options.folder.c_str()) == 0);
}

pid_t spawn_child(const process_options& options) {
  const auto action = "Cannot run " + options.command.front();
  const auto program = find_program(options.command.front());
  if (!program) {
    throw std::system_error{ENOENT, std::generic_category(), action};
  }
  const auto environment = child_environment(options);
  const auto variables = null_terminated(environment);
  const auto arguments = null_terminated(options.command);
  constexpr int append = O_WRONLY | O_CREAT | O_APPEND;
  const auto input = open_stream(options.input_file, O_RDONLY);
  const auto output = open_stream(options.output_file, append);
  const auto errors =
      open_stream(options.error_file.empty() ? options.output_file : options.error_file, append);

  // The child reports a failure through this pipe. A successful exec closes it.
  std::array ends{-1, -1};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw_errno(action);
  }
  const owned_descriptor reader{ends[0], "a pipe"};
  std::optional<owned_descriptor> writer{std::in_place, ends[1], "a pipe"};

  const auto parent = getpid();
  const auto child = fork();
  if (child < 0) {
    throw_errno(action);
  }
  if (child == 0) {
    if (prepare_child(options, {input.number(), output.number(), errors.number()}, parent)) {
      execve(program->c_str(), arguments.data(), variables.data());
    }
    const int cause = errno;
    std::ignore = write(writer->number(), &cause, sizeof cause);
    _exit(127);
  }
  writer.reset();
  if (int cause = 0; read(reader.number(), &cause, sizeof cause) > 0) {
    waitpid(child, nullptr, 0);
    throw std::system_error{cause, std::generic_category(), action};
  }
  return child;
}

void block_all_signals() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, nullptr);
}

}  // namespace

std::optional<std::filesystem::path> find_program(const std::string& name) {
  const auto folders = contains(name, "/") ? "" : environment_value("PATH").value_or("/usr/bin:/bin");
  for (const auto folder : split(folders, ':')) {
    const auto file = std::filesystem::path{folder} / name;
    if (std::error_code absent; is_regular_file(file, absent) && access(file.c_str(), X_OK) == 0) {
      return absolute(file);
    }
  }
  return std::nullopt;
}

struct process::state {
  pid_t pid = 0;
  std::mutex mutex;
  std::condition_variable ended;
  std::optional<int> status;

  void await_exit() {
    // The child stays a zombie, and so keeps its id, until `send` can see that it has ended.
    siginfo_t info{};
    while (waitid(P_PID, pid, &info, WEXITED | WNOWAIT) != 0 && errno == EINTR) {
    }
    const std::scoped_lock lock{mutex};
    waitpid(pid, nullptr, 0);
    status = info.si_status + (info.si_code == CLD_EXITED ? 0 : 128);
    ended.notify_all();
  }

  void send(pid_t target, int number) {
    const std::scoped_lock lock{mutex};
    if (!status) {
      kill(target, number);
    }
  }
};

process::process(const process_options& options)
    : state_{std::make_shared<state>()}, detached_{options.detached} {
  ensure(!options.command.empty(), "a command names a program");
  // SIGCHLD may have been inherited as ignored, and then the kernel would discard the child's status.
  if (struct sigaction current{};
      sigaction(SIGCHLD, nullptr, &current) == 0 && current.sa_handler == SIG_IGN) {
    std::signal(SIGCHLD, SIG_DFL);
  }
  // PR_SET_PDEATHSIG fires when the forking *thread* ends, so that thread stays for as long as the child.
  std::promise<void> started;
  auto outcome = started.get_future();
  watcher_ = std::thread{[child = state_, options, started = std::move(started)]() mutable {
    block_all_signals();
    try {
      child->pid = spawn_child(options);
    } catch (...) {
      started.set_exception(std::current_exception());
      return;
    }
    started.set_value();
    child->await_exit();
    if (options.on_exit) {
      options.on_exit();
    }
  }};
  try {
    outcome.get();
  } catch (...) {
    watcher_.join();
    throw;
  }
}

process::~process() {
  if (detached_) {
    watcher_.detach();
    return;
  }
  state_->send(-state_->pid, SIGKILL);
  watcher_.join();
}

pid_t process::pid() const {
  return state_->pid;
}

std::optional<int> process::wait_for(std::chrono::milliseconds timeout) const {
  std::unique_lock lock{state_->mutex};
  state_->ended.wait_for(lock, timeout, [&] { return state_->status.has_value(); });
  return state_->status;
}

int process::wait() const {
  std::unique_lock lock{state_->mutex};
  state_->ended.wait(lock, [&] { return state_->status.has_value(); });
  return *state_->status;
}

void process::signal(int number) const {
  state_->send(state_->pid, number);
}

void mark_as_secret(const std::string& variable) {
  const std::scoped_lock lock{secrets_mutex};
  secret_variables.insert(variable);
}

bool is_inheritable(const std::string& variable) {
  const std::scoped_lock lock{secrets_mutex};
  return !secret_variables.contains(variable) &&
         std::ranges::none_of(std::array{"key", "token", "secret", "password", "credential"},
                              [&](const char* word) { return contains(ascii_lower(variable), word); });
}

}  // namespace understudy
