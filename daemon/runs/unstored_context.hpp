#pragma once

#include "simulation/study.hpp"

namespace understudy::daemon {

/// The base of the contexts that run a study only to estimate it. They keep no rows and nothing on disk.
class unstored_context : public simulation::context {
public:
  explicit unstored_context(const simulation::input_source& inputs) : inputs_{inputs} {}

  task<json> compute(std::function<json()> work) final { co_return work(); }
  bool is_dry_run() const final { return true; }
  json input(std::string_view name) final { return inputs_(name); }
  json restore() final { return checkpoint_; }
  void emit_to(std::string_view, json) final {}

  task<> checkpoint(json state) final {
    checkpoint_ = std::move(state);
    co_return;
  }

private:
  const simulation::input_source& inputs_;
  json checkpoint_;
};

}  // namespace understudy::daemon
