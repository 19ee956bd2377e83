#include "datasets/dialogues.hpp"

#include <re2/re2.h>

#include <set>

#include "core/error.hpp"
#include "core/text.hpp"
#include "datasets/card_macros.hpp"
#include "datasets/cells.hpp"

namespace understudy::datasets {
namespace {

constexpr std::size_t speakers_listed_max = 12;

/// Keeps the name of a log's user out of the character. "You" is SillyTavern's old default, and no name.
std::string with_user_macro(std::string text, const std::string& name) {
  if (!name.empty() && name != "You") {
    const auto* const edge = is_ascii(name) ? R"(\b)" : "";
    RE2::GlobalReplace(&text, edge + RE2::QuoteMeta(name) + edge, user_macro);
  }
  return text;
}

/// Pairs each of the character's turns with the turn before it. One speaker's messages in a row are one turn.
class turn_pairer {
public:
  turn_pairer(std::string_view speaker, std::string_view alias,
              const std::function<void(dialogue_pair)>& visit)
      : character_names_{"assistant", "gpt", "bot", "model", "char", "ai", folded(speaker), folded(alias)},
        visit_{visit} {}

  /// Takes a message's row, and says whether it was used. In SillyTavern's logs `is_user` marks the user,
  /// whatever their name, and `is_system` a notice or a message that was hidden from the model.
  bool add(const row& input) {
    const auto is_set = [&](std::string_view column) {
      return std::ranges::any_of(input.others, [&](const named_cell& cell) {
        return cell.column == column && parse_flag(cell.text) == true;
      });
    };
    if (is_set("is_user")) {
      user_name_ = input.cells[2];
    }
    const auto speaker = is_set("is_user") ? "user" : input.cells[2];
    if (!is_set("is_system")) {
      add(fmt::format("{}/{}", input.list, input.cells[6]), speaker, input.cells[3]);
      return true;
    }
    if (speaker == "user" || character_names_.contains(folded(speaker))) {
      end_turn();  // What follows does not answer what came before.
    }
    return false;
  }

  void add(const std::string& conversation, std::string_view speaker, std::string_view text) {
    const auto folded_speaker = folded(speaker);
    if (folded_speaker == "system" || folded_speaker == "developer" || folded_speaker == "tool") {
      return;
    }
    const bool is_character = character_names_.contains(folded_speaker);
    if (std::exchange(conversation_, conversation) != conversation ||
        (!is_character && folded_speaker != last_speaker_)) {
      end_turn();
    }
    auto& turn_text = is_character ? current_.response : current_.prompt;
    turn_text.append(turn_text.empty() ? "" : "\n").append(text);
    last_speaker_ = folded_speaker;
    if (!is_character && others_.size() < speakers_listed_max) {
      others_.emplace(speaker);
    }
  }

  void end_turn() {
    if (auto ended = std::exchange(current_, {}); !ended.response.empty()) {
      visit_({with_user_macro(std::move(ended.prompt), user_name_),
              with_user_macro(std::move(ended.response), user_name_)});
    }
  }

