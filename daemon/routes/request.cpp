#include "daemon/routes/request.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "api/media_types.hpp"
#include "core/base64.hpp"
#include "core/picture.hpp"
#include "core/settings.hpp"
#include "core/text.hpp"
#include "daemon/chat/live_context.hpp"
#include "report/export_file.hpp"

namespace understudy::daemon {
namespace {

constexpr std::string_view json_lines = "application/x-ndjson";
constexpr std::chrono::milliseconds progress_interval{100};

}  // namespace

bool path_matches(std::string_view pattern, const std::vector<std::string>& path) {
  return std::ranges::equal(split(pattern.substr(1), '/'), path, [](auto expected, const auto& segment) {
    return expected == "*" || expected == segment;
  });
}

api_request::api_request(net::exchange& exchange, uid_t owner)
    : exchange_{exchange},
      owner_{owner},
      target_{net::parse_target(exchange.head().target).value_or(net::target_parts{})} {}

std::string api_request::query(const std::string& name) const {
  const auto match = target_.query.find(name);
  return match == target_.query.end() ? "" : match->second;
}

json api_request::read_body() {
  const auto text = exchange_.read_body(body_bytes_max);
  auto body = text.empty() ? json() : parse_json(text).value_or(false);
  if (!body.is_object() && !body.is_null()) {
    throw input_error{"The request's body must be a JSON object."};
  }
  return body;
}

bool api_request::accepts(std::string_view media_type) const {
  return contains(header_value(exchange_.head().headers, "accept"), media_type);
}

void api_request::begin_stream(form kind, std::string_view media_type) {
  if (std::exchange(reply_, kind) == form::document) {
    exchange_.begin_stream(200, {{"Content-Type", std::string{media_type}}});
  }
}

void api_request::send_line(const json& line) {
  begin_stream(form::lines, json_lines);
  exchange_.stream(to_text(line) + '\n');
}

void api_request::send_file_piece(std::string_view file, std::string_view piece) {
  if (accepts(api::raw_pieces_type)) {
    begin_stream(form::lines, api::raw_pieces_type);
    send_line({{"file", file}, {"bytes", piece.size()}});
    exchange_.stream(piece);
  } else if (report::is_binary_file(file)) {
    send_line({{"file", file}, {"text", to_base64(piece)}, {"encoding", "base64"}});
  } else {
    send_line({{"file", file}, {"text", piece}});
  }
}

void api_request::send_bytes(std::string_view media_type, std::string_view piece) {
  begin_stream(form::bytes, media_type);
  exchange_.stream(piece);
}

progress_sink api_request::progress_reporter() {
  const bool takes_lines = accepts(json_lines);
  return [this, takes_lines](const progress& update) {
    if (exchange_.is_abandoned()) {
      throw net::peer_gone{"the client has left"};
    }
    const auto now = std::chrono::steady_clock::now();
    if (takes_lines && (update.step != last_step_ || now - last_progress_ >= progress_interval)) {
      last_step_ = update.step;
      last_progress_ = now;
      send_line({{"progress",
                  {{"step", update.step},
                   {"bytes_done", update.bytes_done},
                   {"bytes_total", update.bytes_total}}}});
    }
  };
}

void api_request::succeed(const json& result) {
  if (reply_ != form::bytes) {
    finish(200, reply_ == form::lines ? json{{"result", result}} : result);
  }
  if (after_reply) {
    after_reply();
  }
}

void api_request::fail(const std::exception& error) {
  int status = dynamic_cast<const input_error*>(&error) ? 400 : 500;
  status = dynamic_cast<const not_found*>(&error) ? 404 : status;
  status = dynamic_cast<const forbidden*>(&error) ? 403 : status;
  http_headers headers;
  if (const auto* wrong_method = dynamic_cast<const method_not_allowed*>(&error)) {
    status = 405;
    headers.emplace_back("Allow", wrong_method->allowed);
  }
  json document{{"status", status}, {"message", error.what()}};
  if (const auto* invalid_setting = dynamic_cast<const setting_error*>(&error)) {
    document["setting"] = invalid_setting->key();
  }
  if (const auto* missing = dynamic_cast<const pictures_needed*>(&error)) {
    document["pictures"] = missing->pictures;
  }
  if (const auto* chat_failure = dynamic_cast<const chat_error*>(&error)) {
    document["status"] = status = 502;
    document["reason"] = chat_failure->reason ? json(pause_reason_names[*chat_failure->reason]) : json();
  }
  if (status == 500) {
    spdlog::error("{} {}: {}", exchange_.head().method, printable(exchange_.head().target),
                  printable(error.what()));
  }
  if (reply_ == form::bytes) {
    throw std::runtime_error{"its reply was cut short"};
  }
  finish(status, {{"error", document}}, std::move(headers));
}

void api_request::finish(int status, const json& document, http_headers headers) {
  if (reply_ == form::lines) {
    send_line(document);
  } else {
    headers.emplace_back("Content-Type", "application/json");
    exchange_.respond({status, std::move(headers), to_text(document) + '\n'});
  }
}

}  // namespace understudy::daemon
