#pragma once

#include <list>
#include <mutex>

#include "api/chat.hpp"
#include "daemon/chat/chat_history.hpp"
#include "daemon/chat/fact_learner.hpp"

namespace understudy::daemon {

/// The character that a request names.
struct chat_partner {
  /// A character file.
  json file;
  /// Empty unless the character comes from a run: the run, and which of its respondents.
  std::string run;
  std::string who;
};

/// The conversations of `understudy chat`. Each is stored after every turn, and a few are open in memory.
/// Thread-safe.
class conversations {
public:
  /// For each user. Opening one more closes their oldest, which can be opened again.
  static constexpr std::size_t open_max = 16;

  struct open_options {
    /// Default: the latest conversation.
    std::optional<int> number;
    bool is_new = false;
    /// Default: the last budget that was set, or else what the run has left.
    std::optional<money> budget;
    /// Default: the name in that conversation, or for a new one in the latest.
    std::optional<std::string> user_name;
    /// Whether a new conversation uses the long-term memory and adds to it.
    bool has_memory = true;
  };

  using text_sink = std::function<void(std::string_view)>;

  conversations(actors::engine& engine, const run_manager& runs, config::home home)
      : engine_{engine}, runs_{runs}, home_{std::move(home)} {}

  api::open_conversation open(uid_t owner, const chat_partner& partner, const open_options& options,
                              const progress_sink& report);
  api::message_reply send(uid_t owner, const std::string& id, const std::string& text,
                          const text_sink& on_text);
  /// Replaces the last reply with a new one. If there is none, the old one stays.
  api::message_reply retry(uid_t owner, const std::string& id, const text_sink& on_text);
  /// Takes back the last message, its reply and what was learnt from it. Returns the messages that are left.
  std::vector<message> undo(uid_t owner, const std::string& id);
  /// What the character remembers, once it has read every message so far.
  api::memory memory(uid_t owner, const std::string& id);
  /// Erases the facts with these texts, or else all, and keeps every message so far out of later prompts.
  /// Calls no model.
  api::memory forget(uid_t owner, const std::string& id, const std::optional<std::set<std::string>>& texts);
  /// Makes each conversation use the current settings when it is reopened. Turns in progress are unaffected.
  void close_all();

private:
  struct conversation {
    std::string id;
    /// A run, or what stands for a character file and its user. So no two users share one.
    std::string holder;
    std::shared_ptr<chat_history> history;
    /// 0 until the conversation is first stored, with the record `opening`.
    int number = 0;
    conversation_record opening;
    billing_account billing;
    std::optional<daemon::speaker> speaker;
    std::mutex turn_mutex;
    bool has_read_other_conversations = false;

    /// Read each time, since another client may have changed it.
    stored_conversation read() const;
  };

  std::shared_ptr<conversation> find(uid_t owner, const std::string& id);
  std::shared_ptr<chat_history> history_of(const std::string& holder, const std::string& who);
  void set_budget(conversation& chat, const chat_partner& partner, const open_options& options) const;
  api::spending spending(const conversation& chat) const;
  api::memory describe_memory(const conversation& chat) const;
  /// Gets and stores the reply to `text`, which follows the messages of `stored`.
  api::message_reply take_turn(conversation& chat, stored_conversation stored, const std::string& text,
                               bool replaces_last, const text_sink& on_text) const;

  actors::engine& engine_;
  const run_manager& runs_;
  config::home home_;
  std::mutex mutex_;
  /// Newest first.
  std::list<std::shared_ptr<conversation>> open_;
  std::map<std::pair<std::string, std::string>, std::weak_ptr<chat_history>> histories_;
};

}  // namespace understudy::daemon
