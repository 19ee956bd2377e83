#include "studies/recommend/profile.hpp"

#include <fmt/format.h>

#include <set>

#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "simulation/ask.hpp"
#include "simulation/units.hpp"

namespace understudy::recommend {
namespace {

constexpr std::size_t entry_bytes_max = 160;
constexpr std::array profile_lists{&profile::likes, &profile::dislikes, &profile::features};

/// What the model made of a request: its lists, or why there are none.
struct reading {
  profile lists;
  std::string problem;
};

/// What a unit saves.
struct progress_so_far {
  /// Of every review.
  std::vector<reading> extracted;
  profile_history made;
};

UNDERSTUDY_JSON_MEMBERS(reading, lists, problem)
UNDERSTUDY_JSON_MEMBERS(progress_so_far, extracted, made)

/// Both, without repeats or blanks.
profile joined(const profile& older, const profile& newer) {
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

class profiler {
public:
  profiler(simulation::context& ctx, const study_settings& chosen, const simulation::prompt_set& prompts)
      : ctx_{ctx}, chosen_{chosen}, prompts_{prompts} {}

  task<reading> extract(const event& past) const {
    if (past.review.empty()) {
      co_return reading{};
    }
    co_return co_await read(
        "extract", {{"title", past.item.title}, {"rating", past.rating}, {"review", past.review}}, past);
  }

  /// The model is asked only if there is something on both sides to reconcile.
  task<reading> merge(profile before, reading found, const event& past) const {
    reading after{joined(before, found.lists), found.problem};
    if (before != profile{} && after.lists != before) {
      json values;
      for (const json lists = after.lists; const auto& [name, entries] : lists.items()) {
        values[name] = to_text(entries);
      }
      auto merged = co_await read("merge", std::move(values), past);
      after.problem = merged.problem;
      after.lists = merged.lists == profile{} ? after.lists : merged.lists;
    }
    // The oldest give way.
    for (const auto list : profile_lists) {
      auto& entries = after.lists.*list;
      entries.erase(entries.begin(), entries.end() - static_cast<std::ptrdiff_t>(
                                                         std::min(entries.size(), chosen_.profile_entries)));
    }
    co_return after;
  }

  task<std::vector<embedding>> embed(const std::vector<profile>& versions) const {
    std::vector<std::string> texts(versions.size());
    std::ranges::transform(versions, texts.begin(), &profile::text);
    // Only the first can be empty.
    std::vector<embedding> vectors(std::erase(texts, ""));
    std::ranges::move(co_await ctx_.embed(chosen_.embedding_model, std::move(texts)),
                      std::back_inserter(vectors));
    co_return vectors;
  }

private:
  task<reading> read(std::string name, json values, const event& past) const try {
    static const auto texts = simulation::list_of({{"type", "string"}});
    static const simulation::reply_schema lists_schema{
        simulation::closed_object({{"likes", texts}, {"dislikes", texts}, {"features", texts}})};
    values["max_entries"] = chosen_.profile_entries;
    const auto lists =
        co_await ask_for_json(ctx_, simulation::message_to("", prompts_.render(name, std::move(values)), 0),
                              {name + ' ' + past.item.id}, lists_schema);
    co_return reading{joined({}, lists)};
  } catch (const simulation::no_reply&) {
    throw;
  } catch (const simulation::unit_failure& failure) {
    co_return reading{.problem = failure.what()};
  }

  simulation::context& ctx_;
  const study_settings& chosen_;
  const simulation::prompt_set& prompts_;
};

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

task<> build_profile(simulation::context& ctx, const study_settings& chosen,
                     const simulation::prompt_set& prompts, std::string user) {
  const auto who = load_shopper(ctx, user);
  auto events = who.window(chosen.history);
  events = events.first(events.size() - (who.is_only_neighbour ? 1 : 0));
  const profiler model{ctx, chosen, prompts};

  const auto saved = ctx.restore();
  auto state = saved.is_null() ? progress_so_far{} : saved.get<progress_so_far>();
  auto& [extracted, made] = state;
  if (saved.is_null()) {
    std::vector<task<reading>> extractions;
    std::ranges::transform(events, std::back_inserter(extractions),
                           [&](const event& past) { return model.extract(past); });
    extracted = co_await when_all(std::move(extractions));
    const auto failed =
        std::ranges::find_if(extracted, [](const reading& each) { return !each.problem.empty(); });
    if (failed != extracted.end() &&
        std::ranges::all_of(extracted, [](const reading& each) { return each.lists == profile{}; })) {
      throw simulation::unit_failure{failed->problem};
    }
  }

  for (auto version = made.versions.size(); version < events.size(); ++version) {
    auto [lists, problem] = co_await model.merge(version == 0 ? profile{} : made.versions.back(),
                                                 std::exchange(extracted[version], {}), events[version]);
    json row{{"user", user}, {"version", version + 1}, {"item", events[version].item.id}};
    row.update(json(lists));
    row["problem"] = problem.empty() ? json() : json(problem);
    ctx.emit_to(profiles_file, std::move(row));
    made.gaps += problem.empty() ? 0 : 1;
    made.versions.push_back(std::move(lists));
    co_await ctx.checkpoint(state);
  }
  if (!chosen.embedding_model.empty()) {
    made.vectors = co_await model.embed(made.versions);
  }
  ctx.set_result(made);
}

std::optional<profile_history> load_profiles(simulation::context& ctx, const std::string& user) {
  return simulation::typed_result_of<profile_history>(ctx, profile_unit(user));
}

}  // namespace understudy::recommend
