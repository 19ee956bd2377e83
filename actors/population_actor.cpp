#include <fmt/format.h>

#include "actors/coroutine_actor.hpp"

namespace understudy::actors {
namespace {

/// After reading this many members' results, it lets other actors use the thread.
constexpr std::size_t results_per_turn_max = 512;
/// A resumed run reads at most about this many results again.
constexpr std::size_t results_between_bookmarks = 65'536;
constexpr std::size_t notices_per_round_max = 100;

/// The run's actor spawns each round's members within its window, so pausing and parking work as for a `map`.
class population_host final : public coroutine_actor<population_actor> {
public:
  population_host(caf::actor_config& config, services shared, run_actor run, std::string run_id,
                  std::shared_ptr<const simulation::round_plan> plan)
      : coroutine_actor{config},
        journal_{shared.journal},
        gateway_{std::move(shared.gateway)},
        run_{std::move(run)},
        run_id_{std::move(run_id)},
        plan_{std::move(plan)},
        bookmark_id_{"bookmark of " + plan_->unit_of(0, 0).id} {}

  const char* name() const override { return "population"; }

  behavior_type make_behavior() override {
    start(run_all_rounds());
    return {
        [](const wake_coroutine& wake) { wake.resume(); },
        [this](members_ended ended) { on_members_ended(ended); },
    };
  }

  void on_exit() override {
    coroutine_actor::on_exit();
    gateway_ = nullptr;
    run_ = nullptr;
    plan_.reset();
    cursor_.reset();
    notice_.reset();
  }

private:
  task<> run_all_rounds() {
    try {
      cursor_.emplace(plan_, stored_result(bookmark_id_));
      while (!cursor_->is_finished()) {
        co_await run_round();
        cursor_->advance();
        if (active_ > 0) {
          co_await save_bookmark();
        }
      }
    } catch (const std::exception& error) {
      send(run_, fail_run{error.what()});
    }
    quit();
  }

  /// This is the barrier: nothing is delivered before every active member has ended.
  task<> run_round() {
    auto group = std::make_shared<const simulation::unit_group>(cursor_->units());
    active_ = group->size;
    done_ = 0;
    bookmarked_ = cursor_->collected();
    announce_progress();
    co_await ask<ack>(run_, run_units{std::move(group)});
    for (collect(active_); cursor_->collected() < active_; collect(active_)) {
      co_await own_mailbox().sleep({});
    }
  }

  /// Results are read as members end, which leaves little to do at the barrier.
  void on_members_ended(members_ended ended) {
    collect(ended.leading);
    if (cursor_->collected() >= bookmarked_ + results_between_bookmarks) {
      bookmarked_ = cursor_->collected();
      start(save_bookmark());
    }
    if (ended.count > done_ + active_ / notices_per_round_max) {
      done_ = ended.count;
      announce_progress();
    }
  }

  /// Reads the results of the members before index `end`, but at most `results_per_turn_max` of them.
  void collect(std::size_t end) {
    cursor_->collect(std::min(end, cursor_->collected() + results_per_turn_max),
                     [this](const std::string& unit) { return stored_result(unit); });
  }

  /// The members' results were committed earlier, so a power cut cannot keep the bookmark and lose them.
  task<> save_bookmark() {
    if (const auto bookmark = cursor_->bookmark(); !bookmark.is_null()) {
      store::transaction changes;
      changes.put_unit_result(run_id_, bookmark_id_, bookmark).unsynced();
      co_await ask<ack>(run_, save_changes{std::move(changes)});
    }
  }

  json stored_result(const std::string& unit) const { return journal_.latest().unit_result(run_id_, unit); }

  /// A round of one member needs no notice, unless there are figures: the run's count of units says the same.
  void announce_progress() {
    notice_.reset();
    if (active_ > 1 || plan_->board) {
      notice_ = std::make_shared<const std::string>(
          fmt::format("In {} {}, {} of {} active members are done.{}", plan_->round_noun, cursor_->round(),
                      done_, active_, plan_->board ? ' ' + plan_->board->figures() : ""));
      caf::anon_send(gateway_, announce_work{run_id_, notice_});
    }
  }

  store::journal& journal_;
  gateway_actor gateway_;
  run_actor run_;
  std::string run_id_;
  std::shared_ptr<const simulation::round_plan> plan_;
  std::string bookmark_id_;
  std::optional<simulation::round_cursor> cursor_;
  std::size_t active_ = 0;
  std::size_t done_ = 0;
  /// How many of the round's members the last bookmark covers.
  std::size_t bookmarked_ = 0;
  /// The run's activity shows it for as long as it lives.
  std::shared_ptr<const std::string> notice_;
};

}  // namespace

population_actor spawn_population(caf::actor_system& system, services shared, run_actor run,
                                  std::string run_id, std::shared_ptr<const simulation::round_plan> plan) {
  return system.spawn<population_host>(std::move(shared), std::move(run), std::move(run_id), std::move(plan));
}

}  // namespace understudy::actors
