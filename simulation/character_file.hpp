#pragma once

#include "core/chat.hpp"
#include "core/settings_table.hpp"
#include "datasets/dialogues.hpp"
#include "datasets/lorebook.hpp"

namespace understudy::simulation {

/// The `max_tokens` of a character whose file gives none.
inline constexpr std::int64_t default_reply_tokens = 400;

inline constexpr std::int64_t lore_tokens_max = 10'000'000;

/// How much retrieved text and conversation history a prompt holds.
struct retrieval_limits {
  std::size_t dialogues = 5;
  std::size_t documents = 3;
  /// The limit on the conversation so far. The latest message is never cut.
  std::size_t memory_tokens = 3000;

  static const settings_table<retrieval_limits>& table();
  /// Ignores the other settings in `values`.
  static retrieval_limits parse(const settings_reader& values);
};

/// Everything that a model needs to play a character. As JSON it is a character file, which docs/chat.md
/// describes. Its texts may hold `datasets::user_macro`: see `with_user_name`.
struct character_file {
  std::string name;
  std::string description;
  std::string greeting;
  /// `model`, and any of `max_tokens`, `temperature`, `reasoning_effort` and `language`.
  json model_settings = json::object();
  std::string embedding_model;
  retrieval_limits retrieval;
  std::vector<std::string> rules;
  /// The template "reply". If empty, the built-in one.
  std::string prompt;
  /// Messages that start every conversation, and are never dropped from a prompt.
  std::vector<message> opening;
  std::vector<datasets::dialogue_pair> dialogues;
  std::vector<std::string> documents;
  std::vector<datasets::lore_entry> lore;
  /// The limit on the lore in one prompt.
  std::size_t lore_tokens = 2000;

  /// Throws `setting_error`.
  static character_file parse(const json& file);
  /// Sets `model_settings` from an experiment.
  void set_model_settings(const json& experiment);

  bool retrieves() const {
    return (retrieval.dialogues > 0 && !dialogues.empty()) || (retrieval.documents > 0 && !documents.empty());
  }
};

/// One of a character's texts, such as its greeting, with the user's name in it. If `name` is empty, that is
/// "User".
std::string with_user_name(std::string_view text, std::string_view name);

void to_json(json& out, const character_file& character);

}  // namespace understudy::simulation
