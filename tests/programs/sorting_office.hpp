#pragma once

#include <fmt/format.h>

#include "core/hash.hpp"
#include "tests/programs/fixture.hpp"

// A task with a hidden rule, and scripted models for it. Each parcel goes to a bay by its colour.
namespace understudy::testing {

inline const words parcel_colours{"amber", "black", "coral"};

inline std::string rule_for(std::size_t colour, std::size_t bay) {
  return fmt::format("Send {} to {}.", parcel_colours.at(colour), bay);
}

/// The right bays are 2, 3 and 4.
inline void write_sorting_experiment(const lab& here, std::string_view study,
                                     std::string_view top = "budget_usd = 100", std::size_t parcels = 60) {
  std::string rows = "question,answer\n";
  for (std::size_t call_group = 0; call_group < parcels; ++call_group) {
    rows += fmt::format("Where does parcel number {:03} in {} go?,bay {}\n", call_group,
                        parcel_colours[call_group % 3], call_group % 3 + 2);
  }
  here.folder.write("tasks.csv", rows);
  here.folder.write("options.txt", "bay 1\nbay 2\nbay 3\nbay 4\n");
  here.folder.write(
      "experiment.toml",
      fmt::format("study = 'evolve'\nmodel = 'lab/model'\nmax_tokens = 100\n{}\n[data]\ntasks = "
                  "'tasks.csv'\noptions = 'options.txt'\n[evolve]\n{}\n",
                  top, study));
}

inline bool is_for_teacher(const question& asked) {
  return asked.turns().size() % 2 == 1;
}

/// The bay of the last rule in the text for that colour, or 0.
inline std::size_t bay_by(std::string_view text, std::size_t colour) {
  const auto opening = fmt::format("Send {} to ", parcel_colours.at(colour));
  const auto place = text.rfind(opening);
  return place == std::string_view::npos ? 0 : text.at(place + opening.size()) - '0';
}

inline std::size_t colour_in(std::string_view question) {
  return std::ranges::find_if(parcel_colours,
                              [&](const auto& colour) { return contains(question, colour + " go?"); }) -
         parcel_colours.begin();
}

/// Keeps the rules that it is shown. It learns one from the first example, or without examples guesses one.
inline std::string teach_sorting(const question& asked) {
  const auto text = asked.turns().front();
  auto colour = seeded_number(asked.body.value("seed", 0), {asked.digest(), "colour"}) % 3;
  auto bay = seeded_number(asked.body.value("seed", 0), {asked.digest(), "bay"}) % 4 + 1;
  if (const auto truth = text.find("Right answer: "); truth != std::string::npos) {
    colour = colour_in(text.substr(0, truth));
    bay = text.at(truth + 14) - '0';
  }
  std::string rules = "Sort the parcels.";
  for (std::size_t each = 0; each < parcel_colours.size(); ++each) {
    if (const auto chosen = each == colour ? bay : bay_by(text, each); chosen > 0) {
      rules += '\n' + rule_for(each, chosen);
    }
  }
  return rules;
}

/// Follows its prompt's rules, and without one says 1.
inline std::string sort_parcels(const question& asked) {
  const auto turns = asked.turns();
  std::string reply;
  for (const auto line : split(turns.back(), '\n')) {
    if (contains(line, "go?")) {
      reply += fmt::format("{} {}\n", line.starts_with('Q') ? split(line, ' ').front() : "Answer:",
                           std::max<std::size_t>(bay_by(turns.front(), colour_in(line)), 1));
    }
  }
  return reply;
}

inline void say(const received_call& call, std::string text, ending end = ending::complete) {
  call.answer({std::move(text), end, {.input = call.asked.input_tokens(), .output = 10}});
}

inline void work_in_sorting_office(const received_call& call) {
  say(call, is_for_teacher(call.asked) ? teach_sorting(call.asked) : sort_parcels(call.asked));
}

}  // namespace understudy::testing
