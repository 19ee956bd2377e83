#include <fmt/format.h>
#include <re2/re2.h>

#include "core/json.hpp"
#include "core/text.hpp"
#include "gateway/batches/batch_api.hpp"

namespace understudy::gateway {
namespace openai {
namespace {

constexpr std::string_view label_name = "understudy";

std::string_view batched_endpoint(const route& route) {
  return route.uses_responses_api() ? "/v1/responses" : "/v1/chat/completions";
}

std::string encode_item(const route& route, request request, std::string_view custom_id) {
  request.in_batch = true;
  return fmt::format(R"({{"custom_id":"{}","method":"POST","url":"{}","body":{}}})", custom_id,
                     batched_endpoint(route), dialect_for(route, request).encode(route, request).body);
}

http_request upload(const route& route, const std::vector<std::string>& items) {
  // No line of JSON can hold a delimiter, which starts with a line break.
  constexpr std::string_view boundary = "understudy-batch-boundary";
  auto request = authenticated_request(route, "POST", "/files");
  request.headers.emplace_back("Content-Type", fmt::format("multipart/form-data; boundary={}", boundary));
  request.body = fmt::format(
      "--{0}\r\nContent-Disposition: form-data; name=\"purpose\"\r\n\r\nbatch\r\n"
      "--{0}\r\nContent-Disposition: form-data; name=\"file\"; filename=\"understudy.jsonl\"\r\n"
      "Content-Type: application/jsonl\r\n\r\n{1}\n\r\n--{0}--\r\n",
      boundary, join(items, "\n"));
  return request;
}

http_request create(const route& route, const std::vector<std::string>&, std::string_view file_id,
                    std::string_view label) {
  json body{{"input_file_id", file_id}, {"endpoint", batched_endpoint(route)}, {"completion_window", "24h"}};
  body["metadata"][label_name] = label;
  return authenticated_request(route, "POST", "/batches", to_text(body));
}

fault refusal_in(const json& error) {
  auto refusal = classify({400}, error);
  if (text_at(error, "code") == "token_limit_exceeded") {
    refusal.cause = fault::kind::rate_limited;
    auto message = text_at(error, "message");
    std::erase(message, ',');
    if (double limit = 0; RE2::PartialMatch(message, R"(Limit: ([1-9][0-9]{0,14}))", &limit)) {
      refusal.limits = {{meter::input_tokens, limit}};
    }
  } else if (refusal.cause == fault::kind::rejected) {
    refusal.cause = fault::kind::misconfigured;
  }
  refusal.message = "the batch failed. " + text_at(error, "message");
  return refusal;
}

remote_batch decode_batch(const json& document) {
  const auto status = text_at(document, "status");
  const auto& counts = member(document, "request_counts");
  remote_batch batch{
      text_at(document, "id"),
      text_at(member(document, "metadata"), label_name),
      std::chrono::sys_seconds{std::chrono::seconds{count_at(document, "created_at").value_or(0)}},
      count_at(counts, "total").value_or(0),
      status == "completed" || status == "failed" || status == "expired" || status == "cancelled",
      count_at(counts, "completed")};
  for (const auto* name : {"output_file_id", "error_file_id"}) {
    if (const auto file = text_at(document, name); !file.empty()) {
      batch.result_targets.push_back(fmt::format("/files/{}/content", file));
    }
  }
  if (status == "failed") {
    batch.refusal = refusal_in(first_of(member(member(document, "errors"), "data")));
    batch.answered = batch.answered.value_or(0);
  }
  return batch;
}

decoded outcome_in(const json& line) {
  const auto& response = member(line, "response");
  if (const auto status = count_at(response, "status_code"); status > 0 && status < 600) {
    const auto& body = member(response, "body");
    const auto& dialect = text_at(body, "object") == "response" ? openai_responses : openai_chat;
    auto outcome = dialect.decode({static_cast<int>(*status), {}, to_text(body)});
    if (!outcome && status >= 500) {
      outcome.error().maybe_billed = false;
    }
    return outcome;
  }
  return unexpected{classify({503}, line)};
}

batch_result decode_result(const json& line) {
  return {text_at(line, "custom_id"), outcome_in(line)};
}

}  // namespace
}  // namespace openai

const batch_api openai_batches{true,
                               "/batches",
                               "after",
                               openai::encode_item,
                               openai::upload,
                               openai::create,
                               openai::decode_batch,
                               openai::decode_result};

}  // namespace understudy::gateway
