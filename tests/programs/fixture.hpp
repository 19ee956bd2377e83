#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>

#include "core/text.hpp"
#include "tests/lab/lab.hpp"
#include "tests/model_fixtures/tiny_encoder.hpp"

namespace understudy::testing {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

/// The methods of the reviews study that need no scoring model.
inline constexpr std::string_view all_methods =
    "methods = ['baseline', 'scp', 'ccp-r', 'ccp-r-worst', 'ccp-g']";
/// The tolerance for sums of money, which pass through doubles on their way into JSON.
inline constexpr double rounding = 1e-12;

/// Matches a command's exit status. A failure shows what the command printed.
MATCHER_P(exits, status, fmt::format("exits {}", status)) {
  return arg.status == status;
}

inline std::ostream& operator<<(std::ostream& out, const process_result& result) {
  return out << "status " << result.status << '\n' << result.out << result.err;
}

/// Runs the lab's experiment in a new lab without faults, and returns the results.
inline std::string fault_free_results(const lab& original) {
  const lab reference;
  for (const auto* name : {"experiment.toml", "reviews.jsonl"}) {
    reference.folder.write(name, original.read(name));
  }
  EXPECT_THAT(reference.run({"--set", "budget_usd=1000"}), exits(0));
  return reference.read("out/results.jsonl");
}

/// Waits for the run to finish, exports it to "out", and returns its results.
inline std::string final_results(const lab& env, const std::string& run) {
  EXPECT_THAT(env.command({"watch", run}), exits(0));
  env.query({"export", run, "--out", "out"});
  return env.read("out/results.jsonl");
}

/// Reads summary.json from the export in "out".
inline json summary_of(const lab& env) {
  return json::parse(env.read("out/summary.json"));
}

/// Returns the first entry that has all these fields, or throws.
inline json entry_with(const json& list, const json& fields) {
  for (const auto& entry : list) {
    auto merged = entry;
    if (merged.update(fields); merged == entry) {
      return entry;
    }
  }
  throw std::runtime_error{"There is no entry with " + to_text(fields)};
}

/// The text of every chat request that the provider has received.
inline std::string all_prompts(const lab& env) {
  std::string text;
  for (const auto& request : env.provider.chat_requests()) {
    text += join(request.turns(), "\n") + '\n';
  }
  return text;
}

/// Prefixes the command with `launcher`, a program that starts it.
inline process_options with_launcher(const strings& launcher, process_options options) {
  options.command.insert(options.command.begin(), launcher.begin(), launcher.end());
  return options;
}

inline process_result chat_with(const lab& env, strings arguments, std::string_view input) {
  arguments.insert(arguments.begin(), "chat");
  auto options = env.options_for("understudy", arguments);
  options.input_file = env.folder.write("typed.txt", input);
  return running_command{std::move(options)}.finish();
}

inline void expect_bill_matches_accounting(const lab& env, const json& status) {
  const double spent = status.at("spent_usd");
  EXPECT_LE(spent, env.provider.bill_usd() + rounding);
  EXPECT_LE(env.provider.bill_usd(), spent + status.at("unconfirmed_usd").get<double>() + rounding);
}

/// Puts an encoder with random weights in the folder "tiny", and returns settings that use it for everything.
inline std::string install_tiny_encoder(lab& env) {
  models::write_files(env.folder, "tiny", encoders::tiny_encoder{"bert"}.files());
  env.environment["UNDERSTUDY_CACHE"] = env.folder / "cache";
  return "bertscore_model = 'tiny'\nbertscore_layer = 2\nsentiment_model = 'tiny'\nembedding_model = "
         "'local/tiny'\n";
}

inline scripted_provider::script answer_after(std::chrono::milliseconds delay) {
  return [delay](const received_call& call) {
    std::this_thread::sleep_for(delay);
    call.answer();
  };
}

/// Answers the first `answered` calls, and blocks the rest until the returned gate opens.
inline std::shared_ptr<gate> hold_after(lab& env, std::size_t answered) {
  auto call_gate = std::make_shared<gate>();
  env.provider.set_script([call_gate, answered](const received_call& call) {
    if (call.number >= answered) {
      call_gate->wait();
    }
    call.answer();
  });
  return call_gate;
}

}  // namespace understudy::testing
