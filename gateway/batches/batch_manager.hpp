#pragma once

#include <unordered_map>

#include "gateway/batches/batch_job.hpp"

namespace understudy::gateway {

/// Gathers the calls of runs with `batch = true` into batches, and says when to ask for them again.
class batch_manager {
public:
  batch_manager(const mailbox& home, gateway_dependencies world, accounts& books,
                gateway::scheduler& scheduler)
      : home_{home}, journal_{world.journal}, sender_{home, world}, books_{books}, scheduler_{scheduler} {}

  /// Takes up the owner's stored batches for that model at that address, whichever runs they are of.
  void open(const std::string& run, uid_t owner, const std::shared_ptr<const gateway::route>& route);
  /// The run's client has been closed.
  void close(const std::string& run);

  /// For a call that has no answer yet: it is parked, or a batch has failed it. Nothing if it is neither for
  /// a batch nor in one.
  std::optional<call_failure> take(client& run, const call& order);

  /// Whether `take` would park the call with this key, though it is for no batch.
  bool holds(const std::string& key) const;

  /// Calls outside batches have given back money. Runs that wait for room are told, but not too often.
  void announce_room_soon();
  std::size_t being_submitted() const;

  std::function<void()> on_settled;

private:
  /// A batch that is still being filled.
  struct draft {
    store::batch_record record;
    gateway::reservation held;
    std::shared_ptr<const gateway::route> route;
    std::vector<store::batch_item> items;
    std::vector<std::string> encoded;
    std::int64_t bytes = 0;
    gateway::clock::time_point last_added;
  };

  /// One run's batches for one model.
  struct lane {
    uid_t owner = 0;
    std::optional<draft> filling;
    /// Of its draft and its batches, and the most that the provider seems to queue.
    std::int64_t input_tokens = 0;
    std::optional<std::int64_t> input_tokens_max;
    std::optional<std::int64_t> stated_tokens_max;
    int fruitless_batches = 0;
    bool has_answers = false;
    /// Calls added since a batch last ended. They are limited until there are answers.
    std::int64_t trial_calls = 0;
  };

  struct setback {
    int count = 0;
    std::string message;
  };

  std::optional<std::string> add_to_draft(client& run, const call& order);
  task<> submit_when_quiet(lane& from, std::string batch);
  void submit(lane& from);
  task<> follow(std::shared_ptr<batch_job> job, std::vector<store::batch_item> new_items);
  void announce_end(const std::string& batch);
  bool note_faults(const store::batch_record& batch, const batch_ending& ended);
  task<> wait_for_queue(lane& own, const store::batch_record& batch, gateway::fault refusal);
  void pause_for(const store::batch_record& batch, const gateway::fault& met);
  task<> learn_from(const store::batch_record& batch, batch_ending ended);

  mailbox home_;
  store::journal& journal_;
  attempt_sender sender_;
  accounts& books_;
  gateway::scheduler& scheduler_;
  std::map<std::pair<std::string, std::string>, lane> lanes_;
  std::map<std::string, std::shared_ptr<batch_job>> jobs_;
  /// The batch of each call that is not yet on disk as part of it.
  std::unordered_map<std::string, std::string> drafted_;
  /// Calls that batches have failed, until their units are told. Asking again after a restart costs nothing.
  std::unordered_map<std::string, setback> setbacks_;
  bool room_is_wanted_ = false;
  task_scope tasks_;
};

}  // namespace understudy::gateway
