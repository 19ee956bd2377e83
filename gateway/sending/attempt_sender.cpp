#include "gateway/sending/attempt_sender.hpp"

#include <cmath>

#include "gateway/dialects/partial_reply.hpp"
#include "gateway/dialects/reply_checks.hpp"
#include "gateway/sending/redaction.hpp"

namespace understudy::gateway {
namespace {

/// A longer reply is abandoned, and counts as broken.
constexpr std::uint64_t answer_bytes_max = 64 << 20;
constexpr std::uint64_t unbilled_reply_bytes_max = 512 << 20;

/// Texts that were embedded together share the usage and the cost by their lengths.
store::answer_record record_of(const call_group& calls, std::size_t index, const answer& answer, money cost) {
  const auto& call = *calls[index];
  if (!call.request.is_embedding()) {
    return {call.model, answer.reply, answer.usage, cost};
  }
  double bytes = 0;
  for (const auto& other : calls) {
    bytes += static_cast<double>(other->request.texts_to_embed.front().size());
  }
  const auto share = [&](std::int64_t whole) {
    return std::llround(static_cast<double>(whole) *
                        static_cast<double>(call.request.texts_to_embed.front().size()) / bytes);
  };
  const auto usage =
      answer.usage ? std::optional{token_usage{.input = share(answer.usage->all_input())}} : std::nullopt;
  return {call.model, answer.embeddings[index], usage, money{share(cost.picousd)}};
}

}  // namespace

task<attempt_outcome> attempt_sender::attempt(tracked_run& run, const call_group& calls,
                                              const scheduler::ticket& ticket, bool is_retry) const {
  attempt_outcome outcome;
  const auto& reservation = ticket.reservation;
  auto link = co_await connect(ticket.route, ticket.base_url, ticket.slot);
  if (!link) {
    outcome.feedback.fault = std::move(link.error());
    co_return outcome;
  }
  outcome.disk_failure = journal_.disk_space_warning();
  if (!reservation.run->open || outcome.disk_failure) {
    co_return outcome;
  }

  const store::tally intent{
      .calls_sent = 1, .calls_retried = is_retry ? 1 : 0, .reserved = reservation.amount};
  store::transaction entry;
  add_to_totals(entry, reservation, intent);
  if (const auto written = co_await mailbox_.commit(journal_, std::exchange(entry, {})); !written) {
    outcome.disk_failure = written.error();
    co_return outcome;
  }

  auto answer = co_await exchange(std::move(*link), calls, outcome);

  auto settlement = charge_for(answer, reservation.amount, ticket.tariff);
  settlement.reserved = -reservation.amount;
  settlement.calls_asked_again = answer && calls.front()->use.is_repair ? 1 : 0;
  if (!outcome.sent) {
    settlement.calls_sent = -intent.calls_sent;
    settlement.calls_retried = -intent.calls_retried;
  }
  outcome.charged = settlement.charged();
  add_to_totals(entry, reservation, settlement);
  for (std::size_t i = 0; answer && i < calls.size(); ++i) {
    auto record = record_of(calls, i, *answer, outcome.charged);
    // A local llama-server reports the path of its weights, which is no model name.
    record.served_by = ticket.route->name.is_local() ? "" : answer->model;
    record.base_urls = ticket.route->provider.base_urls;
    record_source(entry, run, *ticket.route, record);
    const auto& request = calls[i]->request;
    entry.put_answer(calls[i]->use.key, request.chat.messages, terms_of(request), record);
    if (calls.size() == 1) {
      outcome.answer = {std::move(record.reply), record.cost, record.usage.value_or(token_usage{})};
    }
    if (run.is_in_journal) {
      entry.put_call(calls[i]->run, calls[i]->unit, calls[i]->use);
    }
  }
  outcome.stored = mailbox_.commit(journal_, std::move(entry));
  if (answer) {
    outcome.feedback.answered = true;
    outcome.feedback.usage = answer->usage;
  } else {
    outcome.feedback.fault = std::move(answer.error());
  }
  co_return outcome;
}

task<expected<http_response, fault>> attempt_sender::unbilled_request(std::shared_ptr<const route> route,
                                                                      http_request request) const {
  auto link = co_await connect(route, route->provider.base_urls.front(), 0);
  if (!link) {
    co_return unexpected{std::move(link.error())};
  }
  co_return response_or_fault(
      co_await send(*link, std::move(request), {.body_bytes_max = unbilled_reply_bytes_max}), route->api_key);
}

task<expected<attempt_sender::open_connection, fault>> attempt_sender::connect(
    std::shared_ptr<const route> route, std::string base_url, std::size_t slot) const {
  open_connection link{route};
  net::endpoint address{std::move(base_url), route->provider.ca_file};
  if (route->name.is_local()) {
    oneshot<models::lease_result> leased;
    transport_.lease_server({route->weights, route->weights_digest}, mailbox_.resolver(leased));
    const auto server = co_await leased;
    if (!server) {
      co_return unexpected{fault{fault::kind::misconfigured, server.error(), false}};
    }
    auto server_route = std::make_shared<gateway::route>(*route);
    server_route->api_key = (*server)->api_key;
    // `max_in_flight` may have been raised since the daemon started, and the server's slots have not.
    server_route->provider.extra_body = to_text({{"id_slot", slot % (*server)->slots}});
    link = {std::move(server_route), nullptr, *server};
    address = (*server)->endpoint;
  }

  oneshot<net::connect_result> connected;
  transport_.connect(address, mailbox_.resolver(connected));
  auto connection = co_await connected;
  if (!connection) {
    co_return unexpected{fault_of(connection.error())};
  }
  link.connection = std::move(*connection);
  co_return link;
}

oneshot<net::response_result> attempt_sender::send(open_connection& link, http_request request,
                                                   net::send_options options) const {
  options.timeout = link.route->provider.timeout;
  oneshot<net::response_result> responded;
  std::exchange(link.connection, nullptr)
      ->send(std::move(request), std::move(options), mailbox_.resolver(responded));
  return responded;
}

task<decoded> attempt_sender::exchange(open_connection link, const call_group& calls,
                                       attempt_outcome& outcome) const {
  const auto merged = request_for(calls);
  const auto& request = *merged;
  const auto& route = *link.route;
  const auto& dialect = dialect_for(route, request);
  net::send_options options{.body_bytes_max = answer_bytes_max};
  const auto partial = request.is_streamed_to_user ? std::make_shared<partial_reply>(dialect) : nullptr;
  if (partial) {
    options.on_body = [partial, call = calls.front(), key = route.api_key](const auto& head, auto piece) {
      if (partial->append(head, piece)) {
        call->on_text(partial_without_key(partial->text(), key));
      }
      return partial->body().size() <= answer_bytes_max;
    };
  }
  auto response = co_await send(link, dialect.encode(route, request), std::move(options));
  if (partial && response && response->ok()) {
    response->body = partial->body();
  }

  outcome.sent = response || response.error().request_sent;
  if (!response) {
    co_return unexpected{fault_of(response.error())};
  }
  outcome.feedback.limits = limits_in_headers(response->headers);
  auto answer = dialect.decode(*response);
  if (answer && answer->embeddings.size() != request.texts_to_embed.size()) {
    co_return unexpected{fault{fault::kind::failed, "the reply has too few or too many embeddings"}};
  }
  co_return without_key(checked_against(route, request, std::move(answer)), route.api_key);
}

}  // namespace understudy::gateway
