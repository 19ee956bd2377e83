#include "daemon/chat/live_context.hpp"

namespace understudy::daemon {
namespace {

constexpr std::size_t texts_embedded_at_once_max = 1024;

gateway::call_answer answer_or_throw(gateway::call_result result) {
  if (!result) {
    throw chat_error{result.error().message, result.error().reason};
  }
  return std::move(*result);
}

}  // namespace

task<chat_reply> live_context::chat(chat_request request, draw label) {
  const auto call = actors::chat_call(*account_.plan, unit_, 0, std::move(request), label, adjust);
  const auto answer = answer_or_throw(engine_.ask(account_, {call}, watch).front());
  usage = {usage.input + answer.usage.input, usage.cached_input + answer.usage.cached_input,
           usage.cache_write + answer.usage.cache_write, usage.output + answer.usage.output};
  co_return answer.reply.get<chat_reply>();
}

task<std::vector<embedding>> live_context::embed(std::string model, std::vector<std::string> texts) {
  const auto& plan = *account_.plan;
  if (plan.evaluators.contains(model)) {
    co_return embed_locally(plan.evaluators.at(model), texts);
  }
  std::vector<embedding> vectors;
  while (vectors.size() < texts.size()) {
    std::vector<gateway::call> calls;
    for (auto i = vectors.size(); i < texts.size() && calls.size() < texts_embedded_at_once_max; ++i) {
      calls.push_back(actors::embedding_call(plan, unit_, model, std::move(texts[i])));
    }
    for (auto& result : engine_.ask(account_, std::move(calls))) {
      vectors.push_back(answer_or_throw(std::move(result)).reply.get<embedding>());
    }
  }
  co_return vectors;
}

std::vector<embedding> live_context::embed_locally(const actors::shared_evaluator& model,
                                                   actors::texts_view texts) const {
  std::vector<actors::evaluation> jobs;
  while (!texts.empty()) {
    const auto part = texts.first(std::min(texts.size(), actors::evaluation::texts_max));
    jobs.push_back({account_.plan->owner, model, {part.begin(), part.end()}});
    texts = texts.subspan(part.size());
  }
  std::vector<embedding> vectors;
  for (const auto& part : engine_.evaluate(jobs)) {
    vectors.insert(vectors.end(), part.begin(), part.end());
  }
  return vectors;
}

}  // namespace understudy::daemon
