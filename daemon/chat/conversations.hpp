#pragma once

#include <list>
#include <mutex>

#include "api/chat.hpp"
#include "daemon/chat/speaker.hpp"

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
  };

  conversations(actors::engine& engine, const run_manager& runs, config::home home)
      : engine_{engine}, runs_{runs}, home_{std::move(home)} {}

  api::open_conversation open(uid_t owner, const chat_partner& partner, const open_options& options,
                              const progress_sink& report);
  api::message_reply send(uid_t owner, const std::string& id, const std::string& text,
                          const std::function<void(std::string_view)>& on_text);
  /// Makes each conversation use the current settings when it is reopened. Turns in progress are unaffected.
  void close_all();

private:
  struct conversation {
    std::string id;
    /// The key in the store. `number` is 0 until the conversation is first stored.
    std::string holder;
    std::string who;
    int number = 0;
    billing_account billing;
    std::optional<daemon::speaker> speaker;
    std::mutex turn_mutex;
    /// The messages in the stored record, followed by those of the first `turns_read` turns.
    std::vector<message> messages;
    int turns_read = 0;
  };

  std::shared_ptr<conversation> find(uid_t owner, const std::string& id);
  void set_budget(conversation& chat, const chat_partner& partner, const open_options& options) const;
  /// Rereads the stored record, since another client may have added turns, and updates `chat.messages`.
  json refresh(conversation& chat) const;
  /// Stores a turn's messages, or with none counts an empty reply.
  void add_turn(conversation& chat, const std::vector<message>& messages);

  actors::engine& engine_;
  const run_manager& runs_;
  config::home home_;
  std::mutex mutex_;
  /// Newest first.
  std::list<std::shared_ptr<conversation>> open_;
};

}  // namespace understudy::daemon
