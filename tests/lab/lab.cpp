#include "tests/lab/lab.hpp"

#include <fmt/format.h>

#include <csignal>
#include <tuple>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"

namespace understudy::testing {
namespace {

using namespace std::chrono_literals;

process_options with_streams(process_options options, const scratch_folder& streams) {
  options.output_file = streams / "out";
  options.error_file = streams / "err";
  return options;
}

void abort_on_sanitizer_report(const std::string& text) {
  ensure(!contains(text, "Sanitizer") && !contains(text, "runtime error:"), "no sanitizer reports: " + text);
}

std::string synthetic_text(std::size_t user, std::size_t item) {
  static const auto vocabulary = split(
      "it works well but the lid is loose and my sister said that price was fair for such a sturdy thing "
      "although delivery took ages I would buy again since nothing broke after two months of daily use",
      ' ');
  const auto label = fmt::format("{}/{}", user, item);
  std::string text = fmt::format("Review {}:", label);
  for (std::uint64_t i = 0; i < 22 + seeded_number(0, {label}) % 20; ++i) {
    text.append(" ").append(vocabulary[seeded_number(i + 1, {label}) % vocabulary.size()]);
  }
  return text;
}

}  // namespace

running_command::running_command(process_options options)
    : child_{with_streams(std::move(options), streams_)} {}

std::string running_command::stderr_so_far() const {
  return read_file(streams_ / "err");
}

process_result running_command::finish() const {
  process_result result{child_.wait(), read_file(streams_ / "out"), stderr_so_far()};
  abort_on_sanitizer_report(result.err);
  return result;
}

void running_command::kill() const {
  signal(SIGKILL);
  finish();
}

lab::lab() : environment{{"UNDERSTUDY_HOME", home}, {"LAB_KEY", std::string{scripted_provider::key}}} {
  configure();
}

lab::~lab() {
  try {
    command({"daemon", "stop"});
    abort_on_sanitizer_report(exists(home / "daemon.log") ? read_file(home / "daemon.log") : "");
  } catch (const std::exception& error) {
    ensure(false, error.what());
  }
}

void lab::configure(const std::map<std::string, std::string>& settings, std::string_view more) const {
  auto all = settings;
  all.try_emplace("base_url", to_text(provider.base_url()));
  all.try_emplace("api_key_env", "'LAB_KEY'");
  all.try_emplace("ca_file", to_text(certificate.ca_file));
  std::string text = "[providers.lab]\n";
  for (const auto& [name, value] : all) {
    text += fmt::format("{} = {}\n", name, value);
  }
  folder.write("home/config.toml",
               fmt::format("{}[prices.'lab/model']\n{}{}\n", text, scripted_provider::prices, more));
}

void lab::write_experiment(std::size_t users, std::string_view study, std::string_view top) const {
  folder.write("reviews.jsonl", synthetic_reviews(users));
  folder.write("experiment.toml",
               fmt::format("study = 'reviews'\nmodel = 'lab/model'\nmax_tokens = 100\n{}\n"
                           "[data]\nreviews = 'reviews.jsonl'\n[reviews]\nusers = {}\n{}\n",
                           top, users, study));
}

process_options lab::options_for(const std::string& program, const strings& arguments) const {
  process_options options{.command = {UNDERSTUDY_PROGRAMS_DIR "/" + program},
                          .environment = environment,
                          .folder = folder.path()};
  options.command.insert(options.command.end(), arguments.begin(), arguments.end());
  if (!inherits_environment) {
    options.inherits = [](const std::string& name) {
      return name == "PATH" || name.ends_with("SAN_OPTIONS");
    };
  }
  return options;
}

std::unique_ptr<running_command> lab::start(const strings& arguments) const {
  return std::make_unique<running_command>(options_for("understudy", arguments));
}

json lab::query(strings arguments) const {
  arguments.emplace_back("--json");
  const auto result = command(arguments);
  if (result.status != 0) {
    throw std::runtime_error{
        fmt::format("`{}` exited {}: {}{}", join(arguments, " "), result.status, result.out, result.err)};
  }
  return result.document();
}

process_result lab::command(const strings& arguments) const {
  auto result = start(arguments)->finish();
  // ThreadSanitizer cannot see that the command waited for the provider's scripts. Reading the bill, which
  // they add to, shows it.
  std::ignore = provider.bill_usd();
  return result;
}

process_result lab::run(const strings& more) const {
  strings arguments{"run", "experiment.toml", "--out", "out", "--json"};
  arguments.insert(arguments.end(), more.begin(), more.end());
  return command(arguments);
}

std::string lab::run_detached(const strings& more) const {
  strings arguments{"run", "experiment.toml", "--detach"};
  arguments.insert(arguments.end(), more.begin(), more.end());
  return query(arguments).at("id");
}

std::unique_ptr<running_command> lab::start_daemon(const std::string& program) const {
  auto daemon = std::make_unique<running_command>(options_for(program, {}));
  try {
    wait_until([&] { return contains(daemon->stderr_so_far(), "is listening"); });
  } catch (const std::runtime_error&) {
    throw std::runtime_error{"The daemon did not start. " + daemon->stderr_so_far()};
  }
  return daemon;
}

std::string lab::read(const std::filesystem::path& name) const {
  return read_file(folder / name);
}

std::vector<json> lab::read_lines(const std::filesystem::path& name) const {
  const auto text = read(name);
  std::vector<json> lines;
  for (const auto line : split(text, '\n')) {
    if (!line.empty()) {
      lines.push_back(json::parse(line));
    }
  }
  return lines;
}

strings lab::files_with(std::string_view text) const {
  strings paths;
  for (const auto& entry : std::filesystem::recursive_directory_iterator{folder.path()}) {
    if (entry.is_regular_file() && contains(read_file(entry), text)) {
      paths.push_back(entry.path());
    }
  }
  return paths;
}

std::string synthetic_reviews(std::size_t users) {
  constexpr std::size_t items_per_shop = 6;
  constexpr std::size_t users_per_shop = 10;
  std::string lines;
  const auto add = [&](std::size_t user, std::size_t shop, std::size_t reviews) {
    for (std::size_t k = 0; k < reviews; ++k) {
      const auto item = shop * items_per_shop + (user + k) % items_per_shop;
      const auto marker = k + 1 == items_per_shop ? fmt::format(" heldout{}.", user) : "";
      lines += to_text({{"user_id", fmt::format("u{}", user)},
                        {"parent_asin", fmt::format("item{}", item)},
                        {"timestamp", 1'700'000'000 + 1000 * k},
                        {"text", synthetic_text(user, item) + marker}}) +
               '\n';
    }
  };
  for (std::size_t user = 0; user < users; ++user) {
    add(user, user / users_per_shop, items_per_shop);
  }
  // These users have too few reviews to be eligible. They give the last shop's items enough other reviewers.
  for (std::size_t extra = 0; extra < 2 * items_per_shop; ++extra) {
    add(users + extra, (users - 1) / users_per_shop, items_per_shop / 2);
  }
  return lines;
}

void wait_until(const std::function<bool()>& condition) {
  for (const auto deadline = std::chrono::steady_clock::now() + 1min; !condition();) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw std::runtime_error{"Timed out waiting for a condition."};
    }
    std::this_thread::sleep_for(5ms);
  }
}

void gate::open() {
  const std::scoped_lock lock{mutex_};
  is_open_ = true;
  opened_.notify_all();
}

void gate::wait() {
  std::unique_lock lock{mutex_};
  opened_.wait_for(lock, 1min, [this] { return is_open_; });
}

}  // namespace understudy::testing
