#pragma once

#include "actors/plan.hpp"
#include "core/expected.hpp"
#include "core/run_state.hpp"
#include "llm/call.hpp"
#include "store/records.hpp"

namespace understudy::actors {

/// One unit's question to a model: a conversation, or one text to embed.
struct call {
  std::string run;
  std::string unit;
  std::string model;
  store::call_record use;
  llm::request request;
  /// Set if the model is a guest.
  std::shared_ptr<const llm::route> guest;
  /// If set, it is told all of the reply's text so far, on the client's thread. A retry starts it afresh.
  std::function<void(std::string)> on_text;
  /// Set by the gateway, with the `answer_key` for it in `use`.
  std::shared_ptr<const llm::route> route;
};

/// Each gives a study's request the experiment's settings, and its key. A guest has to have been admitted.
call chat_call(const run_plan& plan, const studies::unit& unit, int unit_retries, chat_request chat,
               const draw& label);
call embedding_call(const run_plan& plan, const studies::unit& unit, const std::string& model,
                    std::string text);
/// By the settings that the plan was made with. The gateway's may be newer.
inline const llm::route& route_of(const run_plan& plan, const call& order) {
  return order.guest ? *order.guest : *plan.routes.at(order.model);
}

/// Where the result of `context::job` is stored.
std::string job_key(const run_plan& plan, std::string_view name);

/// What one attempt carries: one conversation, or any number of a run's texts for one model to embed.
using parcel = std::vector<std::shared_ptr<const call>>;

std::shared_ptr<const llm::request> request_for(const parcel& calls);

struct call_failure {
  enum class scope {
    unit,    ///< This call can never be answered.
    run,     ///< The run is over, or cannot go on.
    parked,  ///< Ask again when the batch has ended.
  };

  scope ends = scope::unit;
  /// Of a parked call: its batch's id, or "" if it waits for room in one.
  std::string message;
  /// Why a live call was given up, where a run would have paused.
  std::optional<pause_reason> reason;
};

inline constexpr std::string_view daemon_is_stopping = "The daemon is stopping.";

struct call_answer {
  /// In its stored form.
  json reply;
  money cost;
  token_usage usage;
  /// Another run had paid for it.
  bool is_reused = false;
};

using call_result = expected<call_answer, call_failure>;

}  // namespace understudy::actors
