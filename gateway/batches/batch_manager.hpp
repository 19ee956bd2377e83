#pragma once

#include <unordered_map>

#include "gateway/batches/batch_job.hpp"

namespace understudy::gateway {

/// Groups the calls of runs with `batch = true` into batches, and tells runs when to ask again.
class batch_manager {
public:
  batch_manager(const mailbox& mailbox, gateway_dependencies dependencies, accounts& accounts,
                scheduler& scheduler)
      : mailbox_{mailbox},
        journal_{dependencies.journal},
        sender_{mailbox, dependencies},
        accounts_{accounts},
        scheduler_{scheduler} {}

  /// Prepares the run's queue for the model, and resumes the owner's stored batches for that model and
  /// address, whichever run they belong to.
  void open(const std::string& run, uid_t owner, const std::shared_ptr<const route>& route);
  /// Wakes the jobs of a run that has been closed, so that they cancel their batches.
  void close(const std::string& run);

  /// For a call with no stored answer. Parks it until its batch ends, adding it to a batch if need be, or
  /// returns the failure that batches gave it. Returns nothing if the call is to be sent directly.
  std::optional<call_failure> park(tracked_run& run, const call& call);

  /// Whether the call with this key is in a draft or a batch.
  bool holds(const std::string& key) const;

  /// Tells runs that wait for room that direct calls have released money. A delay limits how often.
  void announce_room_soon();
  std::size_t being_submitted() const;

  /// Called when a batch has ended and released its reservations.
  std::function<void()> on_settled;

private:
  /// A batch that is still being filled.
  struct draft {
    store::batch_record record;
    gateway::reservation reservation;
    std::shared_ptr<const gateway::route> route;
    std::vector<store::batch_item> items;
    std::vector<std::string> encoded;
    std::int64_t bytes = 0;
    clock::time_point last_added;
  };

  /// One run's batches for one model.
  struct batch_queue {
    uid_t owner = 0;
    std::optional<draft> open_draft;
    /// The tokens in the draft and open batches, and the provider's queue limit as inferred and as stated.
    std::int64_t input_tokens = 0;
    std::optional<std::int64_t> input_tokens_max;
    std::optional<std::int64_t> stated_tokens_max;
    int unproductive_batches = 0;
    bool has_answers = false;
    /// Calls added since a batch last ended. They are limited until there are answers.
    std::int64_t calls_before_answers = 0;
  };

  struct batch_failure {
    int count = 0;
    std::string message;
  };

  std::optional<std::string> add_to_draft(tracked_run& run, const call& call);
  task<> submit_when_quiet(batch_queue& queue, std::string batch);
  void submit(batch_queue& queue);
  task<> run_job(std::shared_ptr<batch_job> job, std::vector<store::batch_item> new_items);
  /// Has the calls that wait for room try again in a moment, though no batch may have ended.
  void announce_room_after_pause();
  void announce_end(const std::string& batch);
  bool record_faults(const store::batch_record& batch, const batch_outcome& outcome);
  task<> wait_for_provider_queue(batch_queue& queue, const store::batch_record& batch, fault refusal);
  void pause_for(const store::batch_record& batch, const fault& fault);
  task<> apply_outcome(const store::batch_record& batch, batch_outcome outcome);

  mailbox mailbox_;
  store::journal& journal_;
  attempt_sender sender_;
  accounts& accounts_;
  scheduler& scheduler_;
  std::map<std::pair<std::string, std::string>, batch_queue> queues_;
  std::map<std::string, std::shared_ptr<batch_job>> jobs_;
  /// By call key: the batch of each call that is not yet stored as one of its items.
  std::unordered_map<std::string, std::string> drafted_;
  /// By call key, until the unit is told. Not stored, since failing again after a restart costs nothing.
  std::unordered_map<std::string, batch_failure> failures_;
  bool calls_wait_for_room_ = false;
  bool is_announcement_due_ = false;
  task_scope tasks_;
};

}  // namespace understudy::gateway
