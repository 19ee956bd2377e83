#include "tests/provider/batches.hpp"

#include <fmt/format.h>

#include <ranges>

#include "core/calendar.hpp"
#include "core/text.hpp"
#include "net/url.hpp"

namespace understudy::testing {
namespace {

/// Fewer than clients request, so that they have to fetch several pages.
constexpr std::size_t page_size = 2;

/// A call without a response has expired.
json openai_line(const std::string& id, const std::optional<http_response>& response) {
  json line{{"id", "batch_req_" + id}, {"custom_id", id}, {"response", nullptr}, {"error", nullptr}};
  if (response) {
    line["response"] = {{"status_code", response->status}, {"body", json::parse(response->body)}};
  } else {
    line["error"] = {{"code", "batch_expired"}, {"message", "The window closed first."}};
  }
  return line;
}

json anthropic_line(const std::string& id, const std::optional<http_response>& response) {
  json result{{"type", "expired"}};
  if (response) {
    result = {{"type", response->ok() ? "succeeded" : "errored"},
              {response->ok() ? "message" : "error", json::parse(response->body)}};
  }
  return {{"custom_id", id}, {"result", result}};
}

json lines_of(std::string_view text) {
  auto lines = json::array();
  for (const auto line : split(trim(text), '\n')) {
    lines.push_back(json::parse(line));
  }
  return lines;
}

}  // namespace

void scripted_batches::set_rules(rules next) {
  const std::scoped_lock lock{mutex_};
  rules_ = std::move(next);
}

std::optional<http_response> scripted_batches::handle(vendor style, const http_request& request,
                                                      std::string_view path) {
  const std::scoped_lock lock{mutex_};
  const std::string_view collection = style == vendor::openai ? "/batches" : "/messages/batches";
  if (path == "/files") {
    return json_response(200, store_file(request.body));
  }
  if (const auto parts = split(path, '/'); path.ends_with("/content") || path.ends_with("/results")) {
    return http_response{
        200, {{"Content-Type", "application/binary"}}, files_.at(std::string{parts.at(parts.size() - 2)})};
  }
  if (path == collection && request.method == "POST") {
    const auto creation = json::parse(request.body);
    return json_response(
        200, describe(create(style, creation,
                             style == vendor::openai ? lines_of(files_.at(text_at(creation, "input_file_id")))
                                                     : creation.at("requests"))));
  }
  if (path == collection) {
    return json_response(200, list(style, request.target));
  }
  for (std::size_t number = 0; number < batches_.size(); ++number) {
    auto& entry = batches_[number];
    if (const auto batch_path = fmt::format("{}/{}", collection, entry.id);
        path == batch_path || path == batch_path + "/cancel") {
      if (entry.status == "in_progress" && (path != batch_path || !rules_.held)) {
        end(entry, number, path != batch_path);
      }
      return json_response(200, describe(entry));
    }
  }
  return std::nullopt;
}

void scripted_batches::add_foreign_batch(vendor style, std::size_t size) {
  const std::scoped_lock lock{mutex_};
  auto items = json::array();
  while (items.size() < size) {
    items.push_back({{"custom_id", fmt::format("other-{}", items.size())}});
  }
  create(style, {}, items).is_foreign = true;
}

std::vector<std::vector<chat_request>> scripted_batches::submitted() const {
  const std::scoped_lock lock{mutex_};
  std::vector<std::vector<chat_request>> all;
  for (const auto& entry : batches_) {
    if (!entry.is_foreign) {
      std::ranges::transform(entry.calls, std::back_inserter(all.emplace_back()),
                             [](const auto& call) { return call.second; });
    }
  }
  return all;
}

std::size_t scripted_batches::calls_submitted() const {
  std::size_t count = 0;
  for (const auto& calls : submitted()) {
    count += calls.size();
  }
  return count;
}

std::size_t scripted_batches::cancelled() const {
  const std::scoped_lock lock{mutex_};
  return std::ranges::count(batches_, "cancelled", &batch::status);
}

scripted_batches::batch& scripted_batches::create(vendor style, json creation, const json& items) {
  auto& created = batches_.emplace_back(batch{fmt::format("batch_{}", batches_.size()),
                                              style,
                                              std::move(creation),
                                              {},
                                              std::chrono::system_clock::to_time_t(now_())});
  for (const auto& item : items) {
    created.calls.emplace_back(
        item.at("custom_id"), chat_request{style, member(item, style == vendor::openai ? "body" : "params")});
  }
  std::int64_t queued = 0;
  for (const auto& entry : batches_) {
    for (const auto& [id, request] : entry.calls) {
      queued += entry.status == "in_progress" ? request.input_tokens() : 0;
    }
  }
  created.status = queued > rules_.queued_tokens_max ? "failed" : created.status;
  return created;
}

void scripted_batches::end(batch& entry, std::size_t number, bool cancelled) {
  entry.status = cancelled ? "cancelled" : "completed";
  for (std::size_t position = 0; const auto& [id, request] : entry.calls | std::views::reverse) {
    auto outcome = rules_.outcome_of ? rules_.outcome_of(request, number) : batch_call_outcome{};
    // In a cancelled batch, every second call has been answered.
    outcome.expires = outcome.expires || entry.is_foreign || (cancelled && position++ % 2 == 0);
    std::optional<http_response> response;
    if (!outcome.expires) {
      response =
          outcome.status == 0
              ? answer_(request)
              : json_response(outcome.status, error_body(request.style, outcome.type, outcome.message));
    }
    const bool is_answered = response && response->ok();
    if (is_answered) {
      ++entry.answered;
    } else if (outcome.expires && !cancelled) {
      entry.status = "expired";
    }
    if (entry.style == vendor::openai) {
      files_[entry.id + (is_answered ? "-output" : "-errors")] += to_text(openai_line(id, response)) + '\n';
    } else {
      files_[entry.id] += to_text(anthropic_line(id, response)) + '\n';
    }
  }
}

json scripted_batches::describe(const batch& entry) const {
  const bool has_ended = entry.status != "in_progress";
  const auto unanswered = std::ssize(entry.calls) - entry.answered;
  if (entry.style == vendor::anthropic) {
    const auto created = std::chrono::system_clock::from_time_t(entry.created);
    return {
        {"id", entry.id},
        {"type", "message_batch"},
        {"created_at", utc_timestamp(created)},
        {"expires_at", utc_timestamp(created + std::chrono::days{1})},
        {"processing_status", has_ended ? "ended" : "in_progress"},
        {"request_counts",
         {{"processing", has_ended ? 0 : unanswered},
          {"succeeded", entry.answered},
          {"errored", 0},
          {"canceled", 0},
          {"expired", has_ended ? unanswered : 0}}},
        {"results_url", has_ended ? json(fmt::format("/v1/messages/batches/{}/results", entry.id)) : json()}};
  }
  auto document = entry.creation;
  document.update({{"id", entry.id},
                   {"object", "batch"},
                   {"created_at", entry.created},
                   {"status", entry.status},
                   {"request_counts",
                    {{"total", entry.calls.size()},
                     {"completed", entry.answered},
                     {"failed", has_ended ? unanswered : 0}}}});
  for (const auto& [name, suffix] : {std::pair{"output_file_id", "-output"}, {"error_file_id", "-errors"}}) {
    document[name] = files_.contains(entry.id + suffix) ? json(entry.id + suffix) : json();
  }
  if (entry.status == "failed") {
    document["errors"]["data"].push_back(
        {{"code", "token_limit_exceeded"}, {"message", "Too many tokens are enqueued."}});
  }
  return document;
}

json scripted_batches::list(vendor style, std::string_view target) const {
  auto after = net::parse_target(target).value().query[style == vendor::openai ? "after" : "after_id"];
  json page{{"object", "list"}, {"data", json::array()}, {"has_more", false}};
  for (const auto& entry : batches_ | std::views::reverse) {
    if (!after.empty() || entry.style != style) {
      after = after == entry.id ? "" : after;
    } else if (page.at("data").size() < page_size) {
      page["data"].push_back(describe(entry));
      page["last_id"] = entry.id;
    } else {
      page["has_more"] = true;
    }
  }
  return page;
}

json scripted_batches::store_file(std::string_view form) {
  const auto start = form.find("\r\n\r\n", form.find("filename=")) + 4;
  const auto id = fmt::format("file-{}", files_.size());
  files_[id] = form.substr(start, form.find("\r\n--", start) - start);
  return {{"id", id},
          {"object", "file"},
          {"bytes", files_[id].size()},
          {"created_at", 1},
          {"filename", "input.jsonl"},
          {"purpose", "batch"},
          {"status", "processed"}};
}

}  // namespace understudy::testing
