#include "studies/recommend/casting.hpp"

#include <fmt/format.h>

#include <set>

#include "core/seeded_rng.hpp"
#include "core/text.hpp"

namespace understudy::recommend {
namespace {

class caster {
public:
  caster(event_log log, const study_settings& chosen, std::size_t history, std::uint64_t seed,
         report::result_schema& found)
      : log_{std::move(log)}, chosen_{chosen}, history_{history}, seed_{seed}, found_{found} {}

  /// Each target's last item is held out among others.
  void cast_benchmark(const std::string& file_name) {
    std::size_t longest = 0;
    std::size_t eligible = 0;
    for_each_user([&](const event_log::run& own) {
      longest = std::max(longest, own.size());
      eligible += own.size() > history_ ? 1 : 0;
    });
    if (eligible == 0) {
      throw input_error{
          "No user in {} has the {} that history = {} takes. The most is {}. Lower history under "
          "[recommend].",
          file_name, counted(history_ + 1, "item"), history_, longest};
    }
    const auto [targets, pool] = sizes_among(eligible);
    for_each_user([&](const event_log::run& own) {
      if (own.size() > history_ && made_.members.size() < targets) {
        auto& target = add(own, own.size() - 1, history_);
        hold_out(target, own, own.end() - 1);
        target.candidates = untouched(own, chosen_.candidates - 1, "candidates");
        require_enough(target.candidates.size() + 1, file_name);
        target.candidates.push_back(own.back().item);
      } else if (own.size() > history_ && made_.members.size() < targets + pool) {
        add(own, own.size(), history_ + 1).is_in_pool = true;
      }
    });
    account({{"too_few_items", "with fewer than " + counted(history_ + 1, "item"), users_ - eligible},
             {"not_chosen", "eligible but not drawn", eligible - made_.members.size()}});
  }

  /// The targets are those who have a list and some history before any target of it.
  void cast_for(const datasets::candidate_lists& lists, const std::string& file_name) {
    std::map<std::uint64_t, const datasets::candidate_list*> by_key;
    for (const auto& [user, list] : lists.by_user) {
      by_key[simulation::user_key(user, seed_)] = &list;
    }
    const bool is_for_all = lists.by_user.contains("");
    for_each_user([&](const event_log::run& own) {
      const auto listed = is_for_all ? by_key.begin() : by_key.find(own.front().user);
      consider(own, listed == by_key.end() ? nullptr : listed->second);
    });
    if (targets_ == 0) {
      throw input_error{
          "No user with a list of candidates has any history in {}. Check that both files use the same ids.",
          file_name};
    }
    account({{"not_chosen", "with no list, or not drawn", users_ - made_.members.size()}});
    if (is_for_all) {
      found_.notes.push_back(
          fmt::format("The candidates have no column of users, so everybody ranks the same {}.",
                      counted(lists.by_user.at("").items.size(), "item")));
    } else if (servable_ < by_key.size()) {
      found_.notes.push_back(fmt::format("Left out {} of candidates, whose users have no history.",
                                         counted(by_key.size() - servable_, "list")));
    }
    if (unreviewed_ > 0) {
      found_.notes.push_back(
          fmt::format("For {} the target is not among their reviews, so all their history is shown.",
                      counted(unreviewed_, "user")));
    }
  }

  casting finish() {
    std::erase_if(log_.events, [&](const event_sketch& event) { return hidden_.contains(event); });
    made_.known = std::move(log_.events);
    return std::move(made_);
  }

private:
  void for_each_user(const std::function<void(const event_log::run&)>& visit) {
    users_ = 0;
    simulation::for_each_run(log_.events, &event_sketch::user, [&](const event_log::run& own) {
      ++users_;
      visit(own);
    });
  }

  /// `list` is null for a user who has none.
  void consider(const event_log::run& own, const datasets::candidate_list* list) {
    const auto target_key = list == nullptr || list->target.empty()
                                ? std::nullopt
                                : std::optional{simulation::item_key(list->target)};
    const auto chosen_event = std::ranges::find(own, target_key, &event_sketch::item);
    const bool is_servable = list != nullptr && chosen_event != own.begin();
    servable_ += is_servable ? 1 : 0;
    if (is_servable && targets_ < chosen_.targets.value_or(SIZE_MAX)) {
      ++targets_;
      unreviewed_ += target_key && chosen_event == own.end() ? 1 : 0;
      auto& target = add(own, chosen_event - own.begin(), history_);
      target.held_out = target_key;
      hold_out(target, own, chosen_event);
      std::ranges::transform(list->items, std::back_inserter(target.candidates), simulation::item_key);
    } else if (own.size() > 1 && pool_ < chosen_.pool) {
      add(own, own.size(), history_ + 1);
    } else {
      return;
    }
    auto& member = made_.members.back();
    member.is_in_pool = member.events.size() > 1 && pool_ < chosen_.pool;
    pool_ += member.is_in_pool ? 1 : 0;
  }

