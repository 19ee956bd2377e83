#include "gateway/batches/batch_job.hpp"

#include <charconv>

#include "core/text.hpp"
#include "gateway/dialects/reply_body.hpp"
#include "gateway/reply_checks.hpp"
#include "gateway/sending/wire.hpp"
#include "net/url.hpp"

namespace understudy::gateway {
namespace {

using namespace std::chrono_literals;
using remainder = batch_ledger::remainder;

constexpr gateway::clock::duration poll_interval_min = 200ms;
constexpr gateway::clock::duration poll_interval_max = 1min;
/// A provider may still be at work on a batch whose reply was lost, and the longer the more calls it has.
constexpr auto listing_time_per_call = 30ms;
/// By how much the provider's clock may be behind ours.
constexpr auto clock_difference_max = 15min;
/// Nothing is lost while a submitted batch cannot be asked after.
constexpr auto patience_once_submitted = 6h;
/// After this, providers delete the results.
constexpr std::chrono::days batch_lifetime{31};

gateway::fault no_batch_in_reply() {
  return {gateway::fault::kind::failed, "the reply describes no batch"};
}

}  // namespace

batch_job::batch_job(mailbox home, const attempt_sender& carrier, batch_ledger books,
                     std::shared_ptr<const gateway::route> route, std::vector<std::string> items)
    : home_{std::move(home)},
      sender_{carrier},
      books_{std::move(books)},
      route_{std::move(route)},
      api_{gateway::batch_api_for(*route_)},
      items_{std::move(items)},
      in_doubt_{items_.empty()} {}

void batch_job::nudge(std::shared_ptr<const gateway::route> route) {
  route_ = route ? std::move(route) : route_;
  record_.troubled_since.reset();
  if (end_rest_) {
    home_.post([wake = std::exchange(end_rest_, nullptr)] { wake({}); });
  }
}

void batch_job::join(client& other) {
  waiting_runs_.insert(&other);
  other.notice =
      fmt::format("Waiting for calls that run {} has in a batch. Cancel that run to send them again.",
                  books_.record().run);
}

task<batch_ending> batch_job::see_through() {
  while (!is_over_) {
    if (auto stepped = co_await next_step(); !stepped) {
      co_await endure(std::move(stepped.error()));
    }
  }
  for (auto* other : waiting_runs_) {
    other->notice.clear();
  }
  co_return std::move(ending_);
}

task<batch_job::step_result> batch_job::next_step() {
  if (!books_.record().remote_id.empty()) {
    return poll();
  }
  return in_doubt_ ? search() : submit();
}

task<batch_job::step_result> batch_job::submit() {
  if (!books_.run().account->open || items_.empty()) {
    co_await finish(remainder::never_sent);
    co_return step_result{};
  }
  if (api_.upload != nullptr && file_id_.empty()) {
    const auto file = co_await fetch(api_.upload(*route_, items_));
    file_id_ = text_at(file.value_or(json{}), "id");
    co_return file_id_.empty() ? unexpected{file ? no_batch_in_reply() : file.error()} : step_result{};
  }

  const auto created = co_await fetch(api_.create(*route_, items_, file_id_, books_.record().id));
  const auto id = api_.decode_batch(created.value_or(json{})).id;
  if (id.empty()) {
    const auto met = created ? no_batch_in_reply() : created.error();
    in_doubt_ = met.maybe_billed;
    co_return unexpected{met};
  }
  co_await books_.record_remote(id, false);
  items_ = {};
  co_return step_result{};
}

task<batch_job::step_result> batch_job::search() {
  in_doubt_since_ = in_doubt_since_.value_or(home_.now());
  const auto earliest =
      std::chrono::sys_seconds{std::chrono::seconds{books_.record().created}} - clock_difference_max;
  for (std::string after;;) {
    const auto page = co_await fetch(
        gateway::signed_request(*route_, "GET", fmt::format("{}?limit=100{}", api_.path, after)));
    if (!page || !member(*page, "data").is_array()) {
      co_return unexpected{page ? no_batch_in_reply() : page.error()};
    }
    gateway::remote_batch listed;
    for (const auto& entry : page->at("data")) {
      listed = api_.decode_batch(entry);
      if (may_be_ours(listed) && (api_.keeps_label || listed.created >= earliest)) {
        co_await books_.record_remote(listed.id, !api_.keeps_label);
        items_ = {};
        co_return step_result{};
      }
    }
    const auto next = fmt::format("&{}={}", api_.list_after, net::percent_encode(listed.id));
    if (member(*page, "has_more") != true || listed.created < earliest ||
        std::exchange(after, next) == next) {
      break;
    }
  }
  const auto searched_for = home_.now() - *in_doubt_since_;
  if (searched_for > route_->provider.patience / 6 + books_.record().size * listing_time_per_call) {
    in_doubt_since_.reset();
    in_doubt_ = false;
  } else {
    books_.run().notice = "Looking for a batch whose submission had no reply.";
    co_await home_.sleep(std::clamp(searched_for / 4, poll_interval_min, poll_interval_max));
  }
  co_return step_result{};
}

bool batch_job::may_be_ours(const gateway::remote_batch& listed) const {
  const auto& ours = books_.record();
  return api_.keeps_label ? listed.label == ours.id
                          : listed.size == ours.size && !strangers_.contains(listed.id) &&
                                !books_.is_another_batchs(listed.id);
}

task<batch_job::step_result> batch_job::poll() {
  const auto document = co_await fetch(about_batch("GET", ""));
  auto batch = api_.decode_batch(document.value_or(json{}));
  if (batch.id.empty()) {
    co_return unexpected{document ? no_batch_in_reply() : document.error()};
  }
  if (batch.has_ended) {
    co_return co_await harvest(std::move(batch));
  }
  history_ = {};
  record_.answered();
  books_.run().notice.clear();
  // A batch that only looks like ours is not ours to cancel.
  if (books_.run().closed && !books_.record().is_guess && !cancel_was_sent_) {
    cancel_was_sent_ = (co_await fetch(about_batch("POST", "/cancel"))).has_value();
  }
  co_await rest(std::clamp((home_.now() - watched_since_) / 10, poll_interval_min, poll_interval_max));
  co_return step_result{};
}

task<batch_job::step_result> batch_job::harvest(gateway::remote_batch ended) {
  ending_.answers = 0;
  std::int64_t strangers = 0;
  for (const auto& target : ended.result_targets) {
    const auto results =
        co_await sender_.unbilled_request(route_, gateway::signed_request(*route_, "GET", target));
    if (!results) {
      co_return unexpected{results.error()};
    }
    for (const auto line : split(results->body, '\n')) {
      co_await take_result(line, strangers);
    }
  }
  if (strangers > 0 && books_.record().is_guess) {
    strangers_.insert(ended.id);
    in_doubt_ = true;
    co_await books_.record_remote("", false);
    co_return step_result{};
  }
  if (ended.refusal) {
    ending_.refusal = without_key(std::move(*ended.refusal), route_->api_key);
  }
  co_await finish(ended.answered && ending_.answers >= *ended.answered ? remainder::unbilled
                                                                       : remainder::maybe_billed);
  co_return step_result{};
}

task<> batch_job::take_result(std::string_view line, std::int64_t& strangers) {
  const gateway::reply_body body{{200, {}, std::string{line}}};
  auto [custom_id, outcome] = api_.decode_result(body.documents.front());
  const auto prefix = books_.record().id + '-';
  if (!custom_id.starts_with(prefix)) {
    strangers += custom_id.empty() ? 0 : 1;
    co_return;
  }

  int number = -1;
  std::from_chars(custom_id.data() + prefix.size(), custom_id.data() + custom_id.size(), number);
  co_await settle(number, outcome ? body.checked(std::move(*outcome)) : outcome);
}

task<> batch_job::settle(int number, gateway::decoded outcome) {
  ending_.answers += outcome ? 1 : 0;
  if (const auto item = books_.item(number)) {
    outcome =
        without_key(gateway::checked_against(*route_, item->request, std::move(outcome)), route_->api_key);
    if (!outcome) {
      ending_.faults.emplace_back(item->use.key, outcome.error());
    }
    co_await books_.settle(number, *item, outcome, *route_);
  }
}

task<> batch_job::endure(gateway::fault met) {
  auto& run = books_.run();
  const bool is_placed = !books_.record().remote_id.empty();
  const bool is_out = is_placed || in_doubt_;
  record_.proven = record_.proven || is_placed;
  history_.strikes = 0;
  const auto verdict = gateway::judge(met, history_, record_, home_.now(),
                                      is_placed ? patience_once_submitted : route_->provider.patience);
  const auto trouble = fmt::format("{}, in a batch: {}", route_->name.text(), met.message);
  if (const auto* retry = std::get_if<gateway::retry_after>(&verdict)) {
    run.notice = "Retrying after " + trouble;
    co_await rest(met.cause == gateway::fault::kind::rate_limited
                      ? std::max<gateway::clock::duration>(met.retry_after.value_or(5s), 1s)
                      : retry->delay);
    co_return;
  }

  const auto age = home_.utc_now().time_since_epoch() - std::chrono::seconds{books_.record().created};
  if (is_out && !met.may_pass() && (run.closed || age > batch_lifetime)) {
    co_await finish(remainder::maybe_billed);
    co_return;
  }
  const auto* reason = std::get_if<pause_reason>(&verdict);
  const pause_cause cause{
      reason ? *reason : pause_reason::provider,
      is_out ? fmt::format("{}\nIf the batch is gone for good, cancel run {} and run the experiment again.",
                           trouble, run.account->id)
             : trouble};
  run.account->pause(cause);
  for (auto* other : waiting_runs_) {
    other->account->pause(cause);
  }
  if (is_out) {
    co_await rest(poll_interval_max);
  }
}

task<> batch_job::finish(remainder left) {
  is_over_ = true;
  items_ = {};
  return books_.close(left);
}

task<expected<json, gateway::fault>> batch_job::fetch(http_request request) {
  const auto response = co_await sender_.unbilled_request(route_, std::move(request));
  co_return response.map([](const http_response& reply) { return parse_json(reply.body).value_or(json{}); });
}

http_request batch_job::about_batch(std::string method, std::string_view rest) const {
  return gateway::signed_request(
      *route_, std::move(method),
      fmt::format("{}/{}{}", api_.path, net::percent_encode(books_.record().remote_id), rest));
}

oneshot<ack> batch_job::rest(gateway::clock::duration length) {
  auto awake = home_.sleep(length);
  end_rest_ = awake.resolver();
  return awake;
}

}  // namespace understudy::gateway
