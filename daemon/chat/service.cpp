#include "daemon/chat/service.hpp"

#include <spdlog/spdlog.h>

#include "core/hash.hpp"
#include "core/text.hpp"
#include "simulation/ask.hpp"

namespace understudy::daemon {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t clients_max = 256;
constexpr auto client_timeout = 60s;

/// Compares digests, so that the timing reveals nothing about the token.
bool has_token(const http_request& head, const service_record& record) {
  constexpr std::string_view scheme = "bearer ";
  const auto authorization = header_value(head.headers, "Authorization");
  return ascii_lower(authorization).starts_with(scheme) &&
         sha256{}.add(trim(authorization.substr(scheme.size()))).finish() == record.token_sha256;
}

json describe_model(const service_record& record) {
  return {
      {"id", record.character.at("name")}, {"object", "model"}, {"created", 0}, {"owned_by", "understudy"}};
}

/// A stream of server-sent events. It begins with the first text, so that an earlier failure gets an HTTP
/// status.
class event_stream {
public:
  event_stream(net::exchange& exchange, const completion& request) : exchange_{exchange}, request_{request} {}

  void send(const std::string& events) {
    if (!std::exchange(has_begun_, true)) {
      exchange_.begin_stream(
          200, with_cors({{"Content-Type", "text/event-stream"}, {"Cache-Control", "no-cache"}}));
      exchange_.stream(request_.opening());
    }
    exchange_.stream(events);
  }

  void fail(const rejection& error_reply) {
    has_begun_ ? exchange_.stream(server_sent_event(error_reply.body()))
               : exchange_.respond(error_reply.response());
  }

private:
  net::exchange& exchange_;
  const completion& request_;
  bool has_begun_ = false;
};

}  // namespace

std::string service_record::url() const {
  return fmt::format("http://{}:{}/v1", contains(host, ":") ? '[' + host + ']' : host, port);
}

service::service(service_record record, std::shared_ptr<const speaker> ready, speaker_maker make)
    : make_speaker_{std::move(make)}, speaker_{std::move(ready)} {
  // Requests wait for the port's number.
  const std::scoped_lock lock{mutex_};
  try {
    server_.emplace(net::tcp_port{.port = record.port,
                                  .host = record.host,
                                  .connections_max = clients_max,
                                  .timeout = client_timeout},
                    [this](auto& exchange) { handle(exchange); });
  } catch (const std::system_error& error) {
    throw input_error{
        "Cannot listen on {} port {}: {}. Give another --port, or as --host an IP address of this machine.",
        record.host, record.port, error.code().message()};
  }
  record.port = server_->port();
  record_ = std::make_shared<service_record>(std::move(record));
}

std::shared_ptr<const service_record> service::record() const {
  const std::scoped_lock lock{mutex_};
  return record_;
}

void service::change(service_record record, std::shared_ptr<const speaker> ready) {
  const std::scoped_lock lock{mutex_, speaker_mutex_};
  record_ = std::make_shared<service_record>(std::move(record));
  speaker_ = std::move(ready);
}

void service::handle(net::exchange& exchange) {
  const auto current = record();
  const auto& head = exchange.head();
  const auto route = head.method + ' ' + std::string{split(head.target, '?').front()};
  if (head.method == "OPTIONS") {
    exchange.respond(preflight_reply(head));
  } else if (!has_token(head, *current)) {
    exchange.respond(
        rejection{401, "invalid_api_key", "The token is missing or wrong. Send it as the API key."}
            .response());
  } else if (route == "GET /v1/models") {
    exchange.respond(
        json_reply(200, {{"object", "list"}, {"data", json::array({describe_model(*current)})}}));
  } else if (route.starts_with("GET /v1/models/")) {
    exchange.respond(json_reply(200, describe_model(*current)));
  } else if (route != "POST /v1/chat/completions") {
    exchange.respond(
        rejection{404, "unknown_url", "There are only POST /v1/chat/completions and GET /v1/models."}
            .response());
  } else if (const auto wait = count_request(current->requests_per_minute)) {
    auto refusal =
        rejection{429, "rate_limit_exceeded",
                  fmt::format("The limit is {} a minute.", counted(current->requests_per_minute, "request"))}
            .response();
    refusal.headers.emplace_back("Retry-After", std::to_string(wait->count()));
    exchange.respond(refusal);
  } else {
    complete(exchange, *current);
  }
}

void service::complete(net::exchange& exchange, const service_record& record) {
  std::optional<std::string> body;
  std::optional<completion> request;
  try {
    body = exchange.read_body(record.request_bytes_max);
    request.emplace(parse_json(*body).value_or(nullptr), record.character.at("name"), record.user_name);
  } catch (const input_error& error) {
    const auto too_large = fmt::format("The request is longer than {} bytes.", record.request_bytes_max);
    exchange.respond(
        (body ? rejection::of(error) : rejection{413, "request_too_large", too_large}).response());
    return;
  }

  event_stream events{exchange, *request};
  const auto fail = [&](const rejection& error_reply, std::string_view cause) {
    spdlog::warn("{}: {}", record.url(), printable(cause));
    events.fail(error_reply);
  };
  try {
    if (request->is_streamed()) {
      events.send(request->closing(
          current_speaker()->answer(request->turn(), [&](auto text) { events.send(request->piece(text)); })));
    } else {
      exchange.respond(json_reply(200, request->whole(current_speaker()->answer(request->turn(), nullptr))));
    }
  } catch (const unsupported_field& error) {
    events.fail(rejection::of(error));
  } catch (const simulation::unusable_reply& error) {
    fail({502, "invalid_reply", fmt::format("The model did not keep to response_format. {}", error.what())},
         error.what());
  } catch (const chat_error& error) {
    fail(rejection::of(error), error.what());
  } catch (const input_error& error) {
    fail({503, "not_ready",
          "This character lacks its key or its model. Its owner has to run `understudy serve` again."},
         error.what());
  } catch (const net::peer_gone&) {
    throw;
  } catch (const std::exception& error) {
    fail({500, "internal_error", "The character could not reply. The daemon's log says why."}, error.what());
  }
}

std::optional<std::chrono::seconds> service::count_request(std::int64_t per_minute) {
  const std::scoped_lock lock{mutex_};
  const auto now = std::chrono::steady_clock::now();
  while (!requests_.empty() && requests_.front() + 1min <= now) {
    requests_.pop_front();
  }
  if (std::ssize(requests_) >= per_minute) {
    return ceil<std::chrono::seconds>(requests_.end()[-per_minute] + 1min - now);
  }
  requests_.push_back(now);
  return std::nullopt;
}

std::shared_ptr<const speaker> service::current_speaker() {
  const auto current = record();
  const std::scoped_lock lock{speaker_mutex_};
  return speaker_ = speaker_ ? speaker_ : make_speaker_(*current);
}

}  // namespace understudy::daemon
