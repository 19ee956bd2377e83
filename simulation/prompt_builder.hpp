#pragma once

#include "metrics/vector_index.hpp"
#include "simulation/character_file.hpp"
#include "simulation/context.hpp"
#include "simulation/prompts.hpp"

namespace understudy::simulation {

/// The paper's, for replies that people read.
inline constexpr double reply_temperature = 0.8;

/// What the template "reply" is given.
prompt_variables reply_template();

/// A portrait whose lines and documents can be searched. The study, `chat` and `serve` all get their prompts
/// here, so that what was tested is what is used. Safe to share among threads.
class prompt_builder {
public:
  /// Throws `setting_error` if the portrait's template is no good.
  explicit prompt_builder(character_file who);

  /// Embeds and indexes all that can be retrieved.
  static task<std::shared_ptr<const prompt_builder>> prepare(model_context& ctx,
                                                             std::shared_ptr<prompt_builder> fresh);

  const character_file& who() const { return who_; }

  /// For the reply that follows the conversation: what is most like the user's last message, the rules, and
  /// as much of the conversation as it remembers.
  task<chat_request> request(model_context& ctx, std::vector<message> conversation,
                             std::vector<std::string> rules) const;

private:
  task<json> retrieve(model_context& ctx, std::string query) const;

  character_file who_;
  prompt_set prompts_;
  /// The dialogues, and then the documents.
  std::optional<metrics::vector_index> index_;
};

/// The latest messages that fit in that many tokens, and at least the last. System messages always stay, and
/// what is cut short starts with the user.
std::vector<message> remembered(std::vector<message> conversation, std::size_t tokens_max);

}  // namespace understudy::simulation
