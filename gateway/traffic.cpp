#include "gateway/traffic.hpp"

namespace understudy::gateway {

void model_traffic::count(const feedback& attempt, std::chrono::duration<double> took) {
  if (attempt.fault) {
    ++faults.at(static_cast<std::size_t>(attempt.fault->cause));
  }
  if (attempt.usage) {
    input_tokens += attempt.usage->all_input();
    output_tokens += attempt.usage->output;
  }
  if (attempt.answered) {
    ++answers;
    answering_time += took;
    for (std::size_t i = 0; i < answers_within.size(); ++i) {
      answers_within.at(i) += took.count() <= duration_bounds_s.at(i) ? 1 : 0;
    }
  }
}

}  // namespace understudy::gateway
