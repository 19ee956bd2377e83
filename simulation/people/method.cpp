#include "simulation/people/method.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "simulation/ask.hpp"
#include "simulation/people/inputs.hpp"

namespace understudy::people {
namespace {

/// A conversation that always ends with the user asking for a review.
class conversation {
public:
  conversation(simulation::context& ctx, const simulation::prompt_set& prompts, std::span<const review> shown,
               const std::string& first_item)
      : ctx_{ctx}, prompts_{prompts} {
    auto history = json::array();
    for (const auto& past : shown) {
      auto entry = load_item_details(ctx, past.item);
      entry["number"] = history.size() + 1;
      entry["review"] = past.text;
      history.push_back(std::move(entry));
    }
    auto values = load_item_details(ctx, first_item);
    values["history"] = std::move(history);
    request_.messages.push_back({role::user, prompts.render("opening", std::move(values))});
  }

  void reject(std::string wrong, const std::string& item) { add_turn(std::move(wrong), "reject", item); }
  void accept(std::string right, const std::string& next_item) {
    add_turn(std::move(right), "accept", next_item);
  }

  /// Later calls will begin with all that has been said so far, so a provider may cache it.
  void mark_as_shared() { request_.shared_messages = request_.messages.size(); }

  const chat_request& request() const { return request_; }

private:
  void add_turn(std::string reply, const std::string& prompt, const std::string& item) {
    request_.messages.push_back({role::assistant, std::move(reply)});
    request_.messages.push_back({role::user, prompts_.render(prompt, load_item_details(ctx_, item))});
  }

  simulation::context& ctx_;
  const simulation::prompt_set& prompts_;
  chat_request request_;
};

task<std::string> pick_by_score(simulation::context& ctx, std::string metric,
                                std::vector<std::string> candidates, const review& truth, bool closest) {
  const auto scores = co_await ctx.score(std::move(metric), candidates, truth.text);
  co_return candidates[(closest ? std::ranges::max_element(scores) : std::ranges::min_element(scores)) -
                       scores.begin()];
}

/// A review to reject, taken from another user. One within the word limits is preferred.
task<std::string> borrowed_negative(simulation::context& ctx, const history_settings& settings,
                                    const consumer& who, const review& truth, method kind) {
  auto candidates = load_other_reviews(ctx, who, truth, settings.max_other_reviews);
  if (candidates.empty()) {
    throw simulation::unit_failure{fmt::format(
        "Every other review of item {} is a copy of this user's, so there is none to reject.", truth.item)};
  }
  const auto is_ineligible = [&](const std::string& text) { return !settings.is_within_word_limits(text); };
  if (!std::ranges::all_of(candidates, is_ineligible)) {
    std::erase_if(candidates, is_ineligible);
  }
  return pick_by_score(ctx, borrows_by_bertscore(kind) ? "bertscore" : "rouge-l", std::move(candidates),
                       truth, kind == method::ccp_r || kind == method::ccp_b);
}

/// A review to reject, written by the model: its one attempt, or the closest of several. Each turn's is
/// checkpointed, so that a retry pays only for the turn that failed.
task<std::string> generated_negative(simulation::context& ctx, const history_settings& settings,
                                     conversation& so_far, const review& truth, method kind) {
  so_far.mark_as_shared();
  auto negatives = ctx.restore();
  if (!negatives.contains(truth.item)) {
    std::vector<task<chat_reply>> pending;
    while (pending.size() < (kind == method::ccp_g_best ? settings.candidates : 1)) {
      pending.push_back(simulation::ask(ctx, so_far.request(),
                                        {"negative/" + truth.item, static_cast<int>(pending.size())},
                                        {.is_persons_words = true}));
    }
    std::vector<std::string> attempts;
    for (auto& attempt : co_await when_all(std::move(pending))) {
      attempts.push_back(std::move(attempt.text));
    }
    if (attempts.size() > 1) {
      attempts.front() = co_await pick_by_score(ctx, settings.closest_by, attempts, truth, true);
    }
    negatives[truth.item] = attempts.front();
    co_await ctx.checkpoint(negatives);
  }
  co_return negatives[truth.item].get<std::string>();
}

}  // namespace

simulation::prompt_variables templates() {
  const auto item = simulation::shape_of({"item", "title", "brand", "description"});
  auto opening = item;
  opening["history"].push_back(simulation::shape_of({"number", "review"}));
  return {{"opening", opening}, {"accept", item}, {"reject", item}};
}

task<chat_request> replay_history(simulation::context& ctx, const history_settings& settings,
                                  const simulation::prompt_set& prompts, const consumer& who, method kind) {
  const auto& history = who.history;
  const auto n = history.size();
  const auto first_replayed = kind == method::baseline ? n : n - settings.turns;
  const auto first_contrasted = kind == method::scp ? n : n - settings.negatives;
  const auto item_at = [&](std::size_t k) { return k < n ? history[k].item : who.held_out.item; };

  conversation chat{ctx, prompts, std::span{history}.first(first_replayed), item_at(first_replayed)};
  for (auto k = first_replayed; k < n; ++k) {
    if (k >= first_contrasted) {
      auto negative = borrows_negatives(kind) ? borrowed_negative(ctx, settings, who, history[k], kind)
                                              : generated_negative(ctx, settings, chat, history[k], kind);
      chat.reject(co_await negative, item_at(k));
    }
    chat.accept(history[k].text, item_at(k + 1));
  }
  co_return chat.request();
}

}  // namespace understudy::people
