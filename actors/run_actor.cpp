#include <spdlog/spdlog.h>

#include <climits>
#include <list>
#include <map>
#include <unordered_map>

#include "actors/coroutine_actor.hpp"
#include "actors/group_progress.hpp"
#include "core/text.hpp"

namespace understudy::actors {
namespace {

/// A resume may skip a million finished consumers. It handles other messages after this many.
constexpr int consumers_per_turn_max = 512;

/// Keeps the number of active units within a window. A unit that waits for its children does not count.
class run_host final : public coroutine_actor<run_actor> {
public:
  run_host(caf::actor_config& config, services shared, std::string id)
      : coroutine_actor{config},
        shared_{std::move(shared)},
        id_{std::move(id)},
        state_record_{shared_.journal.latest().state_record(id_).value()} {}

  const char* name() const override { return "run"; }

  behavior_type make_behavior() override {
    set_down_handler([this](const caf::down_msg& down) { on_down(down); });
    return {
        [](const wake_coroutine& wake) { wake.resume(); },
        [this](end_unit& request) { start(save_last(sender(), std::move(request.changes))); },
        [this](save_changes& request) { return reply_with(save(sender(), std::move(request.changes))); },
        [this](start_run& request) { return reply_with(start_or_resume(std::move(request))); },
        [this](pause_run& request) { return reply_with(pause(std::move(request.cause))); },
        [this](cancel_run) { return reply_with(cancel()); },
        [this](remove_run) { return reply_with(remove()); },
        [this](run_units& request) { return reply_with(map(sender(), std::move(request))); },
        [this](run_population& request) { return reply_with(run_rounds(sender(), std::move(request))); },
        [this](const batch_ended& event) { on_batch_end(event.batch); },
        [this](spawn_consumers) { fill_window(); },
        [this](fail_run& request) {
          if (is_current(sender())) {
            start(end(run_state::failed, std::move(request.message)));
          }
        },
        [this](park_consumer& request) {
          if (active_.contains(sender())) {
            active_.at(sender()).parked_for = std::move(request.batch);
          }
          return ack{};
        },
    };
  }

  void on_exit() override {
    coroutine_actor::on_exit();
    stop_all_work();
  }

private:
  struct running_group {
    group_progress progress;
    /// Wakes the parent. The main unit's group has none.
    std::function<void(ack)> on_end;
    /// The name that its progress is saved under, if it is large enough for that.
    std::optional<std::string> saved_as;
    /// Set if the group is a round of this population.
    population_actor population;

    bool is_main() const { return !on_end; }
  };

  struct active_consumer {
    consumer_actor actor;
    std::list<running_group>::iterator group;
    std::size_t member = 0;
    std::int64_t units = 0;
    std::uint64_t batch_ends_before = 0;
    bool has_later_phase = false;
    std::optional<std::string> parked_for;
    /// By unit, how many groups and populations it is waiting for.
    std::map<std::string, int> waiting_units;
    /// Counts its actor's exit, and each of its units' final commits that is under way.
    int pending_events = 1;
    caf::error failure;

    std::int64_t slots() const { return units - std::ssize(waiting_units); }
  };

  struct active_population {
    population_actor actor;
    std::function<void(ack)> on_end;
  };

  /// False for an actor that has been stopped, whose last messages may still arrive and must be ignored.
  bool is_current(const caf::actor_addr& actor) const {
    return active_.contains(actor) || populations_.contains(actor);
  }

  bool is_running() const { return state_record_.state == run_state::running; }

