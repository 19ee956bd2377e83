#include "daemon/runs/pilot/pilot.hpp"

#include "actors/local_tuning.hpp"
#include "actors/unit_calls.hpp"
#include "core/cancellation.hpp"
#include "core/seeded_rng.hpp"
#include "daemon/chat/live_context.hpp"
#include "daemon/runs/pilot/call_buyer.hpp"
#include "daemon/runs/unstored_context.hpp"
#include "gateway/answer_key.hpp"
#include "simulation/rounds.hpp"

namespace understudy::daemon {
namespace {

/// In place of a limit, for a group that is a sample already.
constexpr std::size_t all_members = SIZE_MAX;

/// Ends a unit whose next step would need something that the pilot has skipped.
struct beyond_pilot : std::exception {};

/// What all the units of one pilot share.
struct pilot_state {
  std::string stored_key(std::string_view name) const {
    return actors::job_key(plan, fmt::format("{} {}", plan.id, name));
  }

  void store(std::string_view name, const json& value) const {
    actors::cache_results(engine.journal(),
                          std::move(store::transaction{}.put_evaluation(stored_key(name), value)));
  }

  json stored(std::string_view name) const { return engine.journal().latest().evaluation(stored_key(name)); }

  const actors::engine& engine;
  const actors::live_account& account;
  const simulation::input_source& inputs;
  std::size_t people_max;
  const actors::run_plan& plan = *account.plan;
  pilot_result result;
  call_buyer buyer{engine, account, result.measured.timings};
  /// By id, for the units that have ended as they will in the run.
  std::map<std::string, json> unit_results;
  bool has_skipped_units = false;
  /// How many members have been bought, by the kind of their first call. It keeps groups that are alike, such
  /// as a market's worlds, from each buying a sample.
  std::map<std::string, std::size_t> members_by_kind;
  /// Woken when no call is under way.
  wait_list until_idle;
  /// The last call that failed, and whether that has ended the pilot.
  std::optional<gateway::call_failure> failure;
  bool has_ended = false;
  /// A failed call has kept whole groups from their later rounds.
  bool is_cut_short = false;
};

/// How far a pilot has got with one member.
struct member_progress {
  bool has_bought = false;
  /// Enough members like it had been bought.
  bool is_refused = false;
  bool is_unfinished = false;
  /// The provider failed one of its calls.
  bool lacks_answer = false;
};

/// How far a pilot has got with one `map` or round.
struct group_sample {
  simulation::unit_group group;
  /// The members that may be taken.
  std::vector<std::size_t> order;
  std::size_t members_max = 0;
  std::size_t started = 0;
  std::size_t bought = 0;
  std::size_t unfinished = 0;
  bool has_refusal = false;
  /// A member was left out of the sample, because the provider failed one of its calls.
  bool has_lost_member = false;
  /// The id of the first unit of each member that was bought whole.
  std::vector<std::string> whole_members;

  bool is_complete() const {
    return started == order.size() && unfinished == 0 && !has_refusal && !has_lost_member;
  }
};

/// The plan's schedule, without the groups that are not in its sample.
auto scheduled_in_sample(const simulation::round_plan& plan, std::size_t people) {
  return [scheduled = plan.scheduled, is_in_sample = plan.is_in_sample, people](std::size_t round) {
    auto members = scheduled(round);
    std::erase_if(members, [&](simulation::member_id member) { return !is_in_sample(member, people); });
    return members;
  };
}

/// One unit's context in a pilot.
class pilot_context final : public unstored_context {
public:
  /// `sample` is null for the main unit.
  pilot_context(pilot_state& state, simulation::unit unit, member_progress& member, group_sample* sample)
      : unstored_context{state.inputs},
        state_{state},
        unit_{std::move(unit)},
        member_{member},
        sample_{sample} {}

