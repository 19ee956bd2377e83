#pragma once

#include "simulation/context.hpp"
#include "simulation/prompts.hpp"

namespace understudy::evolution {

/// The model that writes prompts.
struct teacher {
  const simulation::prompt_set& prompts;
  std::string role = "teacher";
  std::size_t prompt_tokens_max = 0;

  /// Sends the template `name` as the call that `label` identifies, with the added variable `max_words`, and
  /// returns the new prompt. Throws `unit_failure` unless the reply is complete and within the token limit.
  task<std::string> write(simulation::context& ctx, std::string name, json values, draw label,
                          double temperature = 0.7) const;

  /// As `write`, with the added variable `examples`. If the provider refuses the request, for example because
  /// it exceeds the model's context, it retries with the first half of the examples.
  task<std::string> write_from_examples(simulation::context& ctx, std::string name, json values,
                                        json::array_t examples, draw label) const;
};

}  // namespace understudy::evolution
