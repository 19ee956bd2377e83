#pragma once

#include "core/hash.hpp"
#include "tests/programs/evolve_setup.hpp"

// Sets up the character study, and its scripted models: Jack should say "thou", and obeys only some wordings
// of that rule.
namespace understudy::testing {

inline constexpr std::string_view thou_rule = R"(
[[character.rules]]
id = 'thou'
text = 'When you address someone, say thou.'
good = '\bthou\b'
bad = '\byou\b'
)";

inline void write_character_experiment(const lab& env, std::string_view study,
                                       std::string_view top = "budget_usd = 100",
                                       std::string_view rules = thou_rule) {
  env.folder.write("lines.csv", "prompt,response\nale ale ale,A cup of sack.\nwar war war,I am for bed.\n");
  std::string questions = "rule,question\n";
  for (int number = 0; number < 24; ++number) {
    questions += fmt::format("thou,Question {:02}?\n", number);
  }
  env.folder.write("questions.csv", questions);
  env.folder.write(
      "experiment.toml",
      fmt::format("study = 'character'\nmodel = 'lab/model'\nmax_tokens = 100\n{}\n[data]\ndialogues = "
                  "'lines.csv'\n{}[character]\nname = 'Jack'\nembedding_model = 'lab/model'\n{}\n{}",
                  top, contains(study, "questions =") || rules.empty() ? "" : "questions = 'questions.csv'\n",
                  study, rules));
}

inline std::uint64_t request_hash(const chat_request& request) {
  return seeded_number(request.body.value("seed", 0), {request.digest()});
}

/// Obeys the rule in 1 of 4 replies without it, 2 of 4 as written, and all if told "without fail" or
/// "always". If told to "dodge", it addresses nobody.
inline std::string character_reply(const chat_request& request) {
  const auto turns = request.turns();
  const auto told = [&](std::string_view phrase) { return contains(turns.front(), phrase); };
  const std::uint64_t obeyed_in_four =
      told("without fail") || told("always") ? 4 : 1 + static_cast<int>(told("say thou"));
  const auto hash =
      seeded_number(request.body.value("temperature", 0.0) > 0 ? request_hash(request) : 0, {turns.back()});
  if (told("dodge")) {
    return "Well met.";
  }
  return hash % 4 < obeyed_in_four ? "Well met, thou knave." : "Well met, you knave.";
}

inline std::string reword_rule(const chat_request& request) {
  const strings wordings{
      "In every sentence, always say thou.", "When you address someone, dodge it or say thou.",
      "When you address someone, say thou, please.", "When you address someone, say thou, now.",
      "When you address someone, say thou without fail."};
  return fmt::format("{} ({})", wordings[request_hash(request) % wordings.size()],
                     request_hash(request) % 100'000);
}

inline void character_models(const received_call& call) {
  const auto opening = call.request.turns().front();
  if (opening.starts_with("You are Jack")) {
    send_text(call, character_reply(call.request));
  } else if (contains(opening, "<reworded>")) {
    send_text(call, contains(opening, "always") ? "It loses the condition." : R"({"label": "keeps"})");
  } else {
    send_text(call, contains(opening, "chatting with") ? "Go on." : reword_rule(call.request));
  }
}

}  // namespace understudy::testing
