#include "gateway/accounts.hpp"

#include "core/calendar.hpp"
#include "core/text.hpp"
#include "gateway/reply_checks.hpp"

namespace understudy::gateway {

client& accounts::of_run(const std::string& id) {
  auto& run = runs_[id];
  if (!run.account) {
    const auto totals = journal_.latest().totals(id);
    const auto state_record = journal_.latest().state_record(id);
    run.account = std::make_shared<gateway::run_account>(gateway::run_account{
        id, gateway::budget{totals.charged() + totals.in_batches + journal_.latest().spent_on_chats(id)},
        gateway::budget{totals.calls_sent}});
    run.account->funds.set_limit(state_record ? state_record->budget : std::nullopt);
    run.kept = state_record.has_value();
    run.closed = !state_record ||
                 (state_record->state != run_state::running && state_record->state != run_state::paused);
  }
  return run;
}

std::shared_ptr<gateway::day_budget> accounts::of_day(const std::string& account) {
  auto& day = days_[account];
  if (!day) {
    const auto totals = journal_.latest().totals(account);
    day = std::make_shared<gateway::day_budget>(
        gateway::day_budget{account, gateway::budget{totals.charged() + totals.in_batches}});
  }
  return day;
}

std::shared_ptr<gateway::day_budget> accounts::today(std::chrono::system_clock::time_point now) {
  if (const auto date = floor<std::chrono::days>(now); date != date_) {
    date_ = date;
    today_ = of_day("day/" + utc_date(date));
  }
  today_->funds.set_limit(daily_budget_);
  return today_;
}

store::transaction& book(store::transaction& entry, const gateway::reservation& held,
                         const store::tally& change) {
  return entry.add(held.run->id, change)
      .add(held.day->account, {.spent = change.spent,
                               .unconfirmed = change.unconfirmed,
                               .reserved = change.reserved,
                               .in_batches = change.in_batches});
}

store::tally charge_for(const gateway::decoded& outcome, money bound, const gateway::tariff& terms) {
  if (!outcome) {
    return {.unconfirmed = outcome.error().maybe_billed ? bound : money{}};
  }
  const auto cost = terms.cost(*outcome);
  return {.spent = cost.value_or(money{}), .unconfirmed = cost ? money{} : bound, .bound_of_answers = bound};
}

bool note_source(store::transaction& entry, client& run, const gateway::route& by,
                 const store::answer_record& answer) {
  // A server could name another model in every reply.
  constexpr std::size_t sources_max = 256;
  const auto urls = answer.base_urls.value_or(std::vector<std::string>{});
  if (!run.kept || run.sources.size() == sources_max ||
      !run.sources.insert(fmt::format("{} {} {}", answer.model, answer.served_by, join(urls, " "))).second) {
    return false;
  }
  const bool is_as_asked = answer.served_by.empty() ||
                           gateway::is_same_model(by.name.model, answer.served_by) ||
                           gateway::is_same_model(by.rules.same_as, answer.served_by);
  entry.put_source(run.account->id, {answer.model, answer.served_by, !is_as_asked, urls});
  return true;
}

}  // namespace understudy::gateway
