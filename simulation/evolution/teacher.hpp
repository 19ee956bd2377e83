#pragma once

#include "simulation/context.hpp"
#include "simulation/prompts.hpp"

namespace understudy::evolution {

/// The model that writes prompts.
struct teacher {
  const simulation::prompt_set& prompts;
  std::string role = "teacher";
  std::size_t prompt_tokens_max = 0;

  /// Sends the template, which is also given `max_words`. The reply is whole and within the limit, or else
  /// this throws `unit_failure`.
  task<std::string> write(simulation::context& ctx, std::string name, json values, draw label,
                          double temperature = 0.7) const;

  /// As `write`, with `examples` among the values. While the provider refuses the request, as it does one
  /// that overflows the model's context, the later half of them is left out.
  task<std::string> write_from(simulation::context& ctx, std::string name, json values,
                               json::array_t examples, draw label) const;
};

}  // namespace understudy::evolution
