#include "daemon/chat/service.hpp"

#include <spdlog/spdlog.h>

#include "core/hash.hpp"
#include "core/text.hpp"

namespace understudy::daemon {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t clients_max = 256;
constexpr auto client_timeout = 60s;

/// Digests are compared, so the time that it takes tells nothing of the token.
bool has_token(const http_request& head, const service_record& terms) {
  constexpr std::string_view scheme = "bearer ";
  const auto given = header_value(head.headers, "Authorization");
  return ascii_lower(given).starts_with(scheme) &&
         sha256{}.add(trim(given.substr(scheme.size()))).finish() == terms.token_sha256;
}

json model_entry_of(const service_record& terms) {
  return {
      {"id", terms.character.at("name")}, {"object", "model"}, {"created", 0}, {"owned_by", "understudy"}};
}

/// The stream begins with the first text, so that what fails before then gets its own status.
class event_stream {
public:
  event_stream(net::exchange& wire, const completion& asked) : wire_{wire}, asked_{asked} {}

  void send(const std::string& events) {
    if (!std::exchange(has_begun_, true)) {
      wire_.begin_stream(200, {{"Content-Type", "text/event-stream"}, {"Cache-Control", "no-cache"}});
      wire_.stream(asked_.opening());
    }
    wire_.stream(events);
  }

  void fail(const rejection& why) {
    has_begun_ ? wire_.stream(server_sent(why.body())) : wire_.respond(why.response());
  }

private:
  net::exchange& wire_;
  const completion& asked_;
  bool has_begun_ = false;
};

}  // namespace

std::string service_record::url() const {
  return fmt::format("http://{}:{}/v1", contains(host, ":") ? '[' + host + ']' : host, port);
}

service::service(service_record terms, std::shared_ptr<const speaker> ready, speaker_maker make)
    : make_speaker_{std::move(make)}, speaker_{std::move(ready)} {
  // Requests wait for the port's number.
  const std::scoped_lock lock{mutex_};
  try {
    server_.emplace(net::tcp_port{.port = terms.port,
                                  .host = terms.host,
                                  .connections_max = clients_max,
                                  .timeout = client_timeout},
                    [this](auto& wire) { handle(wire); });
  } catch (const std::system_error& error) {
    throw input_error{
        "Cannot listen on {} port {}: {}. Give another --port, or as --host an IP address of this machine.",
        terms.host, terms.port, error.code().message()};
  }
  terms.port = server_->port();
  terms_ = std::make_shared<service_record>(std::move(terms));
}

std::shared_ptr<const service_record> service::terms() const {
  const std::scoped_lock lock{mutex_};
  return terms_;
}

void service::change(service_record terms, std::shared_ptr<const speaker> ready) {
  const std::scoped_lock lock{mutex_, speaker_mutex_};
  terms_ = std::make_shared<service_record>(std::move(terms));
  speaker_ = std::move(ready);
}

void service::handle(net::exchange& wire) {
  const auto current = terms();
  const auto& head = wire.head();
  const auto route = head.method + ' ' + std::string{split(head.target, '?').front()};
  if (!has_token(head, *current)) {
    wire.respond(rejection{401, "invalid_api_key", "The token is missing or wrong. Send it as the API key."}
                     .response());
  } else if (route == "GET /v1/models") {
    wire.respond(json_reply(200, {{"object", "list"}, {"data", json::array({model_entry_of(*current)})}}));
  } else if (route.starts_with("GET /v1/models/")) {
    wire.respond(json_reply(200, model_entry_of(*current)));
  } else if (route != "POST /v1/chat/completions") {
    wire.respond(rejection{404, "unknown_url", "There are only POST /v1/chat/completions and GET /v1/models."}
                     .response());
  } else if (const auto wait = count_request(current->requests_per_minute)) {
    auto refusal =
        rejection{429, "rate_limit_exceeded",
                  fmt::format("The limit is {} a minute.", counted(current->requests_per_minute, "request"))}
            .response();
    refusal.headers.emplace_back("Retry-After", std::to_string(wait->count()));
    wire.respond(refusal);
  } else {
    complete(wire, *current);
  }
}

void service::complete(net::exchange& wire, const service_record& terms) {
  std::optional<std::string> body;
  std::optional<completion> asked;
  try {
    body = wire.read_body(terms.request_bytes_max);
    asked.emplace(parse_json(*body).value_or(nullptr), terms.character.at("name"));
  } catch (const input_error& error) {
    const auto too_large = fmt::format("The request is longer than {} bytes.", terms.request_bytes_max);
    wire.respond((body ? rejection{400, "invalid_request", error.what()}
                       : rejection{413, "request_too_large", too_large})
                     .response());
    return;
  }

  event_stream events{wire, *asked};
  const auto fail = [&](const rejection& why, std::string_view cause) {
    spdlog::warn("{}: {}", terms.url(), printable(cause));
    events.fail(why);
  };
  try {
    if (asked->is_streamed()) {
      events.send(asked->closing(
          voice()->answer(asked->turn(), [&](auto text) { events.send(asked->piece(text)); })));
    } else {
      wire.respond(json_reply(200, asked->whole(voice()->answer(asked->turn(), nullptr))));
    }
  } catch (const chat_error& error) {
    fail(rejection::of(error), error.what());
  } catch (const input_error& error) {
    fail({503, "not_ready",
          "This character lacks its key or its model. Its owner has to run `understudy serve` again."},
         error.what());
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

std::shared_ptr<const speaker> service::voice() {
  const auto current = terms();
  const std::scoped_lock lock{speaker_mutex_};
  return speaker_ = speaker_ ? speaker_ : make_speaker_(*current);
}

}  // namespace understudy::daemon
