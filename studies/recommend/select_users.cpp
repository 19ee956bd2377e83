#include "studies/recommend/select_users.hpp"

#include <fmt/format.h>

#include <set>

#include "core/seeded_rng.hpp"
#include "core/text.hpp"

namespace understudy::recommend {
namespace {

class user_selector {
public:
  user_selector(event_log log, const study_settings& settings, std::size_t history, std::uint64_t seed,
                report::result_schema& schema)
      : log_{std::move(log)}, settings_{settings}, history_{history}, seed_{seed}, schema_{schema} {}

  /// Holds out each target's last item, and ranks it among items that the target never chose.
  void select_for_benchmark(const std::string& file_name) {
    std::size_t longest = 0;
    std::size_t eligible = 0;
    for_each_user([&](const event_log::run& events) {
      longest = std::max(longest, events.size());
      eligible += events.size() > history_ ? 1 : 0;
    });
    if (eligible == 0) {
      throw input_error{
          "No user in {} has the {} that history = {} takes. The most is {}. Lower history under "
          "[recommend].",
          file_name, counted(history_ + 1, "item"), history_, longest};
    }
    const auto [targets, pool] = target_and_pool_sizes(eligible);
    for_each_user([&](const event_log::run& events) {
      if (events.size() > history_ && selection_.members.size() < targets) {
        auto& target = add(events, events.size() - 1, history_);
        hold_out(target, events, events.end() - 1);
        target.candidates = draw_unseen_items(events, settings_.candidates - 1, "candidates");
        require_enough(target.candidates.size() + 1, file_name);
        target.candidates.push_back(events.back().item);
      } else if (events.size() > history_ && selection_.members.size() < targets + pool) {
        add(events, events.size(), history_ + 1).is_in_pool = true;
      }
    });
    record_counts({{"too_few_items", "with fewer than " + counted(history_ + 1, "item"), users_ - eligible},
                   {"not_chosen", "eligible but not drawn", eligible - selection_.members.size()}});
  }

  /// The targets are the users who have a list, and some history before the list's target item.
  void select_for_lists(const datasets::candidate_lists& lists, const std::string& file_name) {
    std::map<std::uint64_t, const datasets::candidate_list*> by_key;
    for (const auto& [user, list] : lists.by_user) {
      by_key[simulation::user_key(user, seed_)] = &list;
    }
    const bool is_for_all = lists.by_user.contains("");
    for_each_user([&](const event_log::run& events) {
      const auto listed = is_for_all ? by_key.begin() : by_key.find(events.front().user);
      consider(events, listed == by_key.end() ? nullptr : listed->second);
    });
    if (targets_ == 0) {
      throw input_error{
          "No user with a list of candidates has any history in {}. Check that both files use the same ids.",
          file_name};
    }
    record_counts({{"not_chosen", "with no list, or not drawn", users_ - selection_.members.size()}});
    if (is_for_all) {
      schema_.notes.push_back(
          fmt::format("The candidates have no column of users, so everybody ranks the same {}.",
                      counted(lists.by_user.at("").items.size(), "item")));
    } else if (with_history_ < by_key.size()) {
      schema_.notes.push_back(fmt::format("Left out {} of candidates, whose users have no history.",
                                          counted(by_key.size() - with_history_, "list")));
    }
    if (unreviewed_ > 0) {
      schema_.notes.push_back(
          fmt::format("For {} the target is not among their reviews, so all their history is shown.",
                      counted(unreviewed_, "user")));
    }
  }

  user_selection finish() {
    std::erase_if(log_.events, [&](const hashed_event& event) { return hidden_.contains(event); });
    selection_.visible_events = std::move(log_.events);
    return std::move(selection_);
  }

private:
  void for_each_user(const std::function<void(const event_log::run&)>& visit) {
    users_ = 0;
    simulation::for_each_run(log_.events, &hashed_event::user, [&](const event_log::run& events) {
      ++users_;
      visit(events);
    });
  }

  /// `list` is null for a user who has none.
  void consider(const event_log::run& events, const datasets::candidate_list* list) {
    const auto target_key = list == nullptr || list->target.empty()
                                ? std::nullopt
                                : std::optional{simulation::item_key(list->target)};
    const auto held_out = std::ranges::find(events, target_key, &hashed_event::item);
    const bool has_history = list != nullptr && held_out != events.begin();
    with_history_ += has_history ? 1 : 0;
    if (has_history && targets_ < settings_.targets.value_or(SIZE_MAX)) {
      ++targets_;
      unreviewed_ += target_key && held_out == events.end() ? 1 : 0;
      auto& target = add(events, held_out - events.begin(), history_);
      target.held_out = target_key;
      hold_out(target, events, held_out);
      std::ranges::transform(list->items, std::back_inserter(target.candidates), simulation::item_key);
    } else if (events.size() > 1 && pool_ < settings_.pool) {
      add(events, events.size(), history_ + 1);
    } else {
      return;
    }
    auto& member = selection_.members.back();
    member.is_in_pool = member.events.size() > 1 && pool_ < settings_.pool;
    pool_ += member.is_in_pool ? 1 : 0;
  }

