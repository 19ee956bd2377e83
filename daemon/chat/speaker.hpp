#pragma once

#include <atomic>

#include "daemon/chat/json_format.hpp"
#include "daemon/chat/live_context.hpp"
#include "daemon/runs/run_manager.hpp"
#include "simulation/prompt_builder.hpp"

namespace understudy::daemon {

/// A character that has passed every check that needs neither a key nor the network.
struct validated_character {
  std::shared_ptr<simulation::prompt_builder> prompt_builder;
  validated_experiment models;

  /// `file` is a character file. Throws `setting_error`.
  static validated_character check(const json& file, const config::home& home);

  const std::string& name() const { return prompt_builder->character().name; }
  /// Throws `input_error` if a model is paid and there is no budget.
  void require_budget(const std::optional<money>& budget) const;
};

/// A request's `user_name`. Throws `setting_error`.
std::optional<std::string> user_name_in(const settings_reader& request);

/// A turn asks for a setting that the character's model does not take.
class unsupported_field : public setting_error {
public:
  using setting_error::setting_error;
};

/// Who pays for a speaker's calls.
struct billing_account {
  std::string account;
  uid_t owner = 0;
  /// Covers all of the account's spending, past and future.
  std::optional<money> budget;
  /// A run whose budget it shares, or "".
  std::string paid_by_run;
};

/// A character that is ready to talk, with its keys, its models and its index. Thread-safe.
class speaker {
public:
  struct turn {
    std::vector<message> conversation;
    /// An equal turn with this label is answered from the journal.
    std::string label;
    std::optional<double> temperature;
    std::optional<std::int64_t> max_tokens;
    std::optional<double> top_p;
    /// These end the reply, as well as the character's own.
    std::vector<std::string> stop;
    double frequency_penalty = 0;
    double presence_penalty = 0;
    std::optional<json_format> format;
    simulation::user_profile user;
  };

  struct turn_result {
    chat_reply reply;
    token_usage usage;
  };

  /// May download models, and pay for embeddings.
  speaker(const actors::engine& engine, const run_manager& runs, validated_character character,
          const billing_account& billing, const progress_sink& report);

  const simulation::character_file& character() const { return prompts_->character(); }

  /// If `on_text` is set, it receives the reply in pieces as they arrive. JSON comes in one piece. Throws
  /// `chat_error`, `unsupported_field` and what `json_format::ask` throws.
  turn_result answer(turn input, const std::function<void(std::string_view)>& on_text) const;

  /// For other calls to the character's model, on the same account.
  live_context context(std::string label) const { return {engine_, account_, std::move(label)}; }

private:
  void check_supported(const turn& input) const;
  chat_reply ask_for_prose(live_context& ctx, chat_request request, const std::vector<std::string>& stop,
                           const std::function<void(std::string_view)>& on_text) const;

  const actors::engine& engine_;
  actors::live_account account_;
  std::shared_ptr<const simulation::prompt_builder> prompts_;
  /// Whether the model's replies start with reasoning that has only a closing tag, so that nothing may be
  /// streamed before that tag. Until `has_replied_`, this is guessed from the model's name.
  mutable std::atomic<bool> reasons_unopened_ = false;
  mutable std::atomic<bool> has_replied_ = false;
  /// Whether a reply has had a thought in tags. A tuned model may later leave out the opening one.
  mutable std::atomic<bool> has_thought_ = false;
};

}  // namespace understudy::daemon