  task<chat_reply> chat(chat_request request, draw label) override {
    if (request.model_override) {
      state_.plan.runtime_models->admit(*request.model_override, [](const progress&) {});
    }
    state_.plan.pictures->load(request, *this);
    const auto call = actors::chat_call(state_.plan, unit_, 0, std::move(request), label);
    if (const auto failure = unit_.journals_failures ? journal().failure(call.use.key) : std::nullopt) {
      throw simulation::no_reply{*failure};
    }
    auto reply = (co_await answer(call)).get<chat_reply>();
    reply.billed_model = state_.result.calls.contains(call.use.key) ? call.model : "";
    co_return reply;
  }

  void note_reply(const chat_reply& reply, bool is_usable) override {
    if (reply.billed_model.empty()) {
      return;
    }
    ++state_.result.replies;
    state_.result.unusable_replies += is_usable ? 0 : 1;
    if (auto problem = state_.plan.first_replies->count(reply.billed_model, reply.end, is_usable)) {
      state_.failure = {gateway::call_failure::scope::run, std::move(*problem), pause_reason::replies};
      state_.has_ended = true;
    }
  }

  task<std::vector<embedding>> embed(std::string model, std::vector<std::string> texts) override {
    if (state_.plan.evaluators.contains(model)) {
      co_return evaluate<embedding>(model, std::move(texts), std::nullopt);
    }
    std::vector<task<json>> answers;
    answers.reserve(texts.size());
    for (auto& text : texts) {
      answers.push_back(answer(actors::embedding_call(state_.plan, unit_, model, std::move(text))));
    }
    co_return json(co_await when_all(std::move(answers))).get<std::vector<embedding>>();
  }

  task<std::vector<double>> score(std::string metric, std::vector<std::string> texts,
                                  std::string reference) override {
    co_return evaluate<double>(metric, std::move(texts), reference);
  }

  task<std::vector<std::string>> sentiment(std::vector<std::string> texts) override {
    co_return evaluate<std::string>("sentiment", std::move(texts), std::nullopt);
  }

  task<json> job(std::string name, std::function<json()>) override {
    co_return unless_null(journal().evaluation(actors::job_key(state_.plan, name)));
  }

  task<tuned_model> tune(const tuning_request& request) override {
    const auto job = actors::training_job_for(state_.plan, request);
    co_return actors::tuned_locally(job, unless_null(job.result()));
  }

  task<> map(simulation::unit_group group) override {
    const auto members_max = group.is_in_sample ? all_members : state_.people_max;
    const auto sample = co_await run_sample(std::move(group), members_max);
    if (sample.unfinished == 0) {
      state_.result.sampled_members.insert(sample.whole_members.begin(), sample.whole_members.end());
    }
    co_await end_stage(sample.is_complete());
  }

  task<> run_rounds(simulation::round_plan plan) override {
    auto members_left = state_.people_max;
    if (plan.is_in_sample) {
      plan.scheduled = scheduled_in_sample(plan, state_.people_max);
      members_left = all_members;
    }
    const auto shared_plan = std::make_shared<const simulation::round_plan>(std::move(plan));
    simulation::round_cursor cursor{shared_plan};
    for (auto rounds_left = shared_plan->pilot_rounds_max; rounds_left > 0 && !cursor.is_finished();) {
      const auto sample = co_await run_sample(cursor.units(), members_left);
      if (members_left != all_members) {
        members_left -= sample.bought;
        state_.result.people = std::max(state_.result.people, state_.people_max - members_left);
      }
      if (!sample.is_complete()) {
        break;
      }
      rounds_left -= sample.bought > 0 ? 1 : 0;
      cursor.collect(sample.group.size, [this](const std::string& unit) { return result_of(unit); });
      cursor.advance();
    }
    co_await end_stage(cursor.is_finished());
    // The study reads a board directly, and would take it for the whole population's.
    if (shared_plan->board && !cursor.is_finished()) {
      throw beyond_pilot{};
    }
  }

