#include "gateway/billing/accounts.hpp"

#include "core/calendar.hpp"
#include "core/text.hpp"
#include "gateway/dialects/reply_checks.hpp"

namespace understudy::gateway {

tracked_run& accounts::of_run(const std::string& id) {
  auto& run = runs_[id];
  if (!run.account) {
    const auto totals = journal_.latest().totals(id);
    const auto state_record = journal_.latest().state_record(id);
    run.account = std::make_shared<run_account>(run_account{
        id, budget{journal_.latest().budget_used(id) + totals.in_batches}, budget{totals.calls_sent}});
    run.account->funds.set_limit(state_record ? state_record->budget : std::nullopt);
    run.is_in_journal = state_record.has_value();
    run.closed = !state_record ||
                 (state_record->state != run_state::running && state_record->state != run_state::paused);
  }
  return run;
}

std::shared_ptr<day_budget> accounts::of_day(const std::string& account) {
  auto& day = days_[account];
  if (!day) {
    const auto totals = journal_.latest().totals(account);
    day = std::make_shared<day_budget>(day_budget{account, budget{totals.charged() + totals.in_batches}});
  }
  return day;
}

std::shared_ptr<day_budget> accounts::today(std::chrono::system_clock::time_point now) {
  if (const auto date = floor<std::chrono::days>(now); date != date_) {
    date_ = date;
    today_ = of_day("day/" + utc_date(date));
  }
  today_->funds.set_limit(daily_budget_);
  return today_;
}

store::transaction& add_to_totals(store::transaction& entry, const reservation& reservation,
                                  const store::tally& change) {
  return entry.add(reservation.run->id, change)
      .add(reservation.day->account, {.spent = change.spent,
                                      .unconfirmed = change.unconfirmed,
                                      .reserved = change.reserved,
                                      .in_batches = change.in_batches});
}

store::tally charge_for(const decoded& outcome, money bound, const tariff& tariff) {
  if (!outcome) {
    return {.unconfirmed = outcome.error().maybe_billed ? bound : money{}};
  }
  const auto cost = tariff.cost(*outcome);
  return {.spent = cost.value_or(money{}), .unconfirmed = cost ? money{} : bound, .bound_of_answers = bound};
}

bool record_source(store::transaction& entry, tracked_run& run, const route& route,
                   const store::answer_record& answer) {
  // A server could name another model in every reply.
  constexpr std::size_t sources_max = 256;
  const auto urls = answer.base_urls.value_or(std::vector<std::string>{});
  if (!run.is_in_journal || run.sources.size() == sources_max ||
      !run.sources.insert(fmt::format("{} {} {}", answer.model, answer.served_by, join(urls, " "))).second) {
    return false;
  }
  const bool is_as_asked = answer.served_by.empty() || is_same_model(route.name.model, answer.served_by) ||
                           is_same_model(route.rules.same_as, answer.served_by);
  entry.put_source(run.account->id, {answer.model, answer.served_by, !is_as_asked, urls});
  return true;
}

}  // namespace understudy::gateway
