#pragma once

#include "core/chat.hpp"
#include "core/settings_table.hpp"
#include "datasets/dialogues.hpp"

namespace understudy::simulation {

/// The `max_tokens` of a character whose file gives none.
inline constexpr std::int64_t default_reply_tokens = 400;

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
/// describes.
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
  /// Whether the model writes private thoughts between <thinking> tags, which may be anywhere in a line.
  bool thinks = false;

  /// Throws `setting_error`.
  static character_file parse(const json& file);
  /// Sets `model_settings` from an experiment.
  void set_model_settings(const json& experiment);

  bool retrieves() const {
    return (retrieval.dialogues > 0 && !dialogues.empty()) || (retrieval.documents > 0 && !documents.empty());
  }
};

void to_json(json& out, const character_file& character);

}  // namespace understudy::simulation