  json result_of(const std::string& unit) override {
    const auto result = state_.unit_results.find(unit);
    if (result == state_.unit_results.end() && state_.has_skipped_units) {
      throw beyond_pilot{};
    }
    return result == state_.unit_results.end() ? json() : result->second;
  }

  void set_result(json result) override { result_ = std::move(result); }

private:
  store::reader journal() const { return state_.engine.journal().latest(); }

  static json unless_null(json stored) { return stored.is_null() ? throw beyond_pilot{} : std::move(stored); }

  template <class Result>
  std::vector<Result> evaluate(const std::string& evaluator, std::vector<std::string> texts,
                               const std::optional<std::string>& reference) const {
    std::vector references(reference ? texts.size() : 0, reference.value_or(""));
    const actors::evaluation job{state_.plan.owner, state_.plan.evaluators.at(evaluator), std::move(texts),
                                 std::move(references)};
    return json(job.perform(state_.engine.journal())).get<std::vector<Result>>();
  }

  task<json> answer(gateway::call call) {
    cancellation_point();
    const auto& route = actors::route_of(state_.plan, call);
    const auto stored = journal().answer(gateway::answer_key(journal(), route, call));
    if (!stored || !state_.stored(call.use.key).is_null()) {
      admit_member(call);
    }
    gateway::call_answer answer;
    if (stored) {
      answer = {stored->reply, stored->cost, stored->usage.value_or(token_usage{})};
    } else {
      state_.store(call.use.key, true);
      answer = answer_or_fail(co_await state_.buyer.buy(call));
    }
    if (!state_.stored(call.use.key).is_null()) {
      state_.result.calls.insert(call.use.key);
    }
    state_.result.measured.learn(call, route.rules, answer);
    co_return std::move(answer.reply);
  }

  /// Counts the member at its first call that is the pilot's to pay for.
  void admit_member(const gateway::call& call) {
    if (state_.has_ended || member_.is_refused) {
      throw beyond_pilot{};
    }
    if (sample_ == nullptr || member_.has_bought) {
      return;
    }
    auto& alike = state_.members_by_kind[kind_of(call)];
    if (sample_->members_max != all_members &&
        (alike == state_.people_max || sample_->bought == sample_->members_max)) {
      member_.is_refused = sample_->has_refusal = true;
      throw beyond_pilot{};
    }
    member_.has_bought = true;
    ++alike;
    ++sample_->bought;
  }

  gateway::call_answer answer_or_fail(gateway::call_result result) {
    if (result) {
      return std::move(*result);
    }
    const auto& failure = result.error();
    if (!state_.has_ended) {
      state_.failure = failure;
      state_.has_ended = failure.reason || failure.ends != gateway::call_failure::scope::unit;
    }
    member_.lacks_answer = true;
    // The run will ask again, so what a unit does after a failure may never be needed.
    throw beyond_pilot{};
  }

  task<group_sample> run_sample(simulation::unit_group group, std::size_t members_max) {
    auto order = seeded_rng{state_.plan.experiment.seed, {"pilot"}}.permutation(group.size);
    if (group.is_in_sample) {
      std::erase_if(order,
                    [&](std::size_t member) { return !group.is_in_sample(member, state_.people_max); });
    }
    group_sample sample{std::move(group), std::move(order), members_max};
    const auto at_once =
        std::min(static_cast<std::size_t>(state_.plan.active_units_max()), state_.people_max);
    std::vector<task<ack>> workers;
    workers.reserve(at_once);
    while (workers.size() < at_once) {
      workers.push_back(run_members(sample));
    }
    co_await when_all(std::move(workers));
    // Later rounds of whole groups may have several members for each person.
    if (members_max != all_members || state_.result.people == 0) {
      state_.result.people = std::max(state_.result.people, sample.bought);
    }
    state_.is_cut_short |= members_max == all_members && sample.has_lost_member;
    co_return sample;
  }

