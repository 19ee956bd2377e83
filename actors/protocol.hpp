#pragma once

#include <caf/all.hpp>

#include <memory>
#include <string>
#include <vector>

#include "actors/engine.hpp"
#include "gateway/gateway.hpp"

// Every actor's messages. Only atoms and strings travel to other machines, so no struct needs to be
// serialisable.
namespace understudy::actors {

/// A step of one of the receiver's own coroutines: see `gateway::mailbox`.
struct continuation {
  std::function<void()> work;
};

// clang-format off
struct open_run { gateway::run_terms terms; };
struct take_up_batches { std::string run; uid_t owner = 0; std::shared_ptr<const gateway::route> route; };
struct hold_run { std::string run; };
struct close_run { std::string run; bool removed = false; };
struct hold_all_runs {};
struct announce_work { std::string run; std::weak_ptr<const std::string> notice; };
struct get_activity { std::string run; };
struct read_traffic {};
struct traffic_reading { gateway::traffic by_model; };
struct make_call { std::shared_ptr<const gateway::call> order; };
struct make_live_call {
  std::shared_ptr<const gateway::run_terms> terms;
  std::shared_ptr<const gateway::call> order;
  std::function<void(gateway::call_result)> done;
};

/// The work is skipped if `wanted` has expired by its turn.
struct compute_value { std::function<json()> work; std::weak_ptr<const void> wanted; };
struct computed { expected<json, std::exception_ptr> value; };

struct score_texts { std::shared_ptr<const evaluation> job; std::weak_ptr<const void> wanted; };
struct list_workers {};

struct start_run {
  std::shared_ptr<const run_plan> plan;
  start_options options;
  /// If set, it is committed with the new state, and all units are then looked at afresh.
  std::optional<store::transaction> revived_units;
};
struct pause_run { pause_cause cause; };
struct cancel_run {};
struct remove_run {};
struct fail_run { std::string message; };
struct run_units { std::shared_ptr<const simulation::unit_group> members; };
struct park_consumer { std::string batch; };
struct save_unit { store::transaction changes; };
struct end_unit { store::transaction changes; };
/// Empty if the order was carried out, else why it was not.
struct refusal { std::string reason; bool disk_failed = false; };
// clang-format on

/// `gateway` says what each of these does.
using gateway_actor =
    caf::typed_actor<caf::reacts_to<open_run>, caf::reacts_to<take_up_batches>, caf::reacts_to<hold_run>,
                     caf::reacts_to<hold_all_runs>, caf::reacts_to<announce_work>,
                     // Replies once no further write will name the run, if it is being removed.
                     caf::replies_to<close_run>::with<ack>,
                     caf::replies_to<get_activity>::with<gateway::run_activity>,
                     caf::replies_to<read_traffic>::with<traffic_reading>,
                     // Replies once the answer is on disk. Repeating a key repeats the answer.
                     caf::replies_to<make_call>::with<gateway::call_result>, caf::reacts_to<make_live_call>,
                     caf::reacts_to<continuation>>;

/// Has a thread of its own, so it may take its time.
using evaluator_actor = caf::typed_actor<caf::replies_to<compute_value>::with<computed>>;

using join_atom = caf::atom_constant<caf::atom("join")>;
using score_atom = caf::atom_constant<caf::atom("score")>;
using scored_atom = caf::atom_constant<caf::atom("scored")>;

/// An evaluator on a worker. It takes one order at a time, as JSON, and sends `scored_atom` back.
using remote_evaluator = caf::typed_actor<caf::reacts_to<score_atom, std::string>>;

/// What remote evaluators see of the foreman. Each joins under its worker's name, and sends the results of an
/// order as a JSON list, or else why it has none as a JSON string.
using hiring_actor =
    caf::typed_actor<caf::reacts_to<join_atom, std::string>, caf::reacts_to<scored_atom, std::string>>;

/// Shares scoring among the evaluators here and on workers. It replies once the results are stored, however
/// many workers were lost on the way.
using foreman_actor =
    hiring_actor::extend<caf::replies_to<score_texts>::with<computed>,
                         caf::replies_to<list_workers>::with<computed>, caf::reacts_to<continuation>>;

using run_actor = caf::typed_actor<
    // Each of these replies once the run's new state is on disk.
    caf::replies_to<start_run>::with<refusal>, caf::replies_to<pause_run>::with<refusal>,
    caf::replies_to<cancel_run>::with<refusal>, caf::replies_to<remove_run>::with<refusal>,
    // From its consumers. It replies when all of the cast's units have ended, and when the changes are saved.
    caf::replies_to<run_units>::with<ack>, caf::replies_to<save_unit>::with<ack>, caf::reacts_to<fail_run>,
    // The sender need not wait: it keeps its place on the stage until the changes are saved.
    caf::reacts_to<end_unit>,
    // Replies once it has noted that the sender, which may then end, is to be brought on again.
    caf::replies_to<park_consumer>::with<ack>, caf::reacts_to<continuation>>;

/// Only ever asks. It ends when its units have.
using consumer_actor = caf::typed_actor<caf::reacts_to<continuation>>;

/// What all runs share.
struct services {
  store::journal& journal;
  gateway_actor gateway;
  std::vector<evaluator_actor> evaluators;
  /// Null unless workers may join.
  foreman_actor foreman;
};

/// A unit and how far it had come.
struct assignment {
  simulation::unit unit;
  store::unit_record record;
  /// The main unit is not counted, and never ends on disk: a retry has to run it again.
  bool is_main = false;
};

gateway_actor spawn_gateway(caf::actor_system& system, gateway::gateway_dependencies world);
evaluator_actor spawn_evaluator(caf::actor_system& system);
foreman_actor spawn_foreman(caf::actor_system& system, services shared);
run_actor spawn_run(caf::actor_system& system, services shared, std::string id);
consumer_actor spawn_consumer(caf::actor_system& system, services shared, run_actor run,
                              std::shared_ptr<const run_plan> plan, std::vector<assignment> work);

}  // namespace understudy::actors

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::ack)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::continuation)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::open_run)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::take_up_batches)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::hold_run)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::close_run)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::hold_all_runs)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::announce_work)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::get_activity)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::gateway::run_activity)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::read_traffic)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::traffic_reading)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::make_call)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::make_live_call)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::gateway::call_result)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::compute_value)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::computed)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::score_texts)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::list_workers)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::start_run)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::pause_run)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::cancel_run)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::remove_run)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::fail_run)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::run_units)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::park_consumer)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::save_unit)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::end_unit)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::refusal)
