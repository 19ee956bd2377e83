#include "studies/recommend/profile.hpp"

#include <fmt/format.h>

#include <set>

#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "report/estimates.hpp"
#include "simulation/ask.hpp"
#include "simulation/units.hpp"

namespace understudy::recommend {
namespace {

constexpr std::size_t entry_bytes_max = 160;
constexpr std::array profile_lists{&profile::likes, &profile::dislikes, &profile::features};

/// The lists in a model's reply. `problem` is empty unless the reply was unusable.
struct extraction {
  profile lists;
  std::string problem;
};

/// The member names are stored.
struct profile_checkpoint {
  /// One for each review.
  std::vector<extraction> extracted;
  profile_history made;
};

UNDERSTUDY_JSON_MEMBERS(extraction, lists, problem)
UNDERSTUDY_JSON_MEMBERS(profile_checkpoint, extracted, made)

/// Concatenates two profiles' lists, without repeats or blanks.
profile concatenate(const profile& older, const profile& newer) {
  profile both;
  for (const auto list : profile_lists) {
    std::set<std::string> seen{""};
    for (const auto* part : {&older, &newer}) {
      for (const auto& entry : part->*list) {
        auto line = abbreviate(join(split_trimmed(entry, '\n'), " "), entry_bytes_max);
        if (seen.insert(datasets::folded(line)).second) {
          (both.*list).push_back(std::move(line));
        }
      }
    }
  }
  return both;
}

class profile_builder {
public:
  profile_builder(simulation::context& ctx, const study_settings& settings,
                  const simulation::prompt_set& prompts)
      : ctx_{ctx}, settings_{settings}, prompts_{prompts} {}

  task<extraction> extract(const event& past) const {
    if (past.review.empty()) {
      co_return extraction{};
    }
    co_return co_await ask_for_lists(
        "extract", {{"title", past.item.title}, {"rating", past.rating}, {"review", past.review}}, past);
  }

  /// The model is asked only if there is something on both sides to reconcile.
  task<extraction> merge(profile before, extraction extracted, const event& past) const {
    extraction after{concatenate(before, extracted.lists), extracted.problem};
    if (before != profile{} && after.lists != before) {
      json values;
      for (const json lists = after.lists; const auto& [name, entries] : lists.items()) {
        values[name] = to_text(entries);
      }
      auto merged = co_await ask_for_lists("merge", std::move(values), past);
      after.problem = merged.problem;
      after.lists = merged.lists == profile{} ? after.lists : merged.lists;
    }
    // Drop the oldest entries that are over the limit.
    for (const auto list : profile_lists) {
      auto& entries = after.lists.*list;
      entries.erase(entries.begin(), entries.end() - static_cast<std::ptrdiff_t>(std::min(
                                                         entries.size(), settings_.profile_entries)));
    }
    co_return after;
  }

  task<std::vector<embedding>> embed(const std::vector<profile>& versions) const {
    std::vector<std::string> texts(versions.size());
    std::ranges::transform(versions, texts.begin(), &profile::text);
    // Only leading versions can be empty, so their empty vectors come first.
    std::vector<embedding> vectors(std::erase(texts, ""));
    std::ranges::move(co_await ctx_.embed(settings_.embedding_model, std::move(texts)),
                      std::back_inserter(vectors));
    co_return vectors;
  }

private:
  task<extraction> ask_for_lists(std::string name, json values, const event& past) const try {
    static const auto texts = simulation::list_of({{"type", "string"}});
    static const simulation::reply_schema lists_schema{
        simulation::closed_object({{"likes", texts}, {"dislikes", texts}, {"features", texts}})};
    values["max_entries"] = settings_.profile_entries;
    const auto lists =
        co_await ask_for_json(ctx_, simulation::message_to("", prompts_.render(name, std::move(values)), 0),
                              {name + ' ' + past.item.id}, lists_schema);
    co_return extraction{concatenate({}, lists)};
  } catch (const simulation::no_reply&) {
    throw;
  } catch (const simulation::unit_failure& failure) {
    co_return extraction{.problem = failure.what()};
  }

  simulation::context& ctx_;
  const study_settings& settings_;
  const simulation::prompt_set& prompts_;
};

/// A row of profiles.jsonl: a user's profile after one more item.
struct profile_row {
  std::string user;
  std::size_t version = 0;
  std::string item;
  profile lists;
  std::optional<std::string> problem;
};

void to_json(json& out, const profile_row& row) {
  out = {{"user", row.user}, {"version", row.version}, {"item", row.item}};
  out.update(json(row.lists));
  out["problem"] = report::or_null(row.problem);
}

}  // namespace

std::string profile::text() const {
  std::vector<std::string> lines;
  for (const auto& [heading, entries] :
       {std::pair{"Likes", &likes}, {"Dislikes", &dislikes}, {"Key features", &features}}) {
    if (!entries->empty()) {
      lines.push_back(fmt::format("{}: {}", heading, join(*entries, "; ")));
    }
  }
  return join(lines, "\n");
}

task<> build_profile(simulation::context& ctx, const study_settings& settings,
                     const simulation::prompt_set& prompts, std::string user) {
  const auto stored = load_history(ctx, user);
  auto events = stored.window(settings.history);
  events = events.first(events.size() - (stored.is_only_neighbour ? 1 : 0));
  const profile_builder builder{ctx, settings, prompts};

  const auto saved = ctx.restore();
  auto state = saved.is_null() ? profile_checkpoint{} : saved.get<profile_checkpoint>();
  auto& [extracted, history] = state;
  if (saved.is_null()) {
    std::vector<task<extraction>> extractions;
    std::ranges::transform(events, std::back_inserter(extractions),
                           [&](const event& past) { return builder.extract(past); });
    extracted = co_await when_all(std::move(extractions));
    const auto failed =
        std::ranges::find_if(extracted, [](const extraction& each) { return !each.problem.empty(); });
    if (failed != extracted.end() &&
        std::ranges::all_of(extracted, [](const extraction& each) { return each.lists == profile{}; })) {
      throw simulation::unit_failure{failed->problem};
    }
  }

  for (auto version = history.versions.size(); version < events.size(); ++version) {
    auto [lists, problem] = co_await builder.merge(version == 0 ? profile{} : history.versions.back(),
                                                   std::exchange(extracted[version], {}), events[version]);
    ctx.emit_to(profiles_file, profile_row{user, version + 1, events[version].item.id, lists,
                                           problem.empty() ? std::nullopt : std::optional{problem}});
    history.gaps += problem.empty() ? 0 : 1;
    history.versions.push_back(std::move(lists));
    co_await ctx.checkpoint(state);
  }
  if (!settings.embedding_model.empty()) {
    history.vectors = co_await builder.embed(history.versions);
  }
  ctx.set_result(history);
}

std::optional<profile_history> load_profiles(simulation::context& ctx, const std::string& user) {
  return simulation::typed_result_of<profile_history>(ctx, profile_unit(user));
}

}  // namespace understudy::recommend
