#pragma once

#include "actors/engine.hpp"
#include "actors/unit_calls.hpp"

namespace understudy::daemon {

/// A call of a chat or a pilot has failed.
class chat_error : public std::runtime_error {
public:
  chat_error(const std::string& message, std::optional<pause_reason> why)
      : runtime_error{message}, reason{why} {}

  /// Why a run would have paused here. If unset, the failure may affect only this call.
  std::optional<pause_reason> reason;
};

/// The context of a chat. It finishes each operation before it returns, so its tasks
/// are for `run_now`. Failures throw `chat_error`.
class live_context final : public simulation::model_context {
public:
  /// Equal requests under one `label` are bought once.
  live_context(const actors::engine& engine, const actors::live_account& account, std::string label)
      : engine_{engine}, account_{account}, unit_{std::move(label)} {}

  /// If set, replies are streamed to it.
  actors::text_watcher watch;
  /// If set, it is applied to every chat request.
  actors::request_adjustment adjust;
  /// The tokens of all chat calls so far.
  token_usage usage;

  task<chat_reply> chat(chat_request request, draw label) override;
  task<std::vector<embedding>> embed(std::string model, std::vector<std::string> texts) override;
  task<json> compute(std::function<json()> work) override { co_return work(); }

private:
  std::vector<embedding> embed_locally(const actors::shared_evaluator& model, actors::texts_view texts) const;

  const actors::engine& engine_;
  const actors::live_account& account_;
  simulation::unit unit_;
};

}  // namespace understudy::daemon
