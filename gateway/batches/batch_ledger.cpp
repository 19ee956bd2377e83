#include "gateway/batches/batch_ledger.hpp"

namespace understudy::gateway {
namespace {

/// Small commits let the gateway handle other messages in between.
constexpr std::size_t items_per_commit = 256;

}  // namespace

task<> batch_ledger::record_intent(const std::vector<store::batch_item>& items) {
  entry_.put_batch(record_);
  store::tally intent{.calls_sent = record_.size, .calls_in_batches = record_.size};
  for (int number = 0; const auto& item : items) {
    entry_.put_batch_item(record_.id, number++, item);
    intent.in_batches += item.reserved;
  }
  add_to_totals(entry_, reservation_, intent);
  reservation_.run->calls.settle(record_.size, record_.size);
  return save();
}

void batch_ledger::reopen() {
  for (int number = 0; number < record_.size; ++number) {
    if (const auto unsettled = item(number)) {
      reservation_.run->funds.reopen(unsettled->reserved);
      reservation_.day->funds.reopen(unsettled->reserved);
    }
  }
}

task<> batch_ledger::record_remote_id(std::string id, bool is_guess) {
  record_.remote_id = std::move(id);
  record_.is_guess = is_guess;
  entry_.put_batch(record_);
  return save();
}

bool batch_ledger::belongs_to_another_batch(const std::string& remote_id) const {
  return std::ranges::any_of(journal_.latest().batches(), [&](const auto& other) {
    return other.remote_id == remote_id && !other.is_guess;
  });
}

std::optional<store::batch_item> batch_ledger::item(int number) const {
  return staged_.contains(number) ? std::nullopt : journal_.latest().batch_item(record_.id, number);
}

task<> batch_ledger::settle(int number, const store::batch_item& item, const decoded& outcome,
                            const route& route) {
  auto tariff = tariff::of(route, reservation_.day->date(), true);
  if (!record_.price.is_null()) {
    tariff.price = config::price::parse("", record_.price);
  }
  auto charge = charge_for(outcome, item.reserved, tariff);
  charge.calls_asked_again = outcome && item.use.is_repair ? 1 : 0;
  // A run without batches may have bought the same answer meanwhile, and its results depend on that one.
  if (outcome && !journal_.latest().has_answer(item.use.key)) {
    const store::answer_record answer{record_.model,    outcome->reply, outcome->usage,
                                      charge.charged(), outcome->model, record_.base_urls};
    entry_.put_answer(item.use.key, item.request, answer);
  }
  if (outcome) {
    uses_.emplace_back(item.unit, item.use);
  }
  return stage(number, item, charge);
}

task<> batch_ledger::close(remainder remaining) {
  for (int number = 0; number < record_.size; ++number) {
    if (const auto unsettled = item(number)) {
      co_await stage(number, *unsettled,
                     {.calls_sent = remaining == remainder::never_sent ? -1 : 0,
                      .unconfirmed = remaining == remainder::maybe_billed ? unsettled->reserved : money{}});
    }
  }
  entry_.remove_batch(record_.id);
  co_await save();
}

task<> batch_ledger::stage(int number, const store::batch_item& item, store::tally change) {
  change.in_batches = -item.reserved;
  change.calls_in_batches = -1;
  change_ += change;
  staged_.insert(number);
  entry_.remove_batch_item(record_.id, number, item);
  if (staged_.size() >= items_per_commit) {
    co_await save();
  }
}

task<> batch_ledger::save() {
  const auto change = std::exchange(change_, {});
  for (const auto& [unit, use] : std::exchange(uses_, {})) {
    if (run_.is_in_journal) {
      entry_.put_call(record_.run, unit, use);
    }
  }
  add_to_totals(entry_, reservation_, change);
  if (const auto written = co_await mailbox_.commit(journal_, std::exchange(entry_, {})); !written) {
    throw store::store_error{written.error()};
  }
  staged_.clear();
  reservation{reservation_.run, reservation_.day, -change.in_batches}.settle(change.charged(),
                                                                             change.calls_sent);
}

}  // namespace understudy::gateway
