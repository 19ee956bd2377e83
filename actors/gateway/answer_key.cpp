#include "actors/gateway/answer_key.hpp"

#include "llm/reply_checks.hpp"

namespace understudy::actors {
namespace {

/// Formats 1 and 2 did not record what was sent, so such an answer is taken for that of any adaptation. It is
/// not if its prompt was cut, or if it is an empty reply that the adaptation may prevent.
bool still_counts(const store::answer_record& stored, const llm::route& by, const call& order,
                  bool is_adapted) {
  if (order.request.is_embedding()) {
    return true;
  }
  const auto reply = stored.reply.get<chat_reply>();
  const bool was_all_reasoning = reply.text.empty() && reply.end == ending::cut_off;
  return !(was_all_reasoning && is_adapted) && !llm::was_prompt_cut(by, order.request, {reply, stored.usage});
}

bool waits_in_batch_of_format_2(const store::reader& journal, const std::string& key) {
  const auto id = journal.batch_holding(key);
  const auto batch = id ? journal.batch(*id) : std::nullopt;
  return batch && !batch->base_urls;
}

}  // namespace

std::string answer_key(const store::reader& journal, const llm::route& by, const call& order) {
  const auto& key = order.use.key;
  const auto adaptations = llm::adaptations_of(by, order.request);
  const auto stored = journal.answer(key);
  const bool keeps_key = stored && !stored->base_urls
                             ? still_counts(*stored, by, order, !adaptations.empty())
                             : adaptations.empty() || waits_in_batch_of_format_2(journal, key);
  return keeps_key ? key : llm::adapted_key(key, adaptations);
}

std::optional<std::string> doubt_about(const store::answer_record& stored, const llm::route& by) {
  if (!stored.base_urls || by.provider.counts_answers_from(*stored.base_urls)) {
    return std::nullopt;
  }
  return by.provider.describe_move(*stored.base_urls);
}

}  // namespace understudy::actors
