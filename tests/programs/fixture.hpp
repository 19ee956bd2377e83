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

/// All that need no model but the one that writes.
inline constexpr std::string_view all_methods =
    "methods = ['baseline', 'scp', 'ccp-r', 'ccp-r-worst', 'ccp-g']";
/// Sums of money pass through doubles on their way into JSON.
inline constexpr double rounding = 1e-12;

/// Says what the command printed when it ends otherwise.
MATCHER_P(exits, status, fmt::format("exits {}", status)) {
  return arg.status == status;
}

inline std::ostream& operator<<(std::ostream& out, const outcome& ended) {
  return out << "status " << ended.status << '\n' << ended.out << ended.err;
}

/// The results of the lab's experiment when nothing goes wrong, from a lab of their own.
inline std::string calm_results(const lab& disturbed) {
  const lab calm;
  for (const auto* name : {"experiment.toml", "reviews.jsonl"}) {
    calm.folder.write(name, disturbed.read(name));
  }
  EXPECT_THAT(calm.run({"--set", "budget_usd=1000"}), exits(0));
  return calm.read("out/results.jsonl");
}

/// Waits for the run to stop, and gives its results.
inline std::string final_results(const lab& here, const std::string& run) {
  EXPECT_THAT(here.command({"watch", run}), exits(0));
  here.query({"export", run, "--out", "out"});
  return here.read("out/results.jsonl");
}

/// Of the export in the folder "out".
inline json summary_of(const lab& here) {
  return json::parse(here.read("out/summary.json"));
}

/// The first that has all these fields.
inline json entry_with(const json& list, const json& fields) {
  for (const auto& entry : list) {
    auto merged = entry;
    if (merged.update(fields); merged == entry) {
      return entry;
    }
  }
  throw std::runtime_error{"There is no entry with " + to_text(fields)};
}

/// All that the provider has been sent in chats.
inline std::string all_prompts(const lab& here) {
  std::string text;
  for (const auto& asked : here.provider.questions()) {
    text += join(asked.turns(), "\n") + '\n';
  }
  return text;
}

/// Has another program start the command.
inline process_options through(const words& launcher, process_options options) {
  options.command.insert(options.command.begin(), launcher.begin(), launcher.end());
  return options;
}

inline outcome chat_with(const lab& here, words arguments, std::string_view typed) {
  arguments.insert(arguments.begin(), "chat");
  auto options = here.options_for("understudy", arguments);
  options.input_file = here.folder.write("typed.txt", typed);
  return running_command{std::move(options)}.finish();
}

inline void expect_bill_within_account(const lab& here, const json& status) {
  const double spent = status.at("spent_usd");
  EXPECT_LE(spent, here.provider.bill_usd() + rounding);
  EXPECT_LE(here.provider.bill_usd(), spent + status.at("unconfirmed_usd").get<double>() + rounding);
}

/// Puts an encoder with random weights in the folder "tiny", and returns settings that use it for everything.
inline std::string with_tiny_encoder(lab& here) {
  models::write_files(here.folder, "tiny", encoders::tiny_encoder{"bert"}.files());
  here.environment["UNDERSTUDY_CACHE"] = here.folder / "cache";
  return "bertscore_model = 'tiny'\nbertscore_layer = 2\nsentiment_model = 'tiny'\nembedding_model = "
         "'local/tiny'\n";
}

inline scripted_provider::script answer_after(std::chrono::milliseconds delay) {
  return [delay](const received_call& call) {
    std::this_thread::sleep_for(delay);
    call.answer();
  };
}

/// Answers the first `free` calls, and holds the rest until the gate opens.
inline std::shared_ptr<gate> hold_after(lab& here, std::size_t free) {
  auto held = std::make_shared<gate>();
  here.provider.follow([held, free](const received_call& call) {
    if (call.number >= free) {
      held->pass();
    }
    call.answer();
  });
  return held;
}

}  // namespace understudy::testing
