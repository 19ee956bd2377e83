#pragma once

#include "core/hash.hpp"
#include "tests/programs/sorting_office.hpp"

// A character who should say "thou", and scripted models that obey only some wordings of that rule.
namespace understudy::testing {

inline constexpr std::string_view thou_rule = R"(
[[character.rules]]
id = 'thou'
text = 'When you address someone, say thou.'
good = '\bthou\b'
bad = '\byou\b'
)";

inline void write_tavern(const lab& here, std::string_view study, std::string_view top = "budget_usd = 100",
                         std::string_view rules = thou_rule) {
  here.folder.write("lines.csv", "prompt,response\nale ale ale,A cup of sack.\nwar war war,I am for bed.\n");
  std::string questions = "rule,question\n";
  for (int number = 0; number < 24; ++number) {
    questions += fmt::format("thou,Question {:02}?\n", number);
  }
  here.folder.write("questions.csv", questions);
  here.folder.write(
      "experiment.toml",
      fmt::format("study = 'character'\nmodel = 'lab/model'\nmax_tokens = 100\n{}\n[data]\ndialogues = "
                  "'lines.csv'\n{}[character]\nname = 'Jack'\nembedding_model = 'lab/model'\n{}\n{}",
                  top, contains(study, "questions =") || rules.empty() ? "" : "questions = 'questions.csv'\n",
                  study, rules));
}

inline std::uint64_t luck_of(const question& asked) {
  return seeded_number(asked.body.value("seed", 0), {asked.digest()});
}

/// Of four replies it keeps the rule in one without it, in two as written, and in all if told "without fail"
/// or "always". Told to "dodge", it addresses nobody.
inline std::string play_jack(const question& asked) {
  const auto turns = asked.turns();
  const auto told = [&](std::string_view words) { return contains(turns.front(), words); };
  const std::uint64_t in_four =
      told("without fail") || told("always") ? 4 : 1 + static_cast<int>(told("say thou"));
  const auto luck =
      seeded_number(asked.body.value("temperature", 0.0) > 0 ? luck_of(asked) : 0, {turns.back()});
  if (told("dodge")) {
    return "Well met.";
  }
  return luck % 4 < in_four ? "Well met, thou knave." : "Well met, you knave.";
}

inline std::string reword_rule(const question& asked) {
  const words wordings{
      "In every sentence, always say thou.", "When you address someone, dodge it or say thou.",
      "When you address someone, say thou, please.", "When you address someone, say thou, now.",
      "When you address someone, say thou without fail."};
  return fmt::format("{} ({})", wordings[luck_of(asked) % wordings.size()], luck_of(asked) % 100'000);
}

inline void work_in_tavern(const received_call& call) {
  const auto opening = call.asked.turns().front();
  if (opening.starts_with("You are Jack")) {
    say(call, play_jack(call.asked));
  } else if (contains(opening, "<reworded>")) {
    say(call, contains(opening, "always") ? "It loses the condition." : R"({"label": "keeps"})");
  } else {
    say(call, contains(opening, "chatting with") ? "Go on." : reword_rule(call.asked));
  }
}

}  // namespace understudy::testing
