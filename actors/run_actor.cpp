#include <spdlog/spdlog.h>

#include <list>
#include <unordered_map>

#include "actors/coroutine_actor.hpp"
#include "actors/phase.hpp"
#include "core/text.hpp"

namespace understudy::actors {
namespace {

/// Units at work for each call that the provider lets be in flight. The spare ones keep its queue full.
constexpr std::int64_t units_per_call_slot = 2;
/// A resume may pass over a million finished consumers. It lets other messages in after this many.
constexpr int consumers_per_turn_max = 512;

/// Owns one run's state, and brings its consumers on as there is room for them.
class run_host final : public coroutine_actor<run_actor> {
public:
  run_host(caf::actor_config& config, services shared, std::string id)
      : coroutine_actor{config},
        shared_{std::move(shared)},
        id_{std::move(id)},
        state_record_{shared_.journal.latest().state_record(id_).value()} {}

  const char* name() const override { return "run"; }

  behavior_type make_behavior() override {
    set_down_handler([this](const caf::down_msg& down) { on_consumer_down(down); });
    return {
        [](const continuation& step) { step.work(); },
        [this](end_unit& order) { start(save_last(sender(), std::move(order.changes))); },
        [this](save_unit& order) { return reply_with(save(sender(), std::move(order.changes))); },
        [this](start_run& order) { return reply_with(go_on(std::move(order))); },
        [this](pause_run& order) { return reply_with(pause(std::move(order.cause))); },
        [this](cancel_run) { return reply_with(cancel()); },
        [this](remove_run) { return reply_with(remove()); },
        [this](run_units& order) { return reply_with(map(sender(), std::move(order.members))); },
        [this](fail_run& order) {
          if (on_stage_.contains(sender())) {
            start(end(run_state::failed, std::move(order.message)));
          }
        },
        [this](park_consumer& order) {
          if (on_stage_.contains(sender())) {
            on_stage_.at(sender()).parked_for = std::move(order.batch);
          }
          return ack{};
        },
    };
  }

  void on_exit() override {
    coroutine_actor::on_exit();
    phases_.clear();
    dismiss_everybody();
  }

private:
  struct performer {
    consumer_actor actor;
    std::list<phase>::iterator part_of;
    std::size_t member = 0;
    std::int64_t slots = 0;
    std::uint64_t batch_ends_before = 0;
    std::optional<std::string> parked_for;
    /// Its actor's end, and each of its units' last commits that is under way.
    int things_awaited = 1;
    caf::error failure;
  };

  caf::actor_addr sender() { return caf::actor_cast<caf::actor_addr>(current_sender()); }
  bool is_running() const { return state_record_.state == run_state::running; }

  task<refusal> go_on(start_run order) {
    if (!order.options.limits && !is_running()) {
      co_return refusal{};
    }
    const auto limits =
        order.options.limits.value_or(config::run_limits{state_record_.budget, state_record_.calls_max});
    if (state_record_.state == run_state::cancelled) {
      co_return refusal{"It was cancelled. Run the experiment again: the answers it bought are reused."};
    }
    if (state_record_.state == run_state::done && !order.revived_units) {
      co_return refusal{};
    }
    if (order.revived_units) {
      dismiss_everybody();
    }
    plan_ = order.plan;
    window_ = 0;
    for (const auto& [model, route] : plan_->routes) {
      window_ =
          std::max(window_, units_per_call_slot * static_cast<std::int64_t>(route->provider.in_flight_max));
    }
    const bool accepts_unusable_replies =
        state_record_.accepts_unusable_replies ||
        (order.options.is_resume && state_record_.state == run_state::paused &&
         state_record_.cause.reason == pause_reason::replies);
    state_record_ = {run_state::running,      {}, limits.budget, limits.calls_max, plan_->revision,
                     accepts_unusable_replies};
    auto outcome = co_await save_state_record(std::move(order.revived_units).value_or(store::transaction{}));
    if (outcome.disk_failed || !is_running()) {
      co_return outcome;
    }

    const auto on_pause = [this, home = own_mailbox()](const pause_cause& cause) {
      home.post([this, cause] { start(ignoring_result(pause(cause))); });
    };
    const auto on_batch = [this, home = own_mailbox()](const std::string& batch) {
      home.post([this, batch] { on_batch_end(batch); });
    };
    send(shared_.gateway, open_run{{plan_, limits, order.options.after_restart, on_pause, on_batch}});
    if (phases_.empty()) {
      begin_main_unit();
    }
    fill_stage();
    co_return outcome;
  }

