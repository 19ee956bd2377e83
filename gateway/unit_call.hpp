#pragma once

#include "core/expected.hpp"
#include "core/run_state.hpp"
#include "gateway/account_plan.hpp"
#include "gateway/call.hpp"
#include "store/records.hpp"

namespace understudy::gateway {

/// One unit's question to a model: a conversation, or one text to embed.
struct call {
  std::string run;
  std::string unit;
  std::string model;
  store::call_record use;
  gateway::request request;
  /// Set if the model is a guest.
  std::shared_ptr<const gateway::route> model_override;
  /// If set, it is told all of the reply's text so far, on the client's thread. A retry starts it afresh.
  std::function<void(std::string)> on_text;
  /// Set by the gateway, with the `answer_key` for it in `use`.
  std::shared_ptr<const gateway::route> route;
};

/// What one attempt carries: one conversation, or any number of a run's texts for one model to embed.
using call_group = std::vector<std::shared_ptr<const call>>;

std::shared_ptr<const gateway::request> request_for(const call_group& calls);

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

}  // namespace understudy::gateway
