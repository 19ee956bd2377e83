#include "tests/provider/provider.hpp"

#include <fmt/format.h>

#include "core/text.hpp"

namespace understudy::testing {
namespace {

constexpr std::size_t request_bytes_max = std::size_t{256} << 20;

/// The path after /v1, without the query.
std::string_view path_of(const http_request& request) {
  return split(request.target, '?').front().substr(3);
}

std::string_view key_in(const http_request& head, vendor style) {
  const auto bearer = header_value(head.headers, "authorization");
  return bearer.starts_with("Bearer ")
             ? bearer.substr(7)
             : header_value(head.headers, style == vendor::openai ? "api-key" : "x-api-key");
}

/// Captures a script's response to a call in a batch.
class batch_exchange final : public net::exchange {
public:
  const http_request& head() const override { return request_; }
  std::optional<uid_t> peer_uid() const override { return std::nullopt; }
  bool is_abandoned() const override { return false; }
  void read_body_pieces(const std::function<void(std::string_view)>&) override {}
  void respond(const http_response& whole) override { response = whole; }
  void begin_stream(int, const http_headers&) override {}
  void stream(std::string_view) override {}
  void write_raw(std::string_view) override {}

  http_response response;

private:
  http_request request_;
};

}  // namespace

http_response received_call::charge_for(const scripted_reply& reply) const {
  provider.charge(reply.usage, in_batch);
  if (member(request.body, "stream") == true) {
    return {200, {{"Content-Type", "text/event-stream"}}, join(reply_events(request, reply), "")};
  }
  return json_response(200, reply_body(request, reply));
}

void received_call::answer(const scripted_reply& reply, const http_headers& headers) const {
  auto response = charge_for(reply);
  response.headers.insert(response.headers.end(), headers.begin(), headers.end());
  exchange.respond(response);
}

void received_call::refuse(int status, std::string_view type, std::string_view message,
                           http_headers headers) const {
  exchange.respond(json_response(status, error_body(request.style, type, message), std::move(headers)));
}

scripted_provider::scripted_provider(const test_certificate& certificate, std::uint16_t port)
    : server_{net::tcp_port{port, certificate.certificate_file, certificate.key_file},
              [this](net::exchange& exchange) { handle(exchange); }} {}

std::string scripted_provider::base_url() const {
  return fmt::format("https://127.0.0.1:{}/v1", port());
}

void scripted_provider::set_script(script next) {
  const std::scoped_lock lock{mutex_};
  script_ = std::move(next);
}

void scripted_provider::set_batch_script(script next) {
  const std::scoped_lock lock{mutex_};
  batch_script_ = std::move(next);
}

http_response scripted_provider::answer_in_batch(const chat_request& request) {
  std::unique_lock lock{mutex_};
  const auto handler = batch_script_;
  lock.unlock();
  batch_exchange exchange;
  handler({.provider = *this, .exchange = exchange, .request = request, .in_batch = true});
  return exchange.response;
}

void scripted_provider::intercept(interceptor next) {
  const std::scoped_lock lock{mutex_};
  interceptor_ = std::move(next);
}

void scripted_provider::charge(const token_usage& usage, bool in_batch) {
  const auto full =
      400 * usage.input + 100 * usage.cached_input + 500 * usage.cache_write + 1600 * usage.output;
  bill_nanousd_ += in_batch ? full / 2 : full;
}

std::vector<http_request> scripted_provider::requests() const {
  const std::scoped_lock lock{mutex_};
  return requests_;
}

std::vector<chat_request> scripted_provider::chat_requests() const {
  const std::scoped_lock lock{mutex_};
  return chat_requests_;
}

std::size_t scripted_provider::calls() const {
  const std::scoped_lock lock{mutex_};
  return chat_requests_.size();
}

void scripted_provider::handle(net::exchange& exchange) {
  auto request = exchange.head();
  request.body = exchange.read_body(request_bytes_max);
  const auto style =
      header_value(request.headers, "anthropic-version").empty() ? vendor::openai : vendor::anthropic;
  if (const auto presented_key = key_in(request, style); presented_key != key) {
    // Real servers quote the key back, too.
    exchange.respond(json_response(
        401, error_body(style, "authentication_error", fmt::format("Bad key: {}", presented_key))));
    return;
  }
  std::unique_lock lock{mutex_};
  requests_.push_back(request);
  const auto handler = interceptor_;
  lock.unlock();

  if (path_of(request) == "/responses" ||
      path_of(request).ends_with(style == vendor::openai ? "/chat/completions" : "/messages")) {
    chat(exchange, {style, json::parse(request.body)});
  } else {
    handler(request, exchange, [&] { return reply_to(style, request); });
  }
}

http_response scripted_provider::reply_to(vendor style, const http_request& request) {
  const auto path = path_of(request);
  if (path == "/embeddings") {
    return embed(json::parse(request.body));
  }
  if (path == "/models") {
    return json_response(200, {{"object", "list"}, {"data", json::array()}});
  }
  return batches_.handle(style, request, path)
      .value_or(json_response(404, error_body(style, "not_found_error", "No such route.")));
}

http_response scripted_provider::embed(const json& body) {
  const auto& texts = body.at("input");
  json reply{{"object", "list"}, {"model", body.at("model")}};
  std::int64_t tokens = 0;
  // In reverse order, which the format allows.
  for (auto index = texts.size(); index-- > 0;) {
    reply["data"].push_back({{"object", "embedding"},
                             {"index", index},
                             {"embedding", scripted_embedding(texts.at(index).get<std::string>())}});
    tokens += 1 + std::ssize(texts.at(index).get<std::string>()) / 4;
  }
  charge({.input = tokens});
  reply["usage"] = {{"prompt_tokens", tokens}, {"total_tokens", tokens}};
  return json_response(200, reply);
}

void scripted_provider::chat(net::exchange& exchange, chat_request request) {
  const auto digest = request.digest();
  std::unique_lock lock{mutex_};
  const received_call call{*this, exchange, request, chat_requests_.size(), counts_by_digest_[digest]++};
  chat_requests_.push_back(std::move(request));
  const auto handler = script_;
  lock.unlock();
  handler(call);
}

}  // namespace understudy::testing