  task<refusal> pause(pause_cause cause) {
    if (cause.reason == pause_reason::replies && state_record_.accepts_unusable_replies) {
      co_return refusal{};
    }
    if (!is_running()) {
      co_return state_record_.state == run_state::paused ? refusal{} : already_over();
    }
    state_record_.state = run_state::paused;
    state_record_.cause = std::move(cause);
    send(shared_.gateway, hold_run{id_});
    co_return co_await save_state_record({});
  }

  task<refusal> cancel() {
    if (state_record_.state == run_state::done) {
      co_return already_over();
    }
    close(run_state::cancelled, "");
    co_return co_await save_state_record({});
  }

  task<refusal> remove() {
    if (is_running()) {
      co_return refusal{"It is running. Pause or cancel it first."};
    }
    dismiss_everybody();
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
    dismiss_everybody();
    plan_.reset();  // It may hold models.
    caf::anon_send(shared_.gateway, close_run{id_});
  }

  refusal already_over() const {
    return {fmt::format("It is already {}.", run_state_names[state_record_.state])};
  }

  task<refusal> save_state_record(store::transaction changes) {
    spdlog::info("run {} is {}. {}", id_, run_state_names[state_record_.state],
                 printable(state_record_.cause.message));
    changes.put_state_record(id_, state_record_);
    return commit(std::move(changes));
  }

  task<refusal> commit(store::transaction changes) {
    const auto written = co_await own_mailbox().commit(shared_.journal, std::move(changes));
    if (written) {
      co_return refusal{};
    }
    if (is_running()) {
      spdlog::error("run {} is paused. {}", id_, written.error());
      state_record_.state = run_state::paused;
      send(shared_.gateway, hold_run{id_});
    }
    co_return refusal{written.error(), true};
  }

  static task<> ignoring_result(task<refusal> work) { co_await work; }

  /// A dismissed consumer's last messages may still arrive. Its units are by then somebody else's.
  task<ack> save(caf::actor_addr from, store::transaction changes) {
    if (on_stage_.contains(from)) {
      co_await commit(std::move(changes));
    }
    co_return ack{};
  }

  /// The consumer stays on stage meanwhile, so that whoever waits for it finds what it left.
  task<> save_last(caf::actor_addr from, store::transaction changes) {
    if (const auto found = on_stage_.find(from); found != on_stage_.end()) {
      ++found->second.things_awaited;
      co_await commit(std::move(changes));
      await_one_less(from);
    }
  }

  /// A parent holds no slot while it waits, or its children might never get one.
  task<ack> map(caf::actor_addr parent, std::shared_ptr<const simulation::unit_group> members) {
    if (!on_stage_.contains(parent)) {
      co_return ack{};
    }
    oneshot<ack> ended;
    const auto noted_as = name_of(*members);
    phases_.emplace_front(std::move(members), ended.resolver(), noted_as,
                          noted_as.empty() ? 0 : shared_.journal.latest().progress(id_, noted_as));
    --on_stage_.at(parent).slots;
    --slots_used_;
    fill_stage();
    co_await ended;
    if (on_stage_.contains(parent)) {
      ++on_stage_.at(parent).slots;
      ++slots_used_;
    }
    co_return ack{};
  }

  /// Empty for a small cast. Another revision of the study may order its members otherwise.
  std::string name_of(const simulation::unit_group& members) const {
    const auto first =
        members.size > phase::members_between_notes ? members.units_of(0) : std::vector<simulation::unit>{};
    return first.empty() ? ""
                         : fmt::format("{} {} {}", state_record_.revision, members.size, first.front().id);
  }

  /// The member's units were saved before this, so a power cut cannot keep the note and lose them.
  void note_end(phase& part_of, std::size_t member) {
    if (const auto ended = part_of.end(member)) {
      shared_.journal.commit(
          std::move(store::transaction{}.put_progress(id_, part_of.name(), *ended).unsynced()),
          [](const auto&) {});
    }
  }

  void begin_main_unit() {
    const simulation::unit main{"main", nullptr,
                                [study = plan_->study](auto& ctx) { return study->run(ctx); }};
    auto alone = std::make_shared<simulation::unit_group>(
        simulation::unit_group{1, [main](std::size_t) { return std::vector{main}; }});
    phases_.emplace_front(std::move(alone), nullptr);
  }

