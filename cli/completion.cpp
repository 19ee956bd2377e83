#include "cli/completion.hpp"

#include "api/runs.hpp"
#include "cli/examples.hpp"

namespace understudy::cli {
namespace {

using candidates = std::vector<std::pair<std::string, std::string>>;

/// Where the words so far have led in the grammar.
struct grammar_position {
  const grammar* command;
  std::size_t arguments = 0;
  bool awaits_value = false;

  void pass(const std::string& word) {
    if (std::exchange(awaits_value, false)) {
      return;
    }
    const auto option = std::ranges::find(command->options, word, &grammar::parameter::name);
    const auto inner = std::ranges::find(command->commands, word, &grammar::name);
    if (word.starts_with('-')) {
      awaits_value = option != command->options.end() && !option->value.empty();
    } else if (inner != command->commands.end()) {
      command = &*inner;
    } else {
      ++arguments;
    }
  }
};

candidates run_candidates(session& cli) try {
  candidates runs;
  for (const api::run_status run : cli.client().get("/v1/runs")) {
    runs.emplace_back(run.id, fmt::format("{}, {}", run.study, run_state_names[run.state]));
  }
  return runs;
} catch (const std::runtime_error&) {
  return {};
}

candidates candidates_at(session& cli, const grammar& program, const grammar_position& place,
                         bool is_option) {
  const auto& command = *place.command;
  candidates words;
  if (is_option) {
    for (const auto* level : {&command, &program}) {
      for (const auto& option : level->options) {
        words.emplace_back(option.name, option.help);
      }
    }
    return words;
  }
  for (const auto& inner : command.commands) {
    words.emplace_back(inner.name, inner.help);
  }
  const auto argument =
      place.arguments < command.arguments.size() ? command.arguments[place.arguments].name : "";
  if (argument == "STUDY") {
    for (const auto& [study, files] : shipped_examples()) {
      words.emplace_back(study, "");
    }
  }
  return argument == "RUN" ? run_candidates(cli) : words;
}

}  // namespace

std::string completions(session& cli, const grammar& program, std::vector<std::string> words) {
  const auto prefix = words.empty() ? "" : words.back();
  words.resize(words.size() - (words.empty() ? 0 : 1));
  grammar_position place{&program};
  for (const auto& word : words) {
    place.pass(word);
    cli.wants_system = cli.wants_system || word == "--system";
  }
  if (place.awaits_value) {
    return "";
  }
  const auto matches = candidates_at(cli, program, place, prefix.starts_with('-'));
  std::string lines;
  for (const auto& [word, help] : std::map(matches.begin(), matches.end())) {
    lines += word.starts_with(prefix) ? fmt::format("{}\t{}\n", word, help) : "";
  }
  return lines;
}

}  // namespace understudy::cli
