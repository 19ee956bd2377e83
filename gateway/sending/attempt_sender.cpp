#include "gateway/sending/attempt_sender.hpp"

#include <cmath>

#include "gateway/dialects/growing_reply.hpp"
#include "gateway/reply_checks.hpp"
#include "gateway/sending/wire.hpp"

namespace understudy::gateway {
namespace {

/// A longer reply is given up, and counts as a broken one.
constexpr std::uint64_t answer_bytes_max = 64 << 20;
constexpr std::uint64_t errand_bytes_max = 512 << 20;

/// Texts that were embedded together share the usage and the cost by their lengths.
store::answer_record record_of(const call_group& calls, std::size_t index, const gateway::answer& given,
                               money cost) {
  const auto& order = *calls[index];
  if (!order.request.is_embedding()) {
    return {order.model, given.reply, given.usage, cost};
  }
  double bytes = 0;
  for (const auto& other : calls) {
    bytes += static_cast<double>(other->request.texts_to_embed.front().size());
  }
  const auto share = [&](std::int64_t whole) {
    return std::llround(static_cast<double>(whole) *
                        static_cast<double>(order.request.texts_to_embed.front().size()) / bytes);
  };
  const auto usage =
      given.usage ? std::optional{token_usage{.input = share(given.usage->all_input())}} : std::nullopt;
  return {order.model, given.embeddings[index], usage, money{share(cost.picousd)}};
}

}  // namespace

task<attempt_outcome> attempt_sender::attempt(client& run, const call_group& calls,
                                              const gateway::scheduler::ticket& ticket, bool is_retry) const {
  attempt_outcome outcome;
  const auto& held = ticket.held;
  auto open = co_await connect(ticket.route, ticket.base_url);
  if (!open) {
    outcome.feedback.met = std::move(open.error());
    co_return outcome;
  }
  outcome.disk_failure = world_.journal.shortage();
  if (!held.run->open || outcome.disk_failure) {
    co_return outcome;
  }

  const store::tally intent{.calls_sent = 1, .calls_retried = is_retry ? 1 : 0, .reserved = held.amount};
  store::transaction entry;
  book(entry, held, intent);
  if (const auto written = co_await home_.commit(world_.journal, std::exchange(entry, {})); !written) {
    outcome.disk_failure = written.error();
    co_return outcome;
  }

  auto answer = co_await exchange(std::move(*open), calls, outcome);

  auto settlement = charge_for(answer, held.amount, ticket.tariff);
  settlement.reserved = -held.amount;
  if (!outcome.sent) {
    settlement.calls_sent = -intent.calls_sent;
    settlement.calls_retried = -intent.calls_retried;
  }
  outcome.charged = settlement.charged();
  book(entry, held, settlement);
  for (std::size_t i = 0; answer && i < calls.size(); ++i) {
    auto record = record_of(calls, i, *answer, outcome.charged);
    // Our own llama-server names the file that it was given.
    record.served_by = ticket.route->name.is_local() ? "" : answer->model;
    record.base_urls = ticket.route->provider.base_urls;
    note_source(entry, run, *ticket.route, record);
    const auto& asked = calls[i]->request;
    entry.put_answer(calls[i]->use.key, asked.chat.messages, gateway::terms_of(asked), record);
    if (calls.size() == 1) {
      outcome.answer = {std::move(record.reply), record.cost, record.usage.value_or(token_usage{})};
    }
    if (run.kept) {
      entry.put_call(calls[i]->run, calls[i]->unit, calls[i]->use);
    }
  }
  outcome.stored = home_.commit(world_.journal, std::move(entry));
  if (answer) {
    outcome.feedback.answered = true;
    outcome.feedback.usage = answer->usage;
  } else {
    outcome.feedback.met = std::move(answer.error());
  }
  co_return outcome;
}

task<expected<http_response, gateway::fault>> attempt_sender::unbilled_request(
    std::shared_ptr<const gateway::route> to, http_request request) const {
  auto open = co_await connect(to, to->provider.base_urls.front());
  if (!open) {
    co_return unexpected{std::move(open.error())};
  }
  co_return successful(co_await send(*open, std::move(request), {.body_bytes_max = errand_bytes_max}),
                       to->api_key);
}

task<expected<attempt_sender::line, gateway::fault>> attempt_sender::connect(
    std::shared_ptr<const gateway::route> to, std::string base_url) const {
  line open{to};
  net::endpoint address{std::move(base_url), to->provider.ca_file};
  if (to->name.is_local()) {
    oneshot<models::lease_result> leased;
    world_.transport.lease_server({to->weights, to->weights_digest}, home_.resolver(leased));
    const auto server = co_await leased;
    if (!server) {
      co_return unexpected{gateway::fault{gateway::fault::kind::misconfigured, server.error(), false}};
    }
    auto with_its_key = std::make_shared<gateway::route>(*to);
    with_its_key->api_key = (*server)->api_key;
    open = {std::move(with_its_key), nullptr, *server};
    address = (*server)->endpoint;
  }

  oneshot<net::connect_result> connected;
  world_.transport.connect(address, home_.resolver(connected));
  auto connection = co_await connected;
  if (!connection) {
    co_return unexpected{fault_of(connection.error())};
  }
  open.connection = std::move(*connection);
  co_return open;
}

oneshot<net::response_result> attempt_sender::send(line& open, http_request request,
                                                   net::send_options options) const {
  options.timeout = open.route->provider.timeout;
  oneshot<net::response_result> responded;
  std::exchange(open.connection, nullptr)
      ->send(std::move(request), std::move(options), home_.resolver(responded));
  return responded;
}

task<gateway::decoded> attempt_sender::exchange(line open, const call_group& calls,
                                                attempt_outcome& outcome) const {
  const auto request = request_for(calls);
  const auto& asked = *request;
  const auto& to = *open.route;
  const auto& dialect = gateway::dialect_for(to, asked);
  net::send_options options{.body_bytes_max = answer_bytes_max};
  const auto watched = asked.is_watched ? std::make_shared<gateway::growing_reply>(dialect) : nullptr;
  if (watched) {
    options.on_body = [watched, order = calls.front(), key = to.api_key](const auto& head, auto piece) {
      if (watched->take(head, piece)) {
        order->on_text(growing_without_key(watched->text(), key));
      }
      return watched->body().size() <= answer_bytes_max;
    };
  }
  auto response = co_await send(open, dialect.encode(to, asked), std::move(options));
  if (watched && response && response->ok()) {
    response->body = watched->body();
  }

  outcome.sent = response || response.error().request_sent;
  if (!response) {
    co_return unexpected{fault_of(response.error())};
  }
  outcome.feedback.limits = gateway::limits_in_headers(response->headers);
  auto answer = dialect.decode(*response);
  if (answer && answer->embeddings.size() != asked.texts_to_embed.size()) {
    co_return unexpected{
        gateway::fault{gateway::fault::kind::failed, "the reply has too few or too many embeddings"}};
  }
  co_return without_key(gateway::checked_against(to, asked, std::move(answer)), to.api_key);
}

}  // namespace understudy::gateway
