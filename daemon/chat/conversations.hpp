#pragma once

#include <list>
#include <mutex>

#include "api/chat.hpp"
#include "daemon/chat/speaker.hpp"

namespace understudy::daemon {

/// Whom a request wants to talk to.
struct talk_partner {
  /// A character file.
  json file;
  /// If it comes from a run: the run, and which of its people.
  std::string run;
  std::string who;
};

/// The conversations of `understudy chat`. Each is stored after every turn, and a few are open in memory.
/// Safe to use from any thread.
class conversations {
public:
  /// For each user. Opening one more closes their oldest, which can be opened again.
  static constexpr std::size_t open_max = 16;

  struct wish {
    /// Without one, the latest.
    std::optional<int> number;
    bool is_new = false;
    /// Without one, the last that was given; or else what the run has left.
    std::optional<money> budget;
  };

  conversations(actors::engine& engine, const run_manager& runs, config::home home)
      : engine_{engine}, runs_{runs}, home_{std::move(home)} {}

  api::open_conversation open(uid_t owner, const talk_partner& with, const wish& wanted,
                              const progress_sink& report);
  api::message_reply say(uid_t owner, const std::string& id, const std::string& text,
                         const std::function<void(std::string_view)>& take);
  /// So that each is planned afresh when it is opened again. Turns under way end as they began.
  void close_all();

private:
  struct open_one {
    std::string id;
    /// Where it is stored. The number is 0 until it has been.
    std::string holder;
    std::string who;
    int number = 0;
    billing_account pays;
    std::optional<speaker> voice;
    std::mutex one_turn_at_a_time;
    /// Those of its first `turns_read` turns, after any that its record holds.
    std::vector<message> messages;
    int turns_read = 0;
  };

  std::shared_ptr<open_one> find(uid_t owner, const std::string& id);
  void set_budget(open_one& talk, const talk_partner& with, const wish& wanted) const;
  /// Reads it afresh, since another terminal may have it open too, and brings `talk.messages` up to date.
  json record_of(open_one& talk) const;
  /// Stores a turn's messages, or with none counts an empty reply.
  void add_turn(open_one& talk, const std::vector<message>& messages);

  actors::engine& engine_;
  const run_manager& runs_;
  config::home home_;
  std::mutex mutex_;
  /// Newest first.
  std::list<std::shared_ptr<open_one>> open_;
};

}  // namespace understudy::daemon
