#pragma once

#include <fmt/ranges.h>
#include <re2/re2.h>

#include "core/files.hpp"
#include "tests/model_fixtures/fixtures.hpp"
#include "tests/programs/evolve_setup.hpp"

// Sets up the persona study, and its scripted models: two speakers with known traits.
namespace understudy::testing {

/// Each speaker's Big Five scores, in the order O, C, E, A, N.
inline const std::map<std::string, std::array<int, 5>> true_traits{{"ann", {2, 3, 6, 7, 1}},
                                                                   {"bob", {5, 6, 2, 3, 7}}};

/// Each line names its dialogue and its place: "ann-03 line 2".
inline void write_persona_experiment(const lab& env, std::string_view study,
                                     std::string_view top = "budget_usd = 100") {
  std::string lines = "dialogue,speaker,text\n";
  std::string traits = "speaker,gender,O,C,E,A,N\ncy,,7,7,1,1,7\ndi,,1,1,7,7,1\n";
  for (const auto& [speaker, scores] : true_traits) {
    traits += fmt::format("{},female,{}\n", speaker, fmt::join(scores, ","));
    for (int number = 0; number < 20; ++number) {
      for (int place = 1; place <= 4; ++place) {
        lines += fmt::format("{0}-{1:02},{2},{0}-{1:02} line {3}\n", speaker, number,
                             (place + number) % 2 == 0 ? speaker : "x", place);
      }
    }
  }
  env.folder.write("lines.csv", lines);
  env.folder.write("traits.csv", traits);
  env.folder.write(
      "experiment.toml",
      fmt::format(
          "study = 'persona'\nmodel = 'lab/model'\nmax_tokens = 100\n{}\n[data]\ncorpus = 'lines.csv'\n"
          "traits = 'traits.csv'\n[persona]\nmin_dialogues = 3\nmetrics = ['rouge-l']\n{}\n",
          top, study));
}

/// Depending on a hash of the prompt, it keeps the format, reverses the lines, drops one, or rewrites the
/// dialogue.
inline std::string annotator_reply(const chat_request& request) {
  const auto turns = request.turns();
  strings thoughts;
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

/// Answers a questionnaire item by the speaker's true traits, with the symbol that the prompt gives that
/// choice.
inline std::string questionnaire_reply(const std::string& speaker, const std::string& item_prompt) {
  const strings choices{"Strongly disagree", "Disagree", "Slightly disagree", "Neither agree nor disagree",
                        "Slightly agree",    "Agree",    "Strongly agree"};
  for (const auto& row : split_trimmed(read_file(source_file("studies/persona/scales/ipip-50.tsv")), '\n')) {
    if (const auto cells = split(row, '\t');
        cells.size() == 4 && contains(item_prompt, fmt::format(": {}\n", cells[2]))) {
      const bool is_stability = cells[0] == "Emotional Stability";
      const auto trait =
          true_traits.at(speaker).at(is_stability ? 4 : std::string_view{"ICEA"}.find(cells[0].front()));
      const auto agreement = (cells[1] == "plus") != is_stability ? trait : 8 - trait;
      return item_prompt.substr(item_prompt.find(". " + choices.at(agreement - 1) + '\n') - 1, 1);
    }
  }
  return "4. It <b>depends</b>.";
}

/// Only a thinking model knows its speaker's traits.
inline void persona_models(const received_call& call) {
  const auto turns = call.request.turns();
  const auto model = text_at(call.request.body, "model");
  if (contains(turns.front(), "<chat>")) {
    send_text(call, annotator_reply(call.request));
  } else if (contains(turns.front(), "Person A")) {
    send_text(call, "Person A");
  } else if (contains(turns.back(), "Statement") && contains(model, "thinking")) {
    send_text(call, "<thinking>Is it 3 or B?</thinking>" +
                        questionnaire_reply(contains(model, "ann") ? "ann" : "bob", turns.back()));
  } else {
    send_text(call, contains(turns.back(), "number") ? "4" : "<thinking>Well.</thinking> a line");
  }
}

/// Installs the model "local/tiny", a trainer that hands it back, and a llama-server that writes its
/// arguments to "served" and leaves the answering to "llama.sock".
inline void install_scripted_trainer(lab& env) {
  const auto weights = models::write_files(env.folder, "tiny", models::tiny_model{}.files());
  env.environment["UNDERSTUDY_CACHE"] = env.folder / "cache";
  env.environment["UNDERSTUDY_TRAINER_PYTHON"] = models::write_script(
      env.folder, "trainer", fmt::format("cp -r '{}' merged && cp job.json trained.json", weights.string()));
  env.environment["UNDERSTUDY_LLAMA_SERVER"] = models::write_script(
      env.folder, "server",
      fmt::format(R"(echo "$@" >'{0}/served'; ln -s '{0}/llama.sock' "$4" && exec sleep 600)",
                  env.folder.path().string()));
}

inline constexpr std::string_view tuned_models =
    "[persona.models]\nplain = 'lab/ft:model:plain:{speaker}'\nthinking = 'lab/ft:model:thinking:{speaker}'";

}  // namespace understudy::testing
