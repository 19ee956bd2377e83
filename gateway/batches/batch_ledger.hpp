#pragma once

#include "gateway/accounts.hpp"
#include "gateway/mailbox.hpp"

namespace understudy::gateway {

/// One batch's record and money, kept the same on disk and in the budgets. Commits throw
/// `store::store_error`.
class batch_ledger {
public:
  /// `held` names the accounts, and its amount is unused.
  batch_ledger(mailbox home, store::journal& journal, client& run, gateway::reservation held,
               store::batch_record record)
      : home_{std::move(home)},
        journal_{journal},
        run_{run},
        held_{std::move(held)},
        record_{std::move(record)} {}

  const store::batch_record& record() const { return record_; }
  client& run() const { return run_; }

  /// For a new batch: stores it with its items, whose money has been reserved. Nothing may be submitted
  /// before.
  task<> record_intent(const std::vector<store::batch_item>& items);
  /// For a stored one: makes what its items hold a reservation again.
  void reopen();
  task<> record_remote(std::string id, bool is_guess);

  /// Whether that is known to be the provider's id for another batch of ours.
  bool is_another_batchs(const std::string& remote_id) const;

  /// The item, unless it has been settled.
  std::optional<store::batch_item> item(int number) const;
  /// Each item's answer and charge reach the disk together. They are saved a few hundred at a time.
  task<> settle(int number, const store::batch_item& item, const gateway::decoded& outcome,
                const gateway::route& by);

  enum class remainder { never_sent, unbilled, maybe_billed };
  /// Settles the items that have had no result, and removes the batch.
  task<> close(remainder left);

private:
  task<> stage(int number, const store::batch_item& item, store::tally change);
  task<> save();

  mailbox home_;
  store::journal& journal_;
  client& run_;
  gateway::reservation held_;
  store::batch_record record_;

  /// What has been settled and not yet saved.
  std::set<int> staged_;
  store::tally change_;
  std::vector<std::pair<std::string, store::call_record>> uses_;
  store::transaction entry_;
};

}  // namespace understudy::gateway
