#include "simulation/rounds.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace understudy::simulation {

UNDERSTUDY_JSON_MEMBERS(member_message, peer, body)

namespace {

constexpr const char* outbox_field = "$outbox";

task<> run_member(context& ctx, std::shared_ptr<const round_plan> plan, round_input input,
                  bool follows_failure) {
  if (follows_failure) {
    throw unit_failure{fmt::format("An earlier {} failed.", plan->round_noun)};
  }
  for (auto round = input.round; !plan->board && round > 0 && input.state.is_null(); --round) {
    input.state = ctx.result_of(plan->unit_of(round - 1, input.member).id);
  }
  if (input.state.contains(outbox_field)) {
    input.state.erase(outbox_field);
  }
  auto [result, outbox] = co_await plan->act(ctx, std::move(input));
  if (!result.is_object()) {
    throw std::logic_error{"A member's state must be a JSON object."};
  }
  if (!outbox.empty()) {
    result[outbox_field] = outbox;
  }
  ctx.set_result(std::move(result));
}

}  // namespace

round_cursor::round_cursor(std::shared_ptr<const round_plan> plan, const json& bookmark)
    : plan_{std::move(plan)}, round_{bookmark.is_null() ? 0 : bookmark.at("round").get<std::size_t>()} {
  if (bookmark.contains("senders")) {
    // The units of that round are all done, so only their messages are read again.
    last_round_ = bookmark;
    begin_round(bookmark.at("senders").get<std::vector<member_id>>());
    return;
  }
  if (bookmark.contains("board")) {
    plan_->board->restore(bookmark.at("board"));
    collected_ = bookmark.at("collected");
  }
  if (!is_finished()) {
    begin_round(plan_->scheduled(round_));
  }
}

unit_group round_cursor::units() const {
  return {active_->ids.size(),
          [plan = plan_, round = round_, active = active_, follows_failure = has_failed_](std::size_t index) {
            const auto member = active->ids[index];
            auto work = plan->unit_of(round, member);
            work.body = [=](context& ctx) {
              round_input input{round, member};
              if (const auto inbox = active->inboxes.find(member); inbox != active->inboxes.end()) {
                input.inbox = inbox->second;
              }
              return run_member(ctx, plan, std::move(input), follows_failure);
            };
            return std::vector{std::move(work)};
          }};
}

void round_cursor::collect(std::size_t end, const std::function<json(const std::string&)>& result_of) {
  for (; collected_ < end; ++collected_) {
    const auto member = active_->ids[collected_];
    collect_member(member, result_of(plan_->unit_of(round_, member).id));
  }
}

void round_cursor::collect_member(member_id member, const json& result) {
  has_failed_ = has_failed_ || result.is_null();
  if (plan_->board && !has_failed_) {
    plan_->board->post(round_, member, result);
  }
  if (result.contains(outbox_field)) {
    senders_.push_back(member);
    for (auto& sent : result.at(outbox_field).get<std::vector<member_message>>()) {
      next_inboxes_[sent.peer].push_back({member, std::move(sent.body)});
    }
  }
}

void round_cursor::advance() {
  last_round_ = {{"round", round_++}, {"senders", std::exchange(senders_, {})}};
  collected_ = 0;
  if (has_failed_) {
    next_inboxes_.clear();
  } else if (plan_->board) {
    plan_->board->publish();
  }
  if (!is_finished()) {
    begin_round(plan_->scheduled(round_));
  }
}

json round_cursor::bookmark() const {
  if (has_failed_) {
    return nullptr;
  }
  return plan_->board ? json{{"round", round_}, {"collected", collected_}, {"board", plan_->board->save()}}
                      : last_round_;
}

void round_cursor::begin_round(std::vector<member_id> scheduled) {
  std::ranges::copy(next_inboxes_ | std::views::keys, std::back_inserter(scheduled));
  std::ranges::sort(scheduled);
  scheduled.erase(std::ranges::unique(scheduled).begin(), scheduled.end());
  active_ = std::make_shared<active_members>(
      active_members{std::move(scheduled), std::exchange(next_inboxes_, {})});
}

}  // namespace understudy::simulation
