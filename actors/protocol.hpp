#pragma once

#include <caf/all.hpp>

#include <memory>
#include <string>
#include <vector>

#include "actors/engine.hpp"
#include "gateway/gateway.hpp"
#include "simulation/rounds.hpp"

// Every actor's messages. Only atoms and strings travel to other machines, so no struct needs to be
// serialisable.
namespace understudy::actors {

/// Wakes one of the receiver's own suspended coroutines, from a timer or another thread: see
/// `gateway::mailbox`.
struct wake_coroutine {
  std::function<void()> resume;
};

/// Whom a request to an evaluator is for.
struct request_origin {
  /// Runs take turns at the evaluators. Work that belongs to no run shares one turn.
  std::optional<std::string> run;
  /// The work is skipped if this has expired before it starts.
  std::weak_ptr<const void> alive;
};

// clang-format off
struct open_run { gateway::run_terms terms; };
struct resume_batches { std::string run; uid_t owner = 0; std::shared_ptr<const gateway::route> route; };
struct hold_run { std::string run; };
struct close_run { std::string run; bool removed = false; };
struct hold_all_runs {};
struct announce_work { std::string run; std::weak_ptr<const std::string> notice; };
struct get_activity { std::string run; };
struct read_traffic {};
struct traffic_reading { gateway::traffic by_model; };
struct make_call { std::shared_ptr<const gateway::call> call; };
struct make_live_call {
  std::shared_ptr<const gateway::run_terms> terms;
  std::shared_ptr<const gateway::call> call;
  std::function<void(gateway::call_result)> done;
};

struct score_texts { request_origin from; std::shared_ptr<const evaluation> job; };
struct compute_value { request_origin from; std::function<json()> work; };
/// The result is cached in the journal under `key`.
struct run_program { request_origin from; std::string key; std::function<json()> work; };
struct computed { expected<json, std::exception_ptr> value; };
struct list_workers {};

struct start_run {
  std::shared_ptr<const run_plan> plan;
  start_options options;
  /// If set, it is committed with the new state, and the run starts again from its main unit.
  std::optional<store::transaction> revived_units;
};
struct pause_run { pause_cause cause; };
struct cancel_run {};
struct remove_run {};
/// `error` is set if the command was not carried out.
struct command_result { std::optional<std::string> error; bool is_store_error = false; };
struct fail_run { std::string message; };
/// `parent_unit` is the unit that waits for the reply. A population has none.
struct run_units { std::shared_ptr<const simulation::unit_group> group; std::optional<std::string> parent_unit; };
struct run_population { std::shared_ptr<const simulation::round_plan> plan; std::string parent_unit; };
struct park_consumer { std::string batch; };
struct save_changes { store::transaction changes; };
struct end_unit { store::transaction changes; };
struct batch_ended { std::string batch; };
struct spawn_consumers {};

/// How many members of the current round have ended so far, and how many of its first members all have.
struct members_ended { std::size_t count = 0; std::size_t leading = 0; };
// clang-format on

/// Hosts the `call_gateway`, whose functions say what these messages do.
using gateway_actor =
    caf::typed_actor<caf::reacts_to<open_run>, caf::reacts_to<resume_batches>, caf::reacts_to<hold_run>,
                     caf::reacts_to<hold_all_runs>, caf::reacts_to<announce_work>,
                     // Replies once no further write will name the run, if it is being removed.
                     caf::replies_to<close_run>::with<ack>,
                     caf::replies_to<get_activity>::with<gateway::run_activity>,
                     caf::replies_to<read_traffic>::with<traffic_reading>,
                     // Replies once the answer is on disk. Repeating a key repeats the answer.
                     caf::replies_to<make_call>::with<gateway::call_result>, caf::reacts_to<make_live_call>,
                     caf::reacts_to<wake_coroutine>>;

/// Does blocking work on a thread of its own. Scores and programs' results are stored before it replies.
using evaluator_actor = caf::typed_actor<caf::replies_to<score_texts>::with<computed>,
                                         caf::replies_to<compute_value>::with<computed>,
                                         caf::replies_to<run_program>::with<computed>>;

using join_atom = caf::atom_constant<caf::atom("join")>;
using score_atom = caf::atom_constant<caf::atom("score")>;
using scored_atom = caf::atom_constant<caf::atom("scored")>;

/// An evaluator on a worker. It takes one request at a time, as JSON, and sends `scored_atom` back.
using remote_evaluator = caf::typed_actor<caf::reacts_to<score_atom, std::string>>;

/// The part of a pool that remote evaluators see. Each joins under its worker's name, and answers a request
/// with a JSON list of results, or with an error as a JSON string.
using coordinator_actor =
    caf::typed_actor<caf::reacts_to<join_atom, std::string>, caf::reacts_to<scored_atom, std::string>>;

/// Queues requests, and gives each to the first evaluator that is idle, here or on a worker. A request whose
/// worker is lost is queued again.
using pool_actor =
    coordinator_actor::extend_with<evaluator_actor>::extend<caf::replies_to<list_workers>::with<computed>,
                                                            caf::reacts_to<wake_coroutine>>;

/// Owns one run's state, and spawns its consumers and populations.
using run_actor = caf::typed_actor<
    // Each of these replies once the run's new state is on disk.
    caf::replies_to<start_run>::with<command_result>, caf::replies_to<pause_run>::with<command_result>,
    caf::replies_to<cancel_run>::with<command_result>, caf::replies_to<remove_run>::with<command_result>,
    // From its consumers and populations. It replies once all the units have ended, or the changes are saved.
    caf::replies_to<run_units>::with<ack>, caf::replies_to<run_population>::with<ack>,
    caf::replies_to<save_changes>::with<ack>, caf::reacts_to<fail_run>,
    // The sender need not wait: it counts as active until the changes are saved.
    caf::reacts_to<end_unit>,
    // After the reply the sender may quit. It is spawned again once the batch has ended.
    caf::replies_to<park_consumer>::with<ack>,
    // From the gateway, and from itself.
    caf::reacts_to<batch_ended>, caf::reacts_to<spawn_consumers>, caf::reacts_to<wake_coroutine>>;

/// Takes one population through its rounds, and quits after the last.
using population_actor = caf::typed_actor<caf::reacts_to<members_ended>, caf::reacts_to<wake_coroutine>>;

/// Runs one member's units, and quits when they have ended. It takes no requests.
using consumer_actor = caf::typed_actor<caf::reacts_to<wake_coroutine>>;

/// What all runs share.
struct services {
  store::journal& journal;
  gateway_actor gateway;
  pool_actor evaluators;
  /// Users' programs may be slow, so they have a pool of their own.
  pool_actor programs;
};

/// A unit and its saved progress.
struct assignment {
  simulation::unit unit;
  store::unit_record record;
  /// The main unit is not counted, and never ends on disk: a retry has to run it again.
  bool is_main = false;
};

gateway_actor spawn_gateway(caf::actor_system& system, gateway::gateway_dependencies dependencies);
evaluator_actor spawn_evaluator(caf::actor_system& system, store::journal& journal);
pool_actor spawn_pool(caf::actor_system& system, store::journal& journal, unsigned evaluators);
run_actor spawn_run(caf::actor_system& system, services shared, std::string id);
population_actor spawn_population(caf::actor_system& system, services shared, run_actor run,
                                  std::string run_id, std::shared_ptr<const simulation::round_plan> plan);
consumer_actor spawn_consumer(caf::actor_system& system, services shared, run_actor run,
                              std::shared_ptr<const run_plan> plan, std::vector<assignment> work);

}  // namespace understudy::actors

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::ack)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::gateway::run_activity)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::gateway::call_result)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::wake_coroutine)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::open_run)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::resume_batches)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::hold_run)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::close_run)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::hold_all_runs)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::announce_work)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::get_activity)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::read_traffic)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::traffic_reading)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::make_call)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::make_live_call)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::score_texts)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::compute_value)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::run_program)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::computed)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::list_workers)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::start_run)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::pause_run)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::cancel_run)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::remove_run)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::command_result)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::fail_run)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::run_units)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::run_population)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::park_consumer)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::save_changes)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::end_unit)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::batch_ended)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::spawn_consumers)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(understudy::actors::members_ended)
