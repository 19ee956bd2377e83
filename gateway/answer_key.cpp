#include "gateway/answer_key.hpp"

#include "gateway/dialects/shaping.hpp"
#include "gateway/reply_checks.hpp"

namespace understudy::gateway {
namespace {

/// Formats 1 and 2 did not record what was sent, so such an answer is taken for that of any rules. It is not
/// if its prompt was cut, or if reasoning left it empty and the rules now send another cap or effort.
bool still_counts(const store::answer_record& stored, const gateway::route& by,
                  const gateway::request& request) {
  if (request.is_embedding()) {
    return true;
  }
  const auto reply = stored.reply.get<chat_reply>();
  const auto sent = gateway::settings_to_send(request, by.rules);
  const bool was_all_reasoning = reply.text.empty() && reply.end == ending::cut_off;
  const bool now_reasons_otherwise =
      sent.max_tokens != request.max_tokens || (!sent.effort.empty() && request.reasoning_effort.empty());
  return !(was_all_reasoning && now_reasons_otherwise) &&
         !gateway::was_prompt_cut(by, request, {reply, stored.usage});
}

bool waits_in_batch_of_format_2(const store::reader& journal, const std::string& key) {
  const auto id = journal.batch_holding(key);
  const auto batch = id ? journal.batch(*id) : std::nullopt;
  return batch && !batch->base_urls;
}

}  // namespace

std::string answer_key(const store::reader& journal, const gateway::route& by, const call& order) {
  const auto& key = order.use.key;
  const auto adaptations = gateway::adaptations_of(by, order.request);
  auto adapted = gateway::adapted_key(key, adaptations);
  // Formats 1 and 2 had no `extra_body`.
  if (!adaptations.empty() && !by.provider.extra_body.empty()) {
    return adapted;
  }
  const auto stored = journal.answer(key);
  if (stored && !stored->base_urls) {
    return still_counts(*stored, by, order.request) ? key : adapted;
  }
  if (adaptations.empty()) {
    // An answer that replaced one of those formats outlives it.
    return !stored && journal.has_answer(adapted) ? adapted : key;
  }
  return waits_in_batch_of_format_2(journal, key) ? key : adapted;
}

std::optional<std::string> doubt_about(const store::answer_record& stored, const gateway::route& by) {
  if (!stored.base_urls || by.provider.counts_answers_from(*stored.base_urls)) {
    return std::nullopt;
  }
  return by.provider.describe_move(*stored.base_urls);
}

}  // namespace understudy::gateway