  task<ack> run_members(group_sample& sample) {
    while (sample.started < sample.order.size() && !sample.has_refusal && !state_.has_ended &&
           sample.unfinished < state_.people_max) {
      cancellation_point();
      co_await run_member(sample, sample.group.units_of(sample.order[sample.started++]));
    }
    co_return ack{};
  }

  task<> run_member(group_sample& sample, std::vector<simulation::unit> units) {
    member_progress member;
    std::map<int, std::vector<task<ack>>> by_phase;
    for (const auto& unit : units) {
      by_phase[unit.phase].push_back(run_unit(unit, member, sample));
    }
    for (auto phase = by_phase.begin(); phase != by_phase.end() && !member.is_unfinished; ++phase) {
      co_await when_all(std::move(phase->second));
    }
    for (const auto& unit : units) {
      if (unit.has_private_result) {
        state_.unit_results.erase(unit.id);
      }
    }
    if (member.lacks_answer && !state_.has_ended) {
      sample.has_lost_member = true;
    } else if (member.is_unfinished && !member.is_refused) {
      ++sample.unfinished;
    } else if (member.has_bought) {
      sample.whole_members.push_back(units.front().id);
    }
  }

  task<ack> run_unit(simulation::unit unit, member_progress& member, group_sample& sample) {
    pilot_context child{state_, unit, member, &sample};
    try {
      co_await unit.body(child);
      state_.unit_results[unit.id] = std::move(child.result_);
    } catch (const simulation::unit_failure&) {
      state_.unit_results[unit.id] = nullptr;
    } catch (const beyond_pilot&) {
      member.is_unfinished = true;
    }
    co_return ack{};
  }

  /// Waits for the groups that run beside this one, such as a sweep's other points. If the study went on at
  /// once, its first step beyond the pilot would cancel them.
  task<> end_stage(bool is_complete) {
    co_await state_.until_idle.join();
    state_.has_skipped_units |= !is_complete;
    if (!is_complete && sample_ != nullptr) {
      throw beyond_pilot{};
    }
  }

  pilot_state& state_;
  simulation::unit unit_;
  member_progress& member_;
  group_sample* sample_;
  json result_;
};

/// Sets `outcome` when the study ends: to its exception, or to null.
task<> run_study(pilot_state& state, std::optional<std::exception_ptr>& outcome) try {
  member_progress main_member;
  pilot_context main{state, {"main"}, main_member, nullptr};
  co_await state.plan.study->run(main);
  outcome = nullptr;
} catch (const beyond_pilot&) {
  outcome = nullptr;
} catch (...) {
  outcome = std::current_exception();
}

}  // namespace

pilot_result run_pilot(const actors::engine& engine, const actors::live_account& account,
                       const simulation::input_source& inputs, std::size_t people,
                       const progress_sink& report) {
  pilot_state state{engine, account, inputs, people};
  auto& result = state.result;
  if (const auto earlier = state.stored("timings"); !earlier.is_null()) {
    earlier.get_to(result.measured.timings);
  }
  std::optional<std::exception_ptr> outcome;
  auto study = run_study(state, outcome);
  study.start();
  while (!outcome || !state.buyer.is_idle()) {
    report({fmt::format("Buying the pilot's calls: {} answered, {} spent", result.calls.size(),
                        format_usd(engine.journal().latest().totals(state.plan.id).charged().usd()))});
    state.buyer.is_idle() ? state.until_idle.wake_all() : state.buyer.deliver_results();
  }
  state.store("timings", result.measured.timings);
  if (*outcome) {
    std::rethrow_exception(*outcome);
  }

  if (const auto& failure = state.failure) {
    const bool is_limited =
        failure->reason == pause_reason::budget || failure->reason == pause_reason::replies;
    if (result.calls.empty() || (state.has_ended && !is_limited)) {
      throw chat_error{"The pilot stopped. " + failure->message, failure->reason};
    }
    result.interruption = state.has_ended || state.is_cut_short ? failure->message : "";
  }
  return std::move(result);
}

}  // namespace understudy::daemon