  std::pair<std::size_t, std::size_t> sizes_among(std::size_t eligible) {
    const auto wanted = chosen_.targets.value_or(study_settings::usual_targets);
    if (wanted + chosen_.pool <= eligible) {
      return {wanted, chosen_.pool};
    }
    const auto share = static_cast<double>(wanted) / static_cast<double>(wanted + chosen_.pool);
    const auto most = std::max<std::size_t>(eligible - (chosen_.pool > 0 ? 1 : 0), 1);
    const auto targets =
        std::clamp<std::size_t>(std::llround(share * static_cast<double>(eligible)), 1, most);
    found_.notes.push_back(
        fmt::format("There are only {}, of {} asked for. They are split in proportion: {}, and a pool of {}.",
                    counted(eligible, "eligible user"), wanted + chosen_.pool, counted(targets, "target"),
                    eligible - targets));
    return {targets, eligible - targets};
  }

  /// With the last `count_max` of their first `known` events.
  cast_member& add(const event_log::run& own, std::size_t known, std::size_t count_max) {
    auto& member = made_.members.emplace_back();
    std::ranges::copy(own | std::views::take(known) | std::views::drop(known - std::min(known, count_max)),
                      std::back_inserter(member.events));
    return member;
  }

  /// Makes them a target. `chosen_event` may be the end, if the log does not have it.
  void hold_out(cast_member& target, const event_log::run& own,
                const event_log::list::iterator& chosen_event) {
    target.is_target = true;
    if (chosen_event != own.end()) {
      target.held_out = chosen_event->item;
      target.time = chosen_event->time;
    }
    hidden_.insert(chosen_event, own.end());
    if (chosen_.uses(method::feedback)) {
      target.decoys = untouched(own, chosen_.candidates - 1, "decoys");
      std::erase(target.decoys, target.held_out);
    }
  }

  /// Drawn evenly from all items. Fewer only if there are no more.
  std::vector<std::uint64_t> untouched(const event_log::run& own, std::size_t count,
                                       std::string_view purpose) const {
    std::set<std::uint64_t> taken;
    std::ranges::transform(own, std::inserter(taken, taken.end()), &event_sketch::item);
    seeded_rng chance{own.front().user, {purpose}};
    std::vector<std::uint64_t> drawn;
    while (drawn.size() < count && taken.size() < log_.items.size()) {
      if (const auto item = chance.one_of(log_.items); taken.insert(item).second) {
        drawn.push_back(item);
      }
    }
    return drawn;
  }

  void require_enough(std::size_t candidates, const std::string& file_name) const {
    if (candidates < chosen_.candidates) {
      throw setting_error{"recommend.candidates",
                          fmt::format("recommend.candidates is {}, but {} has so few items that one user has "
                                      "only {} to choose from. Lower it.",
                                      chosen_.candidates, file_name, candidates)};
    }
  }

  void account(const std::vector<report::filter_count>& users_dropped) {
    report::account_for(found_, "user", users_, users_dropped);
    found_.data["users"].update(
        {{"used", made_.members.size()},
         {"targets", std::ranges::count(made_.members, true, &cast_member::is_target)},
         {"pool", std::ranges::count(made_.members, true, &cast_member::is_in_pool)}});
  }

  event_log log_;
  const study_settings& chosen_;
  std::size_t history_;
  std::uint64_t seed_;
  report::result_schema& found_;
  std::size_t users_ = 0;
  /// Counts of users, for lists of candidates.
  std::size_t servable_ = 0;
  std::size_t targets_ = 0;
  std::size_t pool_ = 0;
  std::size_t unreviewed_ = 0;
  std::set<event_sketch> hidden_;
  casting made_;
};

}  // namespace

casting cast_people(event_log log, const std::optional<datasets::candidate_lists>& lists,
                    const study_settings& chosen, std::size_t history, std::uint64_t seed,
                    const std::string& file_name, report::result_schema& found) {
  caster people{std::move(log), chosen, history, seed, found};
  if (lists) {
    people.cast_for(*lists, file_name);
  } else {
    people.cast_benchmark(file_name);
  }
  return people.finish();
}

}  // namespace understudy::recommend