  std::vector<std::string> others() const { return {others_.begin(), others_.end()}; }

private:
  std::set<std::string> character_names_;
  const std::function<void(dialogue_pair)>& visit_;
  std::string conversation_;
  std::string last_speaker_;
  /// What a SillyTavern log calls its user.
  std::string user_name_;
  std::set<std::string> others_;
  dialogue_pair current_;
};

/// Unlike an id, a date or a name, it has several words or ends as a sentence does.
bool is_prose(const named_cell& cell) {
  static const RE2 prose{R"((?:\pL\S*\s+){3}\pL|\pL[.!?。！？]$|\p{Hiragana}{3})"};
  return RE2::PartialMatch({cell.text.data(), cell.text.size()}, prose);
}

/// The first line of one of SillyTavern's logs.
bool is_log_header(const row& input) {
  return std::ranges::count(input.others, "character_name", &named_cell::column) > 0 &&
         std::ranges::count(input.others, "user_name", &named_cell::column) > 0;
}

/// Whether the file has pairs by several characters. Refuses one in which none of them is `speaker`.
bool has_several_characters(const data_file& file, const column_map& columns, std::string_view speaker) {
  std::set<std::string> names;
  bool has_speaker = false;
  read_table(file, dialogue_layout(), columns, [&](const row& input) {
    if (!input.cells[1].empty() && !input.cells[4].empty()) {
      has_speaker |= folded(input.cells[4]) == folded(speaker);
      if (names.size() < speakers_listed_max) {
        names.emplace(input.cells[4]);
      }
    }
  });
  if (names.size() > 1 && !has_speaker) {
    throw input_error{"{} has no pair by {}. Set character.name to one of its characters: {}.", file.name,
                      speaker, join(std::vector(names.begin(), names.end()), ", ")};
  }
  return names.size() > 1;
}

}  // namespace

const table_layout& dialogue_layout() {
  static const table_layout layout{
      .fields = {{"prompt",
                  {"prompt", "question", "instruction", "input", "user", "human", "customer", "client",
                   "query"}},
                 {"response", {"response", "completion", "reply", "answer", "output", "assistant"}},
                 {"role", {"role", "from", "speaker", "character", "name"}},
                 {"content", {"content", "value", "text", "utterance", "message", "line", "mes"}},
                 {"character", {"character"}},
                 {"input", {"input"}},
                 {"conversation", {"conversation_id", "conversation", "dialogue_id", "chat_id"}}},
      .row_lists = {"messages", "conversations", "dialogues", "turns", "pairs", "data", "rows", "records"},
      .keeps_other_columns = true};
  return layout;
}

std::size_t read_dialogues(const data_file& file, const column_map& columns, std::string_view speaker,
                           const std::function<void(dialogue_pair)>& visit, std::string_view alias) {
  std::size_t pairs = 0;
  std::size_t unused = 0;
  const std::function emit = [&](dialogue_pair pair) {
    ++pairs;
    visit(std::move(pair));
  };
  const bool has_others = has_several_characters(file, columns, speaker);
  bool has_prompts = false;
  std::string unread_prose;
  turn_pairer turns{speaker, alias, emit};
  read_table(file, dialogue_layout(), columns, [&](const row& input) {
    const auto [prompt, response, role, content] =
        std::tuple{input.cells[0], input.cells[1], input.cells[2], input.cells[3]};
    const auto [character, task_input] = std::pair{input.cells[4], input.cells[5]};
    if (!response.empty() && (!has_others || character.empty() || folded(character) == folded(speaker))) {
      has_prompts = has_prompts || !prompt.empty();
      if (const auto prose = std::ranges::find_if(input.others, is_prose); prose != input.others.end()) {
        unread_prose = prose->column;
      }
      // An instruction may have its input beside it.
      emit({task_input.empty() || task_input == prompt ? std::string{prompt}
                                                       : fmt::format("{}\n{}", prompt, task_input),
            std::string{response}});
    } else if (prompt.empty() && response.empty() && !role.empty() && !content.empty()) {
      unused += turns.add(input) ? 0 : 1;
    } else if (is_log_header(input)) {
      turns.end_turn();
    } else {
      ++unused;
    }
  });
  turns.end_turn();
  if (!has_prompts && !unread_prose.empty()) {
    throw input_error{
        "{} has responses but no column for prompt. If \"{}\" holds what they answer, name it in the "
        "experiment, and otherwise remove it:\n  [data.columns]\n  prompt = \"{}\"",
        file.name, printable(unread_prose), printable(unread_prose)};
  }
  if (pairs == 0 && !turns.others().empty()) {
    throw input_error{
        "{} has no line by the assistant or by {}. Set character.name to one of its speakers: {}.", file.name,
        speaker, join(turns.others(), ", ")};
  }
  if (pairs == 0) {
    throw input_error{
        "{} has no row with a response, and no chat messages. Name its columns in the experiment:\n"
        "  [data.columns]\n  prompt = \"COLUMN\"\n  response = \"COLUMN\"",
        file.name};
  }
  return unused;
}

}  // namespace understudy::datasets
