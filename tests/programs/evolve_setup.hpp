#pragma once

#include <fmt/format.h>

#include "core/hash.hpp"
#include "tests/programs/fixture.hpp"

// Sets up the evolve study, and its scripted models. The hidden rule sends each parcel to a bay by its
// colour.
namespace understudy::testing {

inline const strings parcel_colours{"amber", "black", "coral"};

inline std::string rule_for(std::size_t colour, std::size_t bay) {
  return fmt::format("Send {} to {}.", parcel_colours.at(colour), bay);
}

/// The right bays are 2, 3 and 4.
inline void write_evolve_experiment(const lab& env, std::string_view study,
                                    std::string_view top = "budget_usd = 100", std::size_t parcels = 60) {
  std::string rows = "question,answer\n";
  for (std::size_t parcel = 0; parcel < parcels; ++parcel) {
    rows += fmt::format("Where does parcel number {:03} in {} go?,bay {}\n", parcel,
                        parcel_colours[parcel % 3], parcel % 3 + 2);
  }
  env.folder.write("tasks.csv", rows);
  env.folder.write("options.txt", "bay 1\nbay 2\nbay 3\nbay 4\n");
  env.folder.write("experiment.toml",
                   fmt::format("study = 'evolve'\nmodel = 'lab/model'\nmax_tokens = 100\n{}\n[data]\ntasks = "
                               "'tasks.csv'\noptions = 'options.txt'\n[evolve]\n{}\n",
                               top, study));
}

inline bool is_for_teacher(const chat_request& request) {
  return request.turns().size() % 2 == 1;
}

/// The bay of the last rule in the text for that colour, or 0.
inline std::size_t bay_in_rules(std::string_view text, std::size_t colour) {
  const auto prefix = fmt::format("Send {} to ", parcel_colours.at(colour));
  const auto position = text.rfind(prefix);
  return position == std::string_view::npos ? 0 : text.at(position + prefix.size()) - '0';
}

inline std::size_t colour_in(std::string_view question) {
  return std::ranges::find_if(parcel_colours,
                              [&](const auto& colour) { return contains(question, colour + " go?"); }) -
         parcel_colours.begin();
}

/// Keeps the rules in the prompt, and adds one: learnt from the first example, or guessed if there is none.
inline std::string teacher_reply(const chat_request& request) {
  const auto text = request.turns().front();
  auto colour = seeded_number(request.body.value("seed", 0), {request.digest(), "colour"}) % 3;
  auto bay = seeded_number(request.body.value("seed", 0), {request.digest(), "bay"}) % 4 + 1;
  if (const auto truth = text.find("Right answer: "); truth != std::string::npos) {
    colour = colour_in(text.substr(0, truth));
    bay = text.at(truth + 14) - '0';
  }
  std::string rules = "Sort the parcels.";
  for (std::size_t index = 0; index < parcel_colours.size(); ++index) {
    if (const auto rule_bay = index == colour ? bay : bay_in_rules(text, index); rule_bay > 0) {
      rules += '\n' + rule_for(index, rule_bay);
    }
  }
  return rules;
}

/// Applies the rules in the prompt, and answers 1 where no rule applies.
inline std::string task_reply(const chat_request& request) {
  const auto turns = request.turns();
  std::string reply;
  for (const auto line : split(turns.back(), '\n')) {
    if (contains(line, "go?")) {
      reply += fmt::format("{} {}\n", line.starts_with('Q') ? split(line, ' ').front() : "Answer:",
                           std::max<std::size_t>(bay_in_rules(turns.front(), colour_in(line)), 1));
    }
  }
  return reply;
}

inline void send_text(const received_call& call, std::string text, ending end = ending::complete) {
  call.answer({std::move(text), end, {.input = call.request.input_tokens(), .output = 10}});
}

inline void evolve_models(const received_call& call) {
  send_text(call, is_for_teacher(call.request) ? teacher_reply(call.request) : task_reply(call.request));
}

}  // namespace understudy::testing
