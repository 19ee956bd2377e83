#include "actors/gateway/accounts.hpp"

#include "core/calendar.hpp"
#include "core/text.hpp"
#include "llm/reply_checks.hpp"

namespace understudy::actors {

client& accounts::of_run(const std::string& id) {
  auto& run = runs_[id];
  if (!run.account) {
    const auto totals = journal_.latest().totals(id);
    const auto standing = journal_.latest().standing(id);
    run.account = std::make_shared<llm::run_account>(llm::run_account{
        id, llm::budget{totals.charged() + totals.in_batches + journal_.latest().spent_on_chats(id)},
        llm::budget{totals.calls_sent}});
    run.account->funds.set_limit(standing ? standing->budget : std::nullopt);
    run.kept = standing.has_value();
    run.closed = !standing || (standing->state != run_state::running && standing->state != run_state::paused);
  }
  return run;
}

std::shared_ptr<llm::day_budget> accounts::of_day(const std::string& account) {
  auto& day = days_[account];
  if (!day) {
    const auto totals = journal_.latest().totals(account);
    day = std::make_shared<llm::day_budget>(
        llm::day_budget{account, llm::budget{totals.charged() + totals.in_batches}});
  }
  return day;
}

std::shared_ptr<llm::day_budget> accounts::today() {
  if (const auto date = floor<std::chrono::days>(std::chrono::system_clock::now()); date != date_) {
    date_ = date;
    today_ = of_day("day/" + utc_date(date));
  }
  today_->funds.set_limit(daily_budget_);
  return today_;
}

store::transaction& book(store::transaction& entry, const llm::reservation& held,
                         const store::tally& change) {
  return entry.add(held.run->id, change)
      .add(held.day->account, {.spent = change.spent,
                               .unconfirmed = change.unconfirmed,
                               .reserved = change.reserved,
                               .in_batches = change.in_batches});
}

store::tally charge_for(const llm::decoded& outcome, money bound, const llm::tariff& terms) {
  if (!outcome) {
    return {.unconfirmed = outcome.error().maybe_billed ? bound : money{}};
  }
  const auto cost = terms.cost(*outcome);
  return {.spent = cost.value_or(money{}), .unconfirmed = cost ? money{} : bound, .bound_of_answers = bound};
}

bool note_source(store::transaction& entry, client& run, const llm::route& by,
                 const store::answer_record& answer) {
  // A server could name another model in every reply.
  constexpr std::size_t sources_max = 256;
  const auto urls = answer.base_urls.value_or(std::vector<std::string>{});
  if (!run.kept || run.sources.size() == sources_max ||
      !run.sources.insert(fmt::format("{} {} {}", answer.model, answer.served_by, join(urls, " "))).second) {
    return false;
  }
  const bool is_as_asked = answer.served_by.empty() || llm::is_same_model(by.name.model, answer.served_by) ||
                           llm::is_same_model(by.rules.same_as, answer.served_by);
  entry.put_source(run.account->id, {answer.model, answer.served_by, !is_as_asked, urls});
  return true;
}

}  // namespace understudy::actors
