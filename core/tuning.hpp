#pragma once

#include "core/chat.hpp"

namespace understudy {

/// A request to fine-tune the experiment's model, which must be local.
struct tuning_request {
  /// JSON lines, each with `messages`.
  std::string training;
  std::string validation;
  std::int64_t epochs = 3;
  std::uint64_t seed = 0;
  /// The rest of what models/trainer/train.py reads, as JSON.
  std::string options;
  /// Whose model is tuned, as in `chat_request`. A sweep sets it.
  std::string binding;
};

struct tuned_model {
  runtime_model model;
  /// The trainer's report, as JSON.
  std::string details = "{}";
};

}  // namespace understudy