  task<command_result> start_or_resume(start_run request) {
    if (!request.options.limits && !is_running()) {
      co_return command_result{};
    }
    const auto limits =
        request.options.limits.value_or(config::run_limits{state_record_.budget, state_record_.calls_max});
    if (state_record_.state == run_state::cancelled) {
      co_return command_result{
          "It was cancelled. Run the experiment again: the answers it bought are reused."};
    }
    if (request.options.redefinition) {
      request.revived_units =
          co_await without_units(std::move(*request.options.redefinition), request.plan->experiment.batch);
    }
    if (state_record_.state == run_state::done && !request.revived_units) {
      co_return command_result{};
    }
    if (request.revived_units) {
      stop_all_work();
    }
    plan_ = request.plan;
    window_ = plan_->active_units_max();
    const bool accepts_unusable_replies =
        state_record_.accepts_unusable_replies ||
        (request.options.is_resume && state_record_.state == run_state::paused &&
         state_record_.cause.reason == pause_reason::replies);
    state_record_ = {run_state::running,      {}, limits.budget, limits.calls_max, plan_->revision,
                     accepts_unusable_replies};
    auto outcome =
        co_await save_state_record(std::move(request.revived_units).value_or(store::transaction{}));
    if (outcome.is_store_error || !is_running()) {
      co_return outcome;
    }

    const auto on_pause = [self = address()](const pause_cause& cause) { notify(self, pause_run{cause}); };
    const auto on_batch = [self = address()](const std::string& batch) { notify(self, batch_ended{batch}); };
    send(shared_.gateway, open_run{{plan_, limits, request.options.after_restart, on_pause, on_batch}});
    if (groups_.empty()) {
      begin_main_unit();
    }
    fill_window();
    co_return outcome;
  }

  /// Stops all work, and adds to `changes` that no unit has ended.
  task<store::transaction> without_units(store::transaction changes, bool has_batches) {
    stop_all_work();
    // A call that waits at the run's limit would pause it again before its stored answers are replayed.
    // Closing would also cancel batches, which are worth more.
    if (!has_batches) {
      co_await ask<ack>(shared_.gateway, close_run{id_});
    }
    // Commits are written in order, so after this one the count is final.
    co_await commit(std::move(store::transaction{}.add(id_, {})));
    const auto totals = shared_.journal.latest().totals(id_);
    changes.add(id_, {.units_done = -totals.units_done, .units_failed = -totals.units_failed});
    co_return changes;
  }

  task<command_result> pause(pause_cause cause) {
    if (cause.reason == pause_reason::replies && state_record_.accepts_unusable_replies) {
      co_return command_result{};
    }
    if (!is_running()) {
      co_return state_record_.state == run_state::paused ? command_result{} : already_ended();
    }
    state_record_.state = run_state::paused;
    state_record_.cause = std::move(cause);
    send(shared_.gateway, hold_run{id_});
    co_return co_await save_state_record({});
  }

  task<command_result> cancel() {
    if (state_record_.state == run_state::done) {
      co_return already_ended();
    }
    close(run_state::cancelled, "");
    co_return co_await save_state_record({});
  }

  task<command_result> remove() {
    if (is_running()) {
      co_return command_result{"It is running. Pause or cancel it first."};
    }
    stop_all_work();
    state_record_.state = run_state::cancelled;
    co_await ask<ack>(shared_.gateway, close_run{id_, true});
    co_return co_await commit(std::move(store::transaction{}.remove_run(id_)));
  }

  task<> end(run_state state, std::string message) {
    close(state, std::move(message));
    co_await save_state_record({});
  }

  void close(run_state state, std::string message) {
    state_record_.state = state;
    state_record_.cause = {.message = std::move(message)};
    stop_all_work();
    plan_.reset();  // It may hold models.
    caf::anon_send(shared_.gateway, close_run{id_});
  }

  command_result already_ended() const {
    return {fmt::format("It is already {}.", run_state_names[state_record_.state])};
  }

  task<command_result> save_state_record(store::transaction changes) {
    spdlog::info("run {} is {}. {}", id_, run_state_names[state_record_.state],
                 printable(state_record_.cause.message));
    changes.put_state_record(id_, state_record_);
    return commit(std::move(changes));
  }

  task<command_result> commit(store::transaction changes) {
    const auto written = co_await own_mailbox().commit(shared_.journal, std::move(changes));
    if (written) {
      co_return command_result{};
    }
    if (is_running()) {
      spdlog::error("run {} is paused. {}", id_, written.error());
      state_record_.state = run_state::paused;
      send(shared_.gateway, hold_run{id_});
    }
    co_return command_result{written.error(), true};
  }

  task<ack> save(caf::actor_addr from, store::transaction changes) {
    if (is_current(from)) {
      co_await commit(std::move(changes));
    }
    co_return ack{};
  }

