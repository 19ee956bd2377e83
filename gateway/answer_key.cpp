#include "gateway/answer_key.hpp"

#include "gateway/dialects/reply_checks.hpp"
#include "gateway/dialects/shaping.hpp"

namespace understudy::gateway {
namespace {

/// Store formats 1 and 2 did not record what was sent, so their answers are reused under any rules. The
/// exceptions are a truncated prompt, and a reply that reasoning left empty where the rules now send another
/// cap or effort.
bool still_counts(const store::answer_record& stored, const route& route, const request& request) {
  if (request.is_embedding()) {
    return true;
  }
  const auto reply = stored.reply.get<chat_reply>();
  const auto sent = settings_to_send(request, route.rules);
  const bool was_all_reasoning = reply.text.empty() && reply.end == ending::cut_off;
  const bool now_reasons_otherwise =
      sent.max_tokens != request.max_tokens || (!sent.effort.empty() && request.reasoning_effort.empty());
  return !(was_all_reasoning && now_reasons_otherwise) &&
         !was_prompt_cut(route, request, {reply, stored.usage});
}

bool waits_in_batch_of_format_2(const store::reader& journal, const std::string& key) {
  const auto id = journal.batch_holding(key);
  const auto batch = id ? journal.batch(*id) : std::nullopt;
  return batch && !batch->base_urls;
}

}  // namespace

std::string answer_key(const store::reader& journal, const route& route, const call& call) {
  const auto& key = call.use.key;
  const auto adaptations = adaptations_of(route, call.request);
  auto adapted = adapted_key(key, adaptations);
  // Store formats 1 and 2 had no `extra_body`, so none of their answers can apply.
  if (!adaptations.empty() && !route.provider.extra_body.empty()) {
    return adapted;
  }
  const auto stored = journal.answer(key);
  if (stored && !stored->base_urls) {
    return still_counts(*stored, route, call.request) ? key : adapted;
  }
  if (adaptations.empty()) {
    // An answer that replaced one in those formats stays under its adapted key after the old one is pruned.
    return !stored && journal.has_answer(adapted) ? adapted : key;
  }
  return waits_in_batch_of_format_2(journal, key) ? key : adapted;
}

std::optional<std::string> address_mismatch(const store::answer_record& stored, const route& route) {
  if (!stored.base_urls || route.provider.counts_answers_from(*stored.base_urls)) {
    return std::nullopt;
  }
  return route.provider.describe_move(*stored.base_urls);
}

}  // namespace understudy::gateway
