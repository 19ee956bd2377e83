#pragma once

#include "gateway/batches/batch_api.hpp"
#include "gateway/batches/batch_ledger.hpp"
#include "gateway/sending/attempt_sender.hpp"

namespace understudy::gateway {

struct batch_outcome {
  std::int64_t answers = 0;
  /// The key and the fault of each call that failed.
  std::vector<std::pair<std::string, fault>> faults;
  /// Why the provider refused the whole batch.
  std::optional<fault> refusal;
};

/// The state machine of one batch: submits it, searches the provider's list if the reply to the submission
/// was lost, polls it, and collects its results. A batch is never submitted while the provider may already
/// have it.
class batch_job {
public:
  /// A batch that is resumed after a restart has no `encoded_calls`.
  batch_job(mailbox mailbox, const attempt_sender& sender, batch_ledger ledger,
            std::shared_ptr<const route> route, std::vector<std::string> encoded_calls);

  batch_ledger& ledger() { return ledger_; }
  bool is_being_submitted() const { return !encoded_calls_.empty() && !in_doubt_; }

  /// Ends the job's sleep, so that it checks its run and its provider now, by the new route if there is one.
  void wake(std::shared_ptr<const route> route = nullptr);

  /// Registers another run that waits for answers in this batch, and so pauses with the batch's own run.
  void add_waiting_run(tracked_run& waiting_run);

  /// Returns when every call of the batch is settled on disk. Throws `store::store_error`.
  task<batch_outcome> run();

private:
  using step_result = expected<void, fault>;

  task<step_result> next_step();
  task<step_result> submit();
  task<step_result> search();
  task<step_result> poll();
  task<step_result> collect_results(remote_batch batch);
  task<> settle_result_line(std::string_view line, std::int64_t& foreign_results);
  task<> settle(int number, decoded outcome);
  task<> handle_fault(fault fault);
  task<> finish(batch_ledger::remainder remaining);

  task<expected<json, fault>> fetch(http_request request);
  http_request batch_request(std::string method, std::string_view suffix) const;
  bool may_be_ours(const remote_batch& listed) const;
  oneshot<ack> interruptible_sleep(clock::duration duration);

  mailbox mailbox_;
  const attempt_sender& sender_;
  batch_ledger ledger_;
  std::shared_ptr<const route> route_;
  const batch_api& api_;
  std::vector<std::string> encoded_calls_;
  std::string file_id_;

  /// The provider may have the batch, under an id that we do not know.
  bool in_doubt_;
  std::optional<clock::time_point> in_doubt_since_;
  std::set<std::string> foreign_ids_;
  std::set<tracked_run*> waiting_runs_;
  bool cancel_was_sent_ = false;
  bool is_finished_ = false;

  clock::time_point polling_since_ = mailbox_.now();
  call_history history_;
  queue_health health_;
  std::function<void(ack)> end_sleep_;
  batch_outcome outcome_;
};

}  // namespace understudy::gateway