  /// The consumer stays active until the commit is done, so that its parent finds the unit's result.
  task<> save_last(caf::actor_addr from, store::transaction changes) {
    if (const auto consumer = active_.find(from); consumer != active_.end()) {
      ++consumer->second.pending_events;
      co_await commit(std::move(changes));
      count_event(from);
    }
  }

  task<ack> map(caf::actor_addr parent, run_units request) {
    if (!is_current(parent)) {
      co_return ack{};
    }
    oneshot<ack> ended;
    const auto saved_as = progress_name(*request.group);
    const auto skipped = saved_as ? shared_.journal.latest().progress(id_, *saved_as) : 0;
    groups_.push_front({group_progress{std::move(request.group), skipped}, ended.resolver(), saved_as});
    if (request.parent_unit) {
      co_await wait_without_slot(parent, *request.parent_unit, ended);
    } else {
      groups_.front().population = populations_.at(parent).actor;
      fill_window();
      co_await ended;
    }
    co_return ack{};
  }

  task<ack> run_rounds(caf::actor_addr parent, run_population request) {
    if (is_current(parent)) {
      oneshot<ack> ended;
      add_population(std::move(request.plan), ended.resolver());
      co_await wait_without_slot(parent, request.parent_unit, ended);
    }
    co_return ack{};
  }

  void add_population(std::shared_ptr<const simulation::round_plan> plan, std::function<void(ack)> on_end) {
    const auto actor = spawn_population(system(), shared_, run_actor{this}, id_, std::move(plan));
    monitor(actor);
    populations_.emplace(actor.address(), active_population{actor, std::move(on_end)});
  }

  /// A waiting parent gives up its slot, or its children might never get one. It has only one to give,
  /// however many things it waits for at once.
  task<> wait_without_slot(caf::actor_addr parent, std::string unit, oneshot<ack> ended) {
    if (active_.at(parent).waiting_units[unit]++ == 0) {
      --slots_used_;
    }
    fill_window();
    co_await ended;
    if (const auto consumer = active_.find(parent);
        consumer != active_.end() && --consumer->second.waiting_units.at(unit) == 0) {
      consumer->second.waiting_units.erase(unit);
      ++slots_used_;
    }
  }

  /// It includes the revision, because another revision of the study may order the members differently.
  std::optional<std::string> progress_name(const simulation::unit_group& group) const {
    const auto first = group.size > group_progress::members_between_saves ? group.units_of(0)
                                                                          : std::vector<simulation::unit>{};
    if (first.empty()) {
      return std::nullopt;
    }
    return fmt::format("{} {} {}", state_record_.revision, group.size, first.front().id);
  }

  /// The member's units were committed earlier, so a power cut cannot keep the progress and lose them.
  void end_member(running_group& group, std::size_t member) {
    if (const auto ended = group.progress.end(member); ended && group.saved_as) {
      shared_.journal.commit(
          std::move(store::transaction{}.put_progress(id_, *group.saved_as, *ended).unsynced()),
          [](const auto&) {});
    }
    if (group.population) {
      send(group.population, members_ended{group.progress.ended_count(), group.progress.leading_count()});
    }
  }

  void begin_main_unit() {
    const simulation::unit main{"main", nullptr,
                                [study = plan_->study](auto& ctx) { return study->run(ctx); }};
    groups_.push_front({group_progress{std::make_shared<simulation::unit_group>(
        simulation::unit_group{1, [main](std::size_t) { return std::vector{main}; }})}});
  }

  /// The newest group goes first, so that children finish before more parents start. A paused run starts no
  /// new member, but still wakes those whose batch has ended.
  void fill_window() try {
    int allowance = consumers_per_turn_max;
    for (auto group = groups_.begin(); group != groups_.end();) {
      while (slots_used_ < window_ && spawn_next(group)) {
        if (--allowance == 0) {
          notify(address(), spawn_consumers{});
          return;
        }
      }
      end_if_finished(group++);
    }
  } catch (const std::exception& error) {
    start(end(run_state::failed, error.what()));
  }

