#include <fmt/format.h>

#include "core/calendar.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "gateway/batches/batch_api.hpp"

namespace understudy::gateway {
namespace anthropic {
namespace {

constexpr std::string_view batches_path = "/messages/batches";

std::string encode_item(const route& route, request request, std::string_view custom_id) {
  request.in_batch = true;
  return fmt::format(R"({{"custom_id":"{}","params":{}}})", custom_id,
                     anthropic_messages.encode(route, request).body);
}

http_request create(const route& route, const std::vector<std::string>& items, std::string_view,
                    std::string_view) {
  return authenticated_request(route, "POST", std::string{batches_path},
                               R"({"requests":[)" + join(items, ",") + "]}");
}

remote_batch decode_batch(const json& document) {
  const auto& counts = member(document, "request_counts");
  remote_batch batch{
      .id = text_at(document, "id"),
      .created = parse_utc_time(text_at(document, "created_at")).value_or(std::chrono::sys_seconds{}),
      .has_ended = text_at(document, "processing_status") == "ended",
      .answered = count_at(counts, "succeeded")};
  for (const auto* state : {"processing", "succeeded", "errored", "canceled", "expired"}) {
    batch.size += std::min<std::int64_t>(count_at(counts, state).value_or(0), INT32_MAX);
  }
  // Not `results_url`, which could send the key to another host.
  batch.result_targets = {fmt::format("{}/{}/results", batches_path, batch.id)};
  return batch;
}

decoded outcome_in(const json& result) {
  const auto type = text_at(result, "type");
  if (type == "succeeded") {
    return anthropic_messages.decode({200, {}, to_text(member(result, "message"))});
  }
  auto error = type == "errored" ? classify({200}, member(result, "error"))
                                 : fault{fault::kind::overloaded, "the batch ended with the call " + type};
  error.maybe_billed = false;
  return unexpected{std::move(error)};
}

batch_result decode_result(const json& line) {
  return {text_at(line, "custom_id"), outcome_in(member(line, "result"))};
}

}  // namespace
}  // namespace anthropic

const batch_api anthropic_batches{false,
                                  anthropic::batches_path,
                                  "after_id",
                                  anthropic::encode_item,
                                  nullptr,
                                  anthropic::create,
                                  anthropic::decode_batch,
                                  anthropic::decode_result};

}  // namespace understudy::gateway
