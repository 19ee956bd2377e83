#pragma once

#include "gateway/billing/accounts.hpp"
#include "gateway/mailbox.hpp"

namespace understudy::gateway {

/// Keeps one batch's record and money consistent between the journal and the in-memory budgets. Its tasks
/// throw `store::store_error` if a commit fails.
class batch_ledger {
public:
  /// `reservation` names the accounts, and its amount is unused.
  batch_ledger(mailbox mailbox, store::journal& journal, tracked_run& run, reservation reservation,
               store::batch_record record)
      : mailbox_{std::move(mailbox)},
        journal_{journal},
        run_{run},
        reservation_{std::move(reservation)},
        record_{std::move(record)} {}

  const store::batch_record& record() const { return record_; }
  tracked_run& run() const { return run_; }

  /// Stores a new batch with its items, whose money has been reserved. The batch must not be submitted before
  /// this returns.
  task<> record_intent(const std::vector<store::batch_item>& items);
  /// For a batch from before a restart: turns the money of its unsettled items back into reservations.
  void reopen();
  task<> record_remote_id(std::string id, bool is_guess);

  /// Whether the journal has this provider's id for another of our batches.
  bool belongs_to_another_batch(const std::string& remote_id) const;

  /// The item, unless it has been settled.
  std::optional<store::batch_item> item(int number) const;
  /// An item's answer and its charge are committed together. Items are committed a few hundred at a time.
  task<> settle(int number, const store::batch_item& item, const decoded& outcome, const route& route);

  /// What happened to the items that have no result.
  enum class remainder { never_sent, unbilled, maybe_billed };
  /// Settles the items that have had no result, and removes the batch.
  task<> close(remainder remaining);

private:
  task<> stage(int number, const store::batch_item& item, store::tally change);
  task<> save();

  mailbox mailbox_;
  store::journal& journal_;
  tracked_run& run_;
  reservation reservation_;
  store::batch_record record_;

  /// These four hold what has been settled and not yet committed.
  std::set<int> staged_;
  store::tally change_;
  std::vector<std::pair<std::string, store::call_record>> uses_;
  store::transaction entry_;
};

}  // namespace understudy::gateway