  /// False if the group has no member that can start now.
  bool spawn_next(std::list<running_group>::iterator group) {
    const auto member = group->progress.take_next(is_running());
    if (!member) {
      return false;
    }
    std::vector<assignment> work;
    int phase = INT_MAX;
    for (auto& unit : group->progress.group().units_of(*member)) {
      auto record = shared_.journal.latest().unit(id_, unit.id).value_or(store::unit_record{});
      if (record.state == store::unit_state::pending) {
        phase = std::min(phase, unit.phase);
        work.push_back({std::move(unit), std::move(record), group->is_main()});
      }
    }
    const bool has_later_phase =
        std::erase_if(work, [&](const assignment& each) { return each.unit.phase > phase; }) > 0;
    if (const auto units = std::ssize(work); units > 0) {
      auto actor = spawn_consumer(system(), shared_, run_actor{this}, plan_, std::move(work));
      monitor(actor);
      active_.emplace(actor.address(),
                      active_consumer{actor, group, *member, units, batch_ends_, has_later_phase});
      slots_used_ += units;
    } else {
      end_member(*group, *member);
    }
    return true;
  }

  void on_down(const caf::down_msg& down) {
    if (const auto consumer = active_.find(down.source); consumer != active_.end()) {
      consumer->second.failure = down.reason;
      count_event(down.source);
    } else if (populations_.contains(down.source) && down.reason) {
      start(end(run_state::failed, "A population stopped: " + system().render(down.reason)));
    } else if (const auto population = populations_.extract(down.source)) {
      population.mapped().on_end({});
    }
  }

  void count_event(const caf::actor_addr& address) {
    if (const auto consumer = active_.find(address);
        consumer != active_.end() && --consumer->second.pending_events == 0) {
      on_finished(active_.extract(consumer).mapped());
    }
  }

  void on_finished(const active_consumer& consumer) {
    auto& group = *consumer.group;
    slots_used_ -= consumer.slots();
    if (consumer.parked_for && consumer.batch_ends_before == batch_ends_) {
      group.progress.park(consumer.member, *consumer.parked_for);
    } else if (consumer.parked_for || (consumer.has_later_phase && !consumer.failure)) {
      // A parked consumer's batch may have ended while it was quitting.
      group.progress.requeue(consumer.member);
    } else if (!consumer.failure) {
      end_member(group, consumer.member);
    }
    if (consumer.failure) {
      start(end(run_state::failed, "A consumer stopped: " + system().render(consumer.failure)));
    } else if (group.is_main() && !consumer.parked_for) {
      start(end(run_state::done, ""));
    } else {
      fill_window();
    }
  }

  void on_batch_end(const std::string& batch) {
    ++batch_ends_;
    for (auto& group : groups_) {
      group.progress.wake(batch);
      group.progress.wake(any_batch);
    }
    fill_window();
  }

  void end_if_finished(std::list<running_group>::iterator group) {
    if (!group->is_main() && group->progress.is_finished()) {
      const auto on_end = group->on_end;
      groups_.erase(group);
      on_end({});
    }
  }

  /// Each `on_end` is called so that the coroutine that waits for it ends too.
  void stop_all_work() {
    for (const auto& [address, consumer] : std::exchange(active_, {})) {
      caf::anon_send_exit(consumer.actor, caf::exit_reason::kill);
    }
    slots_used_ = 0;
    for (const auto& [address, population] : std::exchange(populations_, {})) {
      caf::anon_send_exit(population.actor, caf::exit_reason::kill);
      population.on_end({});
    }
    for (const auto& group : std::exchange(groups_, {})) {
      if (!group.is_main()) {
        group.on_end({});
      }
    }
  }

  services shared_;
  std::string id_;
  store::run_state_record state_record_;
  std::shared_ptr<const run_plan> plan_;
  /// Newest first.
  std::list<running_group> groups_;
  std::unordered_map<caf::actor_addr, active_consumer> active_;
  std::unordered_map<caf::actor_addr, active_population> populations_;
  std::int64_t window_ = 0;
  std::int64_t slots_used_ = 0;
  std::uint64_t batch_ends_ = 0;
};

}  // namespace

run_actor spawn_run(caf::actor_system& system, services shared, std::string id) {
  return system.spawn<run_host>(std::move(shared), std::move(id));
}

}  // namespace understudy::actors