  std::pair<std::size_t, std::size_t> target_and_pool_sizes(std::size_t eligible) {
    const auto requested = settings_.targets.value_or(study_settings::default_targets);
    if (requested + settings_.pool <= eligible) {
      return {requested, settings_.pool};
    }
    const auto share = static_cast<double>(requested) / static_cast<double>(requested + settings_.pool);
    const auto targets_max = std::max<std::size_t>(eligible - (settings_.pool > 0 ? 1 : 0), 1);
    const auto targets =
        std::clamp<std::size_t>(std::llround(share * static_cast<double>(eligible)), 1, targets_max);
    schema_.notes.push_back(
        fmt::format("There are only {}, of {} asked for. They are split in proportion: {}, and a pool of {}.",
                    counted(eligible, "eligible user"), requested + settings_.pool,
                    counted(targets, "target"), eligible - targets));
    return {targets, eligible - targets};
  }

  /// Selects the user, keeping the last `count_max` of their first `known` events.
  selected_user& add(const event_log::run& events, std::size_t known, std::size_t count_max) {
    auto& member = selection_.members.emplace_back();
    std::ranges::copy(events | std::views::take(known) | std::views::drop(known - std::min(known, count_max)),
                      std::back_inserter(member.events));
    return member;
  }

  /// Makes the user a target. `held_out` is the end of `events` if the log lacks the held-out event.
  void hold_out(selected_user& target, const event_log::run& events,
                const event_log::list::iterator& held_out) {
    target.is_target = true;
    if (held_out != events.end()) {
      target.held_out = held_out->item;
      target.time = held_out->time;
    }
    hidden_.insert(held_out, events.end());
    if (settings_.uses(method::feedback)) {
      target.decoys = draw_unseen_items(events, settings_.candidates - 1, "decoys");
      std::erase(target.decoys, target.held_out);
    }
  }

  /// Draws uniformly from the items that the user never chose. Returns fewer only if those run out.
  std::vector<std::uint64_t> draw_unseen_items(const event_log::run& events, std::size_t count,
                                               std::string_view purpose) const {
    std::set<std::uint64_t> taken;
    std::ranges::transform(events, std::inserter(taken, taken.end()), &hashed_event::item);
    seeded_rng rng{events.front().user, {purpose}};
    std::vector<std::uint64_t> drawn;
    while (drawn.size() < count && taken.size() < log_.items.size()) {
      if (const auto item = rng.one_of(log_.items); taken.insert(item).second) {
        drawn.push_back(item);
      }
    }
    return drawn;
  }

  void require_enough(std::size_t candidates, const std::string& file_name) const {
    if (candidates < settings_.candidates) {
      throw setting_error{"recommend.candidates",
                          fmt::format("recommend.candidates is {}, but {} has so few items that one user has "
                                      "only {} to choose from. Lower it.",
                                      settings_.candidates, file_name, candidates)};
    }
  }

  void record_counts(const std::vector<report::filter_count>& users_dropped) {
    report::account_for(schema_, "user", users_, users_dropped);
    schema_.data["users"].update(
        {{"used", selection_.members.size()},
         {"targets", std::ranges::count(selection_.members, true, &selected_user::is_target)},
         {"pool", std::ranges::count(selection_.members, true, &selected_user::is_in_pool)}});
  }

  event_log log_;
  const study_settings& settings_;
  std::size_t history_;
  std::uint64_t seed_;
  report::result_schema& schema_;
  std::size_t users_ = 0;
  /// Counts of users, kept only with candidate lists.
  std::size_t with_history_ = 0;
  std::size_t targets_ = 0;
  std::size_t pool_ = 0;
  std::size_t unreviewed_ = 0;
  std::set<hashed_event> hidden_;
  user_selection selection_;
};

}  // namespace

user_selection select_users(event_log log, const std::optional<datasets::candidate_lists>& lists,
                            const study_settings& settings, std::size_t history, std::uint64_t seed,
                            const std::string& file_name, report::result_schema& schema) {
  user_selector selector{std::move(log), settings, history, seed, schema};
  if (lists) {
    selector.select_for_lists(*lists, file_name);
  } else {
    selector.select_for_benchmark(file_name);
  }
  return selector.finish();
}

}  // namespace understudy::recommend