  /// The newest phase goes first, so that children finish before more parents start. A paused run still takes
  /// in the answers that its batches bring.
  void fill_stage() try {
    if (phases_.empty()) {
      return;
    }
    int allowance = consumers_per_turn_max;
    for (auto current = phases_.begin(); current != phases_.end();) {
      while (slots_used_ < window_ && bring_on(current)) {
        if (--allowance == 0) {
          own_mailbox().post([this] { fill_stage(); });
          return;
        }
      }
      end_if_finished(current++);
    }
  } catch (const std::exception& error) {
    start(end(run_state::failed, error.what()));
  }

  /// False if the phase has nobody to bring on.
  bool bring_on(std::list<phase>::iterator part_of) {
    const auto member = part_of->bring_on(is_running());
    if (!member) {
      return false;
    }
    std::vector<assignment> work;
    for (auto& unit : part_of->members().units_of(*member)) {
      auto record = shared_.journal.latest().unit(id_, unit.id).value_or(store::unit_record{});
      if (record.state == store::unit_state::pending) {
        work.push_back({std::move(unit), std::move(record), part_of->is_main()});
      }
    }
    if (const auto slots = std::ssize(work); slots > 0) {
      auto actor = spawn_consumer(system(), shared_, run_actor{this}, plan_, std::move(work));
      monitor(actor);
      on_stage_.emplace(actor.address(), performer{actor, part_of, *member, slots, batch_ends_});
      slots_used_ += slots;
    } else {
      note_end(*part_of, *member);
    }
    return true;
  }

  void on_consumer_down(const caf::down_msg& down) {
    if (const auto found = on_stage_.find(down.source); found != on_stage_.end()) {
      found->second.failure = down.reason;
      await_one_less(down.source);
    }
  }

  void await_one_less(const caf::actor_addr& consumer) {
    if (const auto found = on_stage_.find(consumer);
        found != on_stage_.end() && --found->second.things_awaited == 0) {
      see_out(on_stage_.extract(found).mapped());
    }
  }

  void see_out(const performer& leaving) {
    auto& part_of = *leaving.part_of;
    slots_used_ -= leaving.slots;
    if (leaving.parked_for && leaving.batch_ends_before == batch_ends_) {
      part_of.park(leaving.member, *leaving.parked_for);
    } else if (leaving.parked_for) {
      // What it waits for may have happened while it was leaving.
      part_of.come_again(leaving.member);
    } else if (!leaving.failure) {
      note_end(part_of, leaving.member);
    }
    if (leaving.failure) {
      start(end(run_state::failed, "A consumer stopped: " + system().render(leaving.failure)));
    } else if (part_of.is_main() && !leaving.parked_for) {
      start(end(run_state::done, ""));
    } else {
      fill_stage();
    }
  }

  void on_batch_end(const std::string& batch) {
    ++batch_ends_;
    for (auto& current : phases_) {
      current.wake_those_waiting_for(batch);
      current.wake_those_waiting_for("");
    }
    fill_stage();
  }

  void end_if_finished(std::list<phase>::iterator current) {
    if (!current->is_main() && current->is_finished()) {
      const auto on_end = current->on_end();
      phases_.erase(current);
      on_end({});
    }
  }

  void dismiss_everybody() {
    for (const auto& [address, leaving] : std::exchange(on_stage_, {})) {
      caf::anon_send_exit(leaving.actor, caf::exit_reason::kill);
    }
    slots_used_ = 0;
    for (const auto& abandoned : std::exchange(phases_, {})) {
      if (!abandoned.is_main()) {
        abandoned.on_end()({});
      }
    }
  }

  services shared_;
  std::string id_;
  store::run_state_record state_record_;
  std::shared_ptr<const run_plan> plan_;
  /// Newest first.
  std::list<phase> phases_;
  std::unordered_map<caf::actor_addr, performer> on_stage_;
  std::int64_t window_ = 0;
  std::int64_t slots_used_ = 0;
  std::uint64_t batch_ends_ = 0;
};

}  // namespace

run_actor spawn_run(caf::actor_system& system, services shared, std::string id) {
  return system.spawn<run_host>(std::move(shared), std::move(id));
}

}  // namespace understudy::actors
