#pragma once

#include "metrics/vector_index.hpp"
#include "simulation/character_file.hpp"
#include "simulation/context.hpp"
#include "simulation/prompts.hpp"

namespace understudy::simulation {

/// The temperature of a character's replies, as in the paper that docs/character.md cites.
inline constexpr double reply_temperature = 0.8;

/// The variables of the template "reply".
prompt_variables reply_template();

/// Whom a character is talking to.
struct user_profile {
  /// It fills `{{user}}` in the character's texts. If it is empty, they say "User".
  std::string name;
  /// What the character remembers of them.
  std::vector<std::string> facts;
};

/// Builds the prompt for a character's next reply, with retrieval from its dialogues and documents. The
/// study, `chat` and `serve` all use it, so the tested prompt is the deployed one. Safe to share among
/// threads.
class prompt_builder {
public:
  /// Throws `input_error` if the character's template or lore is invalid.
  explicit prompt_builder(character_file character);

  /// Embeds and indexes the dialogues and documents. Call it once, before `request`.
  static task<std::shared_ptr<const prompt_builder>> prepare(model_context& ctx,
                                                             std::shared_ptr<prompt_builder> builder);

  const character_file& character() const { return character_; }

  /// The request for the next reply. It holds the rules, the texts nearest to the user's last message, the
  /// lore whose keys occur, and as much of the conversation as `memory_tokens` allows. What is known of
  /// `user` follows the template "reply", so a character with a template of its own is told it too.
  task<chat_request> request(model_context& ctx, std::vector<message> conversation,
                             std::vector<std::string> rules, user_profile user = {}) const;

private:
  task<json> retrieve(model_context& ctx, std::string query) const;
  std::vector<std::string> lore_for(const std::vector<message>& conversation,
                                    const std::string& user_name) const;

  character_file character_;
  prompt_set prompts_;
  datasets::lore_matcher lore_;
  /// The dialogues, and then the documents.
  std::optional<metrics::vector_index> index_;
};

/// The latest messages that fit in `tokens_max`, and at least the last. System messages always stay. A
/// truncated conversation starts with a user message.
std::vector<message> recent_messages(std::vector<message> conversation, std::size_t tokens_max);

}  // namespace understudy::simulation
