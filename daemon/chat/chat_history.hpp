#pragma once

#include <mutex>
#include <shared_mutex>

#include "daemon/chat/recall.hpp"
#include "store/journal.hpp"

namespace understudy::daemon {

/// The stored form of a conversation, without its turns. See docs/store.md.
struct conversation_record {
  /// Its calls' labels are made of these three, so that asking again gets a new answer.
  std::string label;
  int empty_replies = 0;
  int edits = 0;
  /// Those before the first turn: the greeting, or all that an early release stored.
  std::vector<message> messages;
  int turns = 0;
  std::string user_name;
  bool has_memory = true;
  /// How many of the first messages have been read for facts.
  std::size_t learnt = 0;
  /// How many of the first messages no model may see again. It never exceeds `learnt`.
  std::size_t hidden = 0;

  std::size_t count_messages() const { return messages.size() + (2 * static_cast<std::size_t>(turns)); }
};

UNDERSTUDY_JSON_MEMBERS(conversation_record, label, empty_replies, edits, messages, turns, user_name,
                        has_memory, learnt, hidden)

struct stored_conversation {
  /// From 1, or 0 if it is not stored yet.
  int number = 0;
  conversation_record record;
  /// All of them, hidden or not.
  std::vector<message> messages;

  bool has_turn() const { return messages.size() >= 2 && messages.end()[-2].speaker == role::user; }
};

/// All that one user and one character have said, and the facts learnt from it. Each change is one commit.
/// There must be one object for each holder and person. Thread-safe.
class chat_history {
public:
  /// Beyond this the oldest go, and quotes before the others.
  static constexpr std::size_t facts_max = 5000;

  chat_history(store::journal& journal, std::string holder, std::string who)
      : journal_{journal}, holder_{std::move(holder)}, who_{std::move(who)} {}

  int count_conversations() const;
  conversation_record record(int number) const;
  stored_conversation read(int number) const;
  /// Oldest first.
  std::vector<fact> facts() const;

  /// Adds a message and its reply, or with no messages counts an empty reply. Returns the conversation's
  /// number, which it gets here if it had none. Takes the user's name from `chat`.
  int add_turn(const stored_conversation& chat, const std::vector<message>& turn);
  /// The conversation must have a turn.
  void replace_last_turn(const stored_conversation& chat, const std::vector<message>& turn);
  /// Also removes the facts that may come from it.
  void remove_last_turn(int number);

  /// Records that the messages in [from, to) have been read. Returns false, and changes nothing, if another
  /// client has read them meanwhile.
  bool add_facts(int number, std::size_t from, std::size_t to, std::vector<fact> added);
  /// Removes the matching facts, and hides every message so far: any of them may mention one.
  void forget(const std::function<bool(const fact&)>& matches);

  /// Held shared while a model reads messages or facts, and alone while any are taken back. So a reply that
  /// is on its way cannot bring back what has been erased.
  std::shared_mutex edit_mutex;

private:
  conversation_record record_in(const store::reader& journal, int number) const;
  void pop_turn(int number, conversation_record& record, store::transaction& changes) const;
  void commit(int number, const conversation_record& record, store::transaction changes);

  store::journal& journal_;
  std::string holder_;
  std::string who_;
  std::mutex write_mutex_;
};

}  // namespace understudy::daemon
