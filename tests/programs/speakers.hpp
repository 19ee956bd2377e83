#pragma once

#include <fmt/ranges.h>
#include <re2/re2.h>

#include "core/files.hpp"
#include "tests/programs/sorting_office.hpp"

// Two speakers with known traits, and scripted models for them.
namespace understudy::testing {

/// O, C, E, A and N.
inline const std::map<std::string, std::array<int, 5>> true_traits{{"ann", {2, 3, 6, 7, 1}},
                                                                   {"bob", {5, 6, 2, 3, 7}}};

/// Each line names its dialogue and its place: "ann-03 line 2".
inline void write_persona(const lab& here, std::string_view study,
                          std::string_view top = "budget_usd = 100") {
  std::string lines = "dialogue,speaker,text\n";
  std::string traits = "speaker,gender,O,C,E,A,N\ncy,,7,7,1,1,7\ndi,,1,1,7,7,1\n";
  for (const auto& [who, scores] : true_traits) {
    traits += fmt::format("{},female,{}\n", who, fmt::join(scores, ","));
    for (int number = 0; number < 20; ++number) {
      for (int place = 1; place <= 4; ++place) {
        lines += fmt::format("{0}-{1:02},{2},{0}-{1:02} line {3}\n", who, number,
                             (place + number) % 2 == 0 ? who : "x", place);
      }
    }
  }
  here.folder.write("lines.csv", lines);
  here.folder.write("traits.csv", traits);
  here.folder.write(
      "experiment.toml",
      fmt::format(
          "study = 'persona'\nmodel = 'lab/model'\nmax_tokens = 100\n{}\n[data]\ncorpus = 'lines.csv'\n"
          "traits = 'traits.csv'\n[persona]\nmin_dialogues = 3\nmetrics = ['rouge-l']\n{}\n",
          top, study));
}

/// By its luck it keeps the form, reorders it, drops a line, or writes the dialogue out anew.
inline std::string annotate_carelessly(const question& asked) {
  const auto turns = asked.turns();
  words thoughts;
  std::string number;
  for (re2::StringPiece rest{turns.front()};
       RE2::FindAndConsume(&rest, R"((?m)^(\d+)\. (?:You|あなた):)", &number);) {
    thoughts.push_back(fmt::format("{0}: Hm </thinking>{0}.", number));
  }
  if (contains(turns.front(), "your last line") || contains(turns.front(), "最後の発言")) {
    return fmt::format("Hm {}.", number);
  }
  switch (seeded_number(0, {turns.front()}) % 4) {
    case 1:
      std::ranges::reverse(thoughts);
      break;
    case 2:
      thoughts.pop_back();
      break;
    case 3:
      std::ranges::for_each(thoughts,
                            [](auto& line) { line = line.substr(0, line.find(':')) + ". You: REWRITTEN"; });
      break;
    default:
      break;
  }
  return join(thoughts, "\n");
}

/// Finds the choice's own symbol, whatever the form.
inline std::string answer_as(const std::string& who, const std::string& item_prompt) {
  const words choices{"Strongly disagree", "Disagree", "Slightly disagree", "Neither agree nor disagree",
                      "Slightly agree",    "Agree",    "Strongly agree"};
  for (const auto& row : split_trimmed(read_file(source_file("studies/persona/scales/ipip-50.tsv")), '\n')) {
    if (const auto cells = split(row, '\t');
        cells.size() == 4 && contains(item_prompt, fmt::format(": {}\n", cells[2]))) {
      const bool is_stability = cells[0] == "Emotional Stability";
      const auto trait =
          true_traits.at(who).at(is_stability ? 4 : std::string_view{"ICEA"}.find(cells[0].front()));
      const auto agreement = (cells[1] == "plus") != is_stability ? trait : 8 - trait;
      return item_prompt.substr(item_prompt.find(". " + choices.at(agreement - 1) + '\n') - 1, 1);
    }
  }
  return "4. It <b>depends</b>.";
}

/// Only a thinking model knows its speaker's traits.
inline void play_personas(const received_call& call) {
  const auto turns = call.asked.turns();
  const auto model = text_at(call.asked.body, "model");
  if (contains(turns.front(), "<chat>")) {
    say(call, annotate_carelessly(call.asked));
  } else if (contains(turns.front(), "Person A")) {
    say(call, "Person A");
  } else if (contains(turns.back(), "Statement") && contains(model, "thinking")) {
    say(call, "<thinking>Is it 3 or B?</thinking>" +
                  answer_as(contains(model, "ann") ? "ann" : "bob", turns.back()));
  } else {
    say(call, contains(turns.back(), "number") ? "4" : "<thinking>Well.</thinking> a line");
  }
}

inline constexpr std::string_view tuned_elsewhere =
    "[persona.models]\nplain = 'lab/ft:model:plain:{speaker}'\nthinking = 'lab/ft:model:thinking:{speaker}'";

}  // namespace understudy::testing
