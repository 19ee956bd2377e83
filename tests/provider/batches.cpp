#include "tests/provider/batches.hpp"

#include <fmt/format.h>

#include <ranges>

#include "core/calendar.hpp"
#include "core/text.hpp"
#include "net/url.hpp"

namespace understudy::testing {
namespace {

/// Less than is asked for, so that clients have to page.
constexpr std::size_t listed_max = 2;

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

void scripted_batches::follow(rules next) {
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
    const auto order = json::parse(request.body);
    return json_response(
        200, describe(create(style, order,
                             style == vendor::openai ? lines_of(files_.at(text_at(order, "input_file_id")))
                                                     : order.at("requests"))));
  }
  if (path == collection) {
    return json_response(200, list(style, request.target));
  }
  for (std::size_t number = 0; number < batches_.size(); ++number) {
    auto& named = batches_[number];
    if (const auto own = fmt::format("{}/{}", collection, named.id); path == own || path == own + "/cancel") {
      if (named.status == "in_progress" && (path != own || !rules_.held)) {
        end(named, number, path != own);
      }
      return json_response(200, describe(named));
    }
  }
  return std::nullopt;
}

void scripted_batches::add_strangers(vendor style, std::size_t size) {
  const std::scoped_lock lock{mutex_};
  auto items = json::array();
  while (items.size() < size) {
    items.push_back({{"custom_id", fmt::format("other-{}", items.size())}});
  }
  create(style, {}, items).is_strangers = true;
}

std::vector<std::vector<question>> scripted_batches::submitted() const {
  const std::scoped_lock lock{mutex_};
  std::vector<std::vector<question>> all;
  for (const auto& each : batches_) {
    if (!each.is_strangers) {
      std::ranges::transform(each.calls, std::back_inserter(all.emplace_back()),
                             [](const auto& call) { return call.second; });
    }
  }
  return all;
}

std::size_t scripted_batches::cancelled() const {
  const std::scoped_lock lock{mutex_};
  return std::ranges::count(batches_, "cancelled", &batch::status);
}

scripted_batches::batch& scripted_batches::create(vendor style, json order, const json& items) {
  auto& made = batches_.emplace_back(
      batch{fmt::format("batch_{}", batches_.size()), style, std::move(order), {}, std::time(nullptr)});
  for (const auto& item : items) {
    made.calls.emplace_back(item.at("custom_id"),
                            question{style, member(item, style == vendor::openai ? "body" : "params")});
  }
  std::int64_t queued = 0;
  for (const auto& each : batches_) {
    for (const auto& [id, asked] : each.calls) {
      queued += each.status == "in_progress" ? asked.input_tokens() : 0;
    }
  }
  made.status = queued > rules_.queued_tokens_max ? "failed" : made.status;
  return made;
}

void scripted_batches::end(batch& ending, std::size_t number, bool cancelled) {
  ending.status = cancelled ? "cancelled" : "completed";
  for (std::size_t place = 0; const auto& [id, asked] : ending.calls | std::views::reverse) {
    auto fate = rules_.fate_of ? rules_.fate_of(asked, number) : batch_fate{};
    // A cancelled batch had come half way.
    fate.expires = fate.expires || ending.is_strangers || (cancelled && place++ % 2 == 0);
    std::optional<http_response> response;
    if (!fate.expires) {
      response = fate.status == 0
                     ? answer_(asked)
                     : json_response(fate.status, error_body(asked.style, fate.type, fate.message));
    }
    const bool is_answered = response && response->ok();
    if (is_answered) {
      ++ending.answered;
    } else if (fate.expires && !cancelled) {
      ending.status = "expired";
    }
    if (ending.style == vendor::openai) {
      files_[ending.id + (is_answered ? "-output" : "-errors")] += to_text(openai_line(id, response)) + '\n';
    } else {
      files_[ending.id] += to_text(anthropic_line(id, response)) + '\n';
    }
  }
}

json scripted_batches::describe(const batch& shown) const {
  const bool has_ended = shown.status != "in_progress";
  const auto unanswered = std::ssize(shown.calls) - shown.answered;
  if (shown.style == vendor::anthropic) {
    const auto created = std::chrono::system_clock::from_time_t(shown.created);
    return {
        {"id", shown.id},
        {"type", "message_batch"},
        {"created_at", utc_timestamp(created)},
        {"expires_at", utc_timestamp(created + std::chrono::days{1})},
        {"processing_status", has_ended ? "ended" : "in_progress"},
        {"request_counts",
         {{"processing", has_ended ? 0 : unanswered},
          {"succeeded", shown.answered},
          {"errored", 0},
          {"canceled", 0},
          {"expired", has_ended ? unanswered : 0}}},
        {"results_url", has_ended ? json(fmt::format("/v1/messages/batches/{}/results", shown.id)) : json()}};
  }
  auto document = shown.order;
  document.update({{"id", shown.id},
                   {"object", "batch"},
                   {"created_at", shown.created},
                   {"status", shown.status},
                   {"request_counts",
                    {{"total", shown.calls.size()},
                     {"completed", shown.answered},
                     {"failed", has_ended ? unanswered : 0}}}});
  for (const auto& [name, suffix] : {std::pair{"output_file_id", "-output"}, {"error_file_id", "-errors"}}) {
    document[name] = files_.contains(shown.id + suffix) ? json(shown.id + suffix) : json();
  }
  if (shown.status == "failed") {
    document["errors"]["data"].push_back(
        {{"code", "token_limit_exceeded"}, {"message", "Too many tokens are enqueued."}});
  }
  return document;
}

json scripted_batches::list(vendor style, std::string_view target) const {
  auto after = net::parse_target(target).value().query[style == vendor::openai ? "after" : "after_id"];
  json page{{"object", "list"}, {"data", json::array()}, {"has_more", false}};
  for (const auto& each : batches_ | std::views::reverse) {
    if (!after.empty() || each.style != style) {
      after = after == each.id ? "" : after;
    } else if (page.at("data").size() < listed_max) {
      page["data"].push_back(describe(each));
      page["last_id"] = each.id;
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
