#include "gateway/batches/batch_job.hpp"

#include <charconv>

#include "core/text.hpp"
#include "gateway/dialects/reply_body.hpp"
#include "gateway/dialects/reply_checks.hpp"
#include "gateway/sending/redaction.hpp"
#include "net/url.hpp"

namespace understudy::gateway {
namespace {

using namespace std::chrono_literals;
using remainder = batch_ledger::remainder;

constexpr clock::duration poll_interval_min = 200ms;
constexpr clock::duration poll_interval_max = 1min;
/// A provider may take a while to list a new batch, and longer for a larger one.
constexpr auto listing_time_per_call = 30ms;
/// By how much the provider's clock may be behind ours.
constexpr auto clock_difference_max = 15min;
/// Long, because nothing is lost while a submitted batch cannot be polled.
constexpr auto patience_once_submitted = 6h;
/// After this, providers delete the results.
constexpr std::chrono::days batch_lifetime{31};

fault no_batch_in_reply() {
  return {fault::kind::failed, "the reply describes no batch"};
}

}  // namespace

batch_job::batch_job(mailbox mailbox, const attempt_sender& sender, batch_ledger ledger,
                     std::shared_ptr<const route> route, std::vector<std::string> encoded_calls)
    : mailbox_{std::move(mailbox)},
      sender_{sender},
      ledger_{std::move(ledger)},
      route_{std::move(route)},
      api_{batch_api_for(*route_)},
      encoded_calls_{std::move(encoded_calls)},
      in_doubt_{encoded_calls_.empty()} {}

void batch_job::wake(std::shared_ptr<const route> route) {
  route_ = route ? std::move(route) : route_;
  health_.failing_since.reset();
  if (end_sleep_) {
    mailbox_.post([wake = std::exchange(end_sleep_, nullptr)] { wake({}); });
  }
}

void batch_job::add_waiting_run(tracked_run& waiting_run) {
  waiting_runs_.insert(&waiting_run);
  waiting_run.notice =
      fmt::format("Waiting for calls that run {} has in a batch. Cancel that run to send them again.",
                  ledger_.record().run);
}

task<batch_outcome> batch_job::run() {
  while (!is_finished_) {
    if (auto step = co_await next_step(); !step) {
      co_await handle_fault(std::move(step.error()));
    }
  }
  for (auto* waiting_run : waiting_runs_) {
    waiting_run->notice.clear();
  }
  co_return std::move(outcome_);
}

task<batch_job::step_result> batch_job::next_step() {
  if (!ledger_.record().remote_id.empty()) {
    return poll();
  }
  return in_doubt_ ? search() : submit();
}

task<batch_job::step_result> batch_job::submit() {
  if (!ledger_.run().account->open || encoded_calls_.empty()) {
    co_await finish(remainder::never_sent);
    co_return step_result{};
  }
  if (api_.upload != nullptr && file_id_.empty()) {
    const auto file = co_await fetch(api_.upload(*route_, encoded_calls_));
    file_id_ = text_at(file.value_or(json{}), "id");
    co_return file_id_.empty() ? unexpected{file ? no_batch_in_reply() : file.error()} : step_result{};
  }

  const auto created = co_await fetch(api_.create(*route_, encoded_calls_, file_id_, ledger_.record().id));
  const auto id = api_.decode_batch(created.value_or(json{})).id;
  if (id.empty()) {
    const auto fault = created ? no_batch_in_reply() : created.error();
    in_doubt_ = fault.maybe_billed;
    co_return unexpected{fault};
  }
  co_await ledger_.record_remote_id(id, false);
  encoded_calls_ = {};
  co_return step_result{};
}

task<batch_job::step_result> batch_job::search() {
  in_doubt_since_ = in_doubt_since_.value_or(mailbox_.now());
  const auto earliest =
      std::chrono::sys_seconds{std::chrono::seconds{ledger_.record().created}} - clock_difference_max;
  for (std::string after;;) {
    const auto page = co_await fetch(
        authenticated_request(*route_, "GET", fmt::format("{}?limit=100{}", api_.path, after)));
    if (!page || !member(*page, "data").is_array()) {
      co_return unexpected{page ? no_batch_in_reply() : page.error()};
    }
    remote_batch listed;
    for (const auto& entry : page->at("data")) {
      listed = api_.decode_batch(entry);
      if (may_be_ours(listed) && (api_.keeps_label || listed.created >= earliest)) {
        co_await ledger_.record_remote_id(listed.id, !api_.keeps_label);
        encoded_calls_ = {};
        co_return step_result{};
      }
    }
    const auto next = fmt::format("&{}={}", api_.list_after, net::percent_encode(listed.id));
    if (member(*page, "has_more") != true || listed.created < earliest ||
        std::exchange(after, next) == next) {
      break;
    }
  }
  const auto searched_for = mailbox_.now() - *in_doubt_since_;
  if (searched_for > route_->provider.patience / 6 + ledger_.record().size * listing_time_per_call) {
    in_doubt_since_.reset();
    in_doubt_ = false;
  } else {
    ledger_.run().notice = "Looking for a batch whose submission had no reply.";
    co_await mailbox_.sleep(std::clamp(searched_for / 4, poll_interval_min, poll_interval_max));
  }
  co_return step_result{};
}

bool batch_job::may_be_ours(const remote_batch& listed) const {
  const auto& record = ledger_.record();
  return api_.keeps_label ? listed.label == record.id
                          : listed.size == record.size && !foreign_ids_.contains(listed.id) &&
                                !ledger_.belongs_to_another_batch(listed.id);
}

task<batch_job::step_result> batch_job::poll() {
  const auto document = co_await fetch(batch_request("GET", ""));
  auto batch = api_.decode_batch(document.value_or(json{}));
  if (batch.id.empty()) {
    co_return unexpected{document ? no_batch_in_reply() : document.error()};
  }
  if (batch.has_ended) {
    co_return co_await collect_results(std::move(batch));
  }
  history_ = {};
  health_.answered();
  ledger_.run().notice.clear();
  // A batch that was matched only by size and time may be somebody else's, so it is never cancelled.
  if (ledger_.run().closed && !ledger_.record().is_guess && !cancel_was_sent_) {
    cancel_was_sent_ = (co_await fetch(batch_request("POST", "/cancel"))).has_value();
  }
  co_await interruptible_sleep(
      std::clamp((mailbox_.now() - polling_since_) / 10, poll_interval_min, poll_interval_max));
  co_return step_result{};
}

task<batch_job::step_result> batch_job::collect_results(remote_batch batch) {
  outcome_.answers = 0;
  std::int64_t foreign_results = 0;
  for (const auto& target : batch.result_targets) {
    const auto results =
        co_await sender_.unbilled_request(route_, authenticated_request(*route_, "GET", target));
    if (!results) {
      co_return unexpected{results.error()};
    }
    for (const auto line : split(results->body, '\n')) {
      co_await settle_result_line(line, foreign_results);
    }
  }
  if (foreign_results > 0 && ledger_.record().is_guess) {
    foreign_ids_.insert(batch.id);
    in_doubt_ = true;
    co_await ledger_.record_remote_id("", false);
    co_return step_result{};
  }
  if (batch.refusal) {
    outcome_.refusal = without_key(std::move(*batch.refusal), route_->api_key);
  }
  co_await finish(batch.answered && outcome_.answers >= *batch.answered ? remainder::unbilled
                                                                        : remainder::maybe_billed);
  co_return step_result{};
}

task<> batch_job::settle_result_line(std::string_view line, std::int64_t& foreign_results) {
  const reply_body body{{200, {}, std::string{line}}};
  auto [custom_id, outcome] = api_.decode_result(body.documents.front());
  const auto prefix = ledger_.record().id + '-';
  if (!custom_id.starts_with(prefix)) {
    foreign_results += custom_id.empty() ? 0 : 1;
    co_return;
  }

  int number = -1;
  std::from_chars(custom_id.data() + prefix.size(), custom_id.data() + custom_id.size(), number);
  co_await settle(number, outcome ? body.checked(std::move(*outcome)) : outcome);
}

task<> batch_job::settle(int number, decoded outcome) {
  outcome_.answers += outcome ? 1 : 0;
  if (const auto item = ledger_.item(number)) {
    outcome = without_key(checked_against(*route_, item->request, std::move(outcome)), route_->api_key);
    if (!outcome) {
      outcome_.faults.emplace_back(item->use.key, outcome.error());
    }
    co_await ledger_.settle(number, *item, outcome, *route_);
  }
}

task<> batch_job::handle_fault(fault fault) {
  auto& run = ledger_.run();
  const bool is_submitted = !ledger_.record().remote_id.empty();
  const bool may_be_at_provider = is_submitted || in_doubt_;
  health_.has_worked = health_.has_worked || is_submitted;
  history_.own_failures = 0;
  const auto decision = decide_retry(fault, history_, health_, mailbox_.now(),
                                     is_submitted ? patience_once_submitted : route_->provider.patience);
  const auto message = fmt::format("{}, in a batch: {}", route_->name.text(), fault.message);
  if (const auto* retry = std::get_if<retry_after>(&decision)) {
    run.notice = "Retrying after " + message;
    co_await interruptible_sleep(fault.cause == fault::kind::rate_limited
                                     ? std::max<clock::duration>(fault.retry_after.value_or(5s), 1s)
                                     : retry->delay);
    co_return;
  }

  const auto age = mailbox_.utc_now().time_since_epoch() - std::chrono::seconds{ledger_.record().created};
  if (may_be_at_provider && !fault.is_transient() && (run.closed || age > batch_lifetime)) {
    co_await finish(remainder::maybe_billed);
    co_return;
  }
  const auto* reason = std::get_if<pause_reason>(&decision);
  const pause_cause cause{
      reason ? *reason : pause_reason::provider,
      may_be_at_provider
          ? fmt::format("{}\nIf the batch is gone for good, cancel run {} and run the experiment again.",
                        message, run.account->id)
          : message};
  run.account->pause(cause);
  for (auto* waiting_run : waiting_runs_) {
    waiting_run->account->pause(cause);
  }
  if (may_be_at_provider) {
    co_await interruptible_sleep(poll_interval_max);
  }
}

task<> batch_job::finish(remainder remaining) {
  is_finished_ = true;
  encoded_calls_ = {};
  return ledger_.close(remaining);
}

task<expected<json, fault>> batch_job::fetch(http_request request) {
  const auto response = co_await sender_.unbilled_request(route_, std::move(request));
  co_return response.map([](const http_response& reply) { return parse_json(reply.body).value_or(json{}); });
}

http_request batch_job::batch_request(std::string method, std::string_view suffix) const {
  return authenticated_request(
      *route_, std::move(method),
      fmt::format("{}/{}{}", api_.path, net::percent_encode(ledger_.record().remote_id), suffix));
}

oneshot<ack> batch_job::interruptible_sleep(clock::duration duration) {
  auto timer = mailbox_.sleep(duration);
  end_sleep_ = timer.resolver();
  return timer;
}

}  // namespace understudy::gateway
