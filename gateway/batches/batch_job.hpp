#pragma once

#include "gateway/batches/batch_api.hpp"
#include "gateway/batches/batch_ledger.hpp"
#include "gateway/sending/attempt_sender.hpp"

namespace understudy::gateway {

/// What became of a batch.
struct batch_ending {
  std::int64_t answers = 0;
  /// The calls that had an error of their own, by key.
  std::vector<std::pair<std::string, gateway::fault>> faults;
  /// Why the batch as a whole came to nothing.
  std::optional<gateway::fault> refusal;
};

/// Sees one batch through: submits it, or finds it if the reply to that was lost, waits for it and harvests
/// it. A batch is never submitted while the provider may already have it.
class batch_job {
public:
  /// `items` are the encoded calls of a new batch. A batch from before a restart has none.
  batch_job(mailbox home, const attempt_sender& carrier, batch_ledger books,
            std::shared_ptr<const gateway::route> route, std::vector<std::string> items);

  batch_ledger& books() { return books_; }
  bool is_being_submitted() const { return !items_.empty() && !in_doubt_; }

  /// Has it look at its run and its provider again now, by a new route if one is given.
  void nudge(std::shared_ptr<const gateway::route> route = nullptr);

  /// Another run waits for some of its answers, and so shares its trouble.
  void join(client& other);

  /// Returns when all of the batch is settled on disk. Throws `store::store_error`.
  task<batch_ending> see_through();

private:
  using step_result = expected<void, gateway::fault>;

  task<step_result> next_step();
  task<step_result> submit();
  task<step_result> search();
  task<step_result> poll();
  task<step_result> harvest(gateway::remote_batch ended);
  task<> take_result(std::string_view line, std::int64_t& strangers);
  task<> settle(int number, gateway::decoded outcome);
  task<> endure(gateway::fault met);
  task<> finish(batch_ledger::remainder left);

  task<expected<json, gateway::fault>> fetch(http_request request);
  http_request about_batch(std::string method, std::string_view rest) const;
  bool may_be_ours(const gateway::remote_batch& listed) const;
  oneshot<ack> rest(gateway::clock::duration length);

  mailbox home_;
  const attempt_sender& sender_;
  batch_ledger books_;
  std::shared_ptr<const gateway::route> route_;
  const gateway::batch_api& api_;
  std::vector<std::string> items_;
  std::string file_id_;

  /// The provider may have it, under an id that we do not know.
  bool in_doubt_;
  std::optional<gateway::clock::time_point> in_doubt_since_;
  std::set<std::string> strangers_;
  std::set<client*> waiting_runs_;
  bool cancel_was_sent_ = false;
  bool is_over_ = false;

  gateway::clock::time_point watched_since_ = home_.now();
  gateway::call_history history_;
  gateway::track_record record_;
  std::function<void(ack)> end_rest_;
  batch_ending ending_;
};

}  // namespace understudy::gateway
